package plan

// Infra is what lies around the cluster: its generated network and roles, and,
// during a deletion, what Kubernetes left behind.
type Infra struct{}

// owned lists what the observation shows to be the record's.
func (i Infra) owned(o Owner) []Item { return nil }

// placement says where things go in the VPC. Ids are missing while the steps
// that make them are in the plan.
type placement struct {
	// control holds the control plane's subnets, and controlAfter the steps that it waits for.
	control, controlAfter []string
	// nodes holds the subnets for nodes and Fargate, and nodesAfter the steps that give them a route out.
	nodes, nodesAfter []string
	// pods holds the pod subnets of network.podCidr by zone, and podsAfter the steps that make them.
	pods      map[string]string
	podsAfter []string
}

// planNetwork sets b.placement.
func (b *builder) planNetwork() {}
