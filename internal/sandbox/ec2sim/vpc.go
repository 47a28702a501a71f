package ec2sim

import (
	"net/netip"
	"slices"
)

var vpcKind = &kind{"vpc", "vpc", "VpcId", "vpc-id", "vpcSet", "InvalidVpcID.NotFound"}

type vpc struct {
	meta
	Owner     string       `xml:"ownerId"`
	State     string       `xml:"state"`
	CIDR      netip.Prefix `xml:"cidrBlock"`
	Blocks    []block      `xml:"cidrBlockAssociationSet>item"`
	IPv6      []ipv6Block  `xml:"ipv6CidrBlockAssociationSet>item"`
	Tenancy   string       `xml:"instanceTenancy"`
	IsDefault bool         `xml:"isDefault"`

	dnsSupport, dnsHostnames bool
	defaultGroup             *group
	mainTable                *routeTable
}

type block struct {
	ID    string       `xml:"associationId"`
	CIDR  netip.Prefix `xml:"cidrBlock"`
	State string       `xml:"cidrBlockState>state"`
}

type ipv6Block struct {
	ID    string       `xml:"associationId"`
	CIDR  netip.Prefix `xml:"ipv6CidrBlock"`
	State string       `xml:"ipv6CidrBlockState>state"`
}

// associating is how a new Amazon-provided block first appears: without its range.
func (b ipv6Block) associating() ipv6Block { return ipv6Block{ID: b.ID, State: "associating"} }

func ipv6CIDRs(blocks []ipv6Block) []string {
	return each(blocks, func(b ipv6Block) string { return b.CIDR.String() })
}

func (v *vpc) cidrs() []string {
	return each(v.Blocks, func(b block) string { return b.CIDR.String() })
}

var vpcFilters = filters[*vpc]{
	"cidr":                              func(v *vpc) []string { return one(v.CIDR.String()) },
	"cidr-block":                        func(v *vpc) []string { return one(v.CIDR.String()) },
	"cidr-block-association.cidr-block": (*vpc).cidrs,
	"state":                             func(v *vpc) []string { return one(v.State) },
	"owner-id":                          func(v *vpc) []string { return one(v.Owner) },
	"is-default":                        func(v *vpc) []string { return flag(v.IsDefault) },
	"isDefault":                         func(v *vpc) []string { return flag(v.IsDefault) },
}

// parseBlock reads an IPv4 range of a size that VPCs and subnets can have.
func parseBlock(text, rangeCode string) (netip.Prefix, error) {
	cidr, err := netip.ParsePrefix(text)
	if err != nil || !cidr.Addr().Is4() {
		return cidr, refuse("InvalidParameterValue", "Value (%s) for parameter cidrBlock is invalid. This is not a valid CIDR block.", text)
	}
	if cidr.Bits() < 16 || cidr.Bits() > 28 {
		return cidr, refuse(rangeCode, "The CIDR '%s' is invalid.", text)
	}
	return cidr.Masked(), nil
}

func within(inner, outer netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func (r *region) createVPC(p *params) (reply, error) {
	cidr, err := parseBlock(p.Get("CidrBlock"), "InvalidVpc.Range")
	if err != nil {
		return nil, err
	}
	v := r.addVPC("", cidr, tagsFor(p, vpcKind))
	first := *v
	first.State = "pending"
	if p.Bool("AmazonProvidedIpv6CidrBlock") {
		first.IPv6 = []ipv6Block{r.addIPv6Block(v).associating()}
	}
	return reply{"vpc": &first}, nil
}

func (r *region) addVPC(id string, cidr netip.Prefix, with tags) *vpc {
	v := r.vpcs.add(&vpc{Owner: r.Account, State: "available", CIDR: cidr, Tenancy: "default", dnsSupport: true}, id, "", with)
	v.mainTable = r.addRouteTable(v, nil)
	v.mainTable.uncounted = true
	v.mainTable.Associations = []association{{ID: r.newID("rtbassoc"), Table: v.mainTable.ID, Main: true, State: "associated"}}
	r.addBlock(v, cidr)
	v.defaultGroup = r.addGroup("", v.ID, "default", "default VPC security group", nil)
	v.defaultGroup.uncounted = true
	r.addRule(v.defaultGroup, permission{Protocol: "-1", From: -1, To: -1, Peer: v.defaultGroup.ID}, "", nil)
	return v
}

func (r *region) addBlock(v *vpc, cidr netip.Prefix) block {
	b := block{r.newID("vpc-cidr-assoc"), cidr, "associated"}
	v.Blocks = append(v.Blocks, b)
	r.addLocalRoute(v, cidr)
	return b
}

// addIPv6Block hands out a /56 from the range that is reserved for documentation.
func (r *region) addIPv6Block(v *vpc) ipv6Block {
	r.serial++
	n := r.serial
	cidr := netip.PrefixFrom(netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, byte(n >> 16), byte(n >> 8), byte(n)}), 56)
	b := ipv6Block{r.newID("vpc-cidr-assoc"), cidr, "associated"}
	v.IPv6 = append(v.IPv6, b)
	r.addLocalRoute(v, cidr)
	return b
}

// privateRanges cannot be mixed in one VPC.
var privateRanges = each([]string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "198.19.0.0/16"}, netip.MustParsePrefix)

func (r *region) associateVPCBlock(p *params) (reply, error) {
	v, err := r.vpcs.get(p.Get("VpcId"))
	if err != nil {
		return nil, err
	}
	if p.Bool("AmazonProvidedIpv6CidrBlock") {
		if len(v.IPv6) >= 5 {
			return nil, refuse("CidrLimitExceeded", "This network '%s' has met its maximum number of allowed CIDRs: 5", v.ID)
		}
		return reply{"vpcId": v.ID, "ipv6CidrBlockAssociation": r.addIPv6Block(v).associating()}, nil
	}
	cidr, err := parseBlock(p.Get("CidrBlock"), "InvalidVpc.Range")
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(v.Blocks, func(b block) bool { return b.CIDR.Overlaps(cidr) }):
		return nil, refuse("CidrConflict", "The CIDR '%s' conflicts with another CIDR of the VPC", cidr)
	case slices.ContainsFunc(privateRanges, func(outer netip.Prefix) bool { return within(cidr, outer) && !within(v.CIDR, outer) }):
		return nil, refuse("InvalidVpc.Range", "The CIDR '%s' is restricted. Use a CIDR from the same private address range as the current VPC CIDR, or use a publicly-routable CIDR.", cidr)
	case len(v.Blocks) >= 5:
		return nil, refuse("CidrLimitExceeded", "This network '%s' has met its maximum number of allowed CIDRs: 5", v.ID)
	}
	b := r.addBlock(v, cidr)
	b.State = "associating"
	return reply{"vpcId": v.ID, "cidrBlockAssociation": b}, nil
}

func (r *region) disassociateVPCBlock(p *params) (reply, error) {
	id := p.Get("AssociationId")
	for _, v := range r.vpcs.all {
		if i := slices.IndexFunc(v.Blocks, func(b block) bool { return b.ID == id }); i >= 0 {
			b := v.Blocks[i]
			if err := r.releaseBlock(v, b.CIDR); err != nil {
				return nil, err
			}
			v.Blocks, b.State = slices.Delete(v.Blocks, i, i+1), "disassociating"
			return reply{"vpcId": v.ID, "cidrBlockAssociation": b}, nil
		}
		if i := slices.IndexFunc(v.IPv6, func(b ipv6Block) bool { return b.ID == id }); i >= 0 {
			b := v.IPv6[i]
			if err := r.releaseBlock(v, b.CIDR); err != nil {
				return nil, err
			}
			v.IPv6, b.State = slices.Delete(v.IPv6, i, i+1), "disassociating"
			return reply{"vpcId": v.ID, "ipv6CidrBlockAssociation": b}, nil
		}
	}
	return nil, refuse("InvalidVpcCidrBlockAssociationID.NotFound", "The vpc CIDR block association ID '%s' does not exist", id)
}

func (r *region) releaseBlock(v *vpc, cidr netip.Prefix) error {
	if cidr == v.CIDR {
		return refuse("OperationNotPermitted", "The primary CIDR block of '%s' cannot be disassociated.", v.ID)
	}
	if r.overlapsSubnet(v.ID, cidr) {
		return refuse("InvalidCidrBlock.InUse", "The vpc %s currently has a subnet within CIDR block %s", v.ID, cidr)
	}
	for _, t := range r.routeTables.in(v.ID) {
		t.Routes = slices.DeleteFunc(t.Routes, func(rt route) bool { return rt.destination() == cidr.String() })
	}
	return nil
}

func (r *region) describeVPCAttribute(p *params) (reply, error) {
	v, err := r.vpcs.get(p.Get("VpcId"))
	if err != nil {
		return nil, err
	}
	if !r.vpcs.shown(v) {
		return nil, vpcKind.absent(v.ID)
	}
	name := p.Get("Attribute")
	value, ok := map[string]bool{"enableDnsSupport": v.dnsSupport, "enableDnsHostnames": v.dnsHostnames, "enableNetworkAddressUsageMetrics": false}[name]
	if !ok {
		return nil, refuse("InvalidParameterValue", "Value (%s) for parameter attribute is invalid. Unknown attribute.", name)
	}
	return reply{"vpcId": v.ID, name + ">value": value}, nil
}

func (r *region) modifyVPCAttribute(p *params) (reply, error) {
	v, err := r.vpcs.get(p.Get("VpcId"))
	if err != nil {
		return nil, err
	}
	return done, setOneAttribute(p, map[string]*bool{"EnableDnsSupport": &v.dnsSupport, "EnableDnsHostnames": &v.dnsHostnames})
}

// setOneAttribute refuses a request that sets several attributes, as EC2 does.
func setOneAttribute(p *params, attributes map[string]*bool) error {
	given := where(p.Names(), func(name string) bool { return attributes[name] != nil })
	if len(given) != 1 {
		return refuse("InvalidParameterCombination", "Exactly one attribute can be modified at a time; the request has %v", given)
	}
	*attributes[given[0]] = p.Bool(given[0] + ".Value")
	return nil
}

func (r *region) deleteVPC(p *params) (reply, error) {
	v, err := r.vpcs.get(p.Get("VpcId"))
	if err != nil {
		return nil, err
	}
	if len(r.subnets.in(v.ID))+len(r.endpoints.in(v.ID))+len(r.egressOnly.in(v.ID)) > 0 ||
		len(r.groups.in(v.ID)) > 1 || len(r.routeTables.in(v.ID)) > 1 || r.gatewayOf(v.ID) != nil {
		return nil, hasDependencies("vpc", v.ID)
	}
	r.removeGroup(v.defaultGroup)
	r.routeTables.remove(v.mainTable.ID)
	r.vpcs.remove(v.ID)
	return done, nil
}
