package spec

// AutoMode lets EKS run compute, block storage and load balancing.
type AutoMode struct {
	Enabled     *bool    `json:"enabled,omitzero"`
	NodePools   []string `json:"nodePools,omitzero"`
	NodeRoleARN string   `json:"nodeRoleArn,omitzero"`
}
