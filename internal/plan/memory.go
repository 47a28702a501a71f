package plan

import (
	"maps"
	"time"

	"github.com/eksward/eksward/internal/spec"
)

// The marks that others than the planner read or set.
const (
	// MarkCreated is set once the cluster has been seen whole, so that it is never recreated unasked.
	MarkCreated = "created"
	// MarkStrictSkew is set when EKS has refused an upgrade because nodes lag.
	MarkStrictSkew = "strict-skew"
)

// fingerprint shortens a long value, of which only equality matters.
func fingerprint(value string) string {
	if len(value) <= 48 {
		return value
	}
	return "#" + Digest(value)
}

// Fingerprints returns the fields as Memory.Applied and Running.Sets hold them.
func Fingerprints(fields spec.Fields) spec.Fields {
	short := make(spec.Fields, len(fields))
	for p, value := range fields {
		short[p] = fingerprint(value)
	}
	return short
}

// Succeeded notes a step's success: its fingerprinted fields and its marks.
func (m *Memory) Succeeded(now time.Time, sets spec.Fields, marks map[string]string) {
	*m = m.clone()
	for _, p := range sets.Paths() {
		m.apply(p, sets[p])
		if suspect, ok := m.Suspects[p]; ok && suspect.Reverting {
			m.Reverts[p] = append(m.Reverts[p], now)
			delete(m.Suspects, p)
		}
		m.Written[p] = now
	}
	for key, value := range marks {
		m.mark(key, value)
	}
}

// Baseline takes an imported spec as applied, so that whatever differs is drift and not an order.
func (m *Memory) Baseline(c spec.Cluster) { m.Applied = Fingerprints(spec.Flatten(c)) }

func (m *Memory) apply(p spec.Path, value string) {
	switch {
	case value != "":
		m.Applied[p] = value
	case m.Applied[p] == spec.Present:
		m.Applied.Remove(p)
	default:
		delete(m.Applied, p)
	}
}

func (m *Memory) mark(key, value string) {
	if value == "" {
		delete(m.Marks, key)
	} else {
		m.Marks[key] = value
	}
}

// clone returns a copy whose maps can all be written.
func (m Memory) clone() Memory {
	return Memory{copyOf(m.Applied), copyOf(m.Marks), copyOf(m.Written), copyOf(m.Suspects), copyOf(m.Reverts)}
}

func copyOf[M ~map[K]V, K comparable, V any](m M) M {
	out := make(M, len(m))
	maps.Copy(out, m)
	return out
}
