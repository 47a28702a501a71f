package plan

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/spec"
)

// The kinds of Item for software.
const (
	KindAddon     = "addon"           // by name
	KindEntry     = "access-entry"    // by principal
	KindIdentity  = "pod-identity"    // by namespace/serviceAccount
	KindProfile   = "fargate-profile" // by name
	KindProvider  = "oidc-provider"   // by ARN
	KindQueue     = "queue"           // by name
	KindRule      = "event-rule"      // by name
	KindDiscovery = "discovery-tag"   // by the id of the subnet or security group
)

// Software is what makes a cluster ready for work: add-ons, access, identities,
// Fargate profiles and Karpenter's side in AWS.
type Software struct {
	// Read lists the kinds of Item within the cluster that were looked for. Nothing is known of the others.
	Read []string `json:"read,omitzero"`

	Addons []LiveAddon `json:"addons,omitzero"`
	// Offers holds AWS's rules for the add-ons that the spec names or implies, by name.
	Offers map[string]AddonOffer `json:"offers,omitzero"`
	// UnknownPolicies are the spec's access policies that EKS does not have.
	UnknownPolicies []string       `json:"unknownPolicies,omitzero"`
	Entries         []LiveEntry    `json:"entries,omitzero"`
	Identities      []LiveIdentity `json:"identities,omitzero"`
	Profiles        []LiveProfile  `json:"profiles,omitzero"`
	// PublicSubnets are those of the cluster's and the profiles' that route to an internet gateway.
	PublicSubnets []string      `json:"publicSubnets,omitzero"`
	Provider      *LiveProvider `json:"provider,omitzero"`
	// OldProviders are ours, and were made for a cluster that is gone.
	OldProviders []LiveProvider `json:"oldProviders,omitzero"`
	Karpenter    LiveKarpenter  `json:"karpenter,omitzero"`
}

// Knows tells whether a kind of Item was looked for.
func (s Software) Knows(kind string) bool { return slices.Contains(s.Read, kind) }

// owned lists what the observation shows to be the record's.
func (s Software) owned(o Owner) []Item {
	var items []Item
	note := func(kind, id string, tags map[string]string) {
		if o.Owns(tags) {
			items = append(items, Item{kind, id})
		}
	}
	for _, a := range s.Addons {
		note(KindAddon, a.Name, a.Tags)
	}
	for _, e := range s.Entries {
		note(KindEntry, e.PrincipalARN, e.Tags)
	}
	for _, i := range s.Identities {
		note(KindIdentity, i.Key(), i.Tags)
	}
	for _, p := range s.Profiles {
		note(KindProfile, p.Name, p.Tags)
	}
	if s.Provider != nil {
		note(KindProvider, s.Provider.ARN, s.Provider.Tags)
	}
	for _, p := range s.OldProviders {
		note(KindProvider, p.ARN, p.Tags)
	}
	return append(items, s.Karpenter.owned(o)...)
}

// showSoftware adds the software to the observed spec, spelt as desired spells it.
func showSoftware(seen *spec.Cluster, desired spec.Cluster, o *Observed, owner Owner) {
	if o.Cluster == nil {
		return
	}
	showAutoMode(seen, desired, o)
	showAddons(seen, desired, o, owner)
	showAccess(seen, desired, o, owner)
	showIdentities(seen, desired, o, owner)
	showProfiles(seen, desired, o, owner)
	showProvider(seen, desired, o, owner)
	showKarpenter(seen, desired, o, owner)
}

// busySoftware lists the paths of the software that is being created, updated or deleted.
func (b *builder) busySoftware() []spec.Path {
	var paths []spec.Path
	for _, a := range b.Observed.Software.Addons {
		if a.busy() && !b.addonLacksCapacity(a) {
			paths = append(paths, addonPath(a.Name))
			if a.Name == AddonEBS {
				paths = append(paths, ebsPath)
			}
		}
	}
	for _, p := range b.Observed.Software.Profiles {
		if p.Status == StatusCreating || p.Status == StatusDeleting {
			paths = append(paths, profilePath(p.Name))
		}
	}
	return paths
}

// planBeforeNodes runs after the control plane's steps and before the groups'. It fills b.beforeNodes.
func (b *builder) planBeforeNodes() {
	b.planAutoMode()
	b.checkNodeNetworking()
	b.planAccess()
	b.planProvider()
	b.planIdentities()
	b.planKarpenter()
	b.planAddons(true, nil)
}

// planAfterNodes runs after the groups' steps, and may wait for b.nodeSteps.
func (b *builder) planAfterNodes() {
	capacity := b.planProfiles()
	if len(b.want.NodeGroups) > 0 {
		// A group that failed holds nothing up once another has nodes.
		capacity = slices.DeleteFunc(slices.Clone(b.nodeSteps), func(id string) bool {
			_, failed := b.Failures[id]
			return failed && b.hasCapacity()
		})
	}
	b.planAddons(false, capacity)
	for _, f := range TolerationFindings(b.want, b.Observed) {
		b.warn("%s: %s", f.Message, f.Fix)
	}
}

// teardownSoftware adds the steps that remove the record's software. It returns
// those that the cluster's deletion must wait for. Add-ons, entries and
// associations go with the cluster; the rest serves its workloads to the end.
func (b *builder) teardownSoftware(afterCluster string) (beforeCluster []string) {
	after := []string{afterCluster}
	if p := b.Observed.Software.Provider; p != nil && b.Owner.Owns(p.Tags) {
		step := deleteProviderStep(*p)
		step.After = after
		b.add(step)
	} else if p != nil {
		b.Result.Stays = append(b.Result.Stays, "the OIDC provider "+p.ARN+", which eksward did not create")
	}
	b.deleteOldProviders()
	for _, step := range b.Observed.Software.Karpenter.removal(b.Owner) {
		step.After = append(step.After, after...)
		b.add(step)
	}
	return b.teardownProfiles()
}

// SoftwareStatus is the software as a status shows it. It is embedded in the status.
type SoftwareStatus struct {
	Addons []AddonStatus `json:"addons,omitzero"`
	// Administrators are the principals whose access entries give them the whole cluster.
	Administrators  []string         `json:"administrators,omitzero"`
	PodIdentities   []IdentityStatus `json:"podIdentities,omitzero"`
	FargateProfiles []ProfileStatus  `json:"fargateProfiles,omitzero"`
	OIDCProviderARN string           `json:"oidcProviderArn,omitzero"`
	Karpenter       *KarpenterStatus `json:"karpenter,omitzero"`
}

// softwareStatus describes the software, and lists its health issues in words.
func (b *builder) softwareStatus() (status SoftwareStatus, unhealthy []string) {
	s := b.Observed.Software
	for _, a := range s.Addons {
		shown, healthy := b.addonStatus(a)
		status.Addons = append(status.Addons, shown)
		if !healthy {
			unhealthy = append(unhealthy, softwareTrouble("add-on "+a.Name, a.Status, a.Issues))
		}
	}
	for _, e := range s.Entries {
		if e.administers() {
			status.Administrators = append(status.Administrators, e.PrincipalARN)
		}
		if cause := e.Dead(); cause != "" {
			unhealthy = append(unhealthy, "the access entry of "+e.PrincipalARN+" is dead: "+cause)
		}
	}
	for _, i := range s.Identities {
		status.PodIdentities = append(status.PodIdentities, IdentityStatus{i.Namespace, i.ServiceAccount, i.RoleARN})
	}
	for _, p := range s.Profiles {
		status.FargateProfiles = append(status.FargateProfiles, ProfileStatus{p.Name, p.Status, p.Issues})
		if len(p.Issues) > 0 || strings.HasSuffix(p.Status, StatusFailed) {
			unhealthy = append(unhealthy, softwareTrouble("Fargate profile "+p.Name, p.Status, p.Issues))
		}
	}
	if s.Provider != nil {
		status.OIDCProviderARN = s.Provider.ARN
	}
	status.Karpenter = b.karpenterStatus()
	return status, unhealthy
}

func softwareTrouble(what, status string, issues []Issue) string {
	parts := []string{what + " is " + status}
	for _, issue := range issues {
		parts = append(parts, issue.Code+": "+issue.Message)
	}
	return strings.Join(parts, "; ")
}

// elementOf finds the element of a list that has the identity.
func elementOf[T interface{ Identity() string }](list []T, identity string) *T {
	return firstThat(list, func(e T) bool { return e.Identity() == identity })
}

func firstThat[T any](list []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return &list[i]
	}
	return nil
}

// shownList spells an empty list as [] where the spec manages it, and leaves it out elsewhere.
func shownList[T any](list []T, managed bool) []T {
	switch {
	case len(list) > 0:
		return list
	case managed:
		return []T{}
	}
	return nil
}

// softwareTags are the tags of something that a part of the spec implies.
func (b *builder) softwareTags(part string) map[string]string {
	if part == "" {
		return b.Owner.Tagged(nil)
	}
	return b.Owner.Tagged(map[string]string{PartTag: part})
}

// predecessor reads back what a step noted under the key before it deleted
// something that is to be made again, so that unmanaged settings carry over.
func predecessor[T any](b *builder, key string) (old T) {
	if err := json.Unmarshal([]byte(b.marked(key)), &old); err != nil {
		return *new(T)
	}
	return old
}

// iamCondition holds values by operator and key.
type iamCondition map[string]map[string][]string

type iamStatement struct {
	Sid       string `json:",omitzero"`
	Effect    string
	Principal map[string][]string `json:",omitzero"`
	Action    []string
	Resource  []string     `json:",omitzero"`
	Condition iamCondition `json:",omitzero"`
}

func iamDocument(statements ...iamStatement) string {
	return spec.Encode(struct {
		Version   string
		Statement []iamStatement
	}{"2012-10-17", statements})
}

func generatedARN(o Owner, kind RoleKind, key string) string {
	return o.RoleARN(RoleName(o, kind, key))
}
