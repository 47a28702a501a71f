package spec

// FargateProfile runs the pods that it selects on Fargate.
type FargateProfile struct {
	Name      string            `json:"name"`
	Selectors []FargateSelector `json:"selectors,omitzero"`
	Subnets   []string          `json:"subnets,omitzero"`
	RoleARN   string            `json:"roleArn,omitzero"`
}

// FargateSelector selects pods.
type FargateSelector struct {
	Namespace string            `json:"namespace"`
	Labels    map[string]string `json:"labels,omitzero"`
}
