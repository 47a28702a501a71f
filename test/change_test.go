package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eksward/eksward/internal/api/client"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

// apps is a spec with one group, which has the fields given.
func apps(fields string) string {
	return given + "nodeGroups: [{nodegroupName: apps, " + fields + "}]\n"
}

func (w *world) wantNoRefusedWrites(since int) {
	w.t.Helper()
	for _, c := range w.writes(since) {
		if c.Error != "" {
			w.t.Errorf("%s %s was refused with %s", c.Operation, c.Resource, c.Error)
		}
	}
}

// consoleLogging turns a log type on or off as a person would.
func (w *world) consoleLogging(logType types.LogType, on bool) {
	w.t.Helper()
	must(w.eks().UpdateClusterConfig(w.ctx, &eks.UpdateClusterConfigInput{
		Name: aws.String("shop"), Logging: &types.Logging{ClusterLogging: []types.LogSetup{{Enabled: &on, Types: []types.LogType{logType}}}},
	}))(w.t)
}

// begun runs until eksward has made a call since the mark.
func (w *world) begun(mark int, operation string) {
	w.t.Helper()
	w.until(operation+" is called", func() bool { return w.count(mark, operation) > 0 })
}

func TestOneEditOfManyKindsMakesOneCallForEach(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const more = "subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0aaaaaaaaaaaaaaa2, subnet-0aaaaaaaaaaaaaaa3, subnet-0aaaaaaaaaaaaaaa4]\n"
	w.check(w.StandIn([]spec.Document{w.parse(more + "securityGroups: [sg-0aaaaaaaaaaaaaaa1]")}))
	w.create("subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0aaaaaaaaaaaaaaa2, subnet-0aaaaaaaaaaaaaaa3]\nserviceRole: cluster-role" +
		version("1.35") + "loggingTypes: [api, scheduler]\ntags: {keep: a, drop: b}")
	w.fault(sim.Fault{Kind: "extra-field"})
	text := more + version("1.36") + `
securityGroups: [sg-0aaaaaaaaaaaaaaa1]
loggingTypes: [audit, api]
publicAccessSources: [9.9.9.0/24, 8.8.8.0/24]
tags: {keep: c, new: d}
deletionProtection: true
supportType: STANDARD
zonalShift: true`
	mark, planned := w.mark(), len(w.plan(text).Steps)
	w.apply(text)
	w.wantNoRefusedWrites(mark)
	w.wantCalls(mark, map[string]int{"UpdateClusterConfig": 6, "UpdateClusterVersion": 1})
	equal(t, "steps planned", planned, 8)
	c := w.cluster("shop")
	sameList(t, "logging", w.logTypes("shop"), "api", "audit")
	sameList(t, "sources", c.VPC.PublicAccessCIDRs, "8.8.8.0/24", "9.9.9.0/24")
	equal(t, "the rest", fmt.Sprint(c.Version, userTags(c.Tags), len(c.VPC.SubnetIDs), c.VPC.SecurityGroupIDs, c.DeletionProtection, c.UpgradePolicy, *c.ZonalShiftConfig),
		"1.36map[keep:c new:d] 4 [sg-0aaaaaaaaaaaaaaa1] true {STANDARD} {true}")

	reordered := strings.NewReplacer("9.9.9.0/24, 8.8.8.0/24", "8.8.8.0/24, 9.9.9.0/24", "audit, api", "api, audit").Replace(text)
	equal(t, "steps for another order", len(w.plan(reordered).Steps), 0)
	equal(t, "revision for another order", w.submit(reordered).Revision, 2)
	if strings.Contains(w.log.String(), `"level":"ERROR"`) {
		t.Errorf("an error was logged:\n%s", w.log)
	}
}

func TestUnsetIsNotEmpty(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("labels: {a: b}") + "loggingTypes: [api]\ntags: {a: b}\npublicAccessSources: [8.8.8.0/24]")
	mark := w.mark()
	w.says(strings.Join(w.submit(given).Warnings, "\n"), "loggingTypes is no longer", "nodeGroups is no longer", "tags is no longer")
	w.await("shop", store.Active)
	w.wantNoWrites(mark)

	w.apply(apps("labels: {a: b}") + "loggingTypes: [api]\ntags: {a: b}")
	w.apply(apps("labels: {}") + "loggingTypes: []\ntags: {}\npublicAccessSources: []")
	c := w.cluster("shop")
	equal(t, "what was declared", fmt.Sprint(w.logTypes("shop"), userTags(c.Tags), w.group("shop", "apps").Labels, c.VPC.PublicAccessCIDRs), "[] map[] map[] [0.0.0.0/0]")
}

func TestEndpointGoesPrivateAndComesBackWithItsSources(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "publicAccessSources: [8.8.8.0/24]")
	w.apply(given + "publicAccess: false\npublicAccessSources: []")
	equal(t, "public", w.cluster("shop").VPC.EndpointPublicAccess, false)
	w.apply(given + "publicAccess: true\npublicAccessSources: [9.9.9.0/24]")
	sameList(t, "sources", w.cluster("shop").VPC.PublicAccessCIDRs, "9.9.9.0/24")
}

func TestGroupIsChangedInPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("minSize: 1, maxSize: 3, labels: {a: b, gone: x}, tags: {a: b}, taints: [{key: a, value: b, effect: NoSchedule}, {key: gone, effect: NoExecute}]"))
	mark := w.mark()
	w.apply(apps("minSize: 4, maxSize: 8, labels: {a: c}, tags: {c: d}, taints: [{key: a, value: c, effect: NoSchedule}], nodeRepair: true, updateConfig: {maxUnavailablePercentage: 50}"))
	w.wantCalls(mark, map[string]int{"UpdateNodegroupConfig": 1, "UpdateNodegroupVersion": 0})
	w.wantNoRefusedWrites(mark)
	g := w.group("shop", "apps")
	equal(t, "the group", fmt.Sprint(g.Scaling, g.Labels, userTags(g.Tags), g.Taints, g.NodeRepairConfig.Enabled, *g.UpdateConfig.MaxUnavailablePercentage),
		"{4 8 4} map[a:c] map[c:d] [{a c NO_SCHEDULE}] true 50")
}

func TestLiveSizeBelongsToTheAutoscaler(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("minSize: 1, maxSize: 40, desiredSize: 3"))
	w.autoscale("shop", "apps", 30)
	w.Advance(2 * time.Hour)
	s := w.apply(apps("minSize: 1, maxSize: 50, desiredSize: 3"))
	equal(t, "size", w.group("shop", "apps").Scaling, ekssim.Scaling{MinSize: 1, MaxSize: 50, DesiredSize: 30})
	equal(t, "drift and revisions", len(s.Drift)+s.Revision, 2)

	w.submit(apps("minSize: 1, maxSize: 10, desiredSize: 3, labels: {a: b}"))
	w.says(w.await("shop", store.Blocked).Message, "approval", "shrink")
	g := w.group("shop", "apps")
	equal(t, "before approval", fmt.Sprint(g.Scaling.DesiredSize, g.Labels), "30 map[a:b]")
	w.approve("shop")
	equal(t, "after approval", w.group("shop", "apps").Scaling.DesiredSize, 10)
	w.apply(apps("minSize: 1, maxSize: 10, desiredSize: 4, labels: {a: b}"))
	equal(t, "a size that eksward set needs no approval", w.group("shop", "apps").Scaling.DesiredSize, 4)
}

func TestRemovingAGroupNeedsASingleUseApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	both := given + "nodeGroups: [{nodegroupName: apps}, {nodegroupName: old}]"
	w.create(both)
	before := w.resources()
	w.submit(apps(""))
	w.says(w.await("shop", store.Blocked).Message, "eksward approve shop")
	w.Advance(3 * time.Hour)
	sameList(t, "groups before approval", w.groupNames("shop"), "apps", "old")
	used := w.plan(apps("")).Steps[0].Approval
	w.approve("shop")
	sameList(t, "groups", w.groupNames("shop"), "apps")
	equal(t, "resources gone: the group and its template", len(before)-len(w.resources()), 2)

	w.apply(both)
	w.submit(apps(""))
	must(w.api.Approve(w.ctx, "shop", []string{used}))(t)
	w.await("shop", store.Blocked)
	sameList(t, "groups after an old approval", w.groupNames("shop"), "apps", "old")
}

func TestLooseningApprovalNeedsApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps(""))
	w.submit(given + "nodeGroups: []\npolicy: {approval: auto}")
	s := w.await("shop", store.Blocked)
	sameList(t, "groups", w.groupNames("shop"), "apps")
	i := slices.IndexFunc(s.Steps, func(step store.StepStatus) bool { return step.Action == "loosen-approval" })
	must(w.api.Approve(w.ctx, "shop", []string{s.Steps[i].Approval}))(t)
	w.await("shop", store.Active)
	sameList(t, "groups", w.groupNames("shop"))
}

func TestWhatCannotBeUndoneWaitsForApprovalAndIsNeverUndone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "authenticationMode: CONFIG_MAP\nserviceIpv4Cidr: 192.168.16.0/20")
	const key = "kmsKey: arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab\n"
	mark := w.mark()
	w.submit(given + key + "secretsEncryption: true\nauthenticationMode: API")
	w.await("shop", store.Blocked)
	w.wantNoWrites(mark)
	w.approve("shop")
	c := w.cluster("shop")
	equal(t, "the cluster", fmt.Sprint(c.AccessConfig, len(c.EncryptionConfig), c.Network.ServiceIPv4CIDR), "{API} 1192.168.16.0/20")
	w.wantNoRefusedWrites(mark)
	w.refused(given+key+"authenticationMode: API_AND_CONFIG_MAP", "authenticationMode")
	w.refused(given+"secretsEncryption: false", "neither change nor remove")
}

func TestEditAndItsUndoingEndWhereTheyBegan(t *testing.T) {
	t.Parallel()
	for _, stale := range []bool{false, true} {
		w := newWorld(t)
		a, b := apps("labels: {v: a}")+"loggingTypes: [api]", apps("labels: {v: b, extra: b}")+"loggingTypes: [audit]"
		w.create(a)
		if stale {
			w.fault(sim.Fault{Kind: "stale-read", Service: "eks", Seconds: 40})
		}
		mark := w.mark()
		w.submit(b)
		w.begun(mark, "UpdateClusterConfig")
		w.apply(a)
		w.Advance(2 * time.Hour)
		equal(t, "the end", fmt.Sprint(w.logTypes("shop"), w.group("shop", "apps").Labels, w.status("shop").Revision), "[api] map[v:a] 3")
		w.wantCalls(mark, map[string]int{"UpdateClusterConfig": 2, "UpdateNodegroupConfig": 2})
	}
}

func TestLaggingReadAfterOurOwnUpdateIsNotDrift(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "loggingTypes: [api]\ntags: {a: b}")
	w.fault(sim.Fault{Kind: "stale-read", Service: "eks", Seconds: 90})
	mark := w.mark()
	w.apply(given + "loggingTypes: [audit]\ntags: {a: c}")
	w.Advance(2 * time.Hour)
	equal(t, "the end", fmt.Sprint(w.logTypes("shop"), w.cluster("shop").Tags["a"], w.status("shop").Revision), "[audit]c2")
	equal(t, "writes", len(w.writes(mark)), 2)
}

func TestSomeoneElsesUpdateIsWaitedFor(t *testing.T) {
	t.Parallel()
	for _, trail := range []bool{true, false} {
		w := newWorld(t)
		w.create(given)
		if !trail {
			w.fault(sim.Fault{Kind: "no-trail"})
		}
		update := must(w.eks().UpdateClusterConfig(w.ctx, &eks.UpdateClusterConfigInput{
			Name: aws.String("shop"), ResourcesVpcConfig: &types.VpcConfigRequest{PublicAccessCidrs: []string{"8.8.8.0/24"}},
		}))(t).Update
		w.submit(given + "loggingTypes: [api]")
		w.Advance(30 * time.Second)
		s := w.status("shop")
		equal(t, "phase", s.Phase, store.Updating)
		w.says(s.Message, *update.Id)
		w.await("shop", store.Active)
		sameList(t, "logging", w.logTypes("shop"), "api")
		if slices.ContainsFunc(w.events("shop"), func(e store.Event) bool { return e.Type == "StepFailed" }) {
			t.Errorf("it counted as a failure\n%s", w.story("shop"))
		}
	}
}

func TestConvergesUnderThrottlingAndOddPages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Options{Seed: 7})
	groups := func(label string) string {
		text := given + "nodeGroups:\n"
		for i := range 7 {
			text += fmt.Sprintf("  - {nodegroupName: g%d, labels: {v: %s}}\n", i, label)
		}
		return text
	}
	w.fault(sim.Fault{Kind: sim.FaultThrottle, Service: "eks", Write: new(false), Rate: 1.0 / 3})
	w.fault(sim.Fault{Kind: "empty-pages"})
	w.fault(sim.Fault{Kind: "small-pages"})
	w.create(groups("a"))
	w.clearFaults()
	w.fault(sim.Fault{Kind: "small-pages"})
	w.submit(groups("b"))
	// The third page, and every retry of it, fails.
	w.fault(sim.Fault{Kind: sim.FaultError, Operation: "ListNodegroups", Skip: 2, Count: 12})
	s := w.await("shop", store.Active)
	w.wantCalls(0, map[string]int{"CreateNodegroup": 7, "UpdateNodegroupConfig": 7, "DeleteNodegroup": 0})
	equal(t, "revision", s.Revision, 2)
}

func TestPauseHoldsNewStepsOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + version("1.34"))
	mark := w.mark()
	w.submit(given + version("1.36"))
	w.begun(mark, "UpdateClusterVersion")
	w.says(w.command(routes.Pause, "shop").Message, "already running in EKS goes on")
	w.Advance(3 * time.Hour)
	equal(t, "phase", w.status("shop").Phase, store.Waiting)
	equal(t, "version while paused", w.cluster("shop").Version, "1.35")
	w.command(routes.Resume, "shop")
	w.await("shop", store.Active)
	equal(t, "version", w.cluster("shop").Version, "1.36")
}

func TestPlanShowsTheStepsThatApplyTakes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("") + version("1.34"))
	text := given + version("1.36") + "loggingTypes: [api]\nnodeGroups: [{nodegroupName: apps, diskSize: 50, labels: {a: b}}, {nodegroupName: new}]"
	var planned, taken []string
	for _, step := range w.plan(text).Steps {
		planned = append(planned, step.ID)
		equal(t, step.ID+" rolls", step.Impact == plan.RollsNodes, step.Action == "roll-nodegroup")
	}
	for _, step := range w.apply(text).Steps {
		taken = append(taken, step.ID)
	}
	sameList(t, "steps taken", taken, planned...)
}

func TestIfMatchRefusesAStaleRevision(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given)
	w.apply(given + "tags: {a: b}")
	_, err := w.api.Submit(w.ctx, w.parse(given+"tags: {a: c}"), false, new(1))
	equal(t, "status", client.StatusOf(err), 412)
}
