package dynamosim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// bound is a request's expressions together with what their placeholders stand for.
type bound struct {
	names                                      map[string]string
	values                                     item
	condition, key, filter, update, projection []*node
}

const maxCached = 4096

// bind parses a request's expressions, and checks its placeholders both ways.
func (s *Service) bind(in *input) (*bound, error) {
	b := &bound{names: in.ExpressionAttributeNames, values: in.ExpressionAttributeValues}
	if err := b.values.normalize(); err != nil {
		return nil, err
	}
	var used []string
	for _, part := range []struct {
		parameter string
		text      *string
		into      *[]*node
	}{
		{"ConditionExpression", in.ConditionExpression, &b.condition},
		{"KeyConditionExpression", in.KeyConditionExpression, &b.key},
		{"FilterExpression", in.FilterExpression, &b.filter},
		{"UpdateExpression", in.UpdateExpression, &b.update},
		{"ProjectionExpression", in.ProjectionExpression, &b.projection},
	} {
		if part.text == nil {
			continue
		}
		e, err := s.parse(part.parameter, *part.text)
		if err != nil {
			return nil, err
		}
		for _, name := range e.placeholders {
			if b.names[name] == "" && b.values[name] == nil {
				return nil, invalid("Invalid %s: An expression attribute name or value used in the expression is not defined: %s", part.parameter, name)
			}
		}
		*part.into, used = e.nodes, append(used, e.placeholders...)
	}
	return b, firstError(
		allUsed("ExpressionAttributeNames", b.names, used), allUsed("ExpressionAttributeValues", b.values, used),
		b.disjoint("UpdateExpression", b.update), b.disjoint("ProjectionExpression", b.projection),
	)
}

func (s *Service) parse(parameter, text string) (*expression, error) {
	key := [2]string{parameter, text}
	if e := s.expressions[key]; e != nil {
		return e, nil
	}
	if len(s.expressions) >= maxCached {
		clear(s.expressions)
	}
	e, err := parse(parameter, text)
	s.expressions[key] = e
	return e, err
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func allUsed[V any](parameter string, given map[string]V, used []string) error {
	if given != nil && len(given) == 0 {
		return invalid("%s must not be empty", parameter)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(used, name) {
			return invalid("Value provided in %s unused in expressions: keys: {%s}", parameter, name)
		}
	}
	return nil
}

func (b *bound) disjoint(parameter string, nodes []*node) error {
	paths := make([]path, len(nodes))
	for i, n := range nodes {
		paths[i] = b.resolve(n.path)
		for _, earlier := range paths[:i] {
			if shared := min(len(earlier), len(paths[i])); slices.Equal(earlier[:shared], paths[i][:shared]) {
				return invalid("Invalid %s: Two document paths overlap with each other; must remove or rewrite one of these paths: %s", parameter, earlier[0].name)
			}
		}
	}
	return nil
}

func (b *bound) name(s step) string {
	if strings.HasPrefix(s.name, "#") {
		return b.names[s.name]
	}
	return s.name
}

func (b *bound) resolve(p path) path {
	resolved := make(path, len(p))
	for i, s := range p {
		resolved[i] = step{b.name(s), s.index}
	}
	return resolved
}

func (v *value) child(s step) *value {
	switch {
	case v == nil:
		return nil
	case s.name != "":
		return v.M[s.name]
	case s.index < len(v.L):
		return v.L[s.index]
	}
	return nil
}

// operand is nil where the item has nothing.
func (b *bound) operand(n *node, it item) *value {
	switch n.op {
	case "value":
		return b.values[n.value]
	case "size":
		v := b.operand(n.args[0], it)
		if v == nil || v.N != nil || v.BOOL != nil || v.NULL != nil {
			return nil
		}
		return &value{N: new(strconv.Itoa(len(v.scalar()) + len(v.M) + len(v.L) + len(v.members())))}
	}
	v := &value{M: it}
	for _, s := range n.path {
		v = v.child(step{b.name(s), s.index})
	}
	return v
}

// holds tells whether the item meets all the conditions.
func (b *bound) holds(conditions []*node, it item) bool {
	for _, n := range conditions {
		if !b.test(n, it) {
			return false
		}
	}
	return true
}

func (b *bound) test(n *node, it item) bool {
	switch n.op {
	case "()", "AND":
		return b.holds(n.args, it)
	case "OR":
		return b.test(n.args[0], it) || b.test(n.args[1], it)
	case "NOT":
		return !b.test(n.args[0], it)
	}
	left := b.operand(n.args[0], it)
	switch n.op {
	case "attribute_exists":
		return left != nil
	case "attribute_not_exists":
		return left == nil
	case "IN":
		return slices.ContainsFunc(n.args[1:], func(arg *node) bool { return equal(left, b.operand(arg, it)) })
	case "BETWEEN":
		return compare(">=", left, b.operand(n.args[1], it)) && compare("<=", left, b.operand(n.args[2], it))
	}
	return compare(n.op, left, b.operand(n.args[1], it))
}

func compare(op string, left, right *value) bool {
	if left == nil || right == nil {
		return op == "<>"
	}
	switch op {
	case "=", "<>":
		return equal(left, right) == (op == "=")
	case "attribute_type":
		return left.kind() == right.scalar()
	case "contains":
		return contains(left, right)
	}
	sign, ordered := order(left, right)
	if op == "begins_with" {
		return ordered && left.N == nil && strings.HasPrefix(left.scalar(), right.scalar())
	}
	return ordered && strings.Contains(op, [...]string{"<", "=", ">"}[sign+1])
}

func contains(whole, part *value) bool {
	switch {
	case whole.L != nil:
		return slices.ContainsFunc(whole.L, func(v *value) bool { return equal(v, part) })
	case whole.isSet():
		return whole.kind() == part.kind()+"S" && slices.Contains(whole.members(), part.scalar())
	}
	_, ordered := order(whole, part)
	return ordered && whole.N == nil && strings.Contains(whole.scalar(), part.scalar())
}

// project keeps the nodes' paths, or everything if there are none.
func (b *bound) project(nodes []*node, it item) item {
	if nodes == nil || it == nil {
		return it
	}
	paths := make([]path, len(nodes))
	for i, n := range nodes {
		paths[i] = b.resolve(n.path)
	}
	if kept := pick(&value{M: it}, paths); kept != nil {
		return kept.M
	}
	return item{}
}

func pick(v *value, paths []path) *value {
	if v == nil || len(paths[0]) == 0 {
		return v
	}
	below := map[step][]path{}
	for _, p := range paths {
		below[p[0]] = append(below[p[0]], p[1:])
	}
	kept := &value{M: item{}}
	for _, s := range slices.SortedFunc(maps.Keys(below), func(a, b step) int { return a.index - b.index }) {
		switch child := pick(v.child(s), below[s]); {
		case child == nil:
		case s.name != "":
			kept.M[s.name] = child
		default:
			kept = &value{L: append(kept.L, child)}
		}
	}
	if len(kept.M)+len(kept.L) == 0 {
		return nil
	}
	return kept
}
