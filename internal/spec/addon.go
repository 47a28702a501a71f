package spec

// Addon is an EKS add-on.
type Addon struct {
	Name          string        `json:"name"`
	Version       string        `json:"version,omitzero"` // exact, DefaultVersion or Latest
	Configuration Configuration `json:"configuration,omitzero"`
	RoleARN       string        `json:"roleArn,omitzero"`
	Uninstall     bool          `json:"uninstall,omitzero"`
}

// DefaultVersion, as an add-on's version, follows EKS's default for the cluster's version.
const DefaultVersion = "default"

// Configuration is an add-on's settings as compact JSON with sorted keys, so
// that equal settings are equal strings. Documents give a map, or a string of
// JSON or YAML.
type Configuration string
