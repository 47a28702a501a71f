package spec

// Cluster is the spec of a cluster.
type Cluster struct {
	DisplayName            string `json:"displayName,omitzero"`
	Region                 string `json:"region,omitzero"`
	AmazonCredentialSecret string `json:"amazonCredentialSecret,omitzero"`
	AssumeRoleARN          string `json:"assumeRoleArn,omitzero"`
	Imported               bool   `json:"imported,omitzero"`

	KubernetesVersion   Version           `json:"kubernetesVersion,omitzero"`
	IPFamily            string            `json:"ipFamily,omitzero"` // "ipv4" or "ipv6"
	ServiceIPv4CIDR     string            `json:"serviceIpv4Cidr,omitzero"`
	Tags                map[string]string `json:"tags,omitzero"`
	SecretsEncryption   *bool             `json:"secretsEncryption,omitzero"`
	KMSKey              string            `json:"kmsKey,omitzero"`
	PublicAccess        *bool             `json:"publicAccess,omitzero"`
	PrivateAccess       *bool             `json:"privateAccess,omitzero"`
	PublicAccessSources []string          `json:"publicAccessSources,omitzero"`
	LoggingTypes        []string          `json:"loggingTypes,omitzero"`
	Subnets             []string          `json:"subnets,omitzero"`
	SecurityGroups      []string          `json:"securityGroups,omitzero"`
	ServiceRole         string            `json:"serviceRole,omitzero"`
	Network             *Network          `json:"network,omitzero"`
	AuthenticationMode  string            `json:"authenticationMode,omitzero"` // in the API's spelling
	DeletionProtection  *bool             `json:"deletionProtection,omitzero"`
	SupportType         string            `json:"supportType,omitzero"` // "STANDARD" or "EXTENDED"
	ZonalShift          *bool             `json:"zonalShift,omitzero"`

	NodeGroups []NodeGroup `json:"nodeGroups,omitzero"`

	EBSCSIDriver    *bool            `json:"ebsCSIDriver,omitzero"`
	OIDCProvider    *bool            `json:"oidcProvider,omitzero"`
	AutoMode        *AutoMode        `json:"autoMode,omitzero"`
	Karpenter       *Karpenter       `json:"karpenter,omitzero"`
	Addons          []Addon          `json:"addons,omitzero"`
	AccessEntries   []AccessEntry    `json:"accessEntries,omitzero"`
	PodIdentities   []PodIdentity    `json:"podIdentities,omitzero"`
	FargateProfiles []FargateProfile `json:"fargateProfiles,omitzero"`

	Policy *Policy `json:"policy,omitzero"`
}
