package spec

// Karpenter sets up what Karpenter needs in AWS.
type Karpenter struct {
	Enabled        *bool  `json:"enabled,omitzero"`
	Namespace      string `json:"namespace,omitzero"`
	ServiceAccount string `json:"serviceAccount,omitzero"`
}
