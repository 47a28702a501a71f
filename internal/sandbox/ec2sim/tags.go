package ec2sim

import (
	"encoding/xml"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTags = 50

type tags map[string]string

func (t tags) keys() []string { return slices.Sorted(maps.Keys(t)) }

func (t tags) clone() map[string]string { return maps.Clone(t) }

type tag struct {
	Resource string `xml:"resourceId,omitempty"`
	Type     string `xml:"resourceType,omitempty"`
	Key      string `xml:"key"`
	Value    string `xml:"value"`
}

// MarshalXML implements xml.Marshaler.
func (t tags) MarshalXML(enc *xml.Encoder, start xml.StartElement) error {
	return enc.EncodeElement(struct {
		Items []tag `xml:"item"`
	}{each(t.keys(), func(key string) tag { return tag{Key: key, Value: t[key]} })}, start)
}

func checkTags(items []*params) error {
	if len(items) > maxTags {
		return tooManyTags()
	}
	seen := map[string]bool{}
	for _, item := range items {
		key := item.Get("Key")
		switch {
		case key == "" || utf8.RuneCountInString(key) > 128:
			return refuse("InvalidParameterValue", "Tag key '%s' must have 1 to 128 characters", key)
		case utf8.RuneCountInString(item.Get("Value")) > 256:
			return refuse("InvalidParameterValue", "Tag value exceeds the maximum length of 256 characters")
		case reserved(key):
			return reservedTag()
		case seen[key]:
			return refuse("InvalidParameterValue", "Duplicate tag key '%s' specified.", key)
		}
		seen[key] = true
	}
	return nil
}

func reserved(key string) bool { return strings.HasPrefix(strings.ToLower(key), "aws:") }

func reservedTag() error {
	return refuse("InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use")
}

func tooManyTags() error {
	return refuse("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
}

func checkTagSpecifications(p *params, types string) error {
	for _, spec := range p.List("TagSpecification") {
		if name := spec.Get("ResourceType"); !slices.Contains(strings.Fields(types), name) {
			return refuse("InvalidParameterValue", "'%s' is not a valid taggable resource type for this operation.", name)
		}
		if len(spec.List("Tag")) == 0 {
			return refuse("InvalidParameterValue", "Tag specification must have at least one tag")
		}
		if err := checkTags(spec.List("Tag")); err != nil {
			return err
		}
	}
	return nil
}

// tagsFor reads the tags that a request gives to a new resource of the kind.
func tagsFor(p *params, k *kind) tags {
	t := tags{}
	for _, spec := range p.List("TagSpecification") {
		if spec.Get("ResourceType") == k.name {
			maps.Copy(t, spec.Tags("Tag"))
		}
	}
	return t
}

func (r *region) tagTargets(p *params) ([]*meta, error) {
	var targets []*meta
	for _, id := range p.Strings("ResourceId") {
		m, err := r.anyResource(id)
		if err != nil {
			return nil, err
		}
		targets = append(targets, m)
	}
	return targets, nil
}

func (r *region) anyResource(id string) (*meta, error) {
	for _, t := range r.tables {
		if m, mine, err := t.lookUp(id); mine {
			return m, err
		}
	}
	return nil, refuse("InvalidID", "The ID '%s' is not valid", id)
}

func (r *region) createTags(p *params) (reply, error) {
	if err := checkTags(p.List("Tag")); err != nil {
		return nil, err
	}
	targets, err := r.tagTargets(p)
	if err != nil {
		return nil, err
	}
	added := p.Tags("Tag")
	for _, m := range targets {
		merged := m.Tags.clone()
		maps.Copy(merged, added)
		if maps.DeleteFunc(merged, func(key, _ string) bool { return reserved(key) }); len(merged) > maxTags {
			return nil, tooManyTags()
		}
	}
	for _, m := range targets {
		maps.Copy(m.Tags, added)
	}
	return done, nil
}

// deleteTags removes a tag given with a value only if the value matches, and every tag if none is given.
func (r *region) deleteTags(p *params) (reply, error) {
	targets, err := r.tagTargets(p)
	if err != nil {
		return nil, err
	}
	named := p.List("Tag")
	if slices.ContainsFunc(named, func(t *params) bool { return reserved(t.Get("Key")) }) {
		return nil, reservedTag()
	}
	for _, m := range targets {
		maps.DeleteFunc(m.Tags, func(key, value string) bool {
			return len(named) == 0 && !reserved(key) || slices.ContainsFunc(named, func(t *params) bool {
				return t.Get("Key") == key && (!t.Has("Value") || t.Get("Value") == value)
			})
		})
	}
	return done, nil
}

var tagFilters = filters[tag]{
	"key":           func(t tag) []string { return one(t.Key) },
	"value":         func(t tag) []string { return one(t.Value) },
	"resource-id":   func(t tag) []string { return one(t.Resource) },
	"resource-type": func(t tag) []string { return one(t.Type) },
}

func (r *region) describeTags(p *params) (reply, error) {
	var all []tag
	for _, t := range r.tables {
		for m := range t.metas() {
			if m.visible.After(r.w.Now()) {
				continue
			}
			for _, key := range m.Tags.keys() {
				all = append(all, tag{m.ID, m.kind.name, key, m.Tags[key]})
			}
		}
	}
	known := maps.Clone(tagFilters)
	for _, f := range p.List("Filter") {
		if key, ok := strings.CutPrefix(f.Get("Name"), "tag:"); ok {
			known["tag:"+key] = func(t tag) []string { return where(one(t.Value), func(string) bool { return t.Key == key }) }
		}
	}
	return list(p, "tagSet", all, known, pageLimits{least: 5, most: 1000})
}
