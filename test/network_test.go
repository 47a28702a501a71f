package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/store"
)

// generated is a spec whose network and roles eksward makes.
const generated = "nodeGroups: [{nodegroupName: apps}]\n"

// idsOf lists the resources of a type, such as ec2:subnet.
func (w *world) idsOf(kind string) (ids []string) {
	for _, r := range w.resources() {
		if id, ok := strings.CutPrefix(r, kind+" "); ok {
			ids = append(ids, id[strings.LastIndex(id, "/")+1:])
		}
	}
	return ids
}

func (w *world) roleOfKind(kind string) *string {
	w.t.Helper()
	for _, name := range w.idsOf("iam:role") {
		if strings.Contains(name, "-"+kind+"-") {
			return &name
		}
	}
	w.t.Fatalf("no %s role among %v", kind, w.resources())
	return nil
}

func (w *world) nodeSubnets() (subnets []ec2sim.Subnet) {
	for _, id := range w.group("shop", "apps").Subnets {
		w.Do(func() {
			s, _ := w.EC2.Subnet(w.at, id)
			subnets = append(subnets, s)
		})
	}
	return subnets
}

func TestACrashJustAfterCreateClusterKeepsTheCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fault(sim.Fault{Kind: sim.FaultCrashAfter, Operation: "CreateCluster", Count: 1})
	if s := w.create(given); !s.Cluster.Owned {
		t.Error("the cluster is not known as ours")
	}
	w.wantCalls(0, map[string]int{"CreateCluster": 1})
	w.remove("shop")
	if _, exists := w.find("shop"); exists {
		t.Error("the cluster outlived its deletion")
	}
}

func TestANewRoleIsRetriedAndAMissingOneBlocks(t *testing.T) {
	t.Parallel()
	const subnets = "subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0aaaaaaaaaaaaaaa2]\n"
	w := newWorld(t)
	w.create(subnets)
	if !slices.ContainsFunc(w.writes(0), func(c sim.Call) bool { return c.Operation == "CreateCluster" && c.Error != "" }) {
		t.Error("EKS never refused the new role, so this tests nothing")
	}
	w.remove("shop")

	began := w.now()
	w.submit(subnets + "serviceRole: no-such-role")
	w.says(w.await("shop", store.Blocked).Message, "no-such-role", "eksward retry shop")
	if took := w.now().Sub(began); took > 10*time.Minute {
		t.Errorf("it took %s to block", took)
	}
	mark := w.mark()
	w.Advance(3 * time.Hour)
	w.wantNoWrites(mark)
}

func TestAVersionWorksIfEKSOffersIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.refused(version("1.38"), "1.38", "1.36", "1.37")
	w.wantNoWrites(0)

	w.Do(func() { w.EKS.OfferVersion() })
	w.Advance(time.Hour)
	w.apply(generated + version("1.38"))
	if got := w.group("shop", "apps").Version; got != "1.38" {
		t.Errorf("the nodes run %s", got)
	}
}

func TestBarredZonesAreSkippedAndARNsSuitThePartition(t *testing.T) {
	t.Parallel()
	for region, partition := range map[string]string{"us-east-1": "aws", "cn-north-1": "aws-cn", "us-gov-west-1": "aws-us-gov"} {
		t.Run(region, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, sandbox.Options{Seed: 1, Region: region})
			w.apply(generated)
			for _, s := range w.nodeSubnets() {
				if s.ZoneID == "use1-az3" || !strings.HasPrefix(s.DefaultRoute, "nat-") {
					t.Errorf("nodes are in %+v", s)
				}
			}
			role := w.roleOfKind("node")
			for _, p := range must(w.iam().ListAttachedRolePolicies(w.ctx, &iam.ListAttachedRolePoliciesInput{RoleName: role}))(t).AttachedPolicies {
				w.says(*p.PolicyArn, "arn:"+partition+":iam::aws:")
			}
			trust := *must(w.iam().GetRole(w.ctx, &iam.GetRoleInput{RoleName: role}))(t).Role.AssumeRolePolicyDocument
			if strings.Contains(trust, "ec2.amazonaws.com.cn") != (partition == "aws-cn") {
				t.Errorf("the node role trusts %s", trust)
			}
		})
	}
}

func TestLaggingReadsMakeNoSecondNetwork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fault(sim.Fault{Kind: ec2sim.FaultStaleRead, Service: "ec2", Seconds: 40})
	w.apply(generated + "ipFamily: ipv6\nnetwork: {nat: perZone}")
	w.wantCalls(0, map[string]int{
		"CreateVpc": 1, "CreateSubnet": 6, "CreateInternetGateway": 1, "CreateEgressOnlyInternetGateway": 1,
		"AllocateAddress": 3, "CreateNatGateway": 3, "CreateRouteTable": 4,
	})
	w.remove("shop")
	w.wantLeft()
}

func TestTheDailyCheckRepairsTheNetworkAndTheRoles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(generated)
	vpc, role := w.idsOf("ec2:vpc")[0], w.roleOfKind("node")
	policy := aws.String("arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy")
	must(w.ec2().DeleteNatGateway(w.ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &w.idsOf("ec2:natgateway")[0]}))(t)
	must(w.ec2().DeleteTags(w.ctx, &ec2.DeleteTagsInput{Resources: w.idsOf("ec2:subnet"), Tags: []ec2types.Tag{{Key: aws.String("kubernetes.io/role/elb")}}}))(t)
	must(w.ec2().ModifyVpcAttribute(w.ctx, &ec2.ModifyVpcAttributeInput{VpcId: &vpc, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: aws.Bool(false)}}))(t)
	must(w.iam().DetachRolePolicy(w.ctx, &iam.DetachRolePolicyInput{RoleName: role, PolicyArn: policy}))(t)
	must(w.iam().UpdateAssumeRolePolicy(w.ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: role, PolicyDocument: aws.String(iamsim.TrustPolicy("lambda.amazonaws.com"))}))(t)

	mark := w.mark()
	w.Advance(26 * time.Hour)
	w.await("shop", store.Active)
	w.wantCalls(mark, map[string]int{"AllocateAddress": 0, "CreateTags": 3, "ModifyVpcAttribute": 1, "AttachRolePolicy": 1, "UpdateAssumeRolePolicy": 1})
	for _, s := range w.nodeSubnets() {
		if !strings.HasPrefix(s.DefaultRoute, "nat-") {
			t.Errorf("%s has no way out", s.ID)
		}
	}
}

func TestTheNetworkIsFixedButForAPodRange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply("network: {cidr: 10.9.0.0/20}")
	w.refused("network: {cidr: 10.8.0.0/20}", "network.cidr", "10.9.0.0/20")
	w.refused("network: {cidr: 10.9.0.0/20, nat: none}", "network.nat")
	w.apply("network: {cidr: 10.9.0.0/20, podCidr: 100.64.0.0/16}")
	if subnets := w.idsOf("ec2:subnet"); len(subnets) != 9 {
		t.Errorf("the subnets are %v", subnets)
	}
	w.refused("network: {cidr: 10.9.0.0/20, podCidr: 100.65.0.0/16}", "network.podCidr")
	w.remove("shop")
	w.wantLeft()
}

func TestAFailedCreationCanSwitchToIPv6(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fault(sim.Fault{Kind: sim.FaultError, Operation: "CreateCluster", Status: 400, Code: "ResourceLimitExceededException"})
	w.submit(generated)
	w.await("shop", store.Blocked)
	w.clearFaults()
	w.apply(generated + "ipFamily: ipv6")
	for _, s := range w.nodeSubnets() {
		if s.IPv6CIDR == "" || !s.AssignIPv6 {
			t.Errorf("nodes are in %+v", s)
		}
	}
	w.wantCalls(0, map[string]int{"CreateVpc": 1, "DetachRolePolicy": 1, "PutRolePolicy": 1})
}
