package spec

// AccessEntry lets an IAM principal into the cluster.
type AccessEntry struct {
	PrincipalARN string         `json:"principalArn"`
	Type         string         `json:"type,omitzero"`
	Username     string         `json:"username,omitzero"`
	Groups       []string       `json:"groups,omitzero"`
	Policies     []AccessPolicy `json:"policies,omitzero"`
}

// AccessPolicy is one of EKS's access policies, for some namespaces or the whole cluster.
type AccessPolicy struct {
	Name       string   `json:"name"` // in full, such as AmazonEKSClusterAdminPolicy
	Namespaces []string `json:"namespaces,omitzero"`
}
