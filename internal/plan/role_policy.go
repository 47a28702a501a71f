package plan

import (
	"encoding/json"
	"slices"

	"github.com/eksward/eksward/internal/spec"
)

// AWS's managed policies, by name.
var (
	roleClusterPolicies  = []string{"AmazonEKSClusterPolicy"}
	roleAutoModePolicies = []string{"AmazonEKSBlockStoragePolicy", "AmazonEKSComputePolicy", "AmazonEKSLoadBalancingPolicy", "AmazonEKSNetworkingPolicy"}
	roleNodePolicies     = []string{"AmazonEC2ContainerRegistryPullOnly", "AmazonEKSWorkerNodePolicy"}
)

const roleCNIPolicy = "AmazonEKS_CNI_Policy"

// ManagedPolicies names the AWS policies that eksward itself may attach to a
// kind of role, which that kind's boundary must cover. Pod roles get what their
// add-on or the spec asks for, and Karpenter's controller an inline policy.
func ManagedPolicies(kind RoleKind) []string {
	switch kind {
	case RoleCluster:
		return slices.Concat(roleClusterPolicies, roleAutoModePolicies)
	case RoleNode:
		return slices.Concat(roleNodePolicies, []string{roleCNIPolicy, "AmazonEKSWorkerNodeMinimalPolicy", "AmazonSSMManagedInstanceCore"})
	case RoleFargate:
		return []string{"AmazonEKSFargatePodExecutionRolePolicy"}
	}
	return nil
}

// ManagedPolicyARN is the ARN of one of AWS's policies. The name includes any path.
func ManagedPolicyARN(partition, name string) string {
	return "arn:" + partition + ":iam::aws:policy/" + name
}

func (b *builder) rolePolicyARNs(names ...string) (arns []string) {
	for _, name := range names {
		arns = append(arns, ManagedPolicyARN(b.Owner.Partition, name))
	}
	return arns
}

type roleStatement struct {
	Effect    string
	Principal map[string]string `json:",omitzero"`
	Action    []string
	Resource  string `json:",omitzero"`
}

func roleDocument(statements ...roleStatement) string {
	return spec.Encode(struct {
		Version   string
		Statement []roleStatement
	}{"2012-10-17", statements})
}

// ServiceTrust is a trust policy that lets a service assume a role, and take any further actions.
func ServiceTrust(service string, actions ...string) string {
	return roleDocument(roleStatement{
		Effect: "Allow", Principal: map[string]string{"Service": service}, Action: sorted(append([]string{"sts:AssumeRole"}, actions...)),
	})
}

// EC2Principal is EC2's service principal in a partition.
func EC2Principal(partition string) string {
	if partition == "aws-cn" {
		return "ec2.amazonaws.com.cn"
	}
	return "ec2.amazonaws.com"
}

// IPv6CNIPolicy is what the VPC CNI needs on an IPv6 cluster. AWS has no managed policy for it.
func IPv6CNIPolicy(partition string) string {
	return roleDocument(
		roleStatement{Effect: "Allow", Resource: "*", Action: []string{
			"ec2:AssignIpv6Addresses", "ec2:DescribeInstanceTypes", "ec2:DescribeInstances", "ec2:DescribeNetworkInterfaces",
			"ec2:DescribeSecurityGroups", "ec2:DescribeSubnets", "ec2:DescribeTags",
		}},
		roleStatement{Effect: "Allow", Action: []string{"ec2:CreateTags"}, Resource: "arn:" + partition + ":ec2:*:*:network-interface/*"},
	)
}

// PolicyDigest is equal for policy documents that differ only as IAM may respell them.
func PolicyDigest(document string) string {
	var tree any
	if json.Unmarshal([]byte(document), &tree) != nil {
		return Digest(document)
	}
	return roleCanonical(tree)
}

// roleCanonical ignores order, blank statement ids, and brackets around a single value.
func roleCanonical(value any) string {
	switch v := value.(type) {
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, roleCanonical(item))
		}
		if items = sorted(items); len(items) == 1 {
			return items[0]
		}
		return Digest(items)
	case map[string]any:
		fields := map[string]string{}
		for key, item := range v {
			if key != "Sid" || item != "" {
				fields[key] = roleCanonical(item)
			}
		}
		return Digest(fields)
	}
	return spec.Encode(value)
}
