package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eksward/eksward/internal/spec"
)

// liveCluster makes the cluster that an import names, as a person would have. It
// has the spec's control plane and groups, or one group if the spec lists none.
func (x *standIn) liveCluster() error {
	c, name, ctx := x.doc.Spec, x.doc.ClusterName(), context.Background()
	var client *eks.Client
	exists := false
	x.s.Do(func() {
		if _, exists = x.s.EKS.State(x.at, name); exists {
			return
		}
		client = eks.NewFromConfig(x.s.Config(x.at.Region, consoleUser(x.at)))
		c.ServiceRole = x.role(cmp.Or(c.ServiceRole, "stand-in-cluster"), clusterRole)
		if len(c.Subnets) == 0 {
			c.Subnets = []string{"subnet-" + x.s.Hex(17), "subnet-" + x.s.Hex(17)}
			x.s.EC2.SeedVPC(x.at, x.vpc, c.Subnets...)
		}
	})
	if exists || x.err != nil {
		return x.err
	}
	if _, err := client.CreateCluster(ctx, clusterRequest(name, c)); err != nil {
		return err
	}
	x.finish()
	if c.NodeGroups == nil {
		c.NodeGroups = []spec.NodeGroup{{Name: "workers"}}
	}
	for _, g := range c.NodeGroups {
		x.s.Do(func() { g.NodeRole = x.role(cmp.Or(g.NodeRole, "stand-in-node"), nodeRole) })
		if len(g.Subnets) == 0 {
			g.Subnets = c.Subnets
		}
		request := groupRequest(name, g)
		if g.AMIType == "" && x.architecture(g) == "arm64" {
			request.AmiType = types.AMITypesAl2023Arm64Standard
		}
		if _, err := client.CreateNodegroup(ctx, request); err != nil {
			return fmt.Errorf("node group %s: %w", g.Name, err)
		}
	}
	x.finish()
	return x.err
}

// finish moves the clock past the end of the operations in flight.
func (x *standIn) finish() {
	var left time.Duration
	x.s.Do(func() {
		for _, operation := range x.s.Operations() {
			left = max(left, operation.End.Sub(x.s.Now()))
		}
	})
	x.s.Advance(left + time.Minute)
}

func clusterRequest(name string, c spec.Cluster) *eks.CreateClusterInput {
	request := &eks.CreateClusterInput{
		Name: &name, RoleArn: &c.ServiceRole, Version: minor(c.KubernetesVersion), Tags: c.Tags, DeletionProtection: c.DeletionProtection,
		ClientRequestToken: new(token(name)),
		ResourcesVpcConfig: &types.VpcConfigRequest{
			SubnetIds: c.Subnets, SecurityGroupIds: c.SecurityGroups,
			EndpointPublicAccess: c.PublicAccess, EndpointPrivateAccess: c.PrivateAccess, PublicAccessCidrs: c.PublicAccessSources,
		},
		KubernetesNetworkConfig: &types.KubernetesNetworkConfigRequest{IpFamily: types.IpFamily(c.IPFamily), ServiceIpv4Cidr: unlessBlank(c.ServiceIPv4CIDR)},
		AccessConfig:            &types.CreateAccessConfigRequest{AuthenticationMode: types.AuthenticationMode(cmp.Or(c.AuthenticationMode, "API_AND_CONFIG_MAP"))},
	}
	if c.KMSKey != "" {
		request.EncryptionConfig = []types.EncryptionConfig{{Provider: &types.Provider{KeyArn: &c.KMSKey}, Resources: []string{"secrets"}}}
	}
	if len(c.LoggingTypes) > 0 {
		setup := types.LogSetup{Enabled: new(true)}
		for _, logType := range c.LoggingTypes {
			setup.Types = append(setup.Types, types.LogType(logType))
		}
		request.Logging = &types.Logging{ClusterLogging: []types.LogSetup{setup}}
	}
	return request
}

func groupRequest(cluster string, g spec.NodeGroup) *eks.CreateNodegroupInput {
	desired := cmp.Or(g.DesiredSize, g.MinSize, g.MaxSize, new(int32(2)))
	request := &eks.CreateNodegroupInput{
		ClusterName: &cluster, NodegroupName: &g.Name, NodeRole: &g.NodeRole, Subnets: g.Subnets,
		InstanceTypes: g.Types(), Labels: g.Labels, Tags: g.Tags, ClientRequestToken: new(token(cluster + "/" + g.Name)),
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: cmp.Or(g.MinSize, desired), MaxSize: cmp.Or(g.MaxSize, new(max(*desired, 1))), DesiredSize: desired},
	}
	if g.AMIType != "CUSTOM" {
		request.AmiType = types.AMITypes(g.AMIType)
	}
	if g.RequestSpotInstances != nil && *g.RequestSpotInstances {
		request.CapacityType = types.CapacityTypesSpot
	}
	if t := g.LaunchTemplate; t == nil || t.ID+t.Name == "" {
		request.DiskSize = g.DiskSize
	} else if request.LaunchTemplate = (&types.LaunchTemplateSpecification{Id: unlessBlank(t.ID), Version: unlessBlank(string(t.Version))}); t.ID == "" {
		request.LaunchTemplate.Name = &t.Name
	}
	return request
}

// token takes the place of the SDK's random one, so that a seed replays a run.
func token(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:36] }

func minor(v spec.Version) *string {
	if !strings.Contains(string(v), ".") {
		return nil
	}
	return new(string(v))
}

func unlessBlank(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
