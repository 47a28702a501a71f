//go:build integration

package integration

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// deployed is the synthesis that runs. It has every option that adds a resource.
const deployed = "cdk.out.options"

// home is where the stack is deployed.
var home = sim.Scope{Account: sim.Account, Region: "eu-west-1"}

// template is a synthesized stack. It resolves what CloudFormation would, and fails on what it does not know.
type template struct {
	t          *testing.T
	Parameters map[string]struct{ Default any }
	Resources  map[string]struct {
		Type       string
		Properties map[string]any
	}
	// known holds the values that an engine chose, by "ID" or "ID.Attribute".
	known map[string]string
}

func readTemplate(t *testing.T, stack string) *template {
	tp := decode[template](t, string(check(os.ReadFile(built(t, deployed+"/"+stack+".template.json")))(t)))
	tp.t, tp.known = t, map[string]string{
		"AWS::AccountId": home.Account, "AWS::Region": home.Region, "AWS::Partition": home.Partition(),
		"AWS::URLSuffix": "amazonaws.com", "AWS::StackName": stack,
	}
	return &tp
}

// all lists the ids of the resources of a type.
func (tp *template) all(kind string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tp.Resources)), func(id string) bool { return tp.Resources[id].Type != kind })
}

func (tp *template) only(kind string) string {
	ids := tp.all(kind)
	equal(tp.t, "resources of type "+kind, len(ids), 1)
	return ids[0]
}

// properties resolves the named properties of a resource into the fields of a T.
func properties[T any](tp *template, id string, names ...string) T {
	tp.t.Helper()
	resolved := map[string]any{}
	for _, name := range names {
		resolved[name] = tp.resolve(tp.Resources[id].Properties[name])
	}
	return decode[T](tp.t, encode(tp.t, resolved))
}

func (tp *template) property(id, name string) string {
	return tp.text(tp.Resources[id].Properties[name])
}

func (tp *template) text(value any) string {
	text, ok := tp.resolve(value).(string)
	if !ok {
		tp.t.Fatalf("the template has %v where a string belongs", value)
	}
	return text
}

func (tp *template) resolve(value any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = tp.resolve(v[i])
		}
		return list
	case map[string]any:
		fields := map[string]any{}
		for name, field := range v {
			if name == "Ref" || strings.HasPrefix(name, "Fn::") {
				return tp.call(name, encode(tp.t, tp.resolve(field)))
			}
			fields[name] = tp.resolve(field)
		}
		return fields
	}
	return value
}

func (tp *template) call(function, arguments string) string {
	switch function {
	case "Ref":
		return tp.lookUp(decode[string](tp.t, arguments))
	case "Fn::GetAtt":
		return tp.lookUp(strings.Join(decode[[]string](tp.t, arguments), "."))
	case "Fn::Join":
		pair := decode[[2]any](tp.t, arguments)
		return strings.Join(decode[[]string](tp.t, encode(tp.t, pair[1])), tp.text(pair[0]))
	case "Fn::Sub":
		return os.Expand(decode[string](tp.t, arguments), tp.lookUp)
	}
	tp.t.Fatalf("the template uses %s, which this test cannot resolve", function)
	return ""
}

func (tp *template) lookUp(reference string) string {
	if value, ok := tp.known[reference]; ok {
		return value
	}
	if parameter, ok := tp.Parameters[reference]; ok {
		return tp.text(parameter.Default)
	}
	id, attribute, _ := strings.Cut(reference, ".")
	switch tp.Resources[id].Type + " " + attribute {
	case "AWS::Lambda::Function ":
		return tp.property(id, "FunctionName")
	case "AWS::Lambda::Function Arn":
		return home.ARN("lambda", "function:"+tp.property(id, "FunctionName"))
	case "AWS::IAM::Role Arn":
		return "arn:aws:iam::" + home.Account + ":role/" + tp.property(id, "RoleName")
	case "AWS::SQS::Queue Arn":
		return home.ARN("sqs", tp.property(id, "QueueName"))
	}
	tp.t.Fatalf("the template refers to %s, which this test cannot resolve", reference)
	return ""
}

// definition is the state machine as CloudFormation hands it to Step Functions.
func (tp *template) definition() string {
	machine := properties[struct {
		Definition              any
		DefinitionString        string
		DefinitionSubstitutions map[string]string
	}](tp, tp.only("AWS::StepFunctions::StateMachine"), "Definition", "DefinitionString", "DefinitionSubstitutions")
	definition := machine.DefinitionString
	if machine.Definition != nil {
		definition = encode(tp.t, machine.Definition)
	}
	for name, value := range machine.DefinitionSubstitutions {
		definition = strings.ReplaceAll(definition, "${"+name+"}", value)
	}
	return definition
}
