package elbsim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/querysim"
)

const protection = "deletion_protection.enabled"

var v2Operations = map[string]operation{
	"CreateLoadBalancer":             (*region).createBalancer,
	"DescribeLoadBalancers":          (*region).describeBalancers,
	"DeleteLoadBalancer":             (*region).deleteBalancer,
	"ModifyLoadBalancerAttributes":   (*region).attributes,
	"DescribeLoadBalancerAttributes": (*region).attributes,
	"CreateListener":                 (*region).createListener,
	"CreateTargetGroup":              (*region).createGroup,
	"DescribeTargetGroups":           (*region).describeGroups,
	"DeleteTargetGroup":              (*region).deleteGroup,
	"AddTags":                        (*region).addTags,
	"DescribeTags":                   (*region).describeTags,
}

// The exported fields of these types are their wire format.
type (
	balancer struct {
		LoadBalancerArn, LoadBalancerName, DNSName, Scheme, Type, VpcId, CreatedTime string

		State          string   `xml:"State>Code"`
		Zones          []zone   `xml:"AvailabilityZones>member"`
		SecurityGroups []string `xml:"SecurityGroups>member"`

		tags, attributes querysim.Tags
		footprint        footprint
	}
	zone        struct{ ZoneName, SubnetId string }
	targetGroup struct {
		TargetGroupArn, TargetGroupName, Protocol, TargetType, VpcId string

		Port      int      `xml:",omitempty"`
		Balancers []string `xml:"LoadBalancerArns>member"`

		tags querysim.Tags
	}
)

func (r *region) balancersWith(arns ...string) ([]*balancer, error) {
	return pick(r.balancers, arns, func(b *balancer) string { return b.LoadBalancerArn }, "LoadBalancerNotFound")
}

func (r *region) groupsWith(arns ...string) ([]*targetGroup, error) {
	return pick(r.groups, arns, func(g *targetGroup) string { return g.TargetGroupArn }, "TargetGroupNotFound")
}

func (r *region) createBalancer(p *params) (reply, error) {
	b := &balancer{
		LoadBalancerName: p.Get("Name"), Scheme: cmp.Or(p.Get("Scheme"), "internet-facing"), Type: cmp.Or(p.Get("Type"), "application"),
		State: "active", CreatedTime: querysim.Time(r.w.Now()), SecurityGroups: p.Strings("SecurityGroups"),
		tags: p.Tags("Tags"), attributes: querysim.Tags{protection: "false"},
	}
	subnets := p.Strings("Subnets")
	for _, mapping := range p.List("SubnetMappings") {
		subnets = append(subnets, mapping.Get("SubnetId"))
	}
	short, known := map[string]string{"application": "app", "network": "net", "gateway": "gwy"}[b.Type]
	switch err := checkName(b.LoadBalancerName); {
	case err != nil:
		return nil, err
	case !known:
		return nil, refuse("ValidationError", "The type must be application, network or gateway")
	case short == "app" && len(subnets) < 2:
		return nil, refuse("ValidationError", "At least two subnets in two different Availability Zones must be specified")
	case slices.ContainsFunc(r.balancers, func(other *balancer) bool { return other.LoadBalancerName == b.LoadBalancerName }):
		return nil, refuse("DuplicateLoadBalancerName", "A load balancer with the same name '%s' exists", b.LoadBalancerName)
	}
	path := short + "/" + b.LoadBalancerName + "/" + r.w.Hex(16)
	f, err := r.occupy("ELB "+path, b.Scheme, subnets, b.SecurityGroups)
	if err != nil {
		return nil, err
	}
	b.LoadBalancerArn = r.ARN("elasticloadbalancing", "loadbalancer/"+path)
	b.footprint, b.VpcId, b.DNSName = f, f.subnets[0].VPC, r.dnsName(b.LoadBalancerName)
	for _, s := range f.subnets {
		b.Zones = append(b.Zones, zone{s.Zone, s.ID})
	}
	r.balancers = append(r.balancers, b)
	return reply{"LoadBalancers>member": b}, nil
}

func (r *region) describeBalancers(p *params) (reply, error) {
	found, err := r.balancersWith(p.Strings("LoadBalancerArns")...)
	if err == nil {
		found, err = pick(found, p.Strings("Names"), func(b *balancer) string { return b.LoadBalancerName }, "LoadBalancerNotFound")
	}
	if err != nil {
		return nil, err
	}
	return paged(p, "LoadBalancers", found)
}

func (r *region) attributes(p *params) (reply, error) {
	found, err := r.balancersWith(p.Get("LoadBalancerArn"))
	if err != nil {
		return nil, err
	}
	maps.Copy(found[0].attributes, p.Tags("Attributes"))
	return reply{"Attributes": found[0].attributes}, nil
}

// deleteBalancer succeeds even if there is no such load balancer, as on AWS.
func (r *region) deleteBalancer(p *params) (reply, error) {
	arn := p.Get("LoadBalancerArn")
	i := slices.IndexFunc(r.balancers, func(b *balancer) bool { return b.LoadBalancerArn == arn })
	if i < 0 {
		return nil, nil
	}
	if r.balancers[i].attributes[protection] == "true" {
		return nil, refuse("OperationNotPermitted", "Load balancer '%s' cannot be deleted because deletion protection is enabled", arn)
	}
	r.vacate(arn, r.balancers[i].footprint)
	r.balancers = slices.Delete(r.balancers, i, i+1)
	for _, g := range r.groups {
		g.Balancers = slices.DeleteFunc(g.Balancers, func(other string) bool { return other == arn })
	}
	return nil, nil
}

// createListener keeps only the listener's hold on its target groups.
func (r *region) createListener(p *params) (reply, error) {
	arn := p.Get("LoadBalancerArn")
	if _, err := r.balancersWith(arn); err != nil {
		return nil, err
	}
	for _, action := range p.List("DefaultActions") {
		if !action.Has("TargetGroupArn") {
			continue
		}
		found, err := r.groupsWith(action.Get("TargetGroupArn"))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(found[0].Balancers, arn) {
			found[0].Balancers = append(found[0].Balancers, arn)
		}
	}
	type listener struct{ ListenerArn, LoadBalancerArn string }
	return reply{"Listeners>member": listener{strings.Replace(arn, ":loadbalancer/", ":listener/", 1) + "/" + r.w.Hex(16), arn}}, nil
}

func (r *region) createGroup(p *params) (reply, error) {
	g := &targetGroup{
		TargetGroupName: p.Get("Name"), Protocol: p.Get("Protocol"), Port: p.Int("Port", 0),
		TargetType: cmp.Or(p.Get("TargetType"), "instance"), VpcId: p.Get("VpcId"), tags: p.Tags("Tags"),
	}
	if err := checkName(g.TargetGroupName); err != nil {
		return nil, err
	}
	if _, ok := r.ec2.VPC(r.Scope, g.VpcId); !ok && g.TargetType != "lambda" {
		return nil, refuse("ValidationError", "The VPC ID '%s' is not found", g.VpcId)
	}
	if slices.ContainsFunc(r.groups, func(other *targetGroup) bool { return other.TargetGroupName == g.TargetGroupName }) {
		return nil, refuse("DuplicateTargetGroupName", "A target group with the same name '%s' exists", g.TargetGroupName)
	}
	g.TargetGroupArn = r.ARN("elasticloadbalancing", "targetgroup/"+g.TargetGroupName+"/"+r.w.Hex(16))
	r.groups = append(r.groups, g)
	return reply{"TargetGroups>member": g}, nil
}

func (r *region) describeGroups(p *params) (reply, error) {
	found, err := r.groupsWith(p.Strings("TargetGroupArns")...)
	if err == nil {
		found, err = pick(found, p.Strings("Names"), func(g *targetGroup) string { return g.TargetGroupName }, "TargetGroupNotFound")
	}
	if arn := p.Get("LoadBalancerArn"); err == nil && arn != "" {
		_, err = r.balancersWith(arn)
		found = slices.DeleteFunc(slices.Clone(found), func(g *targetGroup) bool { return !slices.Contains(g.Balancers, arn) })
	}
	if err != nil {
		return nil, err
	}
	return paged(p, "TargetGroups", found)
}

func (r *region) deleteGroup(p *params) (reply, error) {
	arn := p.Get("TargetGroupArn")
	i := slices.IndexFunc(r.groups, func(g *targetGroup) bool { return g.TargetGroupArn == arn })
	if i < 0 {
		return nil, nil
	}
	if len(r.groups[i].Balancers) > 0 {
		return nil, refuse("ResourceInUse", "Target group '%s' is currently in use by a listener or a rule", arn)
	}
	r.groups = slices.Delete(r.groups, i, i+1)
	return nil, nil
}

type tagDescription struct {
	ResourceArn string
	Tags        querysim.Tags
}

func (r *region) tagged(p *params) ([]tagDescription, error) {
	arns := p.Strings("ResourceArns")
	if err := checkTagged(arns); err != nil {
		return nil, err
	}
	var all []tagDescription
	for _, arn := range arns {
		if strings.Contains(arn, ":targetgroup/") {
			found, err := r.groupsWith(arn)
			if err != nil {
				return nil, err
			}
			all = append(all, tagDescription{arn, found[0].tags})
			continue
		}
		found, err := r.balancersWith(arn)
		if err != nil {
			return nil, err
		}
		all = append(all, tagDescription{arn, found[0].tags})
	}
	return all, nil
}

func (r *region) addTags(p *params) (reply, error) {
	all, err := r.tagged(p)
	for _, d := range all {
		maps.Copy(d.Tags, p.Tags("Tags"))
	}
	return nil, err
}

func (r *region) describeTags(p *params) (reply, error) {
	all, err := r.tagged(p)
	return reply{"TagDescriptions>member": all}, err
}
