package plan

import (
	"maps"
	"slices"
	"strings"
)

// carriedMark holds, during a replacement, the labels, tags and taints that a successor may have had from us.
func carriedMark(group string) string { return "cluster/carried " + group }

func carriedKey(kind, key string) string { return Digest(kind, key)[:8] }

func (b *builder) noteCarried(d *design) {
	keys := strings.Fields(b.marked(carriedMark(d.Name)))
	for key := range d.Labels {
		keys = append(keys, carriedKey("label", key))
	}
	for key := range d.Tags {
		keys = append(keys, carriedKey("tag", key))
	}
	for _, t := range d.Taints {
		keys = append(keys, carriedKey("taint", t.Identity()))
	}
	b.mark(carriedMark(d.Name), strings.Join(sorted(keys), " "))
}

// withOthersKeys adds to a design what somebody else has put on its successor. That
// is not ours to remove; it becomes drift once the successor has taken over.
func (b *builder) withOthersKeys(d *design, successor *LiveGroup) *design {
	ours := strings.Fields(b.marked(carriedMark(d.Name)))
	keep := func(kind string, want, live map[string]string) map[string]string {
		all := copyOf(live)
		maps.DeleteFunc(all, func(key, _ string) bool { return slices.Contains(ours, carriedKey(kind, key)) })
		maps.Copy(all, want)
		return all
	}
	wider := *d
	wider.Labels, wider.Tags = keep("label", d.Labels, successor.Labels), keep("tag", d.Tags, userTags(successor.Tags))
	wider.Taints = slices.Clone(d.Taints)
	for _, t := range successor.Taints {
		if !slices.Contains(ours, carriedKey("taint", t.Identity())) {
			wider.Taints = append(wider.Taints, t)
		}
	}
	return &wider
}
