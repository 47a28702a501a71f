package spec

// Policy says how eksward treats the cluster.
type Policy struct {
	Drift              DriftPolicy            `json:"drift,omitzero"`
	DriftOverrides     map[string]DriftPolicy `json:"driftOverrides,omitzero"`
	Approval           string                 `json:"approval,omitzero"`
	MaxParallelRolls   *int32                 `json:"maxParallelRolls,omitzero"`
	MaintenanceWindows []Window               `json:"maintenanceWindows,omitzero"`
	Freezes            []Freeze               `json:"freezes,omitzero"`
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
