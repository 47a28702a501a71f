// Package elbsim simulates classic and v2 load balancers, as far as they are
// things that Kubernetes leaves behind in a VPC.
package elbsim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/querysim"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

const (
	classicVersion = "2012-06-01"
	// releaseTime is how long a deleted load balancer's interfaces outlive it.
	releaseTime = 45 * time.Second
	// maxTagged is how many resources one DescribeTags call takes.
	maxTagged = 20
)

type (
	params    = querysim.Params
	reply     = querysim.Reply
	operation func(*region, *params) (reply, error)
)

var (
	refuse    = querysim.Errorf
	validName = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,30}[a-zA-Z0-9])?$`)
)

// Service is Elastic Load Balancing in every account and region.
type Service struct {
	w       *sim.World
	ec2     *ec2sim.Service
	regions []*region
}

type region struct {
	sim.Scope
	w         *sim.World
	ec2       *ec2sim.Service
	classics  []*classic
	balancers []*balancer
	groups    []*targetGroup
}

// New returns a service with no load balancers, whose interfaces live in ec2.
func New(w *sim.World, ec2 *ec2sim.Service) *Service { return &Service{w: w, ec2: ec2} }

// Name implements sim.Service.
func (*Service) Name() string { return "elb" }

// SigningName implements sim.Service.
func (*Service) SigningName() string { return "elasticloadbalancing" }

// Identify implements sim.Service.
func (*Service) Identify(r *sim.Request) {
	querysim.Identify(r, "LoadBalancerName", "LoadBalancerArn", "TargetGroupArn", "Name", "LoadBalancerNames.member.1", "ResourceArns.member.1")
}

func dialect(p *params) querysim.Dialect {
	if p.Get("Version") == classicVersion {
		return querysim.Standard("http://elasticloadbalancing.amazonaws.com/doc/2012-06-01/")
	}
	return querysim.Standard("http://elasticloadbalancing.amazonaws.com/doc/2015-12-01/")
}

// Refuse implements sim.Service.
func (s *Service) Refuse(r *sim.Request, status int, code, message string) sim.Response {
	return dialect(querysim.Parse(r)).Refuse(s.w.UUID(), status, code, message)
}

// Serve implements sim.Service. The two APIs share names, and differ in their Version.
func (s *Service) Serve(req *sim.Request) sim.Response {
	p, operations := querysim.Parse(req), v2Operations
	if p.Get("Version") == classicVersion {
		operations = classicOperations
	}
	run, ok := operations[req.Operation]
	if !ok {
		return dialect(p).Answer(req, s.w.UUID(), nil, querysim.Unknown(req))
	}
	r := find(s.regions, func(r *region) bool { return r.Scope == req.Scope })
	if r == nil {
		r = &region{Scope: req.Scope, w: s.w, ec2: s.ec2}
		s.regions = append(s.regions, r)
	}
	answer, err := run(r, p)
	return dialect(p).Answer(req, s.w.UUID(), answer, err)
}

// Resources implements sim.Service.
func (s *Service) Resources() []sim.Resource {
	var all []sim.Resource
	for _, r := range s.regions {
		add := func(kind, id string, tags querysim.Tags) {
			all = append(all, sim.Resource{Type: kind, ID: id, Account: r.Account, Region: r.Region, Tags: maps.Clone(tags)})
		}
		for _, c := range r.classics {
			add("elb:load-balancer", c.LoadBalancerName, c.tags)
		}
		for _, b := range r.balancers {
			add("elbv2:load-balancer", b.LoadBalancerArn, b.tags)
		}
		for _, g := range r.groups {
			add("elbv2:target-group", g.TargetGroupArn, g.tags)
		}
	}
	return all
}

// footprint is what a load balancer occupies in its VPC.
type footprint struct {
	subnets    []ec2sim.Subnet
	interfaces []string
}

// occupy makes an interface in each subnet, or none.
func (r *region) occupy(description, scheme string, subnetIDs, groups []string) (footprint, error) {
	var f footprint
	if len(subnetIDs) == 0 {
		return f, refuse("ValidationError", "At least one subnet must be specified")
	}
	for _, id := range subnetIDs {
		s, ok := r.ec2.Subnet(r.Scope, id)
		if !ok {
			return f, refuse("SubnetNotFound", "The subnet ID '%s' is not valid", id)
		}
		if slices.ContainsFunc(f.subnets, func(other ec2sim.Subnet) bool { return other.VPC != s.VPC || other.Zone == s.Zone }) {
			return f, refuse("InvalidConfigurationRequest", "The subnets must be in one VPC, and in different Availability Zones")
		}
		if s.FreeAddresses < 8 {
			return f, refuse("InvalidSubnet", "Not enough IP space available in %s. ELB requires at least 8 free IP addresses in each subnet.", id)
		}
		f.subnets = append(f.subnets, s)
	}
	for _, id := range groups {
		if g, ok := r.ec2.SecurityGroup(r.Scope, id); !ok || g.VPC != f.subnets[0].VPC {
			return f, refuse("InvalidSecurityGroup", "The security group '%s' does not exist in the VPC", id)
		}
	}
	for _, id := range subnetIDs {
		eni, err := r.ec2.CreateInterface(r.Scope, id, description, groups)
		if err != nil {
			return f, err
		}
		if scheme != "internal" {
			r.ec2.MapPublicAddress(r.Scope, eni)
		}
		f.interfaces = append(f.interfaces, eni)
	}
	return f, nil
}

func (r *region) vacate(resource string, f footprint) {
	r.w.Begin("DeleteLoadBalancer", resource, releaseTime, func() {
		for _, id := range f.interfaces {
			r.ec2.DeleteInterface(r.Scope, id)
		}
	})
}

func checkName(name string) error {
	if !validName.MatchString(name) || strings.HasPrefix(name, "internal-") {
		return refuse("ValidationError", "The name '%s' must have at most 32 letters, digits and inner hyphens, and not begin with 'internal-'", name)
	}
	return nil
}

func (r *region) dnsName(name string) string {
	return name + "-" + r.w.Hex(10) + "." + r.Region + ".elb.example"
}

func find[T any](all []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(all, is); i >= 0 {
		return all[i]
	}
	return nil
}

// pick returns the items with the given keys, or all if there are none.
func pick[T any](all []*T, keys []string, keyOf func(*T) string, notFound string) ([]*T, error) {
	if len(keys) == 0 {
		return all, nil
	}
	var picked []*T
	for _, key := range keys {
		item := find(all, func(item *T) bool { return keyOf(item) == key })
		if item == nil {
			return nil, refuse(notFound, "'%s' not found", key)
		}
		picked = append(picked, item)
	}
	return picked, nil
}

func paged[T any](p *params, name string, all []T) (reply, error) {
	size := p.Int("PageSize", 400)
	if size > 400 {
		return nil, refuse("ValidationError", "The page size must be at most 400.")
	}
	items, next, err := querysim.Page(all, p.Get("Marker"), size)
	return reply{name + ">member": items, "NextMarker": next}, err
}

func checkTagged(ids []string) error {
	if len(ids) < 1 || len(ids) > maxTagged {
		return refuse("ValidationError", "Name between 1 and %d resources", maxTagged)
	}
	return nil
}
