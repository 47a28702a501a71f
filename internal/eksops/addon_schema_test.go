package eksops

import (
	"strings"
	"testing"

	"github.com/eksward/eksward/internal/spec"
)

func TestAddonConfigurationFaultsAreNamedByPath(t *testing.T) {
	const schema = `{"$schema": "DRAFT", "$ref": "#/definitions/Root", "definitions": {"Root": {
		"type": "object", "additionalProperties": false, "properties": {
			"replicaCount": {"type": "integer"},
			"env": {"type": "object", "additionalProperties": false, "properties": {"A": {"type": "string"}, "B": {"type": "string"}}},
			"store": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}, "size": {"type": "integer"}}}}}}}`
	for _, draft := range []string{"http://json-schema.org/draft-06/schema#", "https://json-schema.org/draft/2019-09/schema"} {
		for configuration, want := range map[spec.Configuration]string{
			`{"env":{"A":"1"},"replicaCount":2}`:       "",
			`{"env":{"A":"1"},"replicas":2}`:           "has no setting replicas",
			`{"env":{"A":"1","C":"1"}}`:                "has no setting env.C",
			`{"env":{"A":"1","B":true}}`:               "refuses env.B (type:",
			`{"env":{"A":1,"B":2},"replicaCount":"x"}`: "refuses env.A (",
			`{"store":{"size":1}}`:                     `required: missing properties: ["name"]`,
			`{"store":{"name":"a","size":"x"}}`:        "refuses store",
		} {
			got := checkAddonConfiguration(strings.Replace(schema, "DRAFT", draft, 1), configuration)
			if (got == "") != (want == "") || !strings.Contains(got, want) {
				t.Errorf("%s under %s: got %q, want %q", configuration, draft, got, want)
			}
		}
	}
	if got := checkAddonConfiguration("not a schema", `{"a":1}`); got != "" {
		t.Errorf("an unreadable schema refused: %s", got)
	}
}
