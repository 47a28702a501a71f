package test

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eksward/eksward/infra/policy"
	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/test/iamcheck"
)

// newStackWorld is a sandbox with the options and the boundaries of a stack that was deployed with no options.
func newStackWorld(t *testing.T) (*world, policy.Scope) {
	scope := policy.NewScope(sandbox.Name, "aws", sim.Account, "eu-west-1", wiring.Options{})
	w := newWorld(t, sandbox.Options{Seed: 1, Region: scope.Region, Deployment: scope.Options})
	for _, kind := range policy.RoleKinds {
		must(w.iam().CreatePolicy(w.ctx, &iam.CreatePolicyInput{
			PolicyName: aws.String(scope.BoundaryPrefix + string(kind)), PolicyDocument: aws.String(string(must(json.Marshal(scope.Boundary(kind).Document()))(t))),
		}))(t)
	}
	return w, scope
}

func TestTheProductionExampleWorksWithinADefaultStacksLimits(t *testing.T) {
	t.Parallel()
	w, scope := newStackWorld(t)
	w.create(example(t, "production.yaml"))
	w.create("region: eu-west-1\nipFamily: ipv6\nnodeGroups: [{nodegroupName: apps}]")

	var kinds, inline []string
	for _, listed := range must(w.iam().ListRoles(w.ctx, &iam.ListRolesInput{}))(t).Roles {
		rest, generated := strings.CutPrefix(*listed.RoleName, scope.RolePrefix)
		if !generated {
			continue
		}
		kind, _, _ := strings.Cut(rest, "-")
		kinds = append(kinds, kind)
		role := must(w.iam().GetRole(w.ctx, &iam.GetRoleInput{RoleName: listed.RoleName}))(t).Role
		if b := role.PermissionsBoundary; b == nil || !strings.HasSuffix(*b.PermissionsBoundaryArn, "/"+scope.BoundaryPrefix+kind) {
			t.Errorf("%s lacks its boundary", *role.RoleName)
		}
		for _, name := range must(w.iam().ListRolePolicies(w.ctx, &iam.ListRolePoliciesInput{RoleName: role.RoleName}))(t).PolicyNames {
			inline = append(inline, name)
			text := must(w.iam().GetRolePolicy(w.ctx, &iam.GetRolePolicyInput{RoleName: role.RoleName, PolicyName: &name}))(t).PolicyDocument
			wantWithinBoundary(t, must(url.PathUnescape(*text))(t), scope.Boundary(plan.RoleKind(kind)))
		}
	}
	slices.Sort(kinds)
	if kinds = slices.Compact(kinds); len(kinds) != len(policy.RoleKinds) || len(inline) < 2 {
		t.Errorf("want every kind of role and both inline policies to be checked, got %v and %v", kinds, inline)
	}
	w.remove("production")
	w.remove("shop")
}

func wantWithinBoundary(t *testing.T, document string, boundary policy.Policy) {
	t.Helper()
	var inline struct{ Statement []policy.Statement }
	if err := json.Unmarshal([]byte(document), &inline); err != nil {
		t.Fatal(err)
	}
	for _, s := range inline.Statement {
		for _, action := range s.Action {
			for _, resource := range s.Resource {
				if ask := (iamcheck.Ask{Action: action, Resource: resource}); iamcheck.Evaluate([]policy.Policy{boundary}, ask) == nil {
					t.Errorf("the %s boundary blocks %s", boundary.Name, ask)
				}
			}
		}
	}
}

func TestTheAuditNoticesWhatIAMWouldDeny(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := w.Home.Settings
	other.Deployment, other.PassableRoles = "another", []string{policy.Nothing}
	var audit *iamcheck.Audit
	var usage iamcheck.Usage
	w.Do(func() { audit = iamcheck.Watch(w.World, other, &usage) })
	w.create(given + "nodeGroups: [{nodegroupName: apps}]")
	w.remove("shop")

	var denied []string
	w.Do(func() { denied = audit.Denied() })
	w.says(strings.Join(denied, "\n"), "may not eks:CreateCluster", "may not iam:PassRole", "may not ec2:CreateLaunchTemplate",
		"may not eks:DeleteCluster", "may not ec2:DeleteLaunchTemplate", "may not iam:DeleteRole ")
	if unused := usage.Unused(); !slices.Contains(unused, "networks/Create/ec2:CreateVpc") || slices.Contains(unused, "read/Clusters/eks:DescribeCluster") {
		t.Errorf("the unused grants are %v", unused)
	}
}
