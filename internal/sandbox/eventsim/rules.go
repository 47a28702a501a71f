package eventsim

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/awsjson"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

const maxTargets = 5

// rule was made through the API. It is kept, but delivers nothing to its targets.
type rule struct {
	ruleFields
	Arn string

	scope   sim.Scope
	targets map[string]json.RawMessage
	tags    map[string]string
}

type ruleFields struct {
	Name, State, EventBusName                              string
	EventPattern, ScheduleExpression, Description, RoleArn string `json:",omitzero"`
}

type tag struct{ Key, Value string }

var ruleName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// Resources implements sim.Service.
func (s *Service) Resources() []sim.Resource {
	var all []sim.Resource
	for _, x := range s.rules {
		all = append(all, sim.Resource{Type: "events:rule", ID: x.Name, Account: x.scope.Account, Region: x.scope.Region, Tags: maps.Clone(x.tags)})
	}
	return all
}

func (s *Service) rule(r *sim.Request) *rule {
	for _, x := range s.rules {
		if x.scope == r.Scope && (x.Name == r.Resource || x.Arn == r.Resource) {
			return x
		}
	}
	return nil
}

func onRule(serve func(*rule, input) (any, error)) func(*Service, *sim.Request, input) (any, error) {
	return func(s *Service, r *sim.Request, in input) (any, error) {
		if x := s.rule(r); x != nil {
			return serve(x, in)
		}
		return nil, awsjson.Errorf("ResourceNotFoundException", "Rule %s does not exist on EventBus default.", r.Resource)
	}
}

// putRule replaces a rule of the same name, whoever made it, and then ignores the tags.
func (s *Service) putRule(r *sim.Request, in input) (any, error) {
	if !ruleName.MatchString(in.Name) || in.EventPattern+in.ScheduleExpression == "" {
		return nil, awsjson.Errorf("ValidationException", "A rule needs a name that matches %s, and an EventPattern or a ScheduleExpression.", ruleName)
	}
	if in.EventPattern != "" {
		if _, err := Compile(in.EventPattern); err != nil {
			return nil, awsjson.Errorf("InvalidEventPatternException", "Event pattern is not valid. Reason: %v", err)
		}
	}
	x := s.rule(r)
	if x == nil {
		x = &rule{Arn: r.ARN("events", "rule/"+in.Name), scope: r.Scope, targets: map[string]json.RawMessage{}, tags: map[string]string{}}
		for _, t := range in.Tags {
			x.tags[t.Key] = t.Value
		}
		s.rules = append(s.rules, x)
	}
	x.ruleFields = in.ruleFields
	x.State, x.EventBusName = cmp.Or(in.State, "ENABLED"), "default"
	return map[string]string{"RuleArn": x.Arn}, nil
}

// deleteRule succeeds for a rule that does not exist.
func (s *Service) deleteRule(r *sim.Request, _ input) (any, error) {
	x := s.rule(r)
	if x != nil && len(x.targets) > 0 {
		return nil, awsjson.Errorf("ValidationException", "Rule can't be deleted since it has targets.")
	}
	s.rules = slices.DeleteFunc(s.rules, func(other *rule) bool { return other == x })
	return struct{}{}, nil
}

func (s *Service) listRules(r *sim.Request, in input) (any, error) {
	out := struct {
		Rules     []*rule
		NextToken string `json:",omitzero"`
	}{Rules: []*rule{}}
	for _, x := range s.rules {
		if x.scope == r.Scope && strings.HasPrefix(x.Name, in.NamePrefix) && x.Name > in.NextToken {
			out.Rules = append(out.Rules, x)
		}
	}
	slices.SortFunc(out.Rules, func(a, b *rule) int { return cmp.Compare(a.Name, b.Name) })
	if limit := int(cmp.Or(in.Limit, 100)); len(out.Rules) > limit {
		out.Rules, out.NextToken = out.Rules[:limit], out.Rules[limit-1].Name
	}
	return out, nil
}

func (x *rule) describe(input) (any, error) { return x, nil }

var noneFailed = map[string]any{"FailedEntryCount": 0, "FailedEntries": []string{}}

func (x *rule) putTargets(in input) (any, error) {
	targets := maps.Clone(x.targets)
	for _, raw := range in.Targets {
		var t struct{ ID, ARN string }
		if json.Unmarshal(raw, &t) != nil || !ruleName.MatchString(t.ID) || !strings.HasPrefix(t.ARN, "arn:") {
			return nil, awsjson.Errorf("ValidationException", "A target needs an Arn, and an Id that matches %s.", ruleName)
		}
		targets[t.ID] = raw
	}
	if len(targets) > maxTargets {
		return nil, awsjson.Errorf("LimitExceededException", "A rule takes at most %d targets.", maxTargets)
	}
	x.targets = targets
	return noneFailed, nil
}

func (x *rule) removeTargets(in input) (any, error) {
	for _, id := range in.IDs {
		delete(x.targets, id)
	}
	return noneFailed, nil
}

func (x *rule) listTargets(input) (any, error) {
	targets := []json.RawMessage{}
	for _, id := range slices.Sorted(maps.Keys(x.targets)) {
		targets = append(targets, x.targets[id])
	}
	return map[string]any{"Targets": targets}, nil
}

func (x *rule) changeTags(in input) (any, error) {
	for _, t := range in.Tags {
		x.tags[t.Key] = t.Value
	}
	for _, key := range in.TagKeys {
		delete(x.tags, key)
	}
	return struct{}{}, nil
}

func (x *rule) listTags(input) (any, error) {
	tags := []tag{}
	for _, key := range slices.Sorted(maps.Keys(x.tags)) {
		tags = append(tags, tag{key, x.tags[key]})
	}
	return map[string]any{"Tags": tags}, nil
}
