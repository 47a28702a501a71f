package dynamosim

import (
	"cmp"
	"maps"
	"slices"
)

var (
	errOperandType = invalid("An operand in the update expression has an incorrect data type")
	errUpdatePath  = invalid("The document path provided in the update expression is invalid for update")
)

// apply runs the update expression. Every operand is read from the item as it was.
func (b *bound) apply(old item) (item, error) {
	root := &value{M: old}
	var removals []path
	for _, action := range b.update {
		v, err := b.outcome(action, old)
		if err != nil {
			return nil, err
		}
		if v == nil {
			removals = append(removals, b.resolve(action.path))
		} else if root, err = replace(root, b.resolve(action.path), v); err != nil {
			return nil, err
		}
	}
	// Later elements go first, so that each index means what it meant at the start.
	slices.SortFunc(removals, func(p, q path) int {
		return slices.CompareFunc(q, p, func(a, b step) int { return cmp.Or(cmp.Compare(a.name, b.name), a.index-b.index) })
	})
	for _, p := range removals {
		var err error
		if root, err = replace(root, p, nil); err != nil {
			return nil, err
		}
	}
	return root.M, nil
}

// outcome is what an action leaves at its path: nil for nothing.
func (b *bound) outcome(action *node, old item) (*value, error) {
	if action.op == "REMOVE" {
		return nil, nil
	}
	given, err := b.compute(action.args[0], old)
	if err != nil || action.op == "SET" {
		return given, err
	}
	current := b.operand(action, old)
	fits := given.isSet() || (action.op == "ADD" && given.N != nil)
	switch {
	case !fits || (current != nil && current.kind() != given.kind()):
		return nil, errOperandType
	case current == nil && action.op == "ADD":
		return given, nil
	case current == nil:
		return nil, nil
	case given.N != nil:
		return arithmetic("+", current, given)
	case action.op == "ADD":
		return newSet(given.kind(), append(current.members(), given.members()...)), nil
	}
	gone := given.members()
	return newSet(given.kind(), slices.DeleteFunc(current.members(), func(m string) bool { return slices.Contains(gone, m) })), nil
}

func (b *bound) compute(n *node, old item) (*value, error) {
	switch n.op {
	case "path", "value":
		if v := b.operand(n, old); v != nil {
			return v, nil
		}
		return nil, invalid("The provided expression refers to an attribute that does not exist in the item")
	case "if_not_exists":
		if v := b.operand(n.args[0], old); v != nil {
			return v, nil
		}
		return b.compute(n.args[1], old)
	}
	left, leftErr := b.compute(n.args[0], old)
	right, rightErr := b.compute(n.args[1], old)
	if err := firstError(leftErr, rightErr); err != nil {
		return nil, err
	}
	if n.op != "list_append" {
		return arithmetic(n.op, left, right)
	}
	if left.L == nil || right.L == nil {
		return nil, errOperandType
	}
	return &value{L: append(slices.Clip(left.L), right.L...)}, nil
}

func arithmetic(op string, left, right *value) (*value, error) {
	if left.N == nil || right.N == nil {
		return nil, errOperandType
	}
	r := rational(*right.N)
	if op == "-" {
		r.Neg(r)
	}
	text, err := formatNumber(r.Add(r, rational(*left.N)))
	return &value{N: &text}, err
}

// replace returns a copy of parent with v at the path, or with nothing there if v is nil.
func replace(parent *value, p path, v *value) (*value, error) {
	s := p[0]
	if parent == nil || (s.name != "" && parent.M == nil) || (s.name == "" && parent.L == nil) {
		return nil, errUpdatePath
	}
	if len(p) > 1 {
		var err error
		if v, err = replace(parent.child(s), p[1:], v); err != nil {
			return nil, err
		}
	}
	changed := &value{M: maps.Clone(parent.M), L: slices.Clone(parent.L)}
	switch {
	case s.name != "" && v == nil:
		delete(changed.M, s.name)
	case s.name != "":
		changed.M[s.name] = v
	case s.index < len(changed.L) && v == nil:
		changed.L = slices.Delete(changed.L, s.index, s.index+1)
	case s.index < len(changed.L):
		changed.L[s.index] = v
	case v != nil:
		changed.L = append(changed.L, v)
	}
	return changed, nil
}
