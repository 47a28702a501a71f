package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/store"
)

const (
	onDemand = "minSize: 1, maxSize: 40, desiredSize: 3, instanceType: m5.large"
	onArm    = "minSize: 1, maxSize: 40, desiredSize: 3, instanceType: m7g.large"
	onSpot   = "minSize: 1, maxSize: 40, desiredSize: 3, requestSpotInstances: true, spotInstanceTypes: [m5.large, m6i.large]"
)

// replacing submits an edit and approves it, and runs until the successor is being created.
func (w *world) replacing(text string) {
	w.t.Helper()
	mark := w.mark()
	w.submit(text)
	w.await("shop", store.Blocked)
	must(w.api.Approve(w.ctx, "shop", nil))(w.t)
	w.begun(mark, "CreateNodegroup")
}

func TestReplacementStartsAtTheLiveSizeAndIsHealthyFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps(onDemand + ", diskSize: 55, ec2SshKey: ops, labels: {a: b}"))
	w.autoscale("shop", "apps", 30)
	before, mark := len(w.resources()), w.mark()

	text := apps(onArm) // what is no longer managed carries over
	var notes string
	for _, step := range w.plan(text).Steps {
		notes += step.Note
		equal(t, step.Action+" is destructive", step.Impact == plan.Destructive, !strings.Contains(step.Action, "template"))
	}
	w.says(notes, "30 nodes", "disruption budgets for ever")
	w.submit(text)
	w.await("shop", store.Blocked)
	w.wantNoWrites(mark)
	s := w.approve("shop")

	var order []string
	var last time.Time
	for _, op := range w.operations() {
		if strings.Contains(op.Operation, "Nodegroup") {
			if order = append(order, op.Operation); op.Start.Before(last) {
				t.Errorf("%s began before the one before it had ended", op.Operation)
			}
			last = op.End
		}
	}
	equal(t, "order", strings.Join(order, " "), "CreateNodegroup CreateNodegroup UpdateNodegroupConfig DeleteNodegroup")
	sameList(t, "groups", w.groupNames("shop"), s.NodeGroups[0].EKSName)
	g := w.group("shop", s.NodeGroups[0].EKSName)
	equal(t, "the successor", fmt.Sprint(g.Scaling, g.AMIType, g.Labels, g.Taints, w.template(g).KeyName), "{1 40 30}AL2023_ARM_64_STANDARDmap[a:b] []ops")
	equal(t, "its name", s.NodeGroups[0].Name+" "+g.Name[:5], "apps apps-")
	equal(t, "its disk", *must(w.api.Observed(w.ctx, "shop"))(t).Spec.NodeGroups[0].DiskSize, 55)
	equal(t, "resources", len(w.resources()), before)

	w.apply(apps(onArm + ", labels: {c: d}"))
	equal(t, "a later edit", w.group("shop", g.Name).Labels["c"], "d")
	w.Advance(2 * time.Hour)
	equal(t, "revision", w.status("shop").Revision, 3)
}

func TestFailedSuccessorLeavesTheOldGroupUntouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps(onDemand))
	w.fault(sim.Fault{Kind: "fail-create", Resource: "apps-", Code: "AsgInstanceLaunchFailures"})
	w.replacing(apps(onSpot))
	w.says(w.await("shop", store.Blocked).Message, "AsgInstanceLaunchFailures")
	w.Advance(3 * time.Hour)
	old := w.group("shop", "apps")
	equal(t, "the old group", fmt.Sprint(old.Status, old.Taints), "ACTIVE[]")
	w.wantCalls(0, map[string]int{"CreateNodegroup": 2, "DeleteNodegroup": 0})

	w.clearFaults()
	must(w.api.Retry(w.ctx, "shop", false))(t)
	s := w.await("shop", store.Active)
	equal(t, "capacity", s.NodeGroups[0].CapacityType, "SPOT")
	equal(t, "groups", len(w.groupNames("shop")), 1)
}

func TestSupersededSuccessorIsDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps(onDemand))
	before := w.resources()
	w.replacing(apps(onSpot))
	w.apply(apps(onDemand))
	sameList(t, "after going back", w.resources(), before...)

	w.replacing(apps(onSpot))
	w.submit(apps(onArm))
	w.until("it needs approval", func() bool {
		if n := len(w.groupNames("shop")); n > 2 {
			t.Fatalf("there are %d groups", n)
		}
		return w.status("shop").Phase == store.Blocked
	})
	sameList(t, "groups before the second approval", w.groupNames("shop"), "apps")
	equal(t, "AMI type", w.approve("shop").NodeGroups[0].AMIType, "AL2023_ARM_64_STANDARD")
	equal(t, "resources", len(w.resources()), len(before))
}

func TestEditsDuringAReplacementReachTheSuccessor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps(onDemand + ", labels: {a: b, gone: x}"))
	w.replacing(apps(onArm + ", labels: {a: b, gone: x}"))
	s := w.apply(apps(onArm + ", labels: {a: c}, tags: {t: u}, diskSize: 70"))
	w.Advance(2 * time.Hour)
	g := w.group("shop", s.NodeGroups[0].EKSName)
	equal(t, "the successor", fmt.Sprint(g.Labels, userTags(g.Tags), g.LaunchTemplate.Version), "map[a:c] map[t:u]2")
	equal(t, "revision", w.status("shop").Revision, 3)
}

func TestLongNameIsCutToFit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	name := strings.Repeat("n", 63)
	group := func(fields string) string {
		return given + "policy: {approval: auto}\nnodeGroups: [{nodegroupName: " + name + ", " + fields + "}]"
	}
	w.create(group(onDemand))
	w.apply(group(onSpot))
	g := w.apply(group(onArm + ", requestSpotInstances: false")).NodeGroups[0]
	equal(t, "the group", fmt.Sprint(g.Name == name, len(g.EKSName), g.CapacityType, len(w.groupNames("shop"))), "true 63ON_DEMAND1")
}

func TestASuccessorLosesOnlyTheLabelsThatTheSpecDropped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	label := func(group, key string) {
		must(w.eks().UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
			ClusterName: new("shop"), NodegroupName: &group, Labels: &types.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{key: "x"}},
		}))(t)
		w.Advance(5 * time.Minute)
	}
	const report, revert = "policy: {drift: report}", "policy: {drift: revert}"
	w.create(apps(onDemand+", labels: {dropped: x}") + report)
	label("apps", "on-old")
	w.replacing(apps(onArm+", labels: {dropped: x}") + report)
	w.command(routes.Pause, "shop")
	w.Advance(time.Hour)
	successor := w.groupNames("shop")[1]
	label(successor, "on-new")

	w.submit(apps(onArm+", labels: {}") + revert)
	w.command(routes.Resume, "shop")
	w.says(w.await("shop", store.Blocked).Message, "remove-foreign-labels")
	sameList(t, "groups", w.groupNames("shop"), successor)
	equal(t, "labels", fmt.Sprint(w.group("shop", successor).Labels), "map[on-new:x on-old:x]")
}
