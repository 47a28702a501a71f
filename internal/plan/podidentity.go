package plan

import (
	"github.com/eksward/eksward/internal/spec"
)

const identityList = spec.Path("podIdentities")

// LiveIdentity is a pod identity association.
type LiveIdentity struct {
	ID             string            `json:"id"`
	Namespace      string            `json:"namespace"`
	ServiceAccount string            `json:"serviceAccount"`
	RoleARN        string            `json:"roleArn"`
	Tags           map[string]string `json:"tags,omitzero"`
}

// Key is the association's identity in a spec.
func (i LiveIdentity) Key() string { return i.Namespace + "/" + i.ServiceAccount }

// IdentityStatus is a pod identity as a status shows it.
type IdentityStatus struct {
	Namespace      string `json:"namespace"`
	ServiceAccount string `json:"serviceAccount"`
	RoleARN        string `json:"roleArn"`
}

// CreateIdentity binds a role to a service account.
type CreateIdentity struct {
	isCall
	Namespace, ServiceAccount, RoleARN string
	Tags                               map[string]string
}

// UpdateIdentity binds another role.
type UpdateIdentity struct {
	isCall
	ID, RoleARN string
}

// DeleteIdentity deletes an association.
type DeleteIdentity struct {
	isCall
	ID string
}

func (s Software) identity(key string) *LiveIdentity {
	return firstThat(s.Identities, func(i LiveIdentity) bool { return i.Key() == key })
}

// identityRole is a role that pods take on through the agent.
func identityRole(kind RoleKind, key string, policies []string) Role {
	return Role{Kind: kind, Key: key, Policies: policies, Trust: ServiceTrust("pods.eks.amazonaws.com", "sts:TagSession")}
}

func showIdentities(seen *spec.Cluster, desired spec.Cluster, o *Observed, owner Owner) {
	var shown []spec.PodIdentity
	for _, live := range o.Software.Identities {
		declared := elementOf(desired.PodIdentities, live.Key())
		if declared == nil && live.Tags[PartTag] == karpenterPart && owner.Owns(live.Tags) {
			continue
		}
		one := spec.PodIdentity{Namespace: live.Namespace, ServiceAccount: live.ServiceAccount, RoleARN: live.RoleARN}
		if (declared == nil || declared.RoleARN == "") && live.RoleARN == generatedARN(owner, RolePod, live.Key()) {
			if role, exists := o.Infra.Roles[RoleName(owner, RolePod, live.Key())]; exists {
				one.RoleARN, one.PolicyARNs = "", sorted(role.Policies)
			} else if declared != nil {
				one = *declared // the role is ours to make again
			}
		}
		shown = append(shown, one)
	}
	seen.PodIdentities = shownList(shown, desired.PodIdentities != nil)
}

func (b *builder) planIdentities() {
	for _, want := range b.want.PodIdentities {
		path := identityList.Key(want.Identity())
		if addon := b.identityAddon(want.Identity()); addon != "" {
			b.refuse(path, "the add-on %s binds this service account itself; set its roleArn in addons instead", addon)
			continue
		}
		if want.RoleARN != "" && !b.checkPassedRole(path, want.RoleARN) {
			continue
		}
		role, after := want.RoleARN, []string(nil)
		if role == "" && want.PolicyARNs != nil {
			var step string
			role, step = b.needRole(identityRole(RolePod, want.Identity(), want.PolicyARNs))
			after = []string{step}
		}
		if role != "" {
			b.bindIdentity(want, role, "", after, b.sets(path))
		}
	}
	for _, live := range b.Observed.Software.Identities {
		if path := identityList.Key(live.Key()); b.removing(path) {
			step := deleteIdentityStep(live)
			step.Sets = spec.Fields{path: ""}
			b.releaseRole(live.RoleARN, b.add(step))
		}
	}
}

// checkPassedRole refuses a role in another account, which IAM lets nobody pass to EKS.
func (b *builder) checkPassedRole(element spec.Path, arn string) bool {
	if !b.Owner.hasRole(arn) {
		b.refuse(element.Field("roleArn"), "EKS takes only a role in the cluster's account, %s; name one there, which may assume the other", b.Owner.Account)
	}
	return b.Owner.hasRole(arn)
}

// identityAddon is the add-on that owns the service account's association, if any.
func (b *builder) identityAddon(key string) string {
	for _, a := range b.Observed.Software.Addons {
		for _, i := range a.Identities {
			if i.Key() == key {
				return a.Name
			}
		}
	}
	return ""
}

// bindIdentity creates the association or sets its role. It returns the step, if one is needed.
func (b *builder) bindIdentity(want spec.PodIdentity, role, part string, after []string, sets spec.Fields) string {
	key := want.Identity()
	step := Step{Resource: "pod-identity/" + key, After: append(after, b.createClusterID()), Sets: sets, Changes: b.changes(sets)}
	switch live := b.Observed.Software.identity(key); {
	case live == nil:
		step.Action, step.Makes = "create-pod-identity", []Item{{KindIdentity, key}}
		step.Call = CreateIdentity{Namespace: want.Namespace, ServiceAccount: want.ServiceAccount, RoleARN: role, Tags: b.softwareTags(part)}
	case live.RoleARN != role:
		step.Action, step.Note = "update-pod-identity", "Pods take on the new role when their credentials are renewed."
		step.Changes = []Change{change(identityList.Key(key).Field("roleArn"), live.RoleARN, role)}
		if part == "" { // Karpenter's is only ever put back
			step.Impact, step.Subject = Destructive, live.ID
			step.Note += " They lose what only the old one allows."
		}
		step.Call = UpdateIdentity{ID: live.ID, RoleARN: role}
		b.releaseRole(live.RoleARN, stepID(step.Action, step.Resource))
	default:
		return ""
	}
	return b.add(step)
}

func deleteIdentityStep(live LiveIdentity) Step {
	return Step{
		Action: "delete-pod-identity", Resource: "pod-identity/" + live.Key(), Impact: Destructive,
		Note:    "The service account's pods lose their access to AWS.",
		Changes: []Change{change(identityList.Key(live.Key()).Field("roleArn"), live.RoleARN, nil)},
		Call:    DeleteIdentity{ID: live.ID}, Once: true, Subject: live.ID, Removes: []Item{{KindIdentity, live.Key()}},
	}
}

// identitiesNeedAgent tells whether an association is, or is about to be, of eksward's making.
// Those that were imported have an agent already, which may have come from Helm.
func (b *builder) identitiesNeedAgent() bool {
	for _, want := range b.want.PodIdentities {
		if live := b.Observed.Software.identity(want.Identity()); live == nil || b.Owner.Owns(live.Tags) {
			return true
		}
	}
	return KarpenterOn(b.want)
}
