package spec

// NodeGroup is a managed node group.
type NodeGroup struct {
	Name           string  `json:"nodegroupName"`
	Version        Version `json:"version,omitzero"` // a minor, Keep, or blank to follow the cluster
	ReleaseVersion string  `json:"releaseVersion,omitzero"`

	MinSize     *int32 `json:"minSize,omitzero"`
	MaxSize     *int32 `json:"maxSize,omitzero"`
	DesiredSize *int32 `json:"desiredSize,omitzero"`

	Labels       map[string]string `json:"labels,omitzero"`
	Tags         map[string]string `json:"tags,omitzero"`
	Taints       []Taint           `json:"taints,omitzero"`
	UpdateConfig *UpdateConfig     `json:"updateConfig,omitzero"`
	NodeRepair   *bool             `json:"nodeRepair,omitzero"`

	InstanceType         string   `json:"instanceType,omitzero"`
	InstanceTypes        []string `json:"instanceTypes,omitzero"`
	RequestSpotInstances *bool    `json:"requestSpotInstances,omitzero"`
	SpotInstanceTypes    []string `json:"spotInstanceTypes,omitzero"`
	GPU                  *bool    `json:"gpu,omitzero"`
	Arm                  *bool    `json:"arm,omitzero"`
	AMIType              string   `json:"amiType,omitzero"`
	Subnets              []string `json:"subnets,omitzero"`
	NodeRole             string   `json:"nodeRole,omitzero"`

	DiskSize       *int32            `json:"diskSize,omitzero"`
	EC2SSHKey      string            `json:"ec2SshKey,omitzero"`
	ImageID        string            `json:"imageId,omitzero"`
	UserData       string            `json:"userData,omitzero"`
	ResourceTags   map[string]string `json:"resourceTags,omitzero"`
	SecurityGroups []string          `json:"securityGroups,omitzero"`
	LaunchTemplate *LaunchTemplate   `json:"launchTemplate,omitzero"`
}

// Latest, as a release or add-on version, follows the newest one.
const Latest = "latest"

// Taint is a Kubernetes taint. Its key and effect are its identity.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitzero"`
	Effect string `json:"effect"` // in the API's spelling, such as NO_SCHEDULE
}

// UpdateConfig says how fast a group rolls.
type UpdateConfig struct {
	MaxUnavailable           *int32 `json:"maxUnavailable,omitzero"`
	MaxUnavailablePercentage *int32 `json:"maxUnavailablePercentage,omitzero"`
	UpdateStrategy           string `json:"updateStrategy,omitzero"`
}

// LaunchTemplate names the user's own launch template.
type LaunchTemplate struct {
	ID      string          `json:"id,omitzero"`
	Name    string          `json:"name,omitzero"`
	Version TemplateVersion `json:"version,omitzero"`
}

// TemplateVersion is a number, "$Latest" or "$Default".
type TemplateVersion string

// Types lists the group's instance types, whichever field gave them.
func (g NodeGroup) Types() []string {
	switch {
	case len(g.SpotInstanceTypes) > 0 && (g.RequestSpotInstances == nil || *g.RequestSpotInstances):
		return g.SpotInstanceTypes
	case len(g.InstanceTypes) > 0:
		return g.InstanceTypes
	case g.InstanceType != "":
		return []string{g.InstanceType}
	}
	return nil
}
