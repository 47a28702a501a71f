// Package querysim speaks AWS's query protocol for the simulated services:
// form-encoded requests and XML replies.
package querysim

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Params is a request's parameters as a tree, split at the dots of their names.
// A nil Params is an absent parameter, and can be read like any other.
type Params struct {
	Value  string
	Fields map[string]*Params
}

// Parse reads the parameters of a request's body and query string.
func Parse(r *sim.Request) *Params {
	root := &Params{}
	sources := []string{string(r.Body)}
	if r.URL != nil {
		sources = append(sources, r.URL.RawQuery)
	}
	for _, source := range sources {
		for pair := range strings.SplitSeq(source, "&") {
			rawName, rawValue, _ := strings.Cut(pair, "=")
			name, nameErr := url.QueryUnescape(rawName)
			value, valueErr := url.QueryUnescape(rawValue)
			if name != "" && nameErr == nil && valueErr == nil {
				root.Set(name, value)
			}
		}
	}
	return root
}

// Set gives the parameter at a dotted path a value.
func (p *Params) Set(path, value string) {
	for name := range strings.SplitSeq(path, ".") {
		if p.Fields == nil {
			p.Fields = map[string]*Params{}
		}
		if p.Fields[name] == nil {
			p.Fields[name] = &Params{}
		}
		p = p.Fields[name]
	}
	p.Value = value
}

// At is the parameter at a dotted path, or nil.
func (p *Params) At(path string) *Params {
	for name := range strings.SplitSeq(path, ".") {
		if p == nil {
			return nil
		}
		p = p.Fields[name]
	}
	return p
}

// Has tells whether the parameter was sent.
func (p *Params) Has(path string) bool { return p.At(path) != nil }

// Get is a parameter's text, or blank.
func (p *Params) Get(path string) string {
	if at := p.At(path); at != nil {
		return at.Value
	}
	return ""
}

// Bool tells whether a parameter is true.
func (p *Params) Bool(path string) bool { return strings.EqualFold(p.Get(path), "true") }

// Int is a parameter's number, or the fallback if it holds none.
func (p *Params) Int(path string, fallback int) int {
	if n, err := strconv.Atoi(p.Get(path)); err == nil {
		return n
	}
	return fallback
}

// Names lists the fields in order.
func (p *Params) Names() []string {
	if p == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(p.Fields))
}

// Items lists the members of a parameter that is a list, flattened or not.
func (p *Params) Items() []*Params {
	if p == nil {
		return nil
	}
	if members := p.Fields["member"]; members != nil {
		p = members
	}
	var items []*Params
	for i := 1; p.Fields[strconv.Itoa(i)] != nil; i++ {
		items = append(items, p.Fields[strconv.Itoa(i)])
	}
	return items
}

// List lists the members of the list at a path.
func (p *Params) List(path string) []*Params { return p.At(path).Items() }

// Strings reads a list of text.
func (p *Params) Strings(path string) []string {
	var values []string
	for _, item := range p.List(path) {
		values = append(values, item.Value)
	}
	return values
}

// Tags reads a list of Key and Value pairs. The result is never nil.
func (p *Params) Tags(path string) map[string]string {
	tags := map[string]string{}
	for _, item := range p.List(path) {
		tags[item.Get("Key")] = item.Get("Value")
	}
	return tags
}

// First is the text of the first of the parameters that has any.
func (p *Params) First(paths ...string) string {
	for _, path := range paths {
		if value := p.Get(path); value != "" {
			return value
		}
	}
	return ""
}

// Canonical is equal for equal parameters, whatever their order on the wire.
func (p *Params) Canonical() string {
	var b strings.Builder
	p.canonical(&b)
	return b.String()
}

func (p *Params) canonical(b *strings.Builder) {
	b.WriteString(strconv.Quote(p.Value))
	for _, name := range p.Names() {
		b.WriteString("(" + name)
		p.Fields[name].canonical(b)
		b.WriteString(")")
	}
}
