package plan

import "github.com/eksward/eksward/internal/spec"

// The kinds of Item for clusters, node groups and templates. Each ID is a name.
const (
	KindCluster  = "cluster"
	KindGroup    = "nodegroup"
	KindTemplate = "launch-template"
)

// CreateCluster creates the control plane. Blank fields are left to EKS. The
// caller becomes an administrator only in CONFIG_MAP mode, where EKS insists.
type CreateCluster struct {
	isCall
	Version                     spec.Version
	RoleARN                     string
	Subnets, SecurityGroups     []string
	PublicAccess, PrivateAccess bool
	PublicCIDRs                 []string
	IPFamily, ServiceIPv4CIDR   string
	Logging                     []string
	KMSKey                      string
	AuthenticationMode          string
	SupportType                 string
	DeletionProtection          bool
	ZonalShift                  bool
	// AutoMode, if set, turns it on and leaves out the self-managed add-ons.
	AutoMode *spec.AutoMode
	Tags     map[string]string
}

// DeleteCluster deletes the control plane.
type DeleteCluster struct{ isCall }

// UpdateCluster is one UpdateClusterConfig call. Exactly one field is set.
type UpdateCluster struct {
	isCall
	Logging            *LoggingChange
	Endpoints          *Endpoints
	VPC                *VPCConfig
	AuthenticationMode string
	SupportType        string
	DeletionProtection *bool
	ZonalShift         *bool
	AutoMode           *spec.AutoMode
}

// LoggingChange lists the log types to turn on and off.
type LoggingChange struct{ Enable, Disable []string }

// Endpoints is who can reach the API server. CIDRs is nil while public access is off.
type Endpoints struct {
	Public, Private bool
	CIDRs           []string
}

// VPCConfig is the control plane's place in the VPC. Both lists are sent.
type VPCConfig struct{ Subnets, SecurityGroups []string }

// Encrypt adds a KMS key.
type Encrypt struct {
	isCall
	KMSKey string
}

// SetClusterVersion moves the control plane by one minor, up or down.
type SetClusterVersion struct {
	isCall
	Version spec.Version
	Force   bool
}

// Retag changes the tags of an EKS resource.
type Retag struct {
	isCall
	ARN    string
	Set    map[string]string
	Remove []string
}

// CreateGroup creates a node group. Blank fields are left out of the call.
type CreateGroup struct {
	isCall
	Name          string
	Version       spec.Version
	Release       string
	AMIType       string
	CapacityType  string
	InstanceTypes []string
	Subnets       []string
	NodeRole      string
	Size          Size
	Labels        map[string]string
	Taints        []spec.Taint
	UpdateConfig  spec.UpdateConfig
	NodeRepair    bool
	Template      TemplateRef
	Tags          map[string]string
}

// ConfigureGroup is one UpdateNodegroupConfig call. Nil fields are left out.
type ConfigureGroup struct {
	isCall
	Name                    string
	Min, Max, Desired       *int32
	SetLabels               map[string]string
	RemoveLabels            []string
	SetTaints, RemoveTaints []spec.Taint
	UpdateConfig            *spec.UpdateConfig
	NodeRepair              *bool
}

// RollGroup is one UpdateNodegroupVersion call. Blank fields are left out.
type RollGroup struct {
	isCall
	Name     string
	Version  spec.Version
	Release  string
	Template *TemplateRef
	Force    bool
}

// DeleteGroup deletes a node group.
type DeleteGroup struct {
	isCall
	Name string
}

// CreateTemplate creates a managed launch template: IMDSv2 with a hop limit of
// two, encrypted gp3 disks, and the resource tags on instances, volumes and interfaces.
type CreateTemplate struct {
	isCall
	Name string
	Data TemplateData
	Tags map[string]string
}

// AddTemplateVersion adds a version that has Data's values, and everything else
// as the source version has it.
type AddTemplateVersion struct {
	isCall
	Source TemplateRef
	Data   TemplateData
}

// PruneTemplate makes a version of our template the default and deletes others.
type PruneTemplate struct {
	isCall
	ID      string
	Default int64
	Delete  []int64
}

// DeleteTemplate deletes a template of ours.
type DeleteTemplate struct {
	isCall
	ID string
}
