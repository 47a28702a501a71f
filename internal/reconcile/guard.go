package reconcile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/spec"
)

// guard refuses what the deployment does not let a spec ask for. IAM holds the
// functions to the same patterns; this says so before anything is begun.
func (s *Service) guard(d *draft) (refusals []plan.Refusal) {
	refuse := func(p spec.Path, format string, args ...any) {
		refusals = append(refusals, plan.Refusal{Path: p, Invalid: true, Message: fmt.Sprintf(format, args...)})
	}
	check := func(p spec.Path, value, option string, patterns []string) {
		if patterns != nil && !matchesAny(patterns, value) {
			refuse(p, "this deployment does not allow %s. Choose one that matches %s (%s), or ask its administrators to add it", value, option, strings.Join(patterns, ", "))
		}
	}
	next, o := d.next.Spec, s.settings.Options
	if o.RequireApprover && next.Policy.AutoApproves() {
		refuse("policy.approval", "this deployment forbids auto. Leave it out, and have an approver run %s", command("approve", d.next.Metadata.Name))
	}
	if next.AssumeRoleARN != "" {
		check("assumeRoleArn", next.AssumeRoleARN, "assumableRoles", o.AssumableRoles)
	}
	if d.imports {
		check("imported", d.target.ARN(), "importableClusters", o.ImportableClusters)
	}
	current, fields := spec.Flatten(d.current.Spec), spec.Flatten(next)
	for _, p := range fields.Paths() {
		_, name, isKey := p.Split()
		switch {
		case isKey || fields[p] == current[p]:
		case name == "policyArns":
			for _, policy := range decoded[[]string](fields[p]) {
				check(p, policy, "attachablePolicies", o.AttachablePolicies)
			}
		case !d.imports && slices.Contains([]string{"serviceRole", "nodeRole", "roleArn", "nodeRoleArn"}, name):
			// An import names the roles that are in use already, and passes none.
			role := decoded[string](fields[p])
			if !strings.HasPrefix(role, "arn:") {
				role = fmt.Sprintf("arn:%s:iam::%s:role/%s", d.target.Partition, d.target.Account, role)
			}
			generated := strings.HasPrefix(strings.ToLower(role[strings.LastIndex(role, "/")+1:]), strings.ToLower(o.Prefix()))
			if !generated {
				check(p, role, "passableRoles", o.PassableRoles)
			} else if !d.mayName(role, current) {
				refuse(p, "%s was generated for another cluster. Leave the field out to have one generated for this one", role)
			}
		}
	}
	return refusals
}

// mayName tells whether a generated role is this record's, or one that its spec names already.
func (d *draft) mayName(role string, current spec.Fields) bool {
	for _, value := range current {
		if value == spec.Encode(role) {
			return true
		}
	}
	return d.base != nil && strings.Contains(role, d.base.ID)
}

func decoded[T any](field string) (value T) {
	_ = json.Unmarshal([]byte(field), &value) // Flatten wrote it from this type
	return value
}

// matchesAny matches as IAM does: * is any text and ? any character.
func matchesAny(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		matched, err := regexp.MatchString("^"+expression+"$", value)
		return matched && err == nil
	})
}
