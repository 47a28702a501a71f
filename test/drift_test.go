package test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/reconcile"
	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/store"
)

// delivery is how long an event takes to arrive.
const delivery = 3 * time.Second

func templateWithType(instanceType string) *ec2types.RequestLaunchTemplateData {
	return &ec2types.RequestLaunchTemplateData{InstanceType: ec2types.InstanceType(instanceType), EbsOptimized: aws.Bool(true)}
}

func (w *world) consoleTag(key, value string) {
	w.t.Helper()
	must(w.eks().TagResource(w.ctx, &eks.TagResourceInput{ResourceArn: new(w.cluster("shop").Cluster.ARN), Tags: map[string]string{key: value}}))(w.t)
}

// consoleGroup creates a group beside apps, as a person would.
func (w *world) consoleGroup(name string, template *types.LaunchTemplateSpecification) {
	w.t.Helper()
	model := w.cluster("shop").Nodegroups[0]
	must(w.eks().CreateNodegroup(w.ctx, &eks.CreateNodegroupInput{
		ClusterName: aws.String("shop"), NodegroupName: &name, NodeRole: &model.NodeRole, Subnets: model.Subnets, LaunchTemplate: template,
	}))(w.t)
}

// outlast runs until some time after the last operation that was begun has ended.
func (w *world) outlast(by time.Duration) {
	all := w.operations()
	w.Advance(all[len(all)-1].End.Add(by).Sub(w.now()))
}

func (w *world) lastRevision() store.Revision {
	w.t.Helper()
	history := must(w.api.History(w.ctx, "shop"))(w.t)
	return history[len(history)-1]
}

func TestConsoleChangeIsShownAtOnceAndFollowsThePolicy(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"adopt", "revert", "report"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			file := given + "loggingTypes: [api]\npolicy: {drift: " + policy + "}\n"
			w.create(file)
			mark := w.mark()
			w.consoleLogging("audit", true)
			w.Advance(delivery + 2*time.Second)
			s := w.status("shop")
			equal(t, "phase", s.Phase, store.Updating)
			w.says(s.Message, "Logging", consoleUser)
			w.outlast(15 * time.Second)
			switch s = w.status("shop"); policy {
			case "adopt":
				equal(t, "revision", fmt.Sprint(w.lastRevision().Author, w.lastRevision().Changed, s.AppliedRevision), consoleUser+"[loggingTypes] 2")
				w.wantNoWrites(mark)
			case "revert":
				w.wantCalls(mark, map[string]int{"UpdateClusterConfig": 1})
			case "report":
				d := s.Drift[0]
				equal(t, "drift", fmt.Sprintf("%s %s %s %s %s", d.Path, d.Desired, d.Observed, d.Actor, s.Phase), `loggingTypes ["api"] ["api","audit"] `+consoleUser+" Active")
				equal(t, "Drifted", s.Condition(store.Drifted).Status, store.True)
			}
			w.await("shop", store.Active)
			w.apply(file + "tags: {a: b}")
			w.Advance(25 * time.Hour)
			equal(t, "logging in the end", len(w.logTypes("shop")) == 1, policy == "revert")
			equal(t, "drift in the end", len(w.status("shop").Drift) == 1, policy == "report")
		})
	}
}

func TestPolicyByField(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("minSize: 1, maxSize: 4, desiredSize: 2, labels: {a: b}") +
		"tags: {team: shop}\npolicy: {drift: report, driftOverrides: {'nodeGroups[*].labels': revert, nodeGroups.apps.minSize: adopt, tags: revert}}")
	must(w.eks().UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: aws.String("shop"), NodegroupName: aws.String("apps"), Labels: &types.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{"a": "x"}},
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: aws.Int32(3), MaxSize: aws.Int32(9), DesiredSize: aws.Int32(5)},
	}))(t)
	w.consoleTag("team", "other")
	w.consoleTag("foreign", "yes")
	w.Advance(5 * time.Minute)
	w.says(w.await("shop", store.Blocked).Message, "approval", "remove-foreign-tags")
	g := w.group("shop", "apps")
	equal(t, "before approval", fmt.Sprint(g.Labels, g.Scaling, userTags(w.cluster("shop").Tags)), "map[a:b] {3 9 5} map[foreign:yes team:shop]")
	s := w.approve("shop")
	equal(t, "tags", fmt.Sprint(userTags(w.cluster("shop").Tags)), "map[team:shop]")
	equal(t, "drift", fmt.Sprint(len(s.Drift), s.Drift[0].Path), "1nodeGroups[apps].maxSize")
	equal(t, "adopted", *must(w.api.Get(w.ctx, "shop", 0))(t).Spec.NodeGroups[0].MinSize, 3)
}

func TestConsoleUpgradeIsNeverUndone(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"adopt", "revert", "report"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			file := func(v string) string { return apps("maxSize: 1") + version(v) + "policy: {drift: " + policy + "}\n" }
			w.create(file("1.35"))
			mark := w.mark()
			must(w.eks().UpdateClusterVersion(w.ctx, &eks.UpdateClusterVersionInput{Name: aws.String("shop"), Version: aws.String("1.36")}))(t)
			w.Advance(5 * time.Minute)
			equal(t, "phase", w.status("shop").Phase, store.Updating)
			equal(t, "status", w.await("shop", store.Active).Cluster.Version, "1.36")
			w.apply(file("1.35"))
			_, _ = w.api.Submit(w.ctx, w.parse(file("1.35")), true, nil) // refused or not, it must not downgrade
			w.Advance(3 * time.Hour)
			w.wantNoWrites(mark)
			w.apply(file("1.36"))
			equal(t, "versions", w.versions("shop"), "1.36 apps=1.36")
		})
	}
}

func TestGroupAddedInTheConsole(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"adopt", "revert", "report"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			file := apps("") + "policy: {drift: " + policy + "}\n"
			w.create(file)
			mark := w.mark()
			w.consoleGroup("extra", nil)
			w.Advance(delivery + 2*time.Second)
			w.says(string(w.status("shop").Phase)+" "+w.status("shop").Message, "Updating", "extra", consoleUser)
			w.outlast(15 * time.Second)
			s := w.settle("shop")
			w.wantNoWrites(mark)
			switch policy {
			case "adopt":
				equal(t, "author", w.lastRevision().Author, consoleUser)
				equal(t, "where the file is behind", w.plan(file).Behind[0].Path, "nodeGroups[extra]")
				w.apply(file + "tags: {a: b}")
				equal(t, "writes for the file from git", len(w.writes(mark)), 1)
			case "revert":
				equal(t, "phase", s.Phase, store.Blocked)
				w.approve("shop")
				sameList(t, "groups", w.groupNames("shop"), "apps")
			case "report":
				equal(t, "drift", fmt.Sprint(s.Drift[0].Path, " ", s.Drift[0].Actor), "nodeGroups[extra] "+consoleUser)
				w.submit(given + "nodeGroups: []\npolicy: {drift: report}")
				w.await("shop", store.Blocked)
				w.approve("shop")
				sameList(t, "groups", w.groupNames("shop"), "extra")
			}
		})
	}
}

func TestGroupDeletedInTheConsole(t *testing.T) {
	t.Parallel()
	for policy, groups := range map[string]int{"adopt": 0, "revert": 1, "report": 0} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			file := apps("labels: {a: b}") + "policy: {drift: " + policy + "}\n"
			w.create(file)
			must(w.eks().DeleteNodegroup(w.ctx, &eks.DeleteNodegroupInput{ClusterName: aws.String("shop"), NodegroupName: aws.String("apps")}))(t)
			w.Advance(delivery + 2*time.Second)
			w.says(string(w.status("shop").Phase)+" "+w.status("shop").Message, "Updating", "apps", consoleUser)
			w.await("shop", store.Active)
			s := w.apply(file + "tags: {a: b}")
			equal(t, "groups", len(w.groupNames("shop")), groups)
			equal(t, "reported", len(s.Drift) == 1, policy == "report")
			if !slices.ContainsFunc(w.events("shop"), func(e store.Event) bool { return e.Type == "Drift" && e.Actor == consoleUser }) {
				t.Errorf("no event names the actor\n%s", w.story("shop"))
			}
		})
	}
}

func TestFailedConsoleGroupIsReportedAndTheRestSyncs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("") + "loggingTypes: []")
	id := w.usersTemplate(ec2sim.LaunchTemplate{ImageID: "ami-0aaaaaaaaaaaaaaa1"})
	w.consoleGroup("broken", &types.LaunchTemplateSpecification{Id: &id})
	w.outlast(time.Minute)
	w.consoleLogging("api", true)
	w.Advance(2 * time.Minute)
	s := w.await("shop", store.Active)
	w.says(s.Condition(store.Healthy).Message, "broken", "CREATE_FAILED", "NodeCreationFailure")
	sameList(t, "adopted logging", must(w.api.Get(w.ctx, "shop", 0))(t).Spec.LoggingTypes, "api")
}

func TestEndStateDoesNotDependOnEvents(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault sim.Fault
		actor string
	}{
		"lost":    {sim.Fault{Kind: "lose-event"}, "unknown"},
		"doubled": {sim.Fault{Kind: "double-event"}, consoleUser},
		"late":    {sim.Fault{Kind: "delay-event", Seconds: 200}, consoleUser},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create(given + "loggingTypes: []")
			w.fault(c.fault)
			w.consoleLogging("api", true)
			w.Advance(70 * time.Minute)
			equal(t, "revision", fmt.Sprint(w.lastRevision().Revision, w.lastRevision().Author, w.status("shop").Phase), "2"+c.actor+"Active")
		})
	}
}

func TestEventsThatMeanNothingStartNoWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("") + "loggingTypes: []")
	equal(t, "executions for a create", w.executions(), 1)
	w.apply(apps("labels: {a: b}") + "loggingTypes: [api]\ntags: {a: b}")
	_, err := w.eks().UpdateClusterVersion(w.ctx, &eks.UpdateClusterVersionInput{Name: aws.String("shop"), Version: aws.String("1.99")})
	if err == nil {
		t.Fatal("the call should fail")
	}
	mark := w.mark()
	for _, detail := range []any{"text", map[string]any{"eventName": 7}, map[string]any{"eventName": "DeleteCluster", "requestParameters": map[string]any{"name": "other"}}} {
		w.Do(func() {
			w.Emit(sim.Event{Scope: w.at, Source: "aws.eks", DetailType: "AWS API Call via CloudTrail", Detail: detail})
		})
	}
	w.Advance(30 * time.Second)
	equal(t, "executions", w.executions(), 2)
	w.wantCalls(mark, map[string]int{"DescribeCluster": 0})
}

func TestBurstOfEventsCostsAFewObservations(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "tags: {n: '0'}")
	mark := w.mark()
	for n := range 100 {
		w.consoleTag("n", strconv.Itoa(n+1))
		w.Advance(100 * time.Millisecond)
	}
	w.Advance(time.Minute)
	if n := w.count(mark, "DescribeCluster"); n > 12 {
		t.Errorf("%d observations", n)
	}
	equal(t, "adopted", must(w.api.Get(w.ctx, "shop", 0))(t).Spec.Tags["n"], "100")
}

func TestFightIsReportedAfterThreeReverts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "tags: {team: shop}\npolicy: {drift: revert}")
	mark := w.mark()
	for range 6 {
		w.consoleTag("team", "other")
		w.Advance(2 * time.Minute)
	}
	w.Advance(5 * time.Hour)
	w.wantCalls(mark, map[string]int{"TagResource": 3})
	w.says(w.status("shop").Condition(store.Drifted).Message, "fight", consoleUser)
	must(w.api.Retry(w.ctx, "shop", false))(t)
	w.await("shop", store.Active)
	equal(t, "the tag after retry", w.cluster("shop").Tags["team"], "shop")
}

func TestUsersChangeWinsOverTheConsoles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "tags: {team: shop}")
	w.fault(sim.Fault{Kind: "no-trail"})
	w.consoleTag("team", "console")
	w.apply(given + "tags: {team: user}")
	equal(t, "tag", w.cluster("shop").Tags["team"], "user")
	if !slices.ContainsFunc(w.events("shop"), func(e store.Event) bool { return e.Type == "Overruled" }) {
		t.Errorf("no event says so\n%s", w.story("shop"))
	}
}

func TestClusterDeletedOutsideIsNeverRecreatedUnasked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "policy: {drift: revert}")
	mark := w.mark()
	must(w.eks().DeleteCluster(w.ctx, &eks.DeleteClusterInput{Name: aws.String("shop")}))(t)
	w.Advance(time.Minute)
	w.says(w.await("shop", store.Blocked).Message, "deleted outside", consoleUser)
	w.submit(given + "tags: {a: b}")
	must(w.api.Retry(w.ctx, "shop", false))(t)
	w.Advance(25 * time.Hour)
	w.wantNoWrites(mark)
	must(w.api.Retry(w.ctx, "shop", true))(t)
	w.await("shop", store.Active)
	equal(t, "the new cluster's tag", w.cluster("shop").Tags["a"], "b")
}

func TestHourlyCheckReadsEKSOnlyAndFindsIllHealth(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(example(t, "three-groups.yaml"))
	mark, executions := w.mark(), w.executions()
	w.Advance(20 * time.Hour)
	for _, c := range w.calls()[mark:] {
		if c.Service == "ec2" || c.Service == "iam" {
			t.Errorf("the hourly check calls %s", c.Operation)
		}
	}
	w.wantCalls(mark, map[string]int{"ListNodegroups": 20})
	w.fault(sim.Fault{Kind: "degrade", Resource: "batch", Code: "AsgInstanceLaunchFailures"})
	w.Advance(6 * time.Hour)
	w.says(w.status("shop").Condition(store.Healthy).Message, "batch", "AsgInstanceLaunchFailures")
	w.wantCalls(mark, map[string]int{"DescribeVpcs": 1})
	equal(t, "executions", w.executions(), executions)
}

func TestSyncChecksNow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "tags: {team: shop}\npolicy: {drift: report}")
	w.Advance(5 * time.Minute)
	w.fault(sim.Fault{Kind: "no-trail"})
	w.consoleTag("team", "console")
	w.command(routes.Sync, "shop")
	s := w.await("shop", store.Active)
	if len(s.Drift) != 1 || s.Drift[0].Actor != "unknown" {
		t.Errorf("the drift is %+v", s.Drift)
	}
}

func TestRollOntoAVersionMadeInTheConsoleIsDrift(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("maxSize: 1, instanceType: t3.large") + "policy: {drift: revert}")
	id := w.group("shop", "apps").LaunchTemplate.ID
	must(w.ec2().CreateLaunchTemplateVersion(w.ctx, &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateId: &id, SourceVersion: new("1"), LaunchTemplateData: templateWithType("m5.large")}))(t)
	must(w.eks().UpdateNodegroupVersion(w.ctx, &eks.UpdateNodegroupVersionInput{
		ClusterName: aws.String("shop"), NodegroupName: aws.String("apps"), LaunchTemplate: &types.LaunchTemplateSpecification{Id: &id, Version: new("2")},
	}))(t)
	w.Advance(time.Minute)
	w.await("shop", store.Active)
	equal(t, "type", w.template(w.group("shop", "apps")).InstanceType, "t3.large")
	w.wantCalls(0, map[string]int{"UpdateNodegroupVersion": 1})
}

func TestOldEventLeavesANewClusterOfTheNameUntouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "loggingTypes: []")
	w.fault(sim.Fault{Kind: "delay-event", Seconds: 3600})
	w.consoleLogging("api", true)
	w.Advance(time.Minute)
	w.remove("shop")
	w.apply(given + "loggingTypes: []")
	mark, executions := w.mark(), w.executions()
	w.Advance(2 * time.Hour)
	w.wantNoWrites(mark)
	equal(t, "executions and revision", fmt.Sprint(w.executions(), w.status("shop").Revision), fmt.Sprint(executions, 1))
}

func TestEventsArePublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fault(sim.Fault{Kind: sim.FaultError, Operation: "PutEvents", Count: 20})
	w.create(apps("") + "tags: {a: b}")
	w.consoleTag("a", "c")
	w.Advance(time.Minute)
	w.submit(given + "nodeGroups: []")
	w.await("shop", store.Blocked)
	w.approve("shop")
	w.Advance(10 * time.Minute)
	var kinds, phases []string
	w.Do(func() {
		for _, e := range w.Events.Published() {
			var d reconcile.Detail
			w.check(json.Unmarshal(e.Detail, &d))
			equal(t, "source and cluster", e.Source+" "+d.Cluster, "eksward shop")
			if kinds = append(kinds, e.DetailType); d.Type == "PhaseChanged" {
				phases = append(phases, string(d.Phase))
			}
		}
	})
	w.says(strings.Join(kinds, "\n"), "Drift Detected", "Cluster Blocked", "Approval Needed", "Approval Granted")
	w.says(strings.Join(phases, " "), "Pending Creating Active", "Blocked Updating Active")
}
