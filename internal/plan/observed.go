package plan

import (
	"time"

	"github.com/eksward/eksward/internal/spec"
)

// Observed is what AWS showed. An observation is whole or it fails, so what is
// absent here is absent in AWS. Lists are sorted. It is stored as JSON.
type Observed struct {
	// Cluster is nil if there is no cluster of the name.
	Cluster *LiveCluster `json:"cluster,omitzero"`
	Groups  []LiveGroup  `json:"groups,omitzero"`
	// Updates are those in progress, whoever began them.
	Updates []Update `json:"updates,omitzero"`
	// Ended lists updates that are known to be over, so that none is described twice.
	Ended []string `json:"ended,omitzero"`
	// Templates holds the launch templates that are ours, that a group uses or that the spec names.
	Templates []LiveTemplate `json:"templates,omitzero"`
	// Insights are read while the spec asks for another version than the cluster has.
	Insights []Insight `json:"insights,omitzero"`
	// Subnets holds those that the cluster uses or the spec names, by id. One that does not exist is absent.
	Subnets map[string]LiveSubnet `json:"subnets,omitzero"`

	Infra    Infra    `json:"infra,omitzero"`
	Software Software `json:"software,omitzero"`
	Catalog  Catalog  `json:"catalog,omitzero"`
}

// The statuses that EKS's resources share.
const (
	StatusPending      = "PENDING"
	StatusCreating     = "CREATING"
	StatusActive       = "ACTIVE"
	StatusUpdating     = "UPDATING"
	StatusDeleting     = "DELETING"
	StatusDegraded     = "DEGRADED"
	StatusFailed       = "FAILED"
	StatusCreateFailed = "CREATE_FAILED"
	StatusDeleteFailed = "DELETE_FAILED"
)

// LiveCluster is a control plane.
type LiveCluster struct {
	ARN       string            `json:"arn"`
	Status    string            `json:"status"`
	CreatedAt time.Time         `json:"createdAt"`
	Version   spec.Version      `json:"version"`
	RoleARN   string            `json:"roleArn"`
	Tags      map[string]string `json:"tags,omitzero"` // ours included

	Endpoint             string `json:"endpoint,omitzero"`
	CertificateAuthority string `json:"certificateAuthority,omitzero"`
	OIDCIssuer           string `json:"oidcIssuer,omitzero"`

	VPC                  string   `json:"vpc,omitzero"`
	Subnets              []string `json:"subnets,omitzero"`
	SecurityGroups       []string `json:"securityGroups,omitzero"`
	ClusterSecurityGroup string   `json:"clusterSecurityGroup,omitzero"`
	PublicAccess         bool     `json:"publicAccess,omitzero"`
	PrivateAccess        bool     `json:"privateAccess,omitzero"`
	PublicCIDRs          []string `json:"publicCidrs,omitzero"`
	IPFamily             string   `json:"ipFamily,omitzero"`
	ServiceCIDR          string   `json:"serviceCidr,omitzero"` // of the cluster's family

	Logging            []string `json:"logging,omitzero"` // the types that are on
	KMSKey             string   `json:"kmsKey,omitzero"`
	AuthenticationMode string   `json:"authenticationMode,omitzero"`
	DeletionProtection bool     `json:"deletionProtection,omitzero"`
	SupportType        string   `json:"supportType,omitzero"`
	ZonalShift         bool     `json:"zonalShift,omitzero"`
	// AutoMode always has Enabled set.
	AutoMode spec.AutoMode `json:"autoMode,omitzero"`

	Issues []Issue `json:"issues,omitzero"`
	// Inexpressible names the settings in use that a spec has no field for.
	Inexpressible []string `json:"inexpressible,omitzero"`
}

// LiveGroup is a managed node group.
type LiveGroup struct {
	Name      string            `json:"name"` // in EKS
	ARN       string            `json:"arn"`
	Status    string            `json:"status"`
	CreatedAt time.Time         `json:"createdAt"`
	Tags      map[string]string `json:"tags,omitzero"` // ours included

	Version spec.Version `json:"version"`
	Release string       `json:"release,omitzero"`
	AMIType string       `json:"amiType"`
	// CapacityType is ON_DEMAND, SPOT or CAPACITY_BLOCK.
	CapacityType string `json:"capacityType"`
	// InstanceTypes, DiskSize and SSHKey are as the group has them, not its template.
	InstanceTypes []string `json:"instanceTypes,omitzero"`
	DiskSize      int32    `json:"diskSize,omitzero"`
	SSHKey        string   `json:"sshKey,omitzero"`
	Subnets       []string `json:"subnets"`
	NodeRole      string   `json:"nodeRole"`

	Size         Size              `json:"size"`
	Labels       map[string]string `json:"labels,omitzero"`
	Taints       []spec.Taint      `json:"taints,omitzero"`
	UpdateConfig spec.UpdateConfig `json:"updateConfig,omitzero"`
	NodeRepair   bool              `json:"nodeRepair,omitzero"`
	Template     *TemplateRef      `json:"template,omitzero"`

	Issues        []Issue  `json:"issues,omitzero"`
	Inexpressible []string `json:"inexpressible,omitzero"`
}

// Size is a group's scaling configuration.
type Size struct {
	Min     int32 `json:"min"`
	Max     int32 `json:"max"`
	Desired int32 `json:"desired"`
}

// Issue is a health issue as EKS reports it.
type Issue struct {
	Code      string   `json:"code"`
	Message   string   `json:"message"`
	Resources []string `json:"resources,omitzero"`
}

// The kinds of Handle for clusters, node groups and updates.
const (
	AwaitClusterActive = "cluster-active"
	AwaitClusterGone   = "cluster-gone"
	AwaitClusterUpdate = "cluster-update" // ID is the update
	AwaitGroupActive   = "nodegroup-active"
	AwaitGroupGone     = "nodegroup-gone"
	AwaitGroupUpdate   = "nodegroup-update" // Name is the group, ID the update
	AwaitAddonUpdate   = "addon-update"     // Name is the add-on, ID the update
)

// Update is an update in progress.
type Update struct {
	Handle Handle `json:"handle"`
	// Type is EKS's, such as LoggingUpdate.
	Type      string            `json:"type"`
	Params    map[string]string `json:"params,omitzero"`
	CreatedAt time.Time         `json:"createdAt"`
}

// TemplateRef is one version of a launch template.
type TemplateRef struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitzero"`
	Version int64  `json:"version"`
}

// LiveTemplate is a launch template.
type LiveTemplate struct {
	ID      string            `json:"id"`
	Name    string            `json:"name"`
	Tags    map[string]string `json:"tags,omitzero"`
	Default int64             `json:"default"`
	Latest  int64             `json:"latest"`
	// Versions holds every version of a template that is ours. Of another it holds
	// the default, the latest, those that groups use or the spec names, and those
	// that eksward added.
	Versions map[int64]TemplateData `json:"versions"`
}

// TemplateData is the part of a launch template version that a spec can set.
type TemplateData struct {
	// Description carries, in versions that eksward made, a digest of what was asked for.
	Description  string `json:"description,omitzero"`
	InstanceType string `json:"instanceType,omitzero"`
	ImageID      string `json:"imageId,omitzero"`
	KeyName      string `json:"keyName,omitzero"`
	UserData     string `json:"userData,omitzero"` // decoded
	// Disks holds the volumes' sizes in GiB, by device. It may be empty.
	Disks          map[string]int32  `json:"disks,omitzero"`
	SecurityGroups []string          `json:"securityGroups,omitzero"` // of the instance or its first interface
	ResourceTags   map[string]string `json:"resourceTags,omitzero"`   // the instances'
	// Forbidden names what the version sets that a node group's template may not.
	Forbidden []string `json:"forbidden,omitzero"`
}

// Insight is one of EKS's findings about an upgrade or a rollback.
type Insight struct {
	Name     string       `json:"name"`
	Category string       `json:"category"` // UPGRADE_READINESS, ROLLBACK_READINESS and so on
	Version  spec.Version `json:"version,omitzero"`
	Status   string       `json:"status"` // only ERROR and UNKNOWN are kept
	Reason   string       `json:"reason,omitzero"`
	Advice   string       `json:"advice,omitzero"`
}

// LiveSubnet is a subnet.
type LiveSubnet struct {
	VPC      string            `json:"vpc"`
	Zone     string            `json:"zone"`
	ZoneID   string            `json:"zoneId"`
	CIDR     string            `json:"cidr"`
	Free     int32             `json:"free"`
	PublicIP bool              `json:"publicIp,omitzero"`
	Tags     map[string]string `json:"tags,omitzero"`
}

// Catalog is AWS's rules, as far as this cluster needs them.
type Catalog struct {
	Versions []OfferedVersion `json:"versions,omitzero"`
	// InstanceTypes and Images hold those that the spec names or a group uses. An unknown one is absent.
	InstanceTypes map[string]InstanceType `json:"instanceTypes,omitzero"`
	Images        map[string]Image        `json:"images,omitzero"`
	// Releases holds the newest AMI releases, by ReleaseKey, where AWS publishes them.
	Releases map[string]string `json:"releases,omitzero"`
	// Unknown lists the instance types, images and release keys that AWS did not know,
	// so that a light observation does not ask again.
	Unknown []string `json:"unknown,omitzero"`
	// VersionsAt and ReleasesAt are when those were read.
	VersionsAt time.Time `json:"versionsAt,omitzero"`
	ReleasesAt time.Time `json:"releasesAt,omitzero"`
}

// ReleaseKey is the key of an AMI type's releases for a Kubernetes version.
func ReleaseKey(amiType string, v spec.Version) string { return amiType + "@" + string(v) }

// OfferedVersion is a Kubernetes version that EKS knows.
type OfferedVersion struct {
	Version spec.Version `json:"version"`
	Default bool         `json:"default,omitzero"`
	// Status is STANDARD_SUPPORT, EXTENDED_SUPPORT or UNSUPPORTED.
	Status       string    `json:"status"`
	StandardEnds time.Time `json:"standardEnds,omitzero"`
	ExtendedEnds time.Time `json:"extendedEnds,omitzero"`
}

// InstanceType is what decides an instance's AMI.
type InstanceType struct {
	Arm    bool `json:"arm,omitzero"`
	NVIDIA bool `json:"nvidia,omitzero"`
	Neuron bool `json:"neuron,omitzero"`
}

// Image is a custom AMI.
type Image struct {
	Name       string `json:"name"`
	Arm        bool   `json:"arm,omitzero"`
	Windows    bool   `json:"windows,omitzero"`
	RootDevice string `json:"rootDevice"`
}
