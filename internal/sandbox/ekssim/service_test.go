package ekssim_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/sandbox/ssmsim"
)

var (
	scope      = sim.Scope{Account: sim.Account, Region: "eu-west-1"}
	shop, apps = new("shop"), new("apps")
	role       = new("arn:aws:iam::" + sim.Account + ":role/team/all")
	subnets    = []string{"subnet-a", "subnet-b"}
)

// bench is an ACTIVE 1.35 cluster with a group of two nodes.
type bench struct {
	*testing.T
	*eks.Client
	w   *sim.World
	ec2 *ec2sim.Service
	eks *ekssim.Service
	ssm *ssm.Client
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newBench(t *testing.T) *bench {
	w := sim.New(1)
	ec2, iam := ec2sim.New(w), iamsim.New(w)
	service := ekssim.New(w, ec2, iam)
	w.Add(service, ssmsim.New(w, service))
	ec2.SeedVPC(scope, "", subnets...)
	const p = "arn:aws:iam::aws:policy/Amazon"
	must(0, iam.SeedRole(*role, iamsim.TrustPolicy("eks.amazonaws.com", "ec2.amazonaws.com", "pods.eks.amazonaws.com", "eks-fargate-pods.amazonaws.com"),
		p+"EKSClusterPolicy", p+"EKSWorkerNodePolicy", p+"EC2ContainerRegistryPullOnly", p+"EKS_CNI_Policy"))
	cfg := aws.Config{
		Region: scope.Region, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: &http.Client{Transport: w},
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""), RetryMaxAttempts: 1,
	}
	b := &bench{t, eks.NewFromConfig(cfg), w, ec2, service, ssm.NewFromConfig(cfg)}
	must(b.CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: shop, RoleArn: role, Version: new("1.35"), ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: subnets},
		AccessConfig: &types.CreateAccessConfigRequest{AuthenticationMode: "API"},
	}))
	b.settle()
	must(b.CreateNodegroup(t.Context(), &eks.CreateNodegroupInput{ClusterName: shop, NodegroupName: apps, NodeRole: role, Subnets: subnets}))
	b.is("group", b.settle().Nodegroups[0].Status, "ACTIVE")
	return b
}

func (b *bench) settle() ekssim.ClusterState {
	b.w.Advance(time.Hour)
	state, _ := b.eks.State(scope, *shop)
	return state
}

func (b *bench) is(what string, got, want any) {
	b.Helper()
	if got != want {
		b.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (b *bench) refused(text string) func(any, error) {
	return func(_ any, err error) {
		b.Helper()
		if err == nil || !strings.Contains(err.Error(), text) {
			b.Fatalf("got %v, want an error with %q", err, text)
		}
	}
}

func (b *bench) moveTo(version string) (*eks.UpdateClusterVersionOutput, error) {
	return b.UpdateClusterVersion(b.Context(), &eks.UpdateClusterVersionInput{Name: shop, Version: &version})
}

func TestUpdatesAreSingleLateAndReplayed(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	status := func() string {
		return string(must(b.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: shop})).Cluster.Status)
	}
	logging := &types.Logging{ClusterLogging: []types.LogSetup{{Enabled: new(true), Types: []types.LogType{"api"}}}}
	in := &eks.UpdateClusterConfigInput{Name: shop, Logging: logging, ClientRequestToken: new(strings.Repeat("t", 33))}
	b.refused("Only one type")(b.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: shop, Logging: logging, DeletionProtection: new(true)}))
	id := *must(b.UpdateClusterConfig(ctx, in)).Update.Id
	b.is("status at once", status(), "ACTIVE")
	b.refused(id + " in progress")(b.moveTo("1.36"))
	b.w.Advance(10 * time.Second)
	b.is("status later", status(), "UPDATING")
	b.is("logging", b.settle().Logging.ClusterLogging[0].Enabled, true)
	b.is("replayed id", *must(b.UpdateClusterConfig(ctx, in)).Update.Id, id)
	b.refused("No changes needed")(b.UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: shop, Logging: logging}))
}

func TestUpgradeFailedRollAndRollback(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	b.refused("Unsupported Kubernetes minor")(b.moveTo("1.37"))
	b.refused("last 7 days")(b.moveTo("1.34"))
	must(b.moveTo("1.36"))
	b.settle()
	b.w.Inject(sim.Fault{Kind: ekssim.FaultFailUpdate, Count: 1})
	roll := eks.UpdateNodegroupVersionInput{ClusterName: shop, NodegroupName: apps}
	id := must(b.UpdateNodegroupVersion(ctx, new(roll))).Update.Id
	b.is("version after a failure", b.settle().Nodegroups[0].Version, "1.35")
	b.refused("ResourceNotFound")(b.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: shop, UpdateId: id}))
	failed := must(b.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: shop, UpdateId: id, NodegroupName: apps})).Update
	b.is("cause", string(failed.Errors[0].ErrorCode), "PodEvictionFailure")
	must(b.UpdateNodegroupVersion(ctx, new(roll)))
	newest := must(b.ssm.GetParameter(ctx, &ssm.GetParameterInput{Name: new("/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/release_version")}))
	b.is("release", b.settle().Nodegroups[0].ReleaseVersion, *newest.Parameter.Value)
	b.refused("must be rolled back")(b.moveTo("1.35"))
	roll.Version = new("1.35")
	must(b.UpdateNodegroupVersion(ctx, &roll))
	b.settle()
	must(b.moveTo("1.35"))
	b.is("version", b.settle().Version, "1.35")
}

func TestCustomImageWithoutBootstrapFails(t *testing.T) {
	b := newBench(t)
	b.ec2.SeedImage(scope, ec2sim.Image{ID: "ami-1"})
	id := b.ec2.SeedLaunchTemplate(scope, ec2sim.LaunchTemplate{Name: "own", ImageID: "ami-1"})
	must(b.CreateNodegroup(t.Context(), &eks.CreateNodegroupInput{
		ClusterName: shop, NodegroupName: new("own"), NodeRole: role, Subnets: subnets, LaunchTemplate: &types.LaunchTemplateSpecification{Id: &id},
	}))
	b.is("status", b.settle().Nodegroups[1].Status, "CREATE_FAILED")
}

func TestChildrenAndDeletion(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	b.refused("schema validation")(b.CreateAddon(ctx, &eks.CreateAddonInput{ClusterName: shop, AddonName: new("coredns"), ConfigurationValues: new("typo: 1")}))
	must(b.CreateAddon(ctx, &eks.CreateAddonInput{ClusterName: shop, AddonName: new("coredns"), ConfigurationValues: new("replicaCount: 3"), ResolveConflicts: "OVERWRITE"}))
	must(b.CreatePodIdentityAssociation(ctx, &eks.CreatePodIdentityAssociationInput{ClusterName: shop, Namespace: apps, ServiceAccount: apps, RoleArn: role}))
	b.is("node entry", *must(b.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: shop, PrincipalArn: role})).AccessEntry.Type, "EC2_LINUX")
	must(b.TagResource(ctx, &eks.TagResourceInput{ResourceArn: new(b.settle().Addons[0].ARN), Tags: map[string]string{"a": "b"}}))
	b.is("tag", b.settle().Addons[0].Tags["a"], "b")
	b.is("coredns", b.settle().Addons[0].Status, "ACTIVE")

	b.w.Inject(sim.Fault{Kind: ekssim.FaultEmptyPages})
	b.w.Inject(sim.Fault{Kind: ekssim.FaultSmallPages})
	var sizes []byte
	for pages := eks.NewListAccessEntriesPaginator(b.Client, &eks.ListAccessEntriesInput{ClusterName: shop}); pages.HasMorePages(); {
		sizes = append(sizes, '0'+byte(len(must(pages.NextPage(ctx)).AccessEntries)))
	}
	b.is("page sizes", string(sizes), "0201")

	b.refused("nodegroups attached")(b.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: shop}))
	must(b.DeleteNodegroup(ctx, &eks.DeleteNodegroupInput{ClusterName: shop, NodegroupName: apps}))
	b.is("coredns without nodes", b.settle().Addons[0].Status, "DEGRADED")
	must(b.CreateFargateProfile(ctx, &eks.CreateFargateProfileInput{
		ClusterName: shop, FargateProfileName: apps, PodExecutionRoleArn: role, Selectors: []types.FargateProfileSelector{{Namespace: new("kube-*")}},
	}))
	b.is("coredns on Fargate", b.settle().Addons[0].Status, "ACTIVE")
	must(b.DeleteFargateProfile(ctx, &eks.DeleteFargateProfileInput{ClusterName: shop, FargateProfileName: apps}))
	group := b.settle().VPC.ClusterSecurityGroupID
	must(b.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: shop}))
	b.settle()
	_, left := b.ec2.SecurityGroup(scope, group)
	b.is("security group left", left, false)
	b.is("resources", len(b.eks.Resources()), 0)
}
