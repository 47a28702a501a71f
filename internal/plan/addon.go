package plan

import (
	"cmp"
	"slices"

	"github.com/eksward/eksward/internal/spec"
)

// The add-ons that other fields imply.
const (
	AddonCNI   = "vpc-cni"
	AddonEBS   = "aws-ebs-csi-driver"
	AddonAgent = "eks-pod-identity-agent"

	addonSecrets = "aws-secrets-store-csi-driver-provider"
	ebsPath      = spec.Path("ebsCSIDriver")
)

// The kinds of Handle for add-ons, besides AwaitAddonUpdate.
const (
	AwaitAddonActive  = "addon-active"  // DEGRADED ends it too: that is a matter of health
	AwaitAddonSettled = "addon-settled" // ends well in any status that lasts
	AwaitAddonGone    = "addon-gone"
)

// LiveAddon is an installed add-on.
type LiveAddon struct {
	Name          string             `json:"name"`
	ARN           string             `json:"arn"`
	Status        string             `json:"status"`
	Version       string             `json:"version"`
	Configuration spec.Configuration `json:"configuration,omitzero"`
	// WebRole is the role that it has through IRSA, and Identities the associations that it owns.
	WebRole    string            `json:"webRole,omitzero"`
	Identities []LiveIdentity    `json:"identities,omitzero"`
	Tags       map[string]string `json:"tags,omitzero"`
	Issues     []Issue           `json:"issues,omitzero"`
}

// AddonStatus is an add-on as a status shows it.
type AddonStatus struct {
	Name    string  `json:"name"`
	Version string  `json:"version"`
	Status  string  `json:"status"`
	RoleARN string  `json:"roleArn,omitzero"`
	Message string  `json:"message,omitzero"`
	Issues  []Issue `json:"issues,omitzero"`
}

// AddonSettings is what creating and updating an add-on have in common. Blank fields are left out.
type AddonSettings struct {
	Name, Version string
	Configuration spec.Configuration
	WebRole       string
	// Roles holds the pod identities by service account.
	Roles map[string]string
}

// CreateAddon installs an add-on, in place of any self-managed copy.
type CreateAddon struct {
	isCall
	AddonSettings
	Tags map[string]string
	// NoWait ends the step at once, for an add-on that has nowhere to run yet.
	NoWait bool
}

// UpdateAddon changes an add-on. Edits made through Kubernetes are kept unless Overwrite is set.
type UpdateAddon struct {
	isCall
	AddonSettings
	Overwrite bool
}

// DeleteAddon removes an add-on, and its software unless Preserve is set.
type DeleteAddon struct {
	isCall
	Name     string
	Preserve bool
}

func addonPath(name string) spec.Path  { return spec.Path("addons").Key(name) }
func addonResource(name string) string { return "addon/" + name }

// Identity is the add-on's name.
func (a LiveAddon) Identity() string { return a.Name }

func (a LiveAddon) busy() bool {
	return a.Status == StatusCreating || a.Status == StatusUpdating || a.Status == StatusDeleting
}

// roles lists the add-on's roles. Pod identity comes first, as it does for EKS.
func (a LiveAddon) roles() []string {
	var roles []string
	for _, i := range a.Identities {
		roles = append(roles, i.RoleARN)
	}
	if a.WebRole != "" {
		roles = append(roles, a.WebRole)
	}
	return roles
}

func addonFollows(version string) bool {
	return version == spec.DefaultVersion || version == spec.Latest
}

func addonPodCIDR(c spec.Cluster) bool { return c.Network != nil && c.Network.PodCIDR != "" }

// AddonsOf lists the add-ons that the spec names or may imply.
func AddonsOf(c spec.Cluster) []string {
	var names []string
	for _, a := range c.Addons {
		names = append(names, a.Name)
	}
	if or(c.EBSCSIDriver, false) {
		names = append(names, AddonEBS)
	}
	if addonPodCIDR(c) {
		names = append(names, AddonCNI)
	}
	if len(names) > 0 || len(c.PodIdentities) > 0 || KarpenterOn(c) {
		names = append(names, AddonAgent)
	}
	return sorted(names)
}

// showAddons leaves out of a managed list what another field implies, and what eksward installed for a line that is gone.
func showAddons(seen *spec.Cluster, desired spec.Cluster, o *Observed, owner Owner) {
	var shown []spec.Addon
	implied := AddonsOf(desired)
	for _, live := range o.Software.Addons {
		declared := elementOf(desired.Addons, live.Name)
		hidden := owner.Owns(live.Tags) || live.Name != AddonAgent && slices.Contains(implied, live.Name)
		if declared != nil || desired.Addons == nil || !hidden {
			shown = append(shown, live.show(or(declared, spec.Addon{}), addonPodCIDR(desired), owner))
		}
	}
	for _, a := range desired.Addons {
		if a.Uninstall && elementOf(o.Software.Addons, a.Name) == nil {
			shown = append(shown, a)
		}
	}
	seen.Addons = shownList(shown, desired.Addons != nil)
	if desired.EBSCSIDriver != nil { // false removes nothing, so it always holds
		seen.EBSCSIDriver = new(*desired.EBSCSIDriver && elementOf(o.Software.Addons, AddonEBS) != nil)
	}
}

func (a LiveAddon) show(declared spec.Addon, podCIDR bool, owner Owner) spec.Addon {
	shown := spec.Addon{Name: a.Name, Version: a.Version, Configuration: a.Configuration}
	if addonFollows(declared.Version) {
		shown.Version = declared.Version
	}
	if a.Name == AddonCNI && podCIDR {
		shown.Configuration = withoutPodNetwork(a.Configuration, declared.Configuration)
	}
	if shown.Configuration = cmp.Or(shown.Configuration, addonNoSettings); shown.Configuration == addonNoSettings && declared.Configuration == "" {
		shown.Configuration = ""
	}
	switch roles := a.roles(); {
	case slices.Contains(roles, declared.RoleARN):
		shown.RoleARN = declared.RoleARN
	case declared.RoleARN == "" && a.hasGeneratedRole(owner):
	case len(sorted(roles)) == 1 || len(roles) > 0 && declared.RoleARN != "":
		shown.RoleARN = roles[0]
	}
	return shown
}

func addonRoleKey(name, serviceAccount string) string { return "addon/" + name + "/" + serviceAccount }

func (a LiveAddon) hasGeneratedRole(o Owner) bool {
	return slices.ContainsFunc(a.Identities, func(i LiveIdentity) bool {
		return i.RoleARN == generatedARN(o, RolePod, addonRoleKey(a.Name, i.ServiceAccount))
	})
}

// addonIsEarly tells whether nodes need the add-on. These run on each node, so they need no capacity to become ACTIVE.
func addonIsEarly(name string) bool {
	return name == AddonCNI || name == "kube-proxy" || name == AddonAgent
}

// hasCapacity tells whether AWS shows somewhere for pods to run. Karpenter's and self-managed nodes do not show.
func (b *builder) hasCapacity() bool {
	o := b.Observed
	return o.Cluster != nil && autoModeOn(&o.Cluster.AutoMode) ||
		slices.ContainsFunc(o.Groups, func(g LiveGroup) bool {
			return g.Size.Desired > 0 && g.Status != StatusCreating && g.Status != StatusCreateFailed
		}) ||
		slices.ContainsFunc(o.Software.Profiles, func(p LiveProfile) bool {
			return slices.ContainsFunc(p.Selectors, func(s spec.FargateSelector) bool { return s.Namespace == "kube-system" || s.Namespace == "*" })
		})
}

// addonLacksCapacity tells whether the add-on is only waiting for somewhere to run.
func (b *builder) addonLacksCapacity(a LiveAddon) bool {
	waiting := a.Status == StatusCreating || a.Status == StatusDegraded
	return waiting && !addonIsEarly(a.Name) && !b.hasCapacity() &&
		!slices.ContainsFunc(a.Issues, func(i Issue) bool { return i.Code != "InsufficientNumberOfReplicas" })
}

func (b *builder) addonStatus(a LiveAddon) (status AddonStatus, healthy bool) {
	status = AddonStatus{Name: a.Name, Version: a.Version, Status: a.Status, RoleARN: cmp.Or(a.roles()...), Issues: a.Issues}
	if b.addonLacksCapacity(a) {
		status.Message = "waiting for capacity"
		return status, true
	}
	return status, a.busy() || a.Status == StatusActive && len(a.Issues) == 0
}
