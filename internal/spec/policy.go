package spec

import (
	"maps"
	"slices"
)

// Policy says how eksward treats the cluster.
type Policy struct {
	Drift              DriftPolicy            `json:"drift,omitzero" doc:"What to do about a change made outside eksward." initial:"adopt" change:"record" oneof:"adopt revert report"`
	DriftOverrides     map[string]DriftPolicy `json:"driftOverrides,omitzero" doc:"The drift policy for single fields, by path." initial:"none" change:"record" oneof:"adopt revert report"`
	Approval           string                 `json:"approval,omitzero" doc:"Whether destructive steps wait for an approval. Moving to auto needs one." initial:"manual" change:"record" oneof:"manual auto"`
	MaxParallelRolls   *int32                 `json:"maxParallelRolls,omitzero" doc:"How many groups may roll at once." initial:"no limit" change:"record" least:"1"`
	MaintenanceWindows []Window               `json:"maintenanceWindows,omitzero" doc:"When upgrades, rolls and replacements may start." initial:"any time" most:"100"`
	Freezes            []Freeze               `json:"freezes,omitzero" doc:"Dates on which they may not start." initial:"none" most:"366"`
}

// DriftPolicy says what to do about a change made outside eksward.
type DriftPolicy string

// The drift policies.
const (
	Adopt  DriftPolicy = "adopt"
	Revert DriftPolicy = "revert"
	Report DriftPolicy = "report"
)

// The values of Policy.Approval.
const (
	ApprovalManual = "manual"
	ApprovalAuto   = "auto"
)

// AutoApproves tells whether destructive steps run without an approval.
func (p *Policy) AutoApproves() bool { return p != nil && p.Approval == ApprovalAuto }

func (p *Policy) check(c *checker) {
	if p == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(p.DriftOverrides)) {
		if c.full() {
			break
		}
		if _, err := ParsePattern(key); err != nil {
			c.fail(keyPath("spec.policy.driftOverrides", key), "%v", err)
		}
	}
	for i := range p.MaintenanceWindows {
		p.MaintenanceWindows[i].check(c, itemPath("spec.policy.maintenanceWindows", i))
	}
	for i, f := range p.Freezes {
		f.check(c, itemPath("spec.policy.freezes", i))
	}
}
