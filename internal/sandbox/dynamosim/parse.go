package dynamosim

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed reserved.txt
var reservedText string

var reserved = slices.Sorted(strings.FieldsSeq(reservedText))

const maxExpression = 4096

// node is a part of an expression. Its op is an operator, a function's name,
// an update action, "path" or "value".
type node struct {
	op    string
	args  []*node
	path  path
	value string
}

// step is an attribute's name, or a list's index if the name is blank.
type step struct {
	name  string
	index int
}

type path []step

// expression is parsed text. It holds placeholders, so requests can share it.
type expression struct {
	// nodes is one condition, the actions of an update or the paths of a projection.
	nodes        []*node
	placeholders []string
}

type parser struct {
	tokens       []string
	placeholders []string
	err          error
}

var token = regexp.MustCompile(`[#:]?\w+|<>|<=|>=|\S`)

// parse reads the expression in the parameter of the given name.
func parse(parameter, text string) (*expression, error) {
	if len(text) > maxExpression {
		return nil, invalid("Invalid %s: Expression size has exceeded the maximum allowed size", parameter)
	}
	p := &parser{tokens: token.FindAllString(text, -1)}
	var nodes []*node
	switch {
	case len(p.tokens) == 0:
		p.fail("The expression can not be empty")
	case parameter == "UpdateExpression":
		nodes = p.update()
	case parameter == "ProjectionExpression":
		nodes = p.list(p.path)
	default:
		nodes = []*node{p.or()}
	}
	if len(p.tokens) > 0 {
		p.unexpected(p.peek(0))
	}
	if p.err != nil {
		return nil, invalid("Invalid %s: %v", parameter, p.err)
	}
	return &expression{nodes, p.placeholders}, nil
}

// fail keeps the first error and drops the tokens, which ends every loop.
func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.tokens = nil
}

func (p *parser) unexpected(t string) { p.fail("Syntax error; token: %q", t) }

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return "<EOF>"
}

func (p *parser) next() string {
	t := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return t
}

func (p *parser) accept(word string) bool {
	found := strings.EqualFold(p.peek(0), word)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected(p.peek(0))
	}
}

func (p *parser) list(element func() *node) []*node {
	nodes := []*node{element()}
	for p.accept(",") {
		nodes = append(nodes, element())
	}
	return nodes
}

func (p *parser) chain(op string, operand func() *node) *node {
	n := operand()
	for p.accept(op) {
		n = &node{op: op, args: []*node{n, operand()}}
	}
	return n
}

func (p *parser) or() *node  { return p.chain("OR", p.and) }
func (p *parser) and() *node { return p.chain("AND", p.not) }

var predicates = map[string]int{
	"attribute_exists": 1, "attribute_not_exists": 1, "attribute_type": 2, "begins_with": 2, "contains": 2,
}

func (p *parser) not() *node {
	if p.accept("NOT") {
		return &node{op: "NOT", args: []*node{p.not()}}
	}
	if p.accept("(") {
		inner := p.or()
		p.expect(")")
		if inner.op == "()" {
			p.fail("The expression has redundant parentheses")
		}
		return &node{op: "()", args: []*node{inner}}
	}
	if arity, ok := predicates[p.peek(0)]; ok && p.peek(1) == "(" {
		return p.call(arity, p.operand)
	}
	return p.comparison()
}

func (p *parser) comparison() *node {
	n := &node{args: []*node{p.operand()}}
	switch n.op = strings.ToUpper(p.next()); n.op {
	case "=", "<>", "<", "<=", ">", ">=":
		n.args = append(n.args, p.operand())
	case "BETWEEN":
		n.args = append(n.args, p.operand())
		p.expect("AND")
		n.args = append(n.args, p.operand())
	case "IN":
		p.expect("(")
		n.args = append(n.args, p.list(p.operand)...)
		p.expect(")")
		if len(n.args) > 101 {
			p.fail("The IN operator is provided with too many operands")
		}
	default:
		p.unexpected(n.op)
	}
	return n
}

func (p *parser) call(arity int, argument func() *node) *node {
	n := &node{op: p.next()}
	p.expect("(")
	n.args = p.list(argument)
	p.expect(")")
	if len(n.args) != arity {
		p.fail("Incorrect number of operands for operator or function; operator or function: %s", n.op)
	}
	if n.args[0].op != "path" && !slices.Contains([]string{"list_append", "contains", "begins_with"}, n.op) {
		p.fail("Operator or function requires a document path; operator or function: %s", n.op)
	}
	return n
}

func (p *parser) operand() *node {
	if p.peek(0) == "size" && p.peek(1) == "(" {
		return p.call(1, p.leaf)
	}
	return p.leaf()
}

func (p *parser) leaf() *node {
	if p.peek(1) == "(" {
		p.fail("Invalid function name; function: %s", p.peek(0))
	}
	if p.peek(0)[0] == ':' {
		return p.placeholder()
	}
	return p.path()
}

func (p *parser) placeholder() *node {
	t := p.next()
	if len(t) < 2 || t[0] != ':' {
		p.unexpected(t)
	}
	p.placeholders = append(p.placeholders, t)
	return &node{op: "value", value: t}
}

func (p *parser) path() *node {
	n := &node{op: "path", path: path{p.name()}}
	for {
		switch {
		case p.accept("."):
			n.path = append(n.path, p.name())
		case p.accept("["):
			t := p.next()
			index, err := strconv.Atoi(t)
			if err != nil {
				p.unexpected(t)
			}
			p.expect("]")
			n.path = append(n.path, step{index: index})
		default:
			return n
		}
	}
}

func (p *parser) name() step {
	t := p.next()
	upper := strings.ToUpper(t)
	if _, found := slices.BinarySearch(reserved, upper); found {
		p.fail("Attribute name is a reserved keyword; reserved keyword: %s", t)
	}
	if len(t) > 1 && t[0] == '#' {
		p.placeholders = append(p.placeholders, t)
	} else if upper[0] < 'A' || upper[0] > 'Z' {
		p.unexpected(t)
	}
	return step{name: t}
}

func (p *parser) update() []*node {
	var actions []*node
	seen := map[string]bool{}
	for len(p.tokens) > 0 {
		verb := strings.ToUpper(p.next())
		if !slices.Contains([]string{"SET", "REMOVE", "ADD", "DELETE"}, verb) {
			p.unexpected(verb)
		}
		if seen[verb] {
			p.fail("The %q section can only be used once in an update expression", verb)
		}
		seen[verb] = true
		actions = append(actions, p.list(func() *node { return p.action(verb) })...)
	}
	return actions
}

func (p *parser) action(verb string) *node {
	n := &node{op: verb, path: p.path().path}
	switch verb {
	case "SET":
		p.expect("=")
		source := p.term()
		if op := p.peek(0); op == "+" || op == "-" {
			source = &node{op: p.next(), args: []*node{source, p.term()}}
		}
		n.args = []*node{source}
	case "ADD", "DELETE":
		n.args = []*node{p.placeholder()}
	}
	return n
}

func (p *parser) term() *node {
	if name := p.peek(0); (name == "if_not_exists" || name == "list_append") && p.peek(1) == "(" {
		return p.call(2, p.term)
	}
	return p.leaf()
}
