package ec2sim

import "slices"

var (
	gatewayKind = &kind{"internet-gateway", "igw", "InternetGatewayId", "internet-gateway-id",
		"internetGatewaySet", "InvalidInternetGatewayID.NotFound"}
	egressOnlyKind = &kind{"egress-only-internet-gateway", "eigw", "EgressOnlyInternetGatewayId", "",
		"egressOnlyInternetGatewaySet", "InvalidGatewayID.NotFound"}
)

// gateway is an internet gateway, or an egress-only one.
type gateway struct {
	meta
	Owner       string       `xml:"ownerId,omitempty"`
	Attachments []attachment `xml:"attachmentSet>item"`
}

type attachment struct {
	VPC   string `xml:"vpcId"`
	State string `xml:"state"`
}

func (g *gateway) attachedTo(vpcID string) bool {
	return len(g.Attachments) > 0 && g.Attachments[0].VPC == vpcID
}

var gatewayFilters = filters[*gateway]{
	"attachment.vpc-id": func(g *gateway) []string { return each(g.Attachments, func(a attachment) string { return a.VPC }) },
	"attachment.state":  func(g *gateway) []string { return each(g.Attachments, func(a attachment) string { return a.State }) },
	"owner-id":          func(g *gateway) []string { return one(g.Owner) },
}

func (r *region) gatewayOf(vpcID string) *gateway {
	for _, g := range r.gateways.all {
		if g.attachedTo(vpcID) {
			return g
		}
	}
	return nil
}

func (r *region) createGateway(p *params) (reply, error) {
	return reply{"internetGateway": r.gateways.add(&gateway{Owner: r.Account}, "", "", tagsFor(p, gatewayKind))}, nil
}

func (r *region) attachGateway(p *params) (reply, error) {
	g, err := r.gateways.get(p.Get("InternetGatewayId"))
	if err != nil {
		return nil, err
	}
	v, err := r.vpcs.get(p.Get("VpcId"))
	switch {
	case err != nil:
		return nil, err
	case len(g.Attachments) > 0:
		return nil, refuse("Resource.AlreadyAssociated", "resource %s is already attached to network %s", g.ID, g.Attachments[0].VPC)
	case r.gatewayOf(v.ID) != nil:
		return nil, refuse("InvalidParameterValue", "Network %s already has an internet gateway attached", v.ID)
	}
	g.Attachments = []attachment{{v.ID, "available"}}
	r.markRoutes(v.ID, g.ID, "active")
	return done, nil
}

func (r *region) detachGateway(p *params) (reply, error) {
	g, err := r.gateways.get(p.Get("InternetGatewayId"))
	vpcID := p.Get("VpcId")
	switch {
	case err != nil:
		return nil, err
	case !g.attachedTo(vpcID):
		return nil, refuse("Gateway.NotAttached", "resource %s is not attached to network %s", g.ID, vpcID)
	case slices.ContainsFunc(r.interfaces.in(vpcID), func(n *netInterface) bool { return n.public }):
		return nil, refuse("DependencyViolation", "Network %s has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.", vpcID)
	}
	g.Attachments = nil
	r.markRoutes(vpcID, g.ID, "blackhole")
	return done, nil
}

func (r *region) deleteGateway(p *params) (reply, error) {
	g, err := r.gateways.get(p.Get("InternetGatewayId"))
	if err != nil {
		return nil, err
	}
	if len(g.Attachments) > 0 {
		return nil, hasDependencies("internetGateway", g.ID)
	}
	r.gateways.remove(g.ID)
	return done, nil
}

func (r *region) createEgressOnly(p *params) (reply, error) {
	v, err := r.vpcs.get(p.Get("VpcId"))
	if err != nil {
		return nil, err
	}
	if len(r.egressOnly.in(v.ID)) > 0 {
		return nil, refuse("ResourceLimitExceeded", "Network %s already has an egress-only internet gateway attached", v.ID)
	}
	g := r.egressOnly.add(&gateway{Attachments: []attachment{{v.ID, "attached"}}}, "", v.ID, tagsFor(p, egressOnlyKind))
	return reply{"egressOnlyInternetGateway": g, "clientToken": p.Get("ClientToken")}, nil
}

func (r *region) deleteEgressOnly(p *params) (reply, error) {
	g, err := r.egressOnly.get(p.Get("EgressOnlyInternetGatewayId"))
	if err != nil {
		return nil, err
	}
	r.markRoutes(g.vpc, g.ID, "blackhole")
	r.egressOnly.remove(g.ID)
	return reply{"returnCode": true}, nil
}
