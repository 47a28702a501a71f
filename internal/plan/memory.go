package plan

import (
	"maps"
	"slices"
	"strings"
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
func (m *Memory) Baseline(c spec.Cluster) { m.Applied = Fingerprints(spec.Flatten(managed(c))) }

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
	if len(m) == 0 {
		return M{}
	}
	return maps.Clone(m)
}

// expire drops the times that no longer matter.
func (m *Memory) expire(now time.Time) {
	maps.DeleteFunc(m.Written, func(_ spec.Path, at time.Time) bool { return now.Sub(at) > time.Hour })
	for p := range m.Reverts {
		if m.Reverts[p] = m.recentReverts(p, now); len(m.Reverts[p]) == 0 {
			delete(m.Reverts, p)
		}
	}
}

func (m *Memory) recentReverts(p spec.Path, now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(m.Reverts[p]), func(at time.Time) bool { return now.Sub(at) > fightWindow })
}

// EndFights lets reverting begin again.
func (m *Memory) EndFights() {
	*m = m.clone()
	clear(m.Reverts)
	for p, s := range m.Suspects {
		s.Fought = false
		m.Suspects[p] = s
	}
}

// Mark sets a mark, or with a blank value removes it.
func (m *Memory) Mark(key, value string) {
	*m = m.clone()
	m.mark(key, value)
}

// Recreate forgets a cluster that was deleted outside, so that it is created anew.
func (m *Memory) Recreate() {
	*m = m.clone()
	maps.DeleteFunc(m.Applied, func(p spec.Path, _ string) bool { return p != approvalPath })
	for _, key := range []string{MarkCreated, markDeletedBy, markVersion, markUpgraded} {
		delete(m.Marks, key)
	}
	maps.DeleteFunc(m.Marks, func(key, _ string) bool { return strings.HasPrefix(key, "cluster/") })
}
