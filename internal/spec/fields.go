package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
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
	f := Fields{}
	f.add("", reflect.ValueOf(c))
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
		for key, value := range v.Seq2() {
			f[p.Key(key.String())] = Encode(value.Interface())
		}
	case isKeyedList(t):
		f[p] = Present
		for _, element := range v.Seq2() {
			id, _ := reflect.TypeAssert[identified](element)
			f[p.Key(id.Identity())] = Present
			f.add(p.Key(id.Identity()), element)
		}
	case t.Kind() == reflect.Slice:
		f[p] = encodeSet(v)
	default:
		f[p] = Encode(v.Interface())
	}
}

// encodeSet sorts a list, since no list in a spec has an order that matters to AWS.
func encodeSet(v reflect.Value) string {
	items := make([]string, 0, v.Len())
	for _, element := range v.Seq2() {
		items = append(items, Encode(element.Interface()))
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
func (f Fields) Paths() []Path { return slices.Sorted(maps.Keys(f)) }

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
	a := assembly{Fields: f, keys: map[Path][]string{}, used: map[Path]bool{"": true}}
	for _, p := range f.Paths() {
		parent, last, isKey := p.Split()
		if isKey {
			a.keys[parent] = append(a.keys[parent], last)
		}
		a.used[parent] = true
	}
	var c Cluster
	return c, a.fill("", reflect.ValueOf(&c).Elem())
}

type assembly struct {
	Fields
	keys map[Path][]string
	used map[Path]bool // paths that hold something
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
		for i, name := range jsonNames(t) {
			if err := a.fill(p.Field(name), v.Field(i)); err != nil {
				return err
			}
		}
	case !present:
	case t.Kind() == reflect.Map || isKeyedList(t):
		return a.fillElements(p, v)
	default:
		if err := json.Unmarshal([]byte(text), v.Addr().Interface()); err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
	}
	return nil
}

func (a assembly) fillElements(p Path, v reflect.Value) error {
	t := v.Type()
	if t.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(t))
	} else {
		v.Set(reflect.MakeSlice(t, 0, len(a.keys[p])))
	}
	for _, key := range a.keys[p] {
		element := reflect.New(t.Elem()).Elem()
		if err := a.fill(p.Key(key), element); err != nil {
			return err
		}
		if t.Kind() == reflect.Map {
			v.SetMapIndex(reflect.ValueOf(key), element)
		} else {
			v.Set(reflect.Append(v, element))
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
