package test

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const ownedByShop = "kubernetes.io/cluster/shop"

// wantLeft checks that exactly these resources exist.
func (w *world) wantLeft(want ...string) {
	w.t.Helper()
	if got := w.resources(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		w.t.Errorf("AWS holds %v, want %v", got, want)
	}
}

func tagsOnCreate(kind ec2types.ResourceType, pairs ...string) []ec2types.TagSpecification {
	tags := ec2types.TagSpecification{ResourceType: kind}
	for i := 0; i < len(pairs); i += 2 {
		tags.Tags = append(tags.Tags, ec2types.Tag{Key: &pairs[i], Value: &pairs[i+1]})
	}
	return []ec2types.TagSpecification{tags}
}

// leaveLitter makes what the controllers in the cluster shop would.
func (w *world) leaveLitter() {
	t, name := w.t, aws.String("k8s-web")
	network := must(w.eks().DescribeCluster(w.ctx, &eks.DescribeClusterInput{Name: aws.String("shop")}))(t).Cluster.ResourcesVpcConfig
	vpc, subnets, own := network.VpcId, network.SubnetIds, *network.ClusterSecurityGroupId
	group := *must(w.ec2().CreateSecurityGroup(w.ctx, &ec2.CreateSecurityGroupInput{
		VpcId: vpc, GroupName: name, Description: name, TagSpecifications: tagsOnCreate("security-group", ownedByShop, "owned"),
	}))(t).GroupId
	to := func(peer string) []ec2types.IpPermission {
		return []ec2types.IpPermission{{IpProtocol: aws.String("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &peer}}}}
	}
	must(w.ec2().AuthorizeSecurityGroupIngress(w.ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &own, IpPermissions: to(group)}))(t)
	must(w.ec2().AuthorizeSecurityGroupEgress(w.ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: &group, IpPermissions: to(own)}))(t)
	must(elb.NewFromConfig(w.config(w.person())).CreateLoadBalancer(w.ctx, &elb.CreateLoadBalancerInput{
		LoadBalancerName: name, Subnets: subnets, SecurityGroups: []string{group}, Scheme: aws.String("internal"),
		Listeners: []elbtypes.Listener{{Protocol: aws.String("TCP"), LoadBalancerPort: 80, InstancePort: aws.Int32(30080)}},
		Tags:      []elbtypes.Tag{{Key: aws.String(ownedByShop), Value: aws.String("owned")}},
	}))(t)
	v2, tags := elbv2.NewFromConfig(w.config(w.person())), []elbv2types.Tag{{Key: aws.String("elbv2.k8s.aws/cluster"), Value: aws.String("shop")}}
	must(v2.CreateLoadBalancer(w.ctx, &elbv2.CreateLoadBalancerInput{Name: name, Subnets: subnets, SecurityGroups: []string{group}, Scheme: "internal", Tags: tags}))(t)
	must(v2.CreateTargetGroup(w.ctx, &elbv2.CreateTargetGroupInput{Name: name, VpcId: vpc, Port: aws.Int32(80), Protocol: "HTTP", Tags: tags}))(t)
	must(w.ec2().CreateNetworkInterface(w.ctx, &ec2.CreateNetworkInterfaceInput{
		SubnetId: &subnets[0], Groups: []string{own}, TagSpecifications: tagsOnCreate("network-interface", "cluster.k8s.amazonaws.com/name", "shop"),
	}))(t)
	must(w.ec2().RunInstances(w.ctx, &ec2.RunInstancesInput{
		ImageId: aws.String("ami-0abc"), InstanceType: "t3.medium", MinCount: aws.Int32(2), MaxCount: aws.Int32(2), SubnetId: &subnets[0],
		SecurityGroupIds: []string{own}, TagSpecifications: tagsOnCreate("instance", ownedByShop, "owned", "karpenter.sh/nodepool", "default"),
	}))(t)

	role := w.roleOfKind("node")
	must(w.iam().AttachRolePolicy(w.ctx, &iam.AttachRolePolicyInput{RoleName: role, PolicyArn: aws.String("arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore")}))(t)
	must(w.iam().PutRolePolicy(w.ctx, &iam.PutRolePolicyInput{
		RoleName: role, PolicyName: name, PolicyDocument: aws.String(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}`),
	}))(t)
	must(w.iam().CreateInstanceProfile(w.ctx, &iam.CreateInstanceProfileInput{
		InstanceProfileName: aws.String("shop_1234"), Tags: []iamtypes.Tag{{Key: aws.String(ownedByShop), Value: aws.String("owned")}},
	}))(t)
	must(w.iam().AddRoleToInstanceProfile(w.ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: aws.String("shop_1234"), RoleName: role}))(t)
}

func TestADeletedNameCanBeCreatedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for range 2 {
		w.apply(generated)
		w.remove("shop")
		w.wantLeft()
	}
	w.wantCalls(0, map[string]int{"CreateCluster": 2, "CreateLaunchTemplate": 2, "DeleteLaunchTemplate": 2})
}

func TestCreationFailsAtEachStepAndDeleteLeavesNothing(t *testing.T) {
	t.Parallel()
	clean := newWorld(t)
	clean.apply(generated)
	var faults []sim.Fault
	for _, c := range clean.writes(0) {
		f := sim.Fault{Kind: sim.FaultError, Service: c.Service, Operation: c.Operation, Status: 400, Code: "LimitExceeded"}
		if !slices.Contains(faults, f) {
			faults = append(faults, f)
		}
	}
	faults = append(faults,
		sim.Fault{Kind: ekssim.FaultFailCreate, Operation: "CreateCluster"}, sim.Fault{Kind: ekssim.FaultFailCreate, Operation: "CreateNodegroup"})
	for _, f := range faults {
		t.Run(f.Kind+" "+f.Operation, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.fault(f)
			w.submit(generated)
			w.await("shop", store.Blocked)
			w.remove("shop")
			w.wantLeft()
		})
	}
}

func TestDeleteInTheMiddleOfCreation(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"CreateVpc", "CreateNatGateway", "CreateCluster", "CreateNodegroup"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.fault(sim.Fault{Kind: ec2sim.FaultStaleRead, Service: "ec2", Operation: operation, Seconds: 40})
			w.submit(generated)
			w.until(operation+" is called", func() bool { return w.count(0, operation) > 0 })
			w.remove("shop")
			w.Advance(time.Hour)
			w.wantLeft()
		})
	}
}

func TestWhatIsProvablyTheClustersGoesAndABlockerIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Do(func() { w.EC2.SeedImage(w.at, ec2sim.Image{ID: "ami-0abc"}) })
	must(w.ec2().CreateVolume(w.ctx, &ec2.CreateVolumeInput{
		AvailabilityZone: aws.String("us-east-1a"), Size: aws.Int32(1), TagSpecifications: tagsOnCreate("volume", ownedByShop, "owned"),
	}))(t)
	stays := w.resources()
	w.apply(generated)
	w.leaveLitter()
	stray := must(w.ec2().CreateSecurityGroup(w.ctx, &ec2.CreateSecurityGroupInput{
		VpcId: &w.idsOf("ec2:vpc")[0], GroupName: aws.String("database"), Description: aws.String("database"),
	}))(t).GroupId

	w.command(routes.Delete, "shop")
	w.says(w.await("shop", store.Blocked).Message, *stray)
	w.wantLeft(append(stays, "ec2:vpc "+w.idsOf("ec2:vpc")[0], "ec2:security-group "+*stray)...)

	must(w.ec2().DeleteSecurityGroup(w.ctx, &ec2.DeleteSecurityGroupInput{GroupId: stray}))(t)
	w.Advance(70 * time.Minute)
	w.says(w.await("shop", store.Deleted).Message, "volumes")
	w.wantLeft(stays...)
}

func TestGroupsAndProfilesMadeOutsideGoToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const podRole = "arn:aws:iam::" + sim.Account + ":role/pods"
	w.Do(func() {
		w.check(w.IAM.SeedRole(podRole, iamsim.TrustPolicy("eks-fargate-pods.amazonaws.com"), "arn:aws:iam::aws:policy/AmazonEKSFargatePodExecutionRolePolicy"))
	})
	stays := w.resources()
	w.apply(generated + "policy: {drift: report}")
	apps := w.group("shop", "apps")
	must(w.eks().CreateNodegroup(w.ctx, &eks.CreateNodegroupInput{ClusterName: aws.String("shop"), NodegroupName: aws.String("extra"), NodeRole: &apps.NodeRole, Subnets: apps.Subnets}))(t)
	must(w.eks().CreateFargateProfile(w.ctx, &eks.CreateFargateProfileInput{
		ClusterName: aws.String("shop"), FargateProfileName: aws.String("jobs"), PodExecutionRoleArn: aws.String(podRole), Subnets: apps.Subnets,
		Selectors: []ekstypes.FargateProfileSelector{{Namespace: aws.String("jobs")}},
	}))(t)
	w.remove("shop")
	w.wantLeft(stays...)
}

func TestAGroupWhoseDeletionFailsIsDeletedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(generated)
	w.fault(sim.Fault{Kind: ekssim.FaultFailDelete, Operation: "DeleteNodegroup", Count: 1})
	w.remove("shop")
	w.wantCalls(0, map[string]int{"DeleteNodegroup": 2})
	w.wantLeft()
}

func TestDeleteTakesOnlyThePodRangeFromTheUsersVPC(t *testing.T) {
	t.Parallel()
	const text = given + "network: {podCidr: 100.64.0.0/16}"
	w := newWorld(t)
	w.check(w.StandIn([]spec.Document{w.parse(text)}))
	stays := w.resources()
	w.apply(text)
	w.remove("shop")
	w.wantLeft(stays...)
	w.wantCalls(0, map[string]int{"CreateSubnet": 2, "AssociateVpcCidrBlock": 1, "DisassociateVpcCidrBlock": 1})
}

func TestDeletionProtectionRefusesBeforeAnythingIsTouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(generated + "deletionProtection: true")
	mark := w.mark()
	if _, err := w.api.Command(w.ctx, routes.Delete, "shop", nil); err == nil {
		t.Fatal("the deletion was accepted")
	} else {
		w.says(err.Error(), "deletionProtection")
	}
	w.Advance(time.Hour)
	w.wantNoWrites(mark)
	w.apply(generated + "deletionProtection: false")
	w.remove("shop")
	w.wantLeft()
}

func TestADeletionOutlastsLostAccess(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(generated)
	w.command(routes.Delete, "shop")
	w.until("the cluster is being deleted", func() bool { return w.count(0, "DeleteCluster") > 0 })
	for _, service := range []string{"eks", "ec2", "iam"} {
		w.fault(sim.Fault{Kind: sim.FaultError, Service: service, Caller: "eksward", Status: 403, Code: "AccessDeniedException", Message: "access was withdrawn"})
	}
	w.Advance(24 * time.Hour)
	if s := w.status("shop"); s.Phase == store.Deleted || len(w.resources()) == 0 {
		t.Fatalf("the record is %s", s.Phase)
	} else {
		w.says(s.Message, "access was withdrawn")
	}
	w.clearFaults()
	w.Advance(70 * time.Minute)
	w.await("shop", store.Deleted)
	w.wantLeft()
}
