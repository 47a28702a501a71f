package plan

import (
	"maps"
	"slices"
)

// Infra is what lies around the cluster: its generated network and roles, and,
// during a deletion, what Kubernetes left behind.
type Infra struct {
	Network LiveNetwork `json:"network,omitzero"`
	// Roles holds the roles that have one of the record's names, by name.
	Roles     map[string]LiveRole `json:"roles,omitzero"`
	Leftovers []Leftover          `json:"leftovers,omitzero"`
}

// owned lists what the observation shows to be the record's.
func (i Infra) owned(o Owner) []Item {
	var items []Item
	for _, p := range i.Network.Parts {
		if p.ours(o) {
			items = append(items, p.Item)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(i.Roles)) {
		if o.Owns(i.Roles[name].Tags) {
			items = append(items, Item{KindRole, name})
		}
	}
	return items
}
