package ekssim

import (
	"embed"
	"encoding/json"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

//go:embed schemas/*.json
var schemaFiles embed.FS

func schemaText(addon string) (string, error) {
	text, err := schemaFiles.ReadFile("schemas/" + addon + ".json")
	return string(text), err
}

var schemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	compiled, compiler := map[string]*jsonschema.Schema{}, jsonschema.NewCompiler()
	for _, k := range addonKinds {
		text, err := schemaText(k.name)
		if err != nil {
			return nil, err
		}
		doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return nil, err
		}
		name := "urn:addon:" + k.name
		if err := compiler.AddResource(name, doc); err != nil {
			return nil, err
		}
		if compiled[k.name], err = compiler.Compile(name); err != nil {
			return nil, err
		}
	}
	return compiled, nil
})

// checkConfiguration checks JSON or YAML against the add-on's schema.
func checkConfiguration(addon, text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	compiled, err := schemas()
	if err != nil {
		return err
	}
	var values any
	if json.Unmarshal([]byte(text), &values) != nil {
		err = yaml.Unmarshal([]byte(text), &values)
	}
	if err == nil {
		err = compiled[addon].Validate(values)
	}
	if err != nil {
		return invalidParameter("ConfigurationValue provided in request is not supported: Json schema validation failed with error: %v", err)
	}
	return nil
}
