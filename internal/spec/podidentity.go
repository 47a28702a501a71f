package spec

// PodIdentity gives a service account an IAM role.
type PodIdentity struct {
	Namespace      string   `json:"namespace"`
	ServiceAccount string   `json:"serviceAccount"`
	RoleARN        string   `json:"roleArn,omitzero"`
	PolicyARNs     []string `json:"policyArns,omitzero"`
}
