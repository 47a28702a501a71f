package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eksward/eksward/internal/api/client"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

// These scenarios check that what a user asks for is neither dropped, undone nor stretched.

// printed is the document as get prints it.
func (w *world) printed() string {
	w.t.Helper()
	c := must(w.api.Get(w.ctx, "shop", 0))(w.t)
	return string(must(spec.MarshalYAML(spec.Document{APIVersion: c.APIVersion, Kind: c.Kind, Metadata: c.Metadata, Spec: c.Spec}))(w.t))
}

func TestWhatFailedToCreateStaysDroppedFromTheSpec(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("") + "addons: []")
	w.fault(sim.Fault{Kind: "fail-create"})
	w.submit(given + "nodeGroups: [{nodegroupName: apps}, {nodegroupName: bad}]\naddons: [{name: kube-proxy}]")
	w.await("shop", store.Blocked)
	w.apply(apps("") + "addons: []")
	w.Advance(2 * time.Hour)
	sameList(t, "groups", w.groupNames("shop"), "apps")
	equal(t, "revision", w.status("shop").Revision, 3)
}

func TestOverwriteDoesNotTurnAnImportsBlanksIntoOrders(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byHand("loggingTypes: [audit]\npublicAccessSources: [8.8.8.0/24]\nnodeGroups: []")
	const file = imported + "loggingTypes: []\npublicAccessSources: []\n"
	w.apply(file)
	must(w.api.Submit(w.ctx, w.parse(file+"tags: {a: b}"), true, nil))(t)
	w.await("shop", store.Active)
	equal(t, "writes", fmt.Sprint(len(w.writes(0)), w.cluster("shop").Tags), "1 map[a:b]")
	w.says(fmt.Sprint(w.plan(imported+"publicAccessSources: [0.0.0.0/0]").Warnings), "whole internet")
}

func TestGroupRolledBackInTheConsoleStaysUnlessReverted(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string]string{"adopt": "1.35", "revert": "1.36"} {
		w := newWorld(t)
		file := apps("maxSize: 1") + "policy: {drift: " + policy + "}"
		w.create(file + version("1.35"))
		w.apply(file + version("1.36"))
		must(w.eks().UpdateNodegroupVersion(w.ctx, &eks.UpdateNodegroupVersionInput{ClusterName: new("shop"), NodegroupName: new("apps"), Version: new("1.35")}))(t)
		w.outlast(2 * time.Hour)
		equal(t, policy, w.group("shop", "apps").Version, want)
		equal(t, "a warning", strings.Contains(fmt.Sprint(w.status("shop").Warnings), "stays on 1.35"), policy == "adopt")
	}
}

func TestDocumentFromGetCarriesOnlyItsEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("minSize: 1, maxSize: 3") + version("1.35"))
	resize := func(n int32) {
		must(w.eks().UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
			ClusterName: new("shop"), NodegroupName: new("apps"), ScalingConfig: &types.NodegroupScalingConfig{MaxSize: &n},
		}))(t)
		w.outlast(time.Minute)
	}
	resize(5)
	must(w.eks().UpdateClusterVersion(w.ctx, &eks.UpdateClusterVersionInput{Name: new("shop"), Version: new("1.36")}))(t)
	w.outlast(time.Minute)
	file := w.printed()
	resize(9)
	for range 2 {
		w.apply(strings.Replace(file, "minSize: 1", "minSize: 2", 1))
	}
	equal(t, "the group", fmt.Sprint(w.group("shop", "apps").Scaling, w.versions("shop")), "{2 9 2}1.36 apps=1.35")
	w.apply(apps("minSize: 2, maxSize: 5") + version("1.36"))
	equal(t, "once the file names the version", w.versions("shop"), "1.36 apps=1.36")
}

func TestAnotherClustersRoleCannotBeSmuggledIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const theirs = "'arn:aws:iam::111122223333:role/eksward-gen-node-0123456789ab'"
	w.create(apps("") + "tags: {x: " + theirs + "}")
	both := func(role string) string {
		return given + "nodeGroups: [{nodegroupName: apps}, {nodegroupName: new, nodeRole: " + role + "}]"
	}
	w.refused(both(theirs), "another cluster")
	ours := "'" + w.group("shop", "apps").NodeRole + "'"
	w.apply(both(ours))
	w.command(routes.Release, "shop")
	w.refused(imported+both(theirs), "not seen in use")
	w.apply(imported + both(ours))
}

func TestSpotTypesAloneAskForSpotAndTheReplacementShowsItsVersion(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("version: keep, instanceType: m5.large") + version("1.35"))
	w.apply(apps("version: keep, instanceType: m5.large") + version("1.36"))
	text := apps("version: keep, spotInstanceTypes: [m5.large]") + version("1.36")
	w.says(spec.Encode(w.plan(text).Steps), `{"path":"nodeGroups[apps].version","from":"1.35","to":"1.36"}`)
	w.submit(text)
	w.await("shop", store.Blocked)
	equal(t, "capacity", w.approve("shop").NodeGroups[0].CapacityType, "SPOT")
}

func TestEditBringsBackAGroupWhoseDeletionWasOnlyReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("maxSize: 3") + "policy: {drift: report}")
	must(w.eks().DeleteNodegroup(w.ctx, &eks.DeleteNodegroupInput{ClusterName: new("shop"), NodegroupName: new("apps")}))(t)
	w.outlast(time.Minute)
	w.apply(apps("maxSize: 9") + "policy: {drift: report}")
	equal(t, "maxSize", w.group("shop", "apps").Scaling.MaxSize, 9)
}

func TestGrowingFirstDoesNotSpareTheShrinksApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("minSize: 1, maxSize: 40, desiredSize: 2"))
	w.autoscale("shop", "apps", 30)
	w.apply(apps("minSize: 1, maxSize: 40, desiredSize: 31"))
	w.submit(apps("minSize: 1, maxSize: 40, desiredSize: 1"))
	w.await("shop", store.Blocked)
	equal(t, "size", w.group("shop", "apps").Scaling.DesiredSize, 31)
}

func TestRollbackOfAnImportFollowsEKSsRecords(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byHand(version("1.35") + "nodeGroups: []")
	w.apply(imported)
	_, err := w.api.Command(w.ctx, routes.Rollback, "shop", nil)
	equal(t, "without an upgrade", client.StatusOf(err), 409)
	w.command(routes.Release, "shop")
	must(w.eks().UpdateClusterVersion(w.ctx, &eks.UpdateClusterVersionInput{Name: new("shop"), Version: new("1.36")}))(t)
	w.outlast(time.Hour)
	w.apply(imported)
	w.command(routes.Rollback, "shop")
	w.await("shop", store.Active)
	equal(t, "version", w.versions("shop"), "1.35")
}
