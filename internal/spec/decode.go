package spec

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var wholeNumber = regexp.MustCompile(`^[-+]?\d+(\.0*)?$`)

// mapEntry is a key and its value.
type mapEntry struct {
	key   string
	line  int
	value *yaml.Node
}

func unalias(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNullNode(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func isBlankNode(n *yaml.Node) bool {
	return isNullNode(n) || n.Kind == yaml.ScalarNode && strings.TrimSpace(n.Value) == ""
}

func describeNode(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a map"
	case yaml.SequenceNode:
		return "a list"
	}
	return shown(n.Value)
}

// expect reports a node of the wrong kind, or one with a tag that we would have to ignore.
func (c *checker) expect(path string, n *yaml.Node, kind yaml.Kind, wanted string) bool {
	switch {
	case n.Kind != kind:
		c.failAt(path, n.Line, "expected %s, found %s", wanted, describeNode(n))
	case n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!map", "!!seq"}, n.ShortTag()):
		c.failAt(path, n.Line, "the YAML tag %s is not supported; write the value itself, in quotes if it starts with !", shown(n.Tag))
	default:
		return true
	}
	return false
}

// entries lists a mapping with its merge keys resolved, and reports duplicates.
func (c *checker) entries(path string, n *yaml.Node) []mapEntry {
	if !c.expect(path, n, yaml.MappingNode, "a map of key: value") {
		return nil
	}
	var own, merged []mapEntry
	seen := make(map[string]int, len(n.Content)/2)
	for pair := range slices.Chunk(n.Content, 2) {
		key, value, line := unalias(pair[0]), unalias(pair[1]), pair[0].Line
		first, duplicate := seen[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			c.failAt(path, line, "a key must be text, found %s; check for a template that was not filled in", describeNode(key))
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, c.entries(path, unalias(source))...)
			}
		case key.Tag == "!!merge":
			merged = append(merged, c.entries(path, value)...)
		case duplicate:
			c.failAt(keyPath(path, key.Value), line, "duplicate key, first given on line %d; keep one, or put --- between documents", first)
		default:
			seen[key.Value] = line
			own = append(own, mapEntry{key.Value, line, value})
		}
	}
	for _, e := range merged {
		if _, overridden := seen[e.key]; !overridden {
			seen[e.key] = e.line
			own = append(own, e)
		}
	}
	return own
}

// decode fills v from n, and goes on after an error so that all are found.
func (c *checker) decode(path string, n *yaml.Node, v reflect.Value, rule fieldRule) {
	if isBlankNode(n) {
		return
	}
	if v.Type() == reflect.TypeFor[Configuration]() {
		v.SetString(string(c.configuration(path, n)))
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		target := reflect.New(v.Type().Elem())
		c.decode(path, n, target.Elem(), rule)
		if !c.failed[path] {
			v.Set(target)
		}
	case reflect.Struct:
		c.decodeStruct(path, c.entries(path, n), v)
	case reflect.Slice:
		c.decodeList(path, n, v, rule)
	case reflect.Map:
		c.decodeMap(path, n, v, rule)
	case reflect.Bool:
		v.SetBool(c.decodeBool(path, n))
	case reflect.String:
		v.SetString(c.decodeString(path, n, rule))
	default:
		v.SetInt(c.decodeInt(path, n, rule))
	}
}

func (c *checker) decodeStruct(path string, entries []mapEntry, v reflect.Value) {
	rules := fieldRules(v.Type())
	given := make([]bool, len(rules))
	for _, e := range entries {
		at := keyPath(path, e.key)
		i := slices.IndexFunc(rules, func(r fieldRule) bool { return r.name == e.key })
		if i < 0 {
			c.unknownField(path, e, rules)
			continue
		}
		if !isNullNode(e.value) {
			c.lines[at] = e.line
		}
		given[i] = !isBlankNode(e.value)
		c.decode(at, e.value, v.Field(rules[i].index), rules[i])
	}
	for i, rule := range rules {
		if rule.required && !given[i] {
			c.fail(keyPath(path, rule.name), "missing; add it. %s", rule.doc)
		}
	}
}

func (c *checker) unknownField(path string, e mapEntry, rules []fieldRule) {
	if c.full() {
		return
	}
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.name
	}
	name, near := nearestName(e.key, names)
	if !near {
		c.failAt(keyPath(path, e.key), e.line, "unknown field; remove it or check its indentation. The nearest here is %q, and `eksward schema` lists all", name)
		return
	}
	c.failAt(keyPath(path, e.key), e.line, "unknown field; did you mean %q?", name)
	c.misspelt[keyPath(path, name)] = true
}

func (c *checker) withinLength(path string, length int, rule fieldRule) bool {
	if rule.most != nil && int64(length) > *rule.most {
		c.fail(path, "has %d entries, and the limit is %d; remove some", length, *rule.most)
		return false
	}
	return true
}

func (c *checker) decodeList(path string, n *yaml.Node, v reflect.Value, rule fieldRule) {
	if !c.expect(path, n, yaml.SequenceNode, "a list, such as [a, b]") || !c.withinLength(path, len(n.Content), rule) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		at := itemPath(path, i)
		c.lines[at] = item.Line
		item = unalias(item)
		if isBlankNode(item) && (!c.rancher || v.Type().Elem().Kind() != reflect.String) {
			c.fail(at, "this entry is blank; fill it in or remove it")
		}
		c.decode(at, item, v.Index(i), rule)
	}
}

func (c *checker) decodeMap(path string, n *yaml.Node, v reflect.Value, rule fieldRule) {
	entries := c.entries(path, n)
	if !c.withinLength(path, len(entries), rule) {
		return
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(entries)))
	rule.verbatim = true
	for _, e := range entries {
		// Null is unmanaged, as anywhere. A bare "key:" is how people write an empty value.
		if isNullNode(e.value) && e.value.Value != "" {
			continue
		}
		at := keyPath(path, e.key)
		c.lines[at] = e.line
		value := reflect.ValueOf(c.decodeString(at, e.value, rule))
		v.SetMapIndex(reflect.ValueOf(e.key), value.Convert(v.Type().Elem()))
	}
}

// decodeString takes any scalar as it was typed, so 1.30 and 010 keep their zeros.
func (c *checker) decodeString(path string, n *yaml.Node, rule fieldRule) string {
	if !c.expect(path, n, yaml.ScalarNode, "text") {
		return ""
	}
	text := n.Value
	if !rule.verbatim {
		text = strings.TrimSpace(text)
	}
	if len(rule.choices) == 0 {
		return text
	}
	choice, ok := spelledAs(text, rule.choices)
	switch {
	case ok:
		return choice
	case c.rancher && rule.name == "ipFamily":
		return "ipv4" // as Rancher reads anything but ipv6
	}
	c.fail(path, "%s is not allowed; use one of %s", shown(text), strings.Join(rule.choices, ", "))
	return ""
}

// decodeBool also takes YAML 1.1's words, as kubectl does.
func (c *checker) decodeBool(path string, n *yaml.Node) bool {
	if !c.expect(path, n, yaml.ScalarNode, "true or false") {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(n.Value)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	c.fail(path, "expected true or false, found %s", shown(n.Value))
	return false
}

func (c *checker) decodeInt(path string, n *yaml.Node, rule fieldRule) int64 {
	if !c.expect(path, n, yaml.ScalarNode, "a whole number") {
		return 0
	}
	text := strings.TrimSpace(n.Value)
	if !wholeNumber.MatchString(text) {
		c.fail(path, "expected a whole number in plain digits, found %s", shown(text))
		return 0
	}
	least, most := int64(0), int64(math.MaxInt32)
	if rule.least != nil {
		least = *rule.least
	}
	if rule.most != nil {
		most = *rule.most
	}
	digits, _, _ := strings.Cut(text, ".")
	number, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case err == nil && number == 0 && c.rancher && rule.name == "diskSize": // Rancher's blank
	case number < least:
		c.fail(path, "%s is too small; use %d or more", shown(text), least)
	case err != nil || number > most:
		c.fail(path, "%s is too large; use %d or less", shown(text), most)
	}
	return number
}
