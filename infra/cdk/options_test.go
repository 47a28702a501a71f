package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eksward/eksward/infra/policy"
)

func TestBadOptionsAreRefusedByName(t *testing.T) {
	var accounts, roles []any
	for i := range 80 {
		accounts = append(accounts, fmt.Sprintf("%012d", i))
		roles = append(roles, fmt.Sprintf("arn:aws:iam::111122223333:role/a-role-with-a-long-name-%d", i))
	}
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"requireAprover", "true", "no option requireAprover; the options are accounts,"},
		{"requireApprover", "yes please", "not true or false"},
		{"name", "Prod/1", "option name"},
		{"accounts", "111122223333,12", `"12" is not a 12-digit`},
		{"accounts", []any{11122223333.0}, "in quotes"},
		{"passableRoles", "nodes-*", "an ARN such as"},
		{"importableClusters", "arn:aws:iam::111122223333:role/x", "option importableClusters"},
		{"logDays", 10.0, "among [1 3 5"},
		{"checkMinutes", "0", "from 5 to 1440"},
		{"accounts", accounts, "Lambda allows 4096"},
		{"kmsKeys", strings.ReplaceAll(spell(roles), ":iam:", ":kms:"), "IAM allows 6144"},
	} {
		o, err := parseOptions(map[string]any{c.key: c.value})
		if err == nil {
			err = o.fit()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: want an error with %q, got %v", c.key, c.want, err)
		}
	}
}

// The functions take a missing list to set no limit.
func TestNoListOfPatternsIsEverMissing(t *testing.T) {
	for _, context := range []map[string]any{nil, {"passableRoles": []any{}, "assumableRoles": "", "importableClusters": "none", "attachablePolicies": ""}} {
		o, err := parseOptions(context)
		if err != nil {
			t.Fatal(err)
		}
		s := o.deployment("aws", hubAccount, hubRegion)
		nothing := []string{policy.Nothing}
		if !slices.Equal(s.AssumableRoles, nothing) || !slices.Equal(s.ImportableClusters, nothing) || len(s.AttachablePolicies) == 0 {
			t.Errorf("%v gives %+v", context, s.Options)
		}
		if none := slices.Equal(s.PassableRoles, nothing); none != (context != nil) || len(s.PassableRoles) == 0 {
			t.Errorf("%v lets %v be passed", context, s.PassableRoles)
		}
	}
}

func TestOptionsAreDocumented(t *testing.T) {
	manual := string(read(t, "../../docs/deploy.md"))
	for name := range new(options).parsers() {
		if !strings.Contains(manual, "| `"+name+"` |") {
			t.Errorf("docs/deploy.md lacks the option %s", name)
		}
	}
	var file struct{ Context map[string]any }
	if err := json.Unmarshal(read(t, "../../cdk.json"), &file); err != nil {
		t.Fatal(err)
	}
	if _, err := parseOptions(file.Context); err != nil {
		t.Errorf("cdk.json: %v", err)
	}
}
