package spec

// Network describes the VPC that eksward generates when the spec names no subnets.
type Network struct {
	CIDR    string `json:"cidr,omitzero"`
	NAT     string `json:"nat,omitzero"`
	PodCIDR string `json:"podCidr,omitzero"`
}

// The values of Network.NAT.
const (
	NATSingle  = "single"
	NATPerZone = "perZone"
	NATNone    = "none"
)
