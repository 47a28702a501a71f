package elbsim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/eksward/eksward/internal/sandbox/querysim"
)

var classicOperations = map[string]operation{
	"CreateLoadBalancer":    (*region).createClassic,
	"DescribeLoadBalancers": (*region).describeClassics,
	"DeleteLoadBalancer":    (*region).deleteClassic,
	"AddTags":               (*region).tagClassics,
	"DescribeTags":          (*region).describeClassicTags,
}

// classic's exported fields are its wire format.
type classic struct {
	LoadBalancerName, DNSName, Scheme, VPCId, CreatedTime string

	Subnets        []string `xml:"Subnets>member"`
	SecurityGroups []string `xml:"SecurityGroups>member"`

	tags      querysim.Tags
	footprint footprint
}

func (r *region) classicsNamed(names ...string) ([]*classic, error) {
	return pick(r.classics, names, func(c *classic) string { return c.LoadBalancerName }, "LoadBalancerNotFound")
}

func (r *region) createClassic(p *params) (reply, error) {
	c := &classic{
		LoadBalancerName: p.Get("LoadBalancerName"), Scheme: cmp.Or(p.Get("Scheme"), "internet-facing"), CreatedTime: querysim.Time(r.w.Now()),
		Subnets: p.Strings("Subnets"), SecurityGroups: p.Strings("SecurityGroups"), tags: p.Tags("Tags"),
	}
	if err := checkName(c.LoadBalancerName); err != nil {
		return nil, err
	}
	if _, err := r.classicsNamed(c.LoadBalancerName); err == nil {
		return nil, refuse("DuplicateLoadBalancerName", "Load balancer named '%s' already exists.", c.LoadBalancerName)
	}
	f, err := r.occupy("ELB "+c.LoadBalancerName, c.Scheme, c.Subnets, c.SecurityGroups)
	if err != nil {
		return nil, err
	}
	c.footprint, c.VPCId, c.DNSName = f, f.subnets[0].VPC, r.dnsName(c.LoadBalancerName)
	r.classics = append(r.classics, c)
	return reply{"DNSName": c.DNSName}, nil
}

func (r *region) describeClassics(p *params) (reply, error) {
	found, err := r.classicsNamed(p.Strings("LoadBalancerNames")...)
	if err != nil {
		return nil, err
	}
	return paged(p, "LoadBalancerDescriptions", found)
}

// deleteClassic succeeds even if there is no such load balancer, as on AWS.
func (r *region) deleteClassic(p *params) (reply, error) {
	name := p.Get("LoadBalancerName")
	if i := slices.IndexFunc(r.classics, func(c *classic) bool { return c.LoadBalancerName == name }); i >= 0 {
		r.vacate(name, r.classics[i].footprint)
		r.classics = slices.Delete(r.classics, i, i+1)
	}
	return nil, nil
}

func (r *region) taggedClassics(p *params) ([]*classic, error) {
	names := p.Strings("LoadBalancerNames")
	if err := checkTagged(names); err != nil {
		return nil, err
	}
	return r.classicsNamed(names...)
}

func (r *region) tagClassics(p *params) (reply, error) {
	found, err := r.taggedClassics(p)
	for _, c := range found {
		maps.Copy(c.tags, p.Tags("Tags"))
	}
	return nil, err
}

func (r *region) describeClassicTags(p *params) (reply, error) {
	type description struct {
		LoadBalancerName string
		Tags             querysim.Tags
	}
	found, err := r.taggedClassics(p)
	var all []description
	for _, c := range found {
		all = append(all, description{c.LoadBalancerName, c.tags})
	}
	return reply{"TagDescriptions>member": all}, err
}
