package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/spec"
)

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

const (
	// KindRole is the kind of Item for a role. Its ID is the name.
	KindRole = "role"
	// MarkRole, followed by a role's name, lists the policies that eksward gave it.
	MarkRole = "role:"
	// MaxRoleName is IAM's limit.
	MaxRoleName = 64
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

// LiveRole is a role. Of one that is not ours only the tags are read.
type LiveRole struct {
	Tags map[string]string `json:"tags,omitzero"`
	// Trust and Inline hold each document's PolicyDigest.
	Trust    string            `json:"trust,omitzero"`
	Policies []string          `json:"policies,omitzero"`
	Inline   map[string]string `json:"inline,omitzero"`
}

// MakeRole creates a role, or with Exists changes one. Blank fields are left alone.
type MakeRole struct {
	isCall
	Name, Trust, Boundary string
	Exists                bool
	Attach, Detach        []string
	Put                   map[string]string
	Drop                  []string
	Tags                  map[string]string
}

// DeleteRole deletes a role of ours, with whatever anybody has attached to it.
type DeleteRole struct {
	isCall
	Name string
}

// RoleName is the name of a generated role.
func RoleName(o Owner, kind RoleKind, key string) string {
	stem := o.RolePrefix + string(kind) + "-"
	name := stem + o.Record
	if key != "" {
		name += "-" + Digest(key)[:8]
	}
	if len(name) > MaxRoleName { // the prefix stays whole, because policies match on it
		name = (stem + Digest(o.Record, kind, key) + Digest(key))[:MaxRoleName]
	}
	return name
}

// NameIn is what an ARN names, without its path. A bare name is returned as it is.
func NameIn(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }

// RoleARN is the ARN of a generated role.
func (o Owner) RoleARN(name string) string {
	return "arn:" + o.Partition + ":iam::" + o.Account + ":role/" + name
}

func roleStepID(name string) string { return stepID("create-role", KindRole+"/"+name) }

// needRole notes that the plan needs a generated role, and returns its ARN and
// the id of the step that makes it right. planRoles adds that step if need be.
// A role that is needed twice gets the policies of both.
func (b *builder) needRole(r Role) (arn, step string) {
	i := slices.IndexFunc(b.roles, func(known Role) bool { return known.Kind == r.Kind && known.Key == r.Key })
	if i < 0 {
		i, b.roles = len(b.roles), append(b.roles, Role{Kind: r.Kind, Key: r.Key, Trust: r.Trust, Inline: map[string]string{}})
	}
	b.roles[i].Policies = sorted(slices.Concat(b.roles[i].Policies, r.Policies))
	maps.Copy(b.roles[i].Inline, r.Inline)
	name := RoleName(b.Owner, r.Kind, r.Key)
	return b.Owner.RoleARN(name), roleStepID(name)
}

// releaseRole notes that a step removes a user of a generated role, so that the plan can show the role going after it.
func (b *builder) releaseRole(arn, step string) {
	if b.roleReleases == nil {
		b.roleReleases = map[string][]string{}
	}
	b.roleReleases[arn] = append(b.roleReleases[arn], step)
}

// clusterRole and nodeRole are needRole for the control plane and for managed node groups.
func (b *builder) clusterRole() (arn, step string) {
	policies := roleClusterPolicies
	c := b.Observed.Cluster
	if b.want.AutoMode != nil && or(b.want.AutoMode.Enabled, false) || c != nil && or(c.AutoMode.Enabled, false) {
		policies = slices.Concat(policies, roleAutoModePolicies)
	}
	return b.needRole(Role{Kind: RoleCluster, Trust: ServiceTrust("eks.amazonaws.com", "sts:TagSession"), Policies: b.rolePolicyARNs(policies...)})
}

func (b *builder) nodeRole() (arn, step string) {
	r := Role{Kind: RoleNode, Trust: ServiceTrust(EC2Principal(b.Owner.Partition))}
	r.Policies, r.Inline = b.nodePolicies()
	return b.needRole(r)
}

// nodePolicies is what a node needs to join, pull images and give pods addresses.
func (b *builder) nodePolicies() (managed []string, inline map[string]string) {
	managed = b.rolePolicyARNs(roleNodePolicies...)
	if b.ipv6() {
		return managed, map[string]string{"cni-ipv6": IPv6CNIPolicy(b.Owner.Partition)}
	}
	return append(managed, b.rolePolicyARNs(roleCNIPolicy)...), nil
}

// planRoles runs last.
func (b *builder) planRoles() {
	if c := b.Observed.Cluster; c != nil && c.RoleARN == b.Owner.RoleARN(RoleName(b.Owner, RoleCluster, "")) {
		b.clusterRole()
	}
	nodeARN := b.Owner.RoleARN(RoleName(b.Owner, RoleNode, ""))
	if slices.ContainsFunc(b.Observed.Groups, func(g LiveGroup) bool { return g.NodeRole == nodeARN }) {
		b.nodeRole()
	}
	needed := map[string]bool{}
	for _, r := range b.roles {
		name := RoleName(b.Owner, r.Kind, r.Key)
		needed[name] = true
		b.planRole(name, r)
	}
	// A plan that was cut short has not named every role that it needs.
	if b.live != nil && len(b.Result.Refusals) == 0 {
		b.pruneRoles(needed)
	}
}

func (b *builder) planRole(name string, r Role) {
	live, exists := b.Observed.Infra.Roles[name]
	s := Step{ID: roleStepID(name), Action: "create-role", Resource: KindRole + "/" + name}
	call := MakeRole{Name: name, Exists: exists, Trust: r.Trust}
	switch {
	case !exists:
		call.Tags = b.Owner.Tagged(map[string]string{PartTag: string(r.Kind), "Name": b.Owner.Cluster + "-" + string(r.Kind)})
		s.Makes = []Item{{KindRole, name}}
		if b.Owner.BoundaryPrefix != "" {
			call.Boundary = "arn:" + b.Owner.Partition + ":iam::" + b.Owner.Account + ":policy/" + b.Owner.BoundaryPrefix + string(r.Kind)
		}
		if r.Key != "" {
			s.Changes = append(s.Changes, change("role.for", nil, r.Key))
		}
	case !b.Owner.Owns(live.Tags):
		s.Call = Record{}
		s.Hold = &Hold{
			Kind: Blocked, Reason: "the role " + name + " exists without the tag " + OwnerTag + "=" + b.Owner.Value() + ", so eksward leaves it alone",
			Next: "put the tag back or delete the role, then run " + b.command("retry"),
		}
		b.add(s)
		return
	case live.Trust == PolicyDigest(r.Trust):
		s.Action, call.Trust = "update-role", ""
	default:
		s.Action, s.Changes = "update-role", []Change{change("role.trust", "changed outside", "as generated")}
	}
	s.Changes = append(s.Changes, b.rolePolicyChanges(&call, r, live)...)
	if bound := b.Observed.Software.identity(r.Key); len(call.Detach) > 0 && bound != nil && bound.RoleARN == b.Owner.RoleARN(name) {
		s.Impact, s.Note = Destructive, "The pods of "+r.Key+" lose what the detached policies allow."
	}
	if !exists || len(s.Changes) > 0 {
		s.Call = call
		b.add(s)
	}
}

// rolePolicyChanges fills in the call's policies. The mark is set before the call, so that a crash loses no attachment.
func (b *builder) rolePolicyChanges(call *MakeRole, r Role, live LiveRole) (changes []Change) {
	const managed, inline spec.Path = "role.policies", "role.inlinePolicies"
	names := slices.Sorted(maps.Keys(r.Inline))
	call.Attach = without(r.Policies, live.Policies)
	for _, arn := range call.Attach {
		changes = append(changes, change(managed, nil, arn))
	}
	for _, name := range names {
		if live.Inline[name] != PolicyDigest(r.Inline[name]) {
			call.Put = copyOf(call.Put)
			call.Put[name] = r.Inline[name]
			changes = append(changes, change(inline, nil, name))
		}
	}
	for _, given := range without(strings.Fields(b.marked(MarkRole+call.Name)), slices.Concat(r.Policies, names)) {
		if slices.Contains(live.Policies, given) {
			call.Detach, changes = append(call.Detach, given), append(changes, change(managed, given, nil))
		} else if live.Inline[given] != "" {
			call.Drop, changes = append(call.Drop, given), append(changes, change(inline, given, nil))
		}
	}
	b.mark(MarkRole+call.Name, strings.Join(sorted(slices.Concat(r.Policies, names, call.Detach, call.Drop)), " "))
	return changes
}

// pruneRoles deletes the roles that nothing needs or uses. The cluster's and the
// nodes' stay, since instances that EKS does not list may run under them.
func (b *builder) pruneRoles(needed map[string]bool) {
	users := ""
	for _, name := range slices.Sorted(maps.Keys(b.Observed.Infra.Roles)) {
		live := b.Observed.Infra.Roles[name]
		if kind := RoleKind(live.Tags[PartTag]); needed[name] || kind == RoleCluster || kind == RoleNode || !b.Owner.Owns(live.Tags) {
			continue
		}
		if users == "" {
			users = spec.Encode([]any{b.Observed.Software, b.Observed.Groups, b.Observed.Cluster})
		}
		arn := b.Owner.RoleARN(name)
		if after := b.roleReleases[arn]; strings.Count(users, `"`+arn+`"`) <= len(after) {
			b.add(roleDeletion(name, after))
		}
	}
}

func roleDeletion(name string, after []string) Step {
	return Step{
		Action: "delete-role", Resource: KindRole + "/" + name, After: after, Changes: []Change{change("role", name, nil)},
		Call: DeleteRole{Name: name}, Once: true, Removes: []Item{{KindRole, name}}, Marks: map[string]string{MarkRole + name: ""},
	}
}
