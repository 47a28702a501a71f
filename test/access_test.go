package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const (
	accessPlatform = "- {principalArn: " + softwareRoles + "platform, groups: [ops], policies: [{name: ClusterAdmin}]}\n"
	accessViewers  = "- {principalArn: " + softwareRoles + "viewers, policies: [{name: View}]}\n"
)

// wantAccess compares the entries of people, each spelt as name:policy:policy.
func (w *world) wantAccess(want ...string) {
	w.t.Helper()
	last := func(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }
	var got []string
	for _, e := range w.cluster("shop").AccessEntries {
		if line := last(e.PrincipalARN); e.Type == "STANDARD" && !strings.Contains(e.PrincipalARN, "aws-service-role") {
			for _, p := range e.Policies {
				line += ":" + strings.TrimSuffix(strings.TrimPrefix(last(p.PolicyARN), "AmazonEKS"), "Policy")
			}
			got = append(got, line)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		w.t.Errorf("access is %q, want %q\n%s", got, want, w.story("shop"))
	}
}

func TestTheSubmitterAdministersUntilAListReplacesThem(t *testing.T) {
	w := newWorld(t)
	w.create(given)
	w.wantAccess("console:ClusterAdmin")
	w.refused(given+"accessEntries:\n"+accessViewers, "last administrator")
	text := given + "accessEntries:\n" + accessPlatform
	w.check(w.StandIn([]spec.Document{w.parse(text)}))
	w.submit(text)
	w.await("shop", store.Blocked)
	w.wantAccess("console:ClusterAdmin", "platform:ClusterAdmin")
	w.approve("shop")
	w.wantAccess("platform:ClusterAdmin")
	w.refused(given+"accessEntries: []", "last administrator")
	w.apply(given)
	w.wantQuiet("shop")
	w.wantAccess("platform:ClusterAdmin")
}

func TestStatusWarnsWhenNobodyCanLogIn(t *testing.T) {
	w := newWorld(t)
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.putSpec("shop", given)
	w.says(strings.Join(w.await("shop", store.Active).Warnings, "\n"), "nobody can log in")
}

func TestEntriesFollowAMoveAwayFromConfigMap(t *testing.T) {
	w := newWorld(t)
	const base = given + "policy: {drift: revert}\n"
	w.says(strings.Join(w.create(base+"authenticationMode: CONFIG_MAP").Warnings, "\n"), "nobody can log in")
	w.refused(base+"accessEntries:\n"+accessPlatform, "CONFIG_MAP")
	text := base + "authenticationMode: API\naccessEntries:\n" + accessPlatform
	w.check(w.StandIn([]spec.Document{w.parse(text)}))
	w.submit(text)
	w.await("shop", store.Blocked)
	if s := w.approve("shop"); !slices.Contains(s.Administrators, softwareRoles+"platform") || slices.Contains(s.Administrators, consoleUser) {
		t.Errorf("the administrators are %q", s.Administrators)
	}
	w.wantQuiet("shop")
}

func TestEntriesThatEKSMadeAreTakenOverAndNeverPruned(t *testing.T) {
	w := newWorld(t)
	const base = "imported: true\npolicy: {drift: revert, approval: auto}\n"
	const node = "- {principalArn: " + softwareRoles + "stand-in-node, type: EC2_LINUX}\n"
	w.create(base + "authenticationMode: API")
	entries, mark := len(w.cluster("shop").AccessEntries), w.mark()
	w.create(base + "accessEntries:\n" + node + "- {principalArn: " + consoleUser + ", policies: [{name: ClusterAdmin}, {name: View}]}\n" + accessViewers)
	w.wantAccess("console:ClusterAdmin:View", "viewers:View")
	w.apply(base + "accessEntries:\n- {principalArn: " + consoleUser + "}")
	w.wantQuiet("shop")
	w.wantCalls(mark, map[string]int{"CreateAccessEntry": 1, "DeleteAccessEntry": 1})
	if got := len(w.cluster("shop").AccessEntries); got != entries {
		t.Errorf("%d entries became %d", entries, got)
	}
	for _, c := range w.writes(mark) {
		if c.Error != "" {
			t.Errorf("%s was refused: %s", c.Operation, c.Error)
		}
	}
}

func TestACrashBetweenAnEntryAndItsPoliciesLosesNeither(t *testing.T) {
	for _, operation := range []string{"CreateAccessEntry", "AssociateAccessPolicy"} {
		for _, kind := range []string{sim.FaultCrashBefore, sim.FaultCrashAfter, sim.FaultLoseReply} {
			t.Run(kind+" "+operation, func(t *testing.T) {
				w := newWorld(t)
				w.fault(sim.Fault{Kind: kind, Operation: operation, Count: 1})
				s := w.create(given + "accessEntries: [{principalArn: " + softwareRoles + "platform, policies: [{name: ClusterAdmin}, {name: View}]}]")
				w.wantAccess("platform:ClusterAdmin:View")
				if s.Revision != 1 {
					t.Errorf("something was adopted\n%s", w.story("shop"))
				}
			})
		}
	}
}

func TestADeadEntryIsRebuiltOnApproval(t *testing.T) {
	for _, crash := range []string{"nothing", "DeleteAccessEntry", "CreateAccessEntry"} {
		t.Run("a crash after "+crash, func(t *testing.T) {
			w := newWorld(t)
			w.create(given + "accessEntries:\n" + accessPlatform)
			w.apply(given + "accessEntries: [{principalArn: " + softwareRoles + "platform}]") // its groups and policies are no longer managed
			must(w.iam().DeleteRole(w.ctx, &iam.DeleteRoleInput{RoleName: new("platform")}))(t)
			must(w.iam().CreateRole(w.ctx, &iam.CreateRoleInput{RoleName: new("platform"), AssumeRolePolicyDocument: new(iamsim.TrustPolicy("ec2.amazonaws.com"))}))(t)
			recreated, mark := w.now(), w.mark()
			w.Advance(25 * time.Hour)
			w.says(w.wantHealthy(w.await("shop", store.Blocked), "False").Message, "platform is dead")
			w.wantNoWrites(mark)
			w.fault(sim.Fault{Kind: sim.FaultCrashAfter, Operation: crash, Count: 1})
			w.wantHealthy(w.approve("shop"), "True")
			w.wantAccess("platform:ClusterAdmin")
			for _, e := range w.cluster("shop").AccessEntries {
				if e.PrincipalARN == softwareRoles+"platform" && (e.CreatedAt.Before(recreated) || !slices.Equal(e.KubernetesGroups, []string{"ops"})) {
					t.Errorf("the entry is %+v", e)
				}
			}
		})
	}
}

func TestConsoleChangesToAccess(t *testing.T) {
	changed := []string{"guest", "platform:ClusterAdmin", "viewers:Edit"}
	for policy, want := range map[string][]string{"adopt": changed, "report": changed, "revert": {"platform:ClusterAdmin", "viewers:View"}} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			w.create(given + "policy: {drift: " + policy + "}\naccessEntries:\n" + accessPlatform + accessViewers)
			shop, viewers, arn := new("shop"), new(softwareRoles+"viewers"), "arn:aws:eks::aws:cluster-access-policy/AmazonEKS"
			must(w.eks().CreateAccessEntry(w.ctx, &eks.CreateAccessEntryInput{ClusterName: shop, PrincipalArn: new("arn:aws:iam::" + sim.Account + ":user/guest")}))(t)
			must(w.eks().DisassociateAccessPolicy(w.ctx, &eks.DisassociateAccessPolicyInput{ClusterName: shop, PrincipalArn: viewers, PolicyArn: new(arn + "ViewPolicy")}))(t)
			must(w.eks().AssociateAccessPolicy(w.ctx, &eks.AssociateAccessPolicyInput{
				ClusterName: shop, PrincipalArn: viewers, PolicyArn: new(arn + "EditPolicy"), AccessScope: &ekstypes.AccessScope{Type: "cluster"},
			}))(t)
			if policy == "revert" {
				w.noticed(store.Blocked)
				w.wantAccess("guest", "platform:ClusterAdmin", "viewers:Edit:View")
				w.approve("shop")
			}
			s := w.noticed(store.Active)
			w.wantAccess(want...)
			if adopted := len(w.currentSpec().AccessEntries) == 3; adopted != (policy == "adopt") || (len(s.Drift) == 3) != (policy == "report") {
				t.Errorf("the spec is %s, with drift %s", spec.Encode(w.currentSpec()), spec.Encode(s.Drift))
			}
		})
	}
}

func TestAPodIdentitysRoleFollowsItsPolicies(t *testing.T) {
	w := newWorld(t)
	with := func(rest string) string {
		return given + "podIdentities: [{namespace: shop, serviceAccount: api, " + rest + "}]"
	}
	w.create(with("policyArns: [arn:aws:iam::aws:policy/AWSXrayWriteOnlyAccess]"))
	w.submit(with("policyArns: [arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy]"))
	w.await("shop", store.Blocked)
	w.approve("shop")
	generated := w.liveIdentity("api").RoleARN
	if role, _ := w.liveRole(generated); !role.HasPolicy("CloudWatchAgentServerPolicy") || role.HasPolicy("AWSXrayWriteOnlyAccess") || w.liveAddon("eks-pod-identity-agent").Name == "" {
		t.Errorf("the role is %+v, and the add-ons %+v", role, w.cluster("shop").Addons)
	}
	w.wantQuiet("shop")

	w.Do(func() { w.check(w.IAM.SeedRole(softwareRoles+"own", iamsim.TrustPolicy("pods.eks.amazonaws.com"))) })
	must(w.eks().UpdatePodIdentityAssociation(w.ctx, &eks.UpdatePodIdentityAssociationInput{
		ClusterName: new("shop"), AssociationId: new(w.liveIdentity("api").ID), RoleArn: new(softwareRoles + "own"),
	}))(t)
	mark := w.mark()
	w.noticed(store.Active)
	if got := w.currentSpec().PodIdentities; len(got) != 1 || got[0].RoleARN != softwareRoles+"own" || got[0].PolicyARNs != nil {
		t.Errorf("adopted %+v", got)
	}
	w.wantCalls(mark, map[string]int{"UpdatePodIdentityAssociation": 0})

	w.submit(given + "podIdentities: []")
	w.await("shop", store.Blocked)
	w.approve("shop")
	if _, kept := w.liveRole(generated); kept || w.liveIdentity("api").ID != "" {
		t.Error("the association or its role is still there")
	}
}

func TestTheProviderOfAClusterDeletedOutsideIsNotLeaked(t *testing.T) {
	for _, recreate := range []bool{false, true} {
		w := newWorld(t)
		w.check(w.StandIn([]spec.Document{w.parse(given)}))
		before := w.resources()
		first := w.apply(given + "oidcProvider: true").OIDCProviderARN
		must(w.eks().DeleteCluster(w.ctx, &eks.DeleteClusterInput{Name: new("shop")}))(t)
		w.Advance(3 * time.Hour)
		w.await("shop", store.Blocked)
		if recreate {
			must(w.api.Retry(w.ctx, "shop", true))(t)
			if second := w.await("shop", store.Active).OIDCProviderARN; second == first || second == "" || strings.Contains(strings.Join(w.resources(), " "), first) {
				t.Errorf("%s was followed by %s, among %q", first, second, w.resources())
			}
			w.wantAccess("console:ClusterAdmin")
		}
		w.command(routes.Delete, "shop")
		if w.await("shop", store.Deleted); !slices.Equal(w.resources(), before) {
			t.Errorf("left %q, want %q", w.resources(), before)
		}
	}
}
