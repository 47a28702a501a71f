package test

import (
	"testing"
	"time"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const (
	memberAccount = "444455556666"
	inMember      = "assumeRoleArn: arn:aws:iam::" + memberAccount + ":role/eksward-member-us-east-1\n"
)

func TestSpecCannotReachBeyondTheDeploymentsPatterns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Options{Deployment: wiring.Options{
		PassableRoles: []string{"arn:aws:iam::*:role/cluster-*"}, AttachablePolicies: []string{"arn:aws:iam::*:policy/apps/*"},
		AssumableRoles: []string{"none"}, ImportableClusters: []string{"arn:aws:eks:*:*:cluster/team-*"},
	}})
	w.refused("serviceRole: Admin", "serviceRole", "passableRoles")
	w.refused(apps("nodeRole: 'arn:aws:iam::111122223333:role/Admin'"), "nodeRole", "passableRoles")
	w.refused(apps("nodeRole: 'arn:aws:iam::111122223333:role/eksward-gen-karpenter-0123456789ab'"), "another cluster")
	w.refused("podIdentities: [{namespace: a, serviceAccount: b, policyArns: ['arn:aws:iam::aws:policy/AdministratorAccess']}]", "attachablePolicies")
	w.refused(inMember, "assumableRoles")
	w.refused(imported, "importableClusters")
	w.wantNoWrites(0)
}

func TestDeploymentCanRequireAnApprover(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Options{Deployment: wiring.Options{RequireApprover: true}})
	w.refused(given+"policy: {approval: auto}", "policy.approval")
	w.create(given)
	mark := w.mark()
	w.putDeletion("shop")
	w.Advance(3 * time.Hour)
	w.says(w.await("shop", store.Blocked).Message, "approver")
	w.apply(given) // calls it off
	w.command(routes.Delete, "shop")
	w.Advance(3 * time.Hour)
	w.wantNoWrites(mark)
	must(w.api.Approve(w.ctx, "shop", nil))(t)
	w.await("shop", store.Deleted)
	if _, exists := w.find("shop"); exists {
		t.Error("the cluster is still there")
	}
}

func TestEventsAreBelievedOnlyFromListedAccounts(t *testing.T) {
	t.Parallel()
	for listed, want := range map[string]store.Phase{memberAccount: store.Updating, "777788889999": store.Active} {
		w := newWorld(t, sandbox.Options{Deployment: wiring.Options{Accounts: []string{listed}, ExternalID: "secret"}})
		w.at = sim.Scope{Account: memberAccount, Region: "eu-west-1"}
		w.create(given + inMember + "region: eu-west-1\nloggingTypes: []")
		equal(t, "executions", w.executions(), 1)
		w.consoleLogging("api", true)
		w.Advance(10 * time.Second)
		equal(t, "phase with "+listed+" listed", w.status("shop").Phase, want)
	}
}

func TestUnreachableAccountMakesItsClustersUnknownAndNoOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + inMember)
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.putSpec("home", given)
	w.await("home", store.Active)
	w.fault(sim.Fault{Kind: sim.FaultError, Account: memberAccount, Code: sim.Denied, Status: 403})
	executions := w.executions()
	w.Advance(3 * time.Hour)
	s := w.status("shop")
	equal(t, "Ready", s.Condition(store.Ready).Status, store.Unknown)
	w.says(s.Message, memberAccount, "unknown")
	equal(t, "executions", w.executions(), executions)
	w.putSpec("home", given+"tags: {a: b}")
	w.await("home", store.Active)

	w.submit(given + inMember + "tags: {a: b}")
	w.await("shop", store.Blocked)
	w.clearFaults()
	w.Advance(70 * time.Minute)
	s = w.await("shop", store.Active)
	equal(t, "applied", s.AppliedRevision, 2)
}
