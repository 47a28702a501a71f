package spec

// Rollout makes one change to many clusters, in waves.
type Rollout struct {
	APIVersion string      `json:"apiVersion"`
	Kind       string      `json:"kind"`
	Metadata   Metadata    `json:"metadata"`
	Spec       RolloutSpec `json:"spec"`
}

// RolloutSpec selects clusters and orders them.
type RolloutSpec struct {
	Selector map[string]string `json:"selector,omitzero"`
	Change   RolloutChange     `json:"change"`
	Waves    []Wave            `json:"waves"`
}

// RolloutChange is a Kubernetes version or the newest AMI release.
type RolloutChange struct {
	KubernetesVersion Version `json:"kubernetesVersion,omitzero"`
	ReleaseVersion    string  `json:"releaseVersion,omitzero"` // Latest
}

// Wave is a set of clusters that change together.
type Wave struct {
	Name          string            `json:"name"`
	Selector      map[string]string `json:"selector,omitzero"`
	MaxConcurrent int               `json:"maxConcurrent,omitzero"`
	Soak          string            `json:"soak,omitzero"` // a duration, such as 30m
	Approval      bool              `json:"approval,omitzero"`
}
