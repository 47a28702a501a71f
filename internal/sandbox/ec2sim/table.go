package ec2sim

import (
	"cmp"
	"encoding/xml"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
)

// kind holds the names that EC2 uses for one type of resource.
type kind struct {
	name     string // in tag specifications
	prefix   string // of ids
	idName   string // the parameter that lists ids
	idFilter string
	set      string // the element that Describe answers in
	notFound string
}

// meta is what every resource has. The resources' XML tags are their wire format.
type meta struct {
	ID        string `xml:"-"`
	IDElement element
	Tags      tags `xml:"tagSet,omitempty"`

	kind      *kind
	serial    int
	vpc       string
	visible   time.Time
	uncounted bool
}

type element struct {
	XMLName xml.Name
	Text    string `xml:",chardata"`
}

func (m *meta) base() *meta { return m }

type resource interface{ base() *meta }

// filters gives the values that a resource has for each filter name.
type filters[T any] map[string]func(T) []string

// table keeps the resources of one kind, in the order made.
type table[T resource] struct {
	*kind
	r       *region
	filters filters[T]
	byID    map[string]T
	byVPC   map[string][]T
	all     []T
}

type anyTable interface {
	metas() iter.Seq[*meta]
	lookUp(id string) (m *meta, mine bool, err error)
}

func newTable[T resource](r *region, k *kind, f filters[T]) *table[T] {
	t := &table[T]{kind: k, r: r, filters: f, byID: map[string]T{}, byVPC: map[string][]T{}}
	r.tables = append(r.tables, t)
	return t
}

// add stores an item under the id, or under a fresh one if that is blank.
func (t *table[T]) add(item T, id, vpcID string, with tags) T {
	if id == "" {
		id = t.r.newID(t.prefix)
	}
	if with == nil {
		with = tags{}
	}
	t.r.serial++
	*item.base() = meta{
		ID: id, IDElement: element{xml.Name{Local: lowerFirst(t.idName)}, id}, Tags: with,
		kind: t.kind, serial: t.r.serial, vpc: vpcID, visible: t.r.visibleFrom(),
	}
	t.byID[id], t.all = item, append(t.all, item)
	if vpcID != "" {
		t.byVPC[vpcID] = append(t.byVPC[vpcID], item)
	}
	return item
}

func (t *table[T]) remove(id string) {
	item, ok := t.byID[id]
	if !ok {
		return
	}
	m := item.base()
	is := func(other T) bool { return other.base() == m }
	delete(t.byID, id)
	t.all = slices.DeleteFunc(t.all, is)
	if t.byVPC[m.vpc] = slices.DeleteFunc(t.byVPC[m.vpc], is); len(t.byVPC[m.vpc]) == 0 {
		delete(t.byVPC, m.vpc)
	}
}

// in lists a VPC's items. The list changes when one is removed.
func (t *table[T]) in(vpcID string) []T { return t.byVPC[vpcID] }

func (t *table[T]) get(id string) (T, error) {
	item, ok := t.byID[id]
	if !ok {
		return item, t.absent(id)
	}
	return item, nil
}

func (k *kind) absent(id string) error {
	return refuse(k.notFound, "The %s ID '%s' does not exist", k.name, id)
}

func (t *table[T]) metas() iter.Seq[*meta] {
	return func(yield func(*meta) bool) {
		for _, item := range t.all {
			if !yield(item.base()) {
				return
			}
		}
	}
}

func (t *table[T]) lookUp(id string) (*meta, bool, error) {
	if item, ok := t.byID[id]; ok {
		return item.base(), true, nil
	}
	return nil, strings.HasPrefix(id, t.prefix+"-"), t.absent(id)
}

func (t *table[T]) shown(item T) bool { return !item.base().visible.After(t.r.w.Now()) }

func (t *table[T]) describe(p *params) (reply, error) { return t.describeWhere(p, nil) }

func (t *table[T]) describeWhere(p *params, keep func(T) bool) (reply, error) {
	items, next, err := t.find(p, keep)
	return reply{t.set + ">item": items, "nextToken": next}, err
}

// find returns the page of items that a Describe call asks for.
func (t *table[T]) find(p *params, keep func(T) bool) (items []T, next string, err error) {
	candidates := t.all
	if ids := p.Strings(t.idName); len(ids) > 0 {
		if p.Has("MaxResults") && t.kind != templateKind && t.kind != natKind {
			return nil, "", refuse("InvalidParameterCombination", "The parameter %s cannot be used with the parameter maxResults", t.set)
		}
		candidates = nil
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			item, ok := t.byID[id]
			if !ok || !t.shown(item) {
				return nil, "", t.absent(id)
			}
			candidates = append(candidates, item)
		}
		slices.SortFunc(candidates, func(a, b T) int { return cmp.Compare(a.base().serial, b.base().serial) })
	}
	matches, err := compile(p, t.filter)
	if err != nil {
		return nil, "", err
	}
	for _, item := range candidates {
		if t.shown(item) && matches(item) && (keep == nil || keep(item)) {
			items = append(items, item)
		}
	}
	limits := pageLimits{least: 5, most: 1000}
	if t.kind == templateKind {
		limits = templatePages
	}
	return page(p, items, limits, func(_ int, item T) int { return item.base().serial })
}

func (t *table[T]) filter(name string) func(T) []string {
	if key, ok := strings.CutPrefix(name, "tag:"); ok {
		return func(item T) []string {
			if value, ok := item.base().Tags[key]; ok {
				return one(value)
			}
			return nil
		}
	}
	switch name {
	case "tag-key":
		return func(item T) []string { return item.base().Tags.keys() }
	case t.idFilter:
		return func(item T) []string { return one(item.base().ID) }
	}
	return t.filters[name]
}

func (f filters[T]) lookUp(name string) func(T) []string { return f[name] }

// compile turns a request's filters into a test: every filter must match one of its values.
func compile[T any](p *params, filter func(name string) func(T) []string) (func(T) bool, error) {
	var tests []func(T) bool
	for _, f := range p.List("Filter") {
		name, patterns := f.Get("Name"), f.Strings("Value")
		valuesOf := filter(name)
		if name == "" || valuesOf == nil {
			return nil, refuse("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
		if len(patterns) > 200 {
			return nil, refuse("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
		}
		tests = append(tests, func(item T) bool {
			return slices.ContainsFunc(valuesOf(item), func(value string) bool {
				return slices.ContainsFunc(patterns, func(pattern string) bool { return glob(pattern, value) })
			})
		})
	}
	return func(item T) bool {
		return !slices.ContainsFunc(tests, func(test func(T) bool) bool { return !test(item) })
	}, nil
}

// glob matches EC2's patterns, which have * and ?, and a backslash to escape them.
func glob(pattern, text string) bool {
	p, t, star, mark := 0, 0, -1, 0
	for t < len(text) {
		escaped := p+1 < len(pattern) && pattern[p] == '\\'
		switch {
		case escaped && pattern[p+1] == text[t]:
			p, t = p+2, t+1
		case !escaped && p < len(pattern) && pattern[p] == '*':
			p, star, mark = p+1, p+1, t
		case !escaped && p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p, t = p+1, t+1
		case star >= 0:
			mark++
			p, t = star, mark
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// pageLimits bound MaxResults. Without it a page has the usual size, or everything if that is 0.
type pageLimits struct{ least, most, usual int }

// page cuts out one page. Tokens hold the rank of the next item, so deleting earlier ones skips nothing.
func page[T any](p *params, all []T, limits pageLimits, rank func(int, T) int) (items []T, next string, err error) {
	size := p.Int("MaxResults", limits.usual)
	if p.Has("MaxResults") && (size < limits.least || size > limits.most) {
		return nil, "", refuse("InvalidParameterValue", "Value ( %s ) for parameter maxResults is invalid. Expecting a value from %d to %d.",
			p.Get("MaxResults"), limits.least, limits.most)
	}
	start := 0
	if token := p.Get("NextToken"); token != "" {
		from, err := strconv.Atoi(token)
		if err != nil {
			return nil, "", refuse("InvalidPaginationToken", "The pagination token '%s' is invalid", token)
		}
		for start < len(all) && rank(start, all[start]) < from {
			start++
		}
	}
	if end := start + size; size > 0 && end < len(all) {
		return all[start:end], strconv.Itoa(rank(end, all[end])), nil
	}
	return all[start:], "", nil
}

// list answers a Describe call for things that are not resources.
func list[T any](p *params, set string, all []T, f filters[T], limits pageLimits) (reply, error) {
	matches, err := compile(p, f.lookUp)
	if err != nil {
		return nil, err
	}
	items, next, err := page(p, where(all, matches), limits, func(i int, _ T) int { return i })
	return reply{set + ">item": items, "nextToken": next}, err
}

func where[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func each[T, U any](all []T, of func(T) U) []U {
	values := make([]U, len(all))
	for i, item := range all {
		values[i] = of(item)
	}
	return values
}

func one(value string) []string { return []string{value} }

func flag(value bool) []string { return one(strconv.FormatBool(value)) }

func lowerFirst(name string) string {
	if name == "" {
		return ""
	}
	return strings.ToLower(name[:1]) + name[1:]
}
