package plan

// RoleKind decides a generated role's permissions boundary.
type RoleKind string

// The kinds of role.
const (
	RoleCluster   RoleKind = "cluster"
	RoleNode      RoleKind = "node" // also Karpenter's and Auto Mode's nodes
	RoleFargate   RoleKind = "fargate"
	RolePod       RoleKind = "pod" // add-ons and pod identities
	RoleKarpenter RoleKind = "karpenter"
)

// Role is a generated IAM role.
type Role struct {
	Kind RoleKind
	// Key tells the record's roles of one kind apart. It may be blank, long, or hold any character.
	Key string
	// Trust is the trust policy, as JSON.
	Trust string
	// Policies are managed policies' ARNs, and Inline policy documents by name.
	Policies []string
	Inline   map[string]string
}

// needRole notes that the plan needs a generated role, and returns its ARN and
// the id of the step that makes it right. planRoles adds that step if need be.
func (b *builder) needRole(r Role) (arn, step string) { return "", "" }

// clusterRole and nodeRole are needRole for the control plane and for managed node groups.
func (b *builder) clusterRole() (arn, step string) { return "", "" }
func (b *builder) nodeRole() (arn, step string)    { return "", "" }

// planRoles runs last.
func (b *builder) planRoles() {}
