package dynamosim

import (
	"bytes"
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/awsjson"
)

// value is an attribute value in its wire form. Exactly one member is set.
// Stored values never change: an update copies the path that it touches.
type value struct {
	S    *string  `json:",omitzero"`
	N    *string  `json:",omitzero"`
	B    []byte   `json:",omitzero"`
	BOOL *bool    `json:",omitzero"`
	NULL *bool    `json:",omitzero"`
	M    item     `json:",omitzero"`
	L    []*value `json:",omitzero"`
	SS   []string `json:",omitzero"`
	NS   []string `json:",omitzero"`
	BS   [][]byte `json:",omitzero"`
}

type item map[string]*value

const maxDepth = 32

var kinds = [...]string{"S", "N", "B", "BOOL", "NULL", "M", "L", "SS", "NS", "BS"}

func invalid(format string, args ...any) error {
	return awsjson.Errorf("ValidationException", format, args...)
}

// kind is the value's type, or blank unless it has exactly one.
func (v *value) kind() string {
	if v == nil {
		return ""
	}
	set := [...]bool{
		v.S != nil, v.N != nil, v.B != nil, v.BOOL != nil, v.NULL != nil,
		v.M != nil, v.L != nil, v.SS != nil, v.NS != nil, v.BS != nil,
	}
	i := slices.Index(set[:], true)
	if i < 0 || slices.Contains(set[i+1:], true) {
		return ""
	}
	return kinds[i]
}

// normalize checks the values of a request, and gives numbers and sets one spelling.
func (it item) normalize() error {
	var first error
	var firstName string
	for name, v := range it {
		err := v.normalize()
		if name == "" {
			err = invalid("One or more parameter values were invalid: Empty attribute name")
		}
		if err != nil && (first == nil || name < firstName) {
			first, firstName = err, name
		}
	}
	return first
}

func (v *value) normalize() (err error) {
	switch v.kind() {
	case "":
		return invalid("Supplied AttributeValue must contain exactly one of the supported datatypes")
	case "NULL":
		if !*v.NULL {
			return invalid("One or more parameter values were invalid: Null attribute value types must have the value of true")
		}
	case "N":
		*v.N, err = normalNumber(*v.N)
	case "M":
		return v.M.normalize()
	case "L":
		for _, element := range v.L {
			if err := element.normalize(); err != nil {
				return err
			}
		}
	case "SS", "NS", "BS":
		return v.normalizeSet()
	}
	return err
}

func (v *value) normalizeSet() (err error) {
	for i := range v.NS {
		if v.NS[i], err = normalNumber(v.NS[i]); err != nil {
			return err
		}
	}
	members := v.members()
	set := newSet(v.kind(), members)
	if set == nil {
		return invalid("One or more parameter values were invalid: A set may not be empty")
	}
	if len(set.members()) != len(members) {
		return invalid("One or more parameter values were invalid: Input collection contains duplicates")
	}
	*v = *set
	return nil
}

func (v *value) isSet() bool { return v.SS != nil || v.NS != nil || v.BS != nil }

func (v *value) members() []string {
	members := slices.Concat(v.SS, v.NS)
	for _, b := range v.BS {
		members = append(members, string(b))
	}
	return members
}

// newSet returns nil for a set with no members, which DynamoDB cannot hold.
func newSet(kind string, members []string) *value {
	members = slices.Compact(slices.Sorted(slices.Values(members)))
	switch {
	case len(members) == 0:
		return nil
	case kind == "SS":
		return &value{SS: members}
	case kind == "NS":
		return &value{NS: members}
	}
	set := &value{}
	for _, member := range members {
		set.BS = append(set.BS, []byte(member))
	}
	return set
}

var numberSyntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

func normalNumber(text string) (string, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10), nil
	}
	if len(text) > 400 || !numberSyntax.MatchString(text) {
		return "", invalid("The parameter cannot be converted to a numeric value: %s", text)
	}
	return formatNumber(rational(text))
}

func rational(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text) // the syntax has been checked
	return r
}

func formatNumber(r *big.Rat) (string, error) {
	places, _ := r.FloatPrec()
	text := r.FloatString(places)
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	switch {
	case len(strings.Trim(whole+fraction, "0")) > 38:
		return "", invalid("Attempting to store more than 38 significant digits in a Number")
	case len(whole) > 126:
		return "", invalid("Number overflow. Attempting to store a number with magnitude larger than supported range")
	case whole == "0" && len(fraction)-len(strings.TrimLeft(fraction, "0")) >= 130:
		return "", invalid("Number underflow. Attempting to store a number with magnitude smaller than supported range")
	}
	return text, nil
}

// scalar is the text of a string, number or binary.
func (v *value) scalar() string {
	switch {
	case v == nil:
		return ""
	case v.S != nil:
		return *v.S
	case v.N != nil:
		return *v.N
	}
	return string(v.B)
}

// order compares two strings, numbers or binaries. Anything else has no order.
func order(a, b *value) (sign int, ok bool) {
	switch {
	case a == nil || b == nil:
		return 0, false
	case a.S != nil && b.S != nil:
		return cmp.Compare(*a.S, *b.S), true
	case a.N != nil && b.N != nil:
		return rational(*a.N).Cmp(rational(*b.N)), true
	case a.B != nil && b.B != nil:
		return bytes.Compare(a.B, b.B), true
	}
	return 0, false
}

func equal(a, b *value) bool {
	if a == nil || b == nil {
		return false
	}
	if a == b {
		return true
	}
	kind := a.kind()
	if kind != b.kind() {
		return false
	}
	switch kind {
	case "BOOL":
		return *a.BOOL == *b.BOOL
	case "M":
		return a.M.equal(b.M)
	case "L":
		return slices.EqualFunc(a.L, b.L, equal)
	case "SS", "NS", "BS":
		return slices.Equal(a.members(), b.members())
	}
	return a.scalar() == b.scalar()
}

func (it item) equal(other item) bool { return maps.EqualFunc(it, other, equal) }

// size follows the developer guide's "Item sizes and formats".
func (it item) size() int {
	n := 0
	for name, v := range it {
		n += len(name) + v.size()
	}
	return n
}

func (v *value) size() int {
	n := 0
	switch {
	case v.S != nil || v.B != nil:
		return len(v.scalar())
	case v.N != nil:
		return numberSize(*v.N)
	case v.M != nil:
		return 3 + len(v.M) + v.M.size()
	case v.L != nil:
		n = 3 + len(v.L)
		for _, element := range v.L {
			n += element.size()
		}
	case v.NS != nil:
		for _, member := range v.NS {
			n += numberSize(member)
		}
	default:
		for _, member := range v.members() {
			n += len(member)
		}
	}
	return max(n, 1)
}

func numberSize(text string) int { return (len(strings.Trim(text, "-0."))+1)/2 + 1 }

func (v *value) depth() int {
	deepest := 0
	for _, child := range v.M {
		deepest = max(deepest, child.depth())
	}
	for _, child := range v.L {
		deepest = max(deepest, child.depth())
	}
	return deepest + 1
}
