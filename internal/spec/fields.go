package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Fields is a spec taken apart: each managed value under its path, as JSON.
// Equal meaning gives equal text, and what is unset is absent. A managed map or
// keyed list, and each element of such a list, has an entry of its own whose
// value is Present.
type Fields map[Path]string

// Present is the value of a container.
const Present = "{}"

// identified is an element of a list whose elements have an identity.
type identified interface{ Identity() string }

// Identity is the group's key in a path.
func (g NodeGroup) Identity() string { return g.Name }

// Identity is the taint's key in a path.
func (t Taint) Identity() string { return t.Key + ":" + t.Effect }

// Identity is the add-on's key in a path.
func (a Addon) Identity() string { return a.Name }

// Identity is the entry's key in a path.
func (e AccessEntry) Identity() string { return e.PrincipalARN }

// Identity is the policy's key in a path.
func (p AccessPolicy) Identity() string { return p.Name }

// Identity is the association's key in a path.
func (p PodIdentity) Identity() string { return p.Namespace + "/" + p.ServiceAccount }

// Identity is the profile's key in a path.
func (p FargateProfile) Identity() string { return p.Name }

func isKeyedList(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Implements(reflect.TypeFor[identified]())
}

// isAtom tells whether a struct is one value, whose parts make no sense alone.
func isAtom(t reflect.Type) bool {
	return t == reflect.TypeFor[Taint]() || t == reflect.TypeFor[AccessPolicy]()
}

// Flatten takes a spec apart.
func Flatten(c Cluster) Fields {
	const fieldsPerGroup = 16
	f := make(Fields, fieldsPerGroup*len(c.NodeGroups))
	f.add("", reflect.ValueOf(&c))
	return f
}

func (f Fields) add(p Path, v reflect.Value) {
	v = reflect.Indirect(v)
	switch t := v.Type(); {
	case t.Kind() == reflect.Struct && !isAtom(t):
		for i, name := range jsonNames(t) {
			if field := v.Field(i); name != "" && !field.IsZero() {
				f.add(p.Field(name), field)
			}
		}
	case t.Kind() == reflect.Map:
		f[p] = Present
		for entry := v.MapRange(); entry.Next(); {
			f[p.Key(entry.Key().String())] = encodeValue(entry.Value())
		}
	case isKeyedList(t):
		f[p] = Present
		for i := range v.Len() {
			id, _ := reflect.TypeAssert[identified](v.Index(i).Addr())
			element := p.Key(id.Identity())
			f[element] = Present
			f.add(element, v.Index(i))
		}
	case t.Kind() == reflect.Slice:
		f[p] = encodeSet(v)
	default:
		f[p] = encodeValue(v)
	}
}

// encodeValue is Encode, and spares the commonest values the cost of an encoder.
func encodeValue(v reflect.Value) string {
	switch t := v.Type(); {
	case t == reflect.TypeFor[bool]():
		return strconv.FormatBool(v.Bool())
	case t == reflect.TypeFor[int32]():
		return strconv.FormatInt(v.Int(), 10)
	case t == reflect.TypeFor[string]() && needsNoEscape(v.String()):
		return `"` + v.String() + `"`
	}
	return Encode(v.Interface())
}

// decodeValue is the reverse of encodeValue.
func decodeValue(text string, v reflect.Value) error {
	switch v.Type() {
	case reflect.TypeFor[bool]():
		if text == "true" || text == "false" {
			v.SetBool(text == "true")
			return nil
		}
	case reflect.TypeFor[int32]():
		if n, err := strconv.ParseInt(text, 10, 32); err == nil {
			v.SetInt(n)
			return nil
		}
	case reflect.TypeFor[string]():
		if last := len(text) - 1; last > 0 && text[0] == '"' && text[last] == '"' && needsNoEscape(text[1:last]) {
			v.SetString(text[1:last])
			return nil
		}
	}
	return json.Unmarshal([]byte(text), v.Addr().Interface())
}

func needsNoEscape(text string) bool {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

// encodeSet sorts a list, since no list in a spec has an order that matters to AWS.
func encodeSet(v reflect.Value) string {
	items := make([]string, 0, v.Len())
	for i := range v.Len() {
		items = append(items, encodeValue(v.Index(i)))
	}
	slices.Sort(items)
	return "[" + strings.Join(slices.Compact(items), ",") + "]"
}

// Encode writes one of a spec's values as Fields holds it.
func Encode(value any) string {
	switch v := value.(type) {
	case AccessPolicy:
		v.Namespaces = slices.Sorted(slices.Values(v.Namespaces))
		value = v
	case FargateSelector:
		if len(v.Labels) == 0 {
			value = FargateSelector{Namespace: v.Namespace}
		}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("spec: a %T cannot be encoded: %v", value, err))
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// Paths lists the paths, each container before what it holds.
func (f Fields) Paths() []Path {
	if len(f) == 0 {
		return nil
	}
	paths := slices.AppendSeq(make([]Path, 0, len(f)), maps.Keys(f))
	slices.Sort(paths)
	return paths
}

// Remove deletes a path and all within it.
func (f Fields) Remove(p Path) {
	maps.DeleteFunc(f, func(other Path, _ string) bool { return p.Contains(other) })
}

// Within returns the entries at and within the paths.
func (f Fields) Within(paths ...Path) Fields {
	part := Fields{}
	for other, value := range f {
		if slices.ContainsFunc(paths, func(p Path) bool { return p.Contains(other) }) {
			part[other] = value
		}
	}
	return part
}

// Cluster puts the spec together again, with its lists sorted. Entries whose
// container is missing are left out.
func (f Fields) Cluster() (Cluster, error) {
	a := assembly{Fields: f, elements: map[Path][]Path{}, used: map[Path]bool{"": true}}
	for p := range f {
		parent, _, isKey := p.Split()
		if isKey {
			a.elements[parent] = append(a.elements[parent], p)
		}
		a.used[parent] = true
	}
	var c Cluster
	return c, a.fill("", reflect.ValueOf(&c).Elem())
}

type assembly struct {
	Fields
	elements map[Path][]Path
	used     map[Path]bool // paths that hold something
}

func (a assembly) fill(p Path, v reflect.Value) error {
	text, present := a.Fields[p]
	if !present && !a.used[p] {
		return nil
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch t := v.Type(); {
	case t.Kind() == reflect.Struct && !isAtom(t):
		return a.fillFields(p, v)
	case !present:
	case t.Kind() == reflect.Map || isKeyedList(t):
		return a.fillElements(p, v)
	default:
		if err := decodeValue(text, v); err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
	}
	return nil
}

// fillFields looks each field up through one buffer, since most are unset and need no path.
func (a assembly) fillFields(p Path, v reflect.Value) error {
	prefix := append(make([]byte, 0, 128), p.Field("")...)
	for i, name := range jsonNames(v.Type()) {
		field := append(prefix, name...)
		if _, present := a.Fields[Path(field)]; !present && !a.used[Path(field)] {
			continue
		}
		if err := a.fill(Path(field), v.Field(i)); err != nil {
			return err
		}
	}
	return nil
}

func (a assembly) fillElements(p Path, v reflect.Value) error {
	t := v.Type()
	if t.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(t))
	} else {
		v.Set(reflect.MakeSlice(t, len(a.elements[p]), len(a.elements[p])))
	}
	slices.Sort(a.elements[p])
	for i, path := range a.elements[p] {
		_, key, _ := path.Split()
		var element reflect.Value
		if t.Kind() == reflect.Map {
			element = reflect.New(t.Elem()).Elem()
		} else {
			element = v.Index(i)
		}
		if err := a.fill(path, element); err != nil {
			return err
		}
		if t.Kind() == reflect.Map {
			v.SetMapIndex(reflect.ValueOf(key), element)
		}
	}
	return nil
}

var jsonNamesOf sync.Map // reflect.Type to []string

// jsonNames lists a struct's fields by their names in a document.
func jsonNames(t reflect.Type) []string {
	if cached, ok := jsonNamesOf.Load(t); ok {
		names, _ := cached.([]string)
		return names
	}
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	jsonNamesOf.Store(t, names)
	return names
}

func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	if t.Kind() != reflect.Struct {
		return reflect.StructField{}, false
	}
	i := slices.Index(jsonNames(t), name)
	if i < 0 {
		return reflect.StructField{}, false
	}
	return t.Field(i), true
}
