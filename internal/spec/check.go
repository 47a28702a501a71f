package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// checker decodes, normalises and validates one document. Its paths are those
// of eksward's own form; locate turns them into the source's.
type checker struct {
	prefix   string // the document's place in a List
	specPath string // where the source keeps what we call spec
	rancher  bool
	left     *allowance

	lines    map[string]int // of every value that is not null
	failed   map[string]bool
	misspelt map[string]bool // fields that an unknown one was probably meant to be
	problems Problems
	warnings Problems
}

func newChecker(prefix string, root *yaml.Node, left *allowance) *checker {
	return &checker{
		prefix: prefix, specPath: "spec", left: left,
		lines: map[string]int{"": root.Line}, failed: map[string]bool{}, misspelt: map[string]bool{},
	}
}

func parentPath(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

// lineOf is the line of the value, or of the nearest one around it.
func (c *checker) lineOf(path string) int {
	for path != "" && c.lines[path] == 0 {
		path = parentPath(path)
	}
	return c.lines[path]
}

func (c *checker) locate(path string, line int, message string) Problem {
	if path == "spec" || strings.HasPrefix(path, "spec.") || strings.HasPrefix(path, "spec[") {
		path = c.specPath + strings.TrimPrefix(path, "spec")
	}
	return Problem{Path: strings.Trim(c.prefix+"."+path, "."), Line: line, Message: message}
}

func (c *checker) full() bool { return len(c.problems) > maxProblems }

// fail reports an error, unless it only follows from one that is reported already.
func (c *checker) fail(path, format string, args ...any) {
	if c.misspelt[path] && c.lines[path] == 0 {
		return
	}
	for at := path; at != ""; at = parentPath(at) {
		if c.failed[at] {
			return
		}
	}
	c.failAt(path, c.lineOf(path), format, args...)
}

func (c *checker) failAt(path string, line int, format string, args ...any) {
	c.failed[path] = true
	if !c.full() {
		c.problems = append(c.problems, c.locate(path, line, fmt.Sprintf(format, args...)))
	}
}

// conflict reports a value that is well-formed but cannot stand where it is.
// Unlike fail, it does not hide the errors inside that value.
func (c *checker) conflict(path, format string, args ...any) {
	if !c.failed[path] {
		c.fail(path, format, args...)
		delete(c.failed, path)
	}
}

func (c *checker) warn(path, format string, args ...any) {
	if len(c.warnings) <= maxProblems {
		c.warnings = append(c.warnings, c.locate(path, c.lineOf(path), fmt.Sprintf(format, args...)))
	}
}

// textForm is what a string must look like, and how to say so.
type textForm struct {
	pattern *regexp.Regexp
	most    int
	wanted  string
}

func newForm(pattern string, most int, wanted string) textForm {
	return textForm{regexp.MustCompile(`^(?:` + pattern + `)$`), most, wanted}
}

func (f textForm) matches(s string) bool { return len(s) <= f.most && f.pattern.MatchString(s) }

const (
	eksNamePattern = `[0-9A-Za-z][\w-]*`
	dnsPattern     = `[a-z0-9]([a-z0-9.-]*[a-z0-9])?`
	labelPattern   = `[0-9A-Za-z]([\w.-]*[0-9A-Za-z])?`
)

var (
	nameForm           = newForm(eksNamePattern, 100, "1 to 100 letters, digits, - and _, starting with a letter or digit")
	roleForm           = newForm(`arn:aws[a-z-]*:iam::\d{12}:role/[!-~]+`, 2048, "a role's ARN, such as arn:aws:iam::111122223333:role/NAME")
	subnetForm         = newForm(`subnet-[\w-]+`, 64, "a subnet's id, such as subnet-0123456789abcdef0")
	securityGroupForm  = newForm(`sg-[\w-]+`, 64, "a security group's id, such as sg-0123456789abcdef0")
	namespaceForm      = newForm(`[a-z0-9]([a-z0-9-]*[a-z0-9])?`, 63, "a namespace: up to 63 lower-case letters, digits and -")
	serviceAccountForm = newForm(dnsPattern, 253, "a service account's name: lower-case letters, digits, - and .")
	labelPrefixForm    = newForm(dnsPattern, 253, "a DNS name")
	labelForm          = newForm(labelPattern, 63, "up to 63 letters, digits, -, _ and ., starting and ending with a letter or digit")
)

// form checks a string that is not blank.
func (c *checker) form(path, s string, f textForm) {
	if s != "" && !f.matches(s) {
		c.fail(path, "%s is not valid; use %s", shown(s), f.wanted)
	}
}

// set passes each entry through normalise, then drops blanks and repeats. Nil stays nil.
func (c *checker) set(path string, list []string, normalise func(path, s string) string) []string {
	kept, seen := list[:0], map[string]bool{"": true}
	for i, s := range list {
		if s != "" && normalise != nil {
			s = normalise(itemPath(path, i), s)
		}
		if !seen[s] {
			seen[s] = true
			kept = append(kept, s)
		}
	}
	return kept
}

func (c *checker) setOf(path string, list []string, f textForm) []string {
	return c.set(path, list, func(path, s string) string {
		c.form(path, s, f)
		return s
	})
}

// unique reports the second entry of a list to claim an identity.
func (c *checker) unique(seen map[string]string, path, identity string) {
	if first, ok := seen[identity]; ok && identity != "" {
		c.fail(path, "duplicate: %s is also at %s; rename or remove one", shown(identity), c.locate(first, 0, "").Path)
		return
	}
	seen[identity] = path
}

func (c *checker) tags(path string, tags map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		at, lower := keyPath(path, key), strings.ToLower(key)
		switch {
		case strings.TrimSpace(key) == "" || utf8.RuneCountInString(key) > 128:
			c.fail(at, "a tag's key takes 1 to 128 characters; rename it")
		case strings.HasPrefix(lower, "aws:"):
			c.fail(at, "the prefix aws: is reserved for AWS; remove or rename the tag")
		case strings.HasPrefix(lower, "eksward:"):
			c.fail(at, "the prefix eksward: is reserved for eksward's own tags; remove or rename the tag")
		case utf8.RuneCountInString(tags[key]) > 256:
			c.fail(at, "a tag's value takes at most 256 characters; shorten it")
		}
	}
}

func (c *checker) labelKey(path, key string) {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed {
		name = key
	}
	if prefixed && !labelPrefixForm.matches(prefix) || !labelForm.matches(name) {
		c.fail(path, "%s is not a valid key; use %s, after an optional prefix such as example.com/", shown(key), labelForm.wanted)
	}
}

// labels applies Kubernetes' syntax.
func (c *checker) labels(path string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		c.labelKey(keyPath(path, key), key)
		c.form(keyPath(path, key), labels[key], labelForm)
	}
}

func setTrue(b *bool) bool  { return b != nil && *b }
func setFalse(b *bool) bool { return b != nil && !*b }

// atMost limits a set, once its repeats are gone.
func (c *checker) atMost(path string, set []string, most int64) {
	c.withinLength(path, len(set), fieldRule{most: &most})
}
