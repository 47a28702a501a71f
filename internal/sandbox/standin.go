package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
)

// roleKind is what a role needs for one use: services that it trusts, and AWS's policies.
type roleKind struct{ services, policies []string }

var (
	clusterRole = roleKind{[]string{"eks"}, []string{
		"AmazonEKSClusterPolicy", "AmazonEKSComputePolicy", "AmazonEKSBlockStoragePolicy", "AmazonEKSLoadBalancingPolicy", "AmazonEKSNetworkingPolicy",
	}}
	nodeRole     = roleKind{[]string{"ec2"}, []string{"AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"}}
	autoNodeRole = roleKind{[]string{"ec2"}, []string{"AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"}}
	fargateRole  = roleKind{[]string{"eks-fargate-pods"}, []string{"AmazonEKSFargatePodExecutionRolePolicy"}}
	podRole      = roleKind{services: []string{"pods.eks"}}
	personRole   = roleKind{}
)

// standIn makes what one spec names.
type standIn struct {
	s   *Sandbox
	at  sim.Scope
	doc spec.Document
	vpc string
	err error
}

// StandIn makes the subnets, security groups, roles, policies, key pairs, images
// and launch templates that the specs name, so that a file written for a real
// account runs here. For an import it also makes the cluster, and moves the
// clock until that is active.
func (s *Sandbox) StandIn(docs []spec.Document) error {
	for _, doc := range docs {
		x := &standIn{s: s, at: sim.Scope{Account: sim.Account, Region: cmp.Or(doc.Spec.Region, s.options.Region)}, doc: doc}
		if parts := strings.Split(doc.Spec.AssumeRoleARN, ":"); len(parts) > 4 {
			x.at.Account = parts[4]
		}
		s.Do(func() {
			x.network()
			x.machines()
			x.roles()
		})
		if x.err == nil && doc.Spec.Imported {
			x.err = x.liveCluster()
		}
		if x.err != nil {
			return fmt.Errorf("making the sandbox's stand-ins for %s: %w", doc.Metadata.Name, x.err)
		}
	}
	return nil
}

func (x *standIn) network() {
	c := x.doc.Spec
	subnets, groups := slices.Clone(c.Subnets), slices.Clone(c.SecurityGroups)
	for _, g := range c.NodeGroups {
		subnets, groups = append(subnets, g.Subnets...), append(groups, g.SecurityGroups...)
	}
	for _, p := range c.FargateProfiles {
		subnets = append(subnets, p.Subnets...)
	}
	if len(subnets)+len(groups) == 0 {
		return
	}
	// A security group that an earlier spec named decides the VPC, as its subnets do.
	for _, id := range groups {
		if existing, ok := x.s.EC2.SecurityGroup(x.at, id); ok {
			x.vpc = existing.VPC
		}
	}
	x.vpc = x.s.EC2.SeedVPC(x.at, x.vpc, subnets...)
	for _, id := range groups {
		x.s.EC2.SeedSecurityGroup(x.at, x.vpc, id)
	}
}

func (x *standIn) machines() {
	ec2 := x.s.EC2
	for _, g := range x.doc.Spec.NodeGroups {
		if g.EC2SSHKey != "" {
			ec2.SeedKeyPair(x.at, g.EC2SSHKey)
		}
		if strings.HasPrefix(g.ImageID, "ami-") {
			ec2.SeedImage(x.at, ec2sim.Image{ID: g.ImageID, Architecture: x.architecture(g)})
		}
		if t := g.LaunchTemplate; t != nil && t.ID+t.Name != "" {
			version, _ := strconv.Atoi(string(t.Version)) // $Latest and $Default need only one version
			ec2.SeedLaunchTemplate(x.at, ec2sim.LaunchTemplate{ID: t.ID, Name: t.Name, Version: version})
		}
	}
}

func (x *standIn) architecture(g spec.NodeGroup) string {
	for _, name := range g.Types() {
		if t, ok := x.s.EC2.InstanceType(name); ok {
			return t.Architecture
		}
	}
	if g.Arm != nil && *g.Arm {
		return "arm64"
	}
	return "x86_64"
}

func (x *standIn) roles() {
	c := x.doc.Spec
	x.role(c.AssumeRoleARN, personRole)
	x.role(c.ServiceRole, clusterRole)
	if c.AutoMode != nil {
		x.role(c.AutoMode.NodeRoleARN, autoNodeRole)
	}
	for _, g := range c.NodeGroups {
		x.role(g.NodeRole, nodeRole)
	}
	for _, a := range c.Addons {
		x.role(a.RoleARN, podRole)
	}
	for _, p := range c.FargateProfiles {
		x.role(p.RoleARN, fargateRole)
	}
	for _, p := range c.PodIdentities {
		x.role(p.RoleARN, podRole)
		for _, arn := range p.PolicyARNs {
			x.err = errors.Join(x.err, x.s.IAM.SeedPolicy(arn, ""))
		}
	}
	for _, e := range c.AccessEntries {
		if strings.Contains(e.PrincipalARN, ":role/") {
			x.role(e.PrincipalARN, personRole)
		}
	}
}

// role makes a role, given by name or ARN, fit for one more use, and returns its ARN.
func (x *standIn) role(arn string, kind roleKind) string {
	if arn == "" {
		return ""
	}
	prefix := "arn:" + x.at.Partition() + ":iam::"
	if !strings.HasPrefix(arn, "arn:") {
		arn = prefix + x.at.Account + ":role/" + arn
	}
	existing, exists := x.s.IAM.Role(arn)
	if exists && kind.services == nil {
		return arn
	}
	var services, policies []string
	for _, name := range slices.Concat(clusterRole.services, nodeRole.services, fargateRole.services, podRole.services) {
		if service := name + ".amazonaws.com"; slices.Contains(kind.services, name) || (exists && existing.Trusts(service)) {
			services = append(services, service)
		}
	}
	for _, name := range kind.policies {
		policies = append(policies, prefix+"aws:policy/"+name)
	}
	trust := iamsim.TrustPolicy(services...)
	if services == nil {
		trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"` + prefix + sim.Account + `:root"},"Action":"sts:AssumeRole"}]}`
	}
	x.err = errors.Join(x.err, x.s.IAM.SeedRole(arn, trust, policies...))
	return arn
}
