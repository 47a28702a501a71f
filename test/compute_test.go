package test

import (
	"encoding/json"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

func computeProfile(name, namespace string) string {
	return "- {name: " + name + ", selectors: [{namespace: " + namespace + "}]}\n"
}

func (w *world) wantProfiles(want ...string) {
	w.t.Helper()
	var got []string
	for _, p := range w.cluster("shop").FargateProfiles {
		got = append(got, p.Name+":"+p.Selectors[0].Namespace+":"+p.Status)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the profiles are %q, want %q\n%s", got, want, w.story("shop"))
	}
}

func (w *world) consoleProfile(name string) {
	w.t.Helper()
	like := w.cluster("shop").FargateProfiles[0]
	must(w.eks().CreateFargateProfile(w.ctx, &eks.CreateFargateProfileInput{
		ClusterName: new("shop"), FargateProfileName: &name, PodExecutionRoleArn: &like.RoleARN, Subnets: like.Subnets,
		Selectors: []ekstypes.FargateProfileSelector{{Namespace: &name}},
	}))(w.t)
}

func TestFargateProfilesGoOneAtATime(t *testing.T) {
	w := newWorld(t)
	w.apply("policy: {drift: report}\nfargateProfiles:\n" + computeProfile("a", "a") + computeProfile("b", "b") + computeProfile("c", "c"))
	w.wantProfiles("a:a:ACTIVE", "b:b:ACTIVE", "c:c:ACTIVE")
	w.consoleProfile("outside")
	w.remove("shop")
	for _, c := range w.writes(0) {
		if c.Error == "ResourceInUseException" {
			t.Errorf("%s of %s did not wait its turn", c.Operation, c.Resource)
		}
	}
	if left := w.resources(); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestAnEditedProfileIsReplacedOnApproval(t *testing.T) {
	for _, crash := range []string{"nothing", "DeleteFargateProfile", "CreateFargateProfile"} {
		t.Run("a crash after "+crash, func(t *testing.T) {
			w := newWorld(t)
			w.apply("fargateProfiles:\n" + computeProfile("a", "old"))
			w.submit("fargateProfiles:\n" + computeProfile("a", "new"))
			w.await("shop", store.Blocked)
			w.wantProfiles("a:old:ACTIVE")
			w.fault(sim.Fault{Kind: sim.FaultCrashAfter, Operation: crash, Count: 1})
			if s := w.approve("shop"); s.Revision != 2 {
				t.Errorf("something was adopted\n%s", w.story("shop"))
			}
			w.wantProfiles("a:new:ACTIVE")
			w.wantCalls(0, map[string]int{"DeleteFargateProfile": 1, "DeleteRole": 0})
		})
	}
}

func TestAFailedProfileBlocksOnceAndRecovers(t *testing.T) {
	w := newWorld(t)
	w.fault(sim.Fault{Kind: ekssim.FaultFailCreate, Operation: "CreateFargateProfile", Count: 1})
	w.submit("fargateProfiles:\n" + computeProfile("a", "a") + computeProfile("b", "b"))
	w.Advance(3 * time.Hour)
	w.await("shop", store.Blocked)
	w.wantProfiles("a:a:CREATE_FAILED", "b:b:ACTIVE")
	must(w.api.Retry(w.ctx, "shop", false))(t)
	w.await("shop", store.Active)
	w.wantProfiles("a:a:ACTIVE", "b:b:ACTIVE")
}

func TestConsoleChangesToProfiles(t *testing.T) {
	for policy, want := range map[string]string{"adopt": "b", "report": "b", "revert": "a"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			w.apply("policy: {approval: auto, drift: " + policy + "}\nfargateProfiles:\n" + computeProfile("a", "a") + computeProfile("kept", "kept"))
			w.consoleProfile("b")
			w.noticed(store.Active)
			must(w.eks().DeleteFargateProfile(w.ctx, &eks.DeleteFargateProfileInput{ClusterName: new("shop"), FargateProfileName: new("a")}))(t)
			s := w.noticed(store.Active)
			w.wantProfiles(want+":"+want+":ACTIVE", "kept:kept:ACTIVE")
			if adopted := w.currentSpec().FargateProfiles[0].Name == "b"; adopted != (policy == "adopt") || (len(s.Drift) == 2) != (policy == "report") {
				t.Errorf("the spec is %s, with drift %s", spec.Encode(w.currentSpec()), spec.Encode(s.Drift))
			}
		})
	}
}

func TestAutoModeGoesOnAndOff(t *testing.T) {
	for name, first := range map[string]string{"at creation": "true", "later": "false"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("autoMode: {enabled: " + first + "}")
			w.apply("autoMode: {enabled: true}")
			compute := w.cluster("shop").ComputeConfig
			if role, _ := w.liveRole(compute.NodeRoleARN); !compute.Enabled || len(compute.NodePools) != 2 || !role.HasPolicy("AmazonEKSWorkerNodeMinimalPolicy") {
				t.Errorf("got %+v with the role %+v", compute, role)
			}
			w.wantQuiet("shop")
			for _, edit := range []string{"enabled: true, nodePools: [system]", "enabled: false"} {
				w.submit("autoMode: {" + edit + "}")
				w.await("shop", store.Blocked)
				w.approve("shop")
			}
			if w.cluster("shop").ComputeConfig.Enabled {
				t.Error("it is still on")
			}
			w.apply("autoMode: {enabled: true}")
			if w.remove("shop"); len(w.resources()) > 0 {
				t.Errorf("left %q", w.resources())
			}
		})
	}
}

// discoveredSubnets counts the subnets that carry a tag of Karpenter's.
func (w *world) discoveredSubnets() int {
	filter := ec2types.Filter{Name: new("tag-key"), Values: []string{plan.DiscoveryTag, plan.DiscoveryOwnerTag}}
	return len(must(w.ec2().DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{Filters: []ec2types.Filter{filter}}))(w.t).Subnets)
}

// passedRoles lists what the controller's policy lets it pass.
func (w *world) passedRoles(controller string) (roles []string) {
	role, _ := w.liveRole(controller)
	out := must(w.iam().GetRolePolicy(w.ctx, &iam.GetRolePolicyInput{RoleName: &role.Name, PolicyName: new("karpenter")}))(w.t)
	var policy struct {
		Statement []struct{ Action, Resource []string }
	}
	w.check(json.Unmarshal([]byte(must(url.PathUnescape(*out.PolicyDocument))(w.t)), &policy))
	for _, s := range policy.Statement {
		if slices.Contains(s.Action, "iam:PassRole") {
			roles = append(roles, s.Resource...)
		}
	}
	return roles
}

func TestKarpenterIsSetUpSoThatItsNodesJoin(t *testing.T) {
	w := newWorld(t)
	const on, off = softwareBase + "karpenter: {enabled: true}", softwareBase + "karpenter: {enabled: false}"
	w.check(w.StandIn([]spec.Document{w.parse(on)}))
	before, k := w.resources(), w.apply(on).Karpenter
	joins := func() bool {
		return slices.ContainsFunc(w.cluster("shop").AccessEntries, func(e ekssim.AccessEntry) bool { return e.PrincipalARN == k.NodeRoleARN && e.Type == "EC2_LINUX" })
	}
	node, _ := w.liveRole(k.NodeRoleARN)
	if !joins() || !node.HasPolicy("AmazonEKSWorkerNodePolicy") || node.Name != k.EC2NodeClass.Role {
		t.Errorf("nodes cannot join as %+v", node)
	}
	if bound := w.liveIdentity("karpenter").RoleARN; bound != k.ControllerRoleARN || bound == k.NodeRoleARN || !slices.Equal(w.passedRoles(bound), []string{k.NodeRoleARN}) {
		t.Errorf("the controller has %s, which passes %q", bound, w.passedRoles(bound))
	}
	rules := eventbridge.NewFromConfig(w.config(w.person()))
	queue := k.HelmValues.Settings.InterruptionQueue
	w.says(*must(rules.ListTargetsByRule(w.ctx, &eventbridge.ListTargetsByRuleInput{Rule: &queue}))(t).Targets[0].Arn, ":sqs:", queue)

	must(w.eks().DeleteAccessEntry(w.ctx, &eks.DeleteAccessEntryInput{ClusterName: new("shop"), PrincipalArn: &k.NodeRoleARN}))(t)
	if w.noticed(store.Active); !joins() {
		t.Error("the node role's entry was not made again")
	}
	for range 2 { // the first approval does not serve the second time
		w.submit(off)
		if w.await("shop", store.Blocked); w.discoveredSubnets() != 2 {
			t.Errorf("%d subnets are tagged", w.discoveredSubnets())
		}
		w.approve("shop")
		if _, kept := w.liveRole(k.ControllerRoleARN); kept || joins() || w.discoveredSubnets() > 0 {
			t.Errorf("parts are left: %q", w.resources())
		}
		w.apply(on)
	}
	w.apply(softwareBase) // no longer managed, and still ours
	w.wantQuiet("shop")
	if w.remove("shop"); !slices.Equal(w.resources(), before) || w.discoveredSubnets() > 0 {
		t.Errorf("left %q and %d tags", w.resources(), w.discoveredSubnets())
	}
}
