package eksops

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/eksward/eksward/internal/spec"
)

// schemaTrail matches the library's account of its way through a schema.
var schemaTrail = regexp.MustCompile(`^(validating \S+: )+`)

// checkAddonConfiguration names the first setting that a schema refuses, or returns a
// blank. A schema that cannot be read refuses nothing: EKS checks again.
func checkAddonConfiguration(schemaText string, c spec.Configuration) string {
	var schema jsonschema.Schema
	var settings map[string]any
	if json.Unmarshal([]byte(schemaText), &schema) != nil || json.Unmarshal([]byte(c), &settings) != nil {
		return ""
	}
	// EKS's schemas name drafts 6 and 2019-09 too. The library reads the next draft after each.
	if strings.Contains(schema.Schema, "draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	if err != nil || resolved.Validate(settings) == nil {
		return ""
	}
	search := faultSearch{check: func() error { return resolved.Validate(settings) }, tries: 500}
	path := search.narrow(settings)
	fault := schemaTrail.ReplaceAllString(search.check().Error(), "")
	if strings.HasPrefix(fault, "unexpected additional properties") {
		for i, key := range path {
			if strings.HasSuffix(fault, "["+spec.Encode(key)+"]") {
				return "the add-on has no setting " + strings.Join(path[:i+1], ".")
			}
		}
	}
	if fault = strings.ToValidUTF8(fault[:min(len(fault), 300)], ""); len(path) == 0 {
		return "the add-on's schema refuses it (" + fault + ")"
	}
	return "the add-on's schema refuses " + strings.Join(path, ".") + " (" + fault + ")"
}

// faultSearch drops settings for as long as the rest is still refused. That leaves one
// fault, always the same, and its path; the library gives neither.
type faultSearch struct {
	check func() error
	tries int
}

func (f *faultSearch) narrow(tree map[string]any) (path []string) {
	keys := slices.Sorted(maps.Keys(tree))
	for _, key := range slices.Backward(keys) {
		if f.tries--; f.tries < 0 {
			return nil
		}
		value := tree[key]
		delete(tree, key)
		err := f.check()
		if err != nil && !strings.Contains(err.Error(), "required: missing") {
			continue
		}
		tree[key] = value
		if err == nil || path == nil {
			path = []string{key}
		}
	}
	if len(path) == 0 || len(tree) > 1 {
		return nil
	}
	if inner, isTree := tree[path[0]].(map[string]any); isTree {
		return append(path, f.narrow(inner)...)
	}
	return path
}
