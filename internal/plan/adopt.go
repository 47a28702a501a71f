package plan

import (
	"maps"
	"strings"

	"github.com/eksward/eksward/internal/spec"
)

// adopt copies what is observed at a path into the next revision.
func (r *resolver) adopt(p spec.Path) {
	if r.adopted == nil {
		r.adopted = maps.Clone(r.desired)
	}
	r.adopted.Remove(p)
	for inner, value := range r.seen.Within(p) {
		if !isDesiredSize(inner) {
			r.adopted[inner] = value
		}
	}
	// Some values take the place of another field, or mean nothing without one.
	parent, name, _ := p.Split()
	for _, partner := range adoptedWith[name] {
		if q := parent.Field(partner); r.seen[q] != "" && r.desired[q] == "" {
			r.adopted[q] = r.seen[q]
		}
	}
}

var adoptedWith = map[string][]string{
	"secretsEncryption":        {"kmsKey"},
	"maxUnavailable":           {"maxUnavailablePercentage"},
	"maxUnavailablePercentage": {"maxUnavailable"},
	"policyArns":               {"roleArn"},
	"instanceType":             {"instanceTypes"},
}

// concludeAdoption builds the adopted spec. A requested size that the adopted
// bounds exclude is dropped, so that the spec stays valid and nothing is sent.
func (r *resolver) concludeAdoption() {
	if r.adopted == nil {
		return
	}
	adopted, err := r.adopted.Cluster()
	if err != nil {
		r.obstruct("", "a change made outside cannot be adopted: %v", err)
		return
	}
	for i, g := range adopted.NodeGroups {
		if size := g.DesiredSize; size != nil && (*size < or(g.MinSize, *size) || *size > or(g.MaxSize, *size)) {
			adopted.NodeGroups[i].DesiredSize = nil
		}
	}
	r.Result.Adopted = &adopted
}

// adoptedMark, followed by a path, marks a key that came into a map or a list by adoption.
const adoptedMark = "cluster/adopted "

// HasAdopted tells whether any key came into the spec by adoption.
func (m *Memory) HasAdopted() bool {
	for mark := range m.Marks {
		if strings.HasPrefix(mark, adoptedMark) {
			return true
		}
	}
	return false
}

// ForgetAdopted drops the adopted keys whose map or list has left the spec. If that is
// put back, they are not ours to remove: no submission declared them.
func (m *Memory) ForgetAdopted(c spec.Cluster) {
	if m.HasAdopted() {
		*m = m.clone()
		m.forgetAdopted(spec.Flatten(c))
	}
}

func (m *Memory) forgetAdopted(desired spec.Fields) {
	maps.DeleteFunc(m.Marks, func(mark, _ string) bool {
		name, adopted := strings.CutPrefix(mark, adoptedMark)
		if !adopted || desired[spec.Path(name)] != "" {
			return false
		}
		switch container, _, _ := spec.Path(name).Split(); {
		case desired[container] == spec.Present:
		case container == container.Root(): // it begins afresh, as after a plan that saw it unmanaged
			m.Applied.Remove(container)
		default:
			m.Applied.Remove(spec.Path(name))
		}
		return true
	})
}

// Adopt notes that a revision has taken over observed values, so that it causes no write.
func (m *Memory) Adopt(before, after spec.Cluster) {
	*m = m.clone()
	previous, next := spec.Flatten(managed(before)), spec.Flatten(managed(after))
	for _, p := range spec.Differences(previous, next) {
		if _, _, isKey := p.Split(); isKey && previous[p] == "" {
			m.mark(adoptedMark+string(p), "yes")
		}
		m.Applied.Remove(p)
		maps.Copy(m.Applied, Fingerprints(next.Within(p)))
		delete(m.Suspects, p)
	}
}
