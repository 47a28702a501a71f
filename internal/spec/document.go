// Package spec defines the documents that users write, and parses, checks and
// compares them.
//
// A field that is left out is not managed. Pointers, nil slices and nil maps
// carry that difference, and the omitzero option keeps it through JSON. A blank
// string counts as left out.
package spec

// APIVersion is the version of eksward's own documents.
const APIVersion = "eksward/v1"

// The kinds of document.
const (
	KindCluster = "Cluster"
	KindRollout = "Rollout"
)

// Document describes one cluster.
type Document struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	Spec       Cluster  `json:"spec"`
}

// Metadata identifies a record.
type Metadata struct {
	Name     string            `json:"name"`
	Labels   map[string]string `json:"labels,omitzero"`
	Revision int               `json:"revision,omitzero"`
}

// ClusterName is the cluster's name in EKS.
func (d Document) ClusterName() string {
	if d.Spec.DisplayName != "" {
		return d.Spec.DisplayName
	}
	return d.Metadata.Name
}
