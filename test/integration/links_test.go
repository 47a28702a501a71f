//go:build integration

package integration

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/smithy-go"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

// motoLinks shows our EKS the EC2 and IAM that moto holds, so nodes join only if
// the routes and roles there allow it. The embedded service, which is otherwise
// empty, answers for instance types and for EKS's own AMIs.
type motoLinks struct {
	*ec2sim.Service
	t   *testing.T
	ec2 *ec2.Client
	iam *iam.Client
}

// found fails the test on any error but a missing resource.
func (m motoLinks) found(err error) bool {
	refusal, refused := errors.AsType[smithy.APIError](err)
	missing := refused && (strings.Contains(refusal.ErrorCode(), "NotFound") || refusal.ErrorCode() == "NoSuchEntity")
	if err != nil && !missing && m.t.Context().Err() == nil {
		m.t.Errorf("EKS could not call moto: %v", err)
	}
	return err == nil
}

func filter(name, value string) []types.Filter {
	return []types.Filter{{Name: &name, Values: []string{value}}}
}

func (m motoLinks) Subnet(_ sim.Scope, id string) (ec2sim.Subnet, bool) {
	out, err := m.ec2.DescribeSubnets(m.t.Context(), &ec2.DescribeSubnetsInput{SubnetIds: []string{id}})
	if !m.found(err) {
		return ec2sim.Subnet{}, false
	}
	s := out.Subnets[0]
	return ec2sim.Subnet{
		ID: id, VPC: *s.VpcId, Zone: *s.AvailabilityZone, ZoneID: *s.AvailabilityZoneId, CIDR: *s.CidrBlock,
		FreeAddresses: int(*s.AvailableIpAddressCount), MapPublicIP: aws.ToBool(s.MapPublicIpOnLaunch), DefaultRoute: m.defaultRoute(id),
	}, true
}

// defaultRoute follows a NAT gateway to its own subnet, which must reach the internet.
func (m motoLinks) defaultRoute(subnet string) string {
	tables, err := m.ec2.DescribeRouteTables(m.t.Context(), &ec2.DescribeRouteTablesInput{Filters: filter("association.subnet-id", subnet)})
	if !m.found(err) || len(tables.RouteTables) == 0 {
		return ""
	}
	for _, route := range tables.RouteTables[0].Routes {
		if aws.ToString(route.DestinationCidrBlock) != "0.0.0.0/0" {
			continue
		}
		if route.NatGatewayId == nil {
			return aws.ToString(route.GatewayId)
		}
		out, err := m.ec2.DescribeNatGateways(m.t.Context(), &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{*route.NatGatewayId}})
		if m.found(err) && out.NatGateways[0].State == types.NatGatewayStateAvailable &&
			*out.NatGateways[0].SubnetId != subnet && strings.HasPrefix(m.defaultRoute(*out.NatGateways[0].SubnetId), "igw-") {
			return *route.NatGatewayId
		}
	}
	return ""
}

func (m motoLinks) VPC(_ sim.Scope, id string) (ec2sim.VPC, bool) {
	out, err := m.ec2.DescribeVpcs(m.t.Context(), &ec2.DescribeVpcsInput{VpcIds: []string{id}})
	if !m.found(err) {
		return ec2sim.VPC{}, false
	}
	attribute := func(name types.VpcAttributeName) bool {
		out, err := m.ec2.DescribeVpcAttribute(m.t.Context(), &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: name})
		return m.found(err) && *cmp.Or(out.EnableDnsSupport, out.EnableDnsHostnames).Value
	}
	return ec2sim.VPC{
		ID: id, CIDRs: []string{*out.Vpcs[0].CidrBlock},
		DNSSupport: attribute(types.VpcAttributeNameEnableDnsSupport), DNSHostnames: attribute(types.VpcAttributeNameEnableDnsHostnames),
	}, true
}

func (m motoLinks) SecurityGroup(_ sim.Scope, id string) (ec2sim.SecurityGroup, bool) {
	out, err := m.ec2.DescribeSecurityGroups(m.t.Context(), &ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}})
	if !m.found(err) {
		return ec2sim.SecurityGroup{}, false
	}
	return ec2sim.SecurityGroup{ID: id, Name: *out.SecurityGroups[0].GroupName, VPC: *out.SecurityGroups[0].VpcId}, true
}

func (m motoLinks) LaunchTemplate(_ sim.Scope, id, name, version string) (ec2sim.LaunchTemplate, error) {
	in := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id, Versions: []string{cmp.Or(version, "$Default")}}
	if id == "" {
		in.LaunchTemplateId, in.LaunchTemplateName = nil, &name
	}
	out, err := m.ec2.DescribeLaunchTemplateVersions(m.t.Context(), in)
	if err != nil {
		return ec2sim.LaunchTemplate{}, err
	}
	v := out.LaunchTemplateVersions[0]
	data := v.LaunchTemplateData
	userData, err := base64.StdEncoding.DecodeString(aws.ToString(data.UserData))
	return ec2sim.LaunchTemplate{
		ID: *v.LaunchTemplateId, Name: *v.LaunchTemplateName, Version: int(*v.VersionNumber), ImageID: aws.ToString(data.ImageId),
		InstanceType: string(data.InstanceType), KeyName: aws.ToString(data.KeyName), UserData: string(userData), SecurityGroups: data.SecurityGroupIds,
	}, err
}

func (m motoLinks) CreateClusterSecurityGroup(_ sim.Scope, vpcID, cluster string) string {
	out, err := m.ec2.CreateSecurityGroup(m.t.Context(), &ec2.CreateSecurityGroupInput{
		VpcId: &vpcID, GroupName: new("eks-cluster-sg-" + cluster), Description: new("EKS created security group"),
		TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeSecurityGroup, Tags: []types.Tag{
			{Key: new("kubernetes.io/cluster/" + cluster), Value: new("owned")},
		}}},
	})
	if !m.found(err) {
		return ""
	}
	return *out.GroupId
}

func (m motoLinks) DeleteSecurityGroup(_ sim.Scope, id string) error {
	_, err := m.ec2.DeleteSecurityGroup(m.t.Context(), &ec2.DeleteSecurityGroupInput{GroupId: &id})
	return err
}

func (m motoLinks) CreateInterface(_ sim.Scope, subnetID, description string, groups []string) (string, error) {
	out, err := m.ec2.CreateNetworkInterface(m.t.Context(), &ec2.CreateNetworkInterfaceInput{SubnetId: &subnetID, Description: &description, Groups: groups})
	if err != nil {
		return "", err
	}
	return *out.NetworkInterface.NetworkInterfaceId, nil
}

func (m motoLinks) DeleteInterface(_ sim.Scope, id string) {
	_, err := m.ec2.DeleteNetworkInterface(m.t.Context(), &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &id})
	m.found(err)
}

// TakeAddresses only looks: nodes are not launched in moto.
func (m motoLinks) TakeAddresses(at sim.Scope, subnetID string, n int) bool {
	subnet, ok := m.Subnet(at, subnetID)
	return ok && subnet.FreeAddresses >= n
}

func (m motoLinks) Role(arn string) (iamsim.Role, bool) {
	name := lastPart(arn, "/")
	out, err := m.iam.GetRole(m.t.Context(), &iam.GetRoleInput{RoleName: &name})
	if !m.found(err) || *out.Role.Arn != arn {
		return iamsim.Role{}, false
	}
	trust, decodeErr := url.PathUnescape(*out.Role.AssumeRolePolicyDocument)
	attached, err := m.iam.ListAttachedRolePolicies(m.t.Context(), &iam.ListAttachedRolePoliciesInput{RoleName: &name})
	if !m.found(errors.Join(decodeErr, err)) {
		return iamsim.Role{}, false
	}
	role := iamsim.Role{ARN: arn, Name: name, ID: *out.Role.RoleId, Created: *out.Role.CreateDate, TrustPolicy: trust}
	for _, policy := range attached.AttachedPolicies {
		role.AttachedPolicies = append(role.AttachedPolicies, *policy.PolicyArn)
	}
	return role, true
}
