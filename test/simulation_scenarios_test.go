package test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/store"
)

// refereed starts a scenario that must break no invariant.
func refereed(t *testing.T, slowdown float64) *referee {
	t.Parallel()
	r := simulationWorld(t, 1, slowdown)
	t.Cleanup(func() {
		if len(r.broken) > 0 {
			t.Error(strings.Join(r.broken, "\n"))
		}
	})
	return r
}

func TestAStoppedExecutionIsRecoveredWithBackoffUntilTheFifth(t *testing.T) {
	r := refereed(t, 2)
	r.submit(given)
	r.Advance(time.Minute)
	last := time.Duration(0)
	for stop := 1; stop <= 5; stop++ {
		running := r.running()
		if len(running) != 1 {
			t.Fatalf("%d executions run before stop %d, want 1", len(running), stop)
		}
		r.Do(func() { r.SFN.Abort(running[0].ARN) })
		stopped, applies := r.now(), r.Invocations()["apply"]
		if stop < 5 {
			r.until("the work goes on", func() bool { return r.Invocations()["apply"] > applies })
			pause := r.now().Sub(stopped)
			if pause <= last {
				t.Errorf("the pause after stop %d is %s, want more than %s", stop, pause, last)
			}
			last = pause
		}
	}
	r.says(r.await("shop", store.Blocked).Message, "5 executions", "ABORTED", "eksward retry shop")
	executions := r.executions()
	if r.Advance(3 * time.Hour); r.executions() > executions {
		t.Error("a blocked cluster started an execution")
	}
	r.command(routes.Retry, "shop")
	r.finish(store.Active)
	r.wantCalls(0, map[string]int{"CreateCluster": 1})
}

func TestTheScheduleRecoversAStoppedExecutionWhoseEventIsLost(t *testing.T) {
	r := refereed(t, 0.1)
	r.submit(given)
	r.Advance(10 * time.Second)
	r.fault(sim.Fault{Kind: "lose-event"})
	running := r.running()
	r.Do(func() { r.SFN.Abort(running[0].ARN) })
	r.finish(store.Active)
	r.says(r.story("shop"), "LeaseRecovered", "ended as ABORTED")
}

func TestAnExecutionThatNeverStartsIsRecoveredUntilTheFifth(t *testing.T) {
	r := refereed(t, 0.1)
	refuse := sim.Fault{Kind: sim.FaultError, Operation: "StartExecution"}
	r.fault(refuse)
	r.submit(given)
	r.Advance(12 * time.Minute)
	r.clearFaults()
	r.finish(store.Active)

	r.fault(refuse)
	r.submit(given + "tags: {team: shop}")
	r.says(r.await("shop", store.Blocked).Message, "5 executions", "never started", "eksward retry shop")
	r.clearFaults()
	r.command(routes.Retry, "shop")
	if r.finish(store.Active); r.cluster("shop").Tags["team"] != "shop" {
		t.Error("the submission was lost")
	}
}

func TestRedeployingDuringOperationsRepeatsNothing(t *testing.T) {
	r := refereed(t, 0.1)
	for _, text := range []string{sweepGiven, strings.Replace(sweepGiven, "1.34", "1.35", 1)} {
		r.submit(text)
		r.until("the revision is applied", func() bool {
			r.Redeploy()
			return r.record().Status.AppliedRevision == r.record().Status.Revision
		})
	}
	r.wantCalls(0, map[string]int{"CreateCluster": 1, "CreateNodegroup": 1, "UpdateClusterVersion": 1, "UpdateNodegroupVersion": 1})
	if got := r.group("shop", "apps").Version; got != "1.35" || r.executions() != 2 {
		t.Errorf("the group is on %s after %d executions, want 1.35 after 2", got, r.executions())
	}
}

func TestTheDailyScanFindsASubmissionWhoseStreamRecordWasLost(t *testing.T) {
	r := refereed(t, 0.1)
	r.Advance(10 * time.Minute) // past the day's scan
	r.fault(sim.Fault{Kind: "lose-record"})
	r.putSpec("shop", given)
	if r.Advance(time.Hour); r.record() != nil {
		t.Fatal("the stream record arrived")
	}
	r.Advance(23 * time.Hour)
	r.finish(store.Active)
}

func TestASubmissionDuringADeletionWaitsForIt(t *testing.T) {
	for name, submit := range map[string]func(*referee, string){
		"api":     func(r *referee, text string) { r.submit(text) },
		"PutItem": func(r *referee, text string) { r.putSpec("shop", text) },
	} {
		t.Run(name, func(t *testing.T) {
			r := refereed(t, 0.1)
			r.apply(sweepGiven)
			old := r.cluster("shop")
			r.consentToDeletion()
			r.command(routes.Delete, "shop")
			r.Advance(5 * time.Second)
			submit(r, given+"tags: {life: second}")
			if s := r.status("shop"); s.Phase != store.Deleting || s.Revision != 1 {
				t.Fatalf("the record is %s at revision %d, want Deleting at 1", s.Phase, s.Revision)
			}
			r.finish(store.Active)
			if c := r.cluster("shop"); c.Tags["life"] != "second" || c.Tags[plan.OwnerTag] == old.Tags[plan.OwnerTag] || len(c.Nodegroups) > 0 {
				t.Errorf("want a new cluster from the second spec, got tags %v and %d groups", c.Tags, len(c.Nodegroups))
			}
		})
	}
}

func TestAnOldExecutionLeavesAReusedNameAlone(t *testing.T) {
	r := refereed(t, 0.1)
	r.apply(sweepGiven)
	// One cleanup handler freezes with its intents stored, and wakes long after its cluster has gone.
	r.fault(sim.Fault{Kind: sim.FaultStall, Operation: "DeleteNodegroup", Caller: "eksward", Seconds: 3600, Count: 1})
	r.fault(sim.Fault{Kind: "outlive", Count: 1})
	r.consentToDeletion()
	r.command(routes.Delete, "shop")
	r.Advance(time.Second)
	old := r.running()[0]
	r.await("shop", store.Deleted)

	r.submit(sweepGiven)
	r.Advance(10 * time.Second)
	states := sfn.NewFromConfig(r.config(sim.Caller{}))
	must(states.StartExecution(r.ctx, &sfn.StartExecutionInput{StateMachineArn: &old.StateMachineARN, Name: aws.String("again"), Input: &old.Input}))(t)
	if r.Advance(time.Second); len(r.running()) != 1 {
		t.Errorf("%d executions run, want only the new record's", len(r.running()))
	}
	r.finish(store.Active)
	mark, events := r.mark(), r.record().Events
	r.Advance(time.Hour)
	r.wantNoWrites(mark)
	if r.Struck("outlive") != 1 || r.record().Events != events || r.group("shop", "apps").Status != "ACTIVE" {
		t.Errorf("want the frozen handler to wake and change nothing\n%s", r.story("shop"))
	}
}

func TestSomebodyElsesClusterOfTheSameNameIsNeitherChangedNorDeleted(t *testing.T) {
	r := refereed(t, 0.1)
	r.check(r.createOutside("shop"))
	r.Advance(5 * time.Minute)
	r.submit(given + "tags: {team: shop}")
	r.finish(store.Blocked)
	r.says(r.status("shop").Message, "eksward did not create it")
	r.consentToDeletion()
	r.remove("shop")
	r.wantNoWrites(0)
}

func TestACallThatIsPausedAfterACrashKeepsItsToken(t *testing.T) {
	r := refereed(t, 0.1)
	r.tokens = map[string]string{}
	r.fault(sim.Fault{Kind: "stale-read", Operation: "CreateRouteTable", Seconds: 60, Count: 1})
	r.fault(sim.Fault{Kind: sim.FaultCrashAfter, Operation: "CreateRouteTable", Count: 1})
	r.submit("{}")
	for r.Struck(sim.FaultCrashAfter) == 0 {
		r.Advance(time.Second)
	}
	r.command(routes.Pause, "shop")
	r.Advance(15 * time.Second)
	r.command(routes.Resume, "shop")
	r.finish(store.Active)
	if tables := strings.Count(strings.Join(r.resources(), "\n"), "ec2:route-table") - r.foreignOf("ec2:route-table"); tables != 4 {
		t.Errorf("there are %d route tables, want a public one and one for each of three zones", tables)
	}
}

func (r *referee) foreignOf(kind string) (n int) {
	for key, foreign := range r.foreign {
		if foreign && strings.HasPrefix(key, kind+" ") {
			n++
		}
	}
	return n
}

func TestADeletionWaitsForANewClusterThatReadsMiss(t *testing.T) {
	r := refereed(t, 0.1)
	r.submit("subnets: [" + strings.Join(chaosSubnets, ", ") + "]")
	for r.count(0, "CreateCluster") == 0 {
		r.Advance(time.Second)
	}
	r.fault(sim.Fault{Kind: "stale-read", Service: "eks", Seconds: 30})
	r.consentToDeletion()
	r.command(routes.Delete, "shop")
	r.finish(store.Deleted)
	r.wantCalls(0, map[string]int{"DeleteCluster": 1, "DeleteRole": 1})
}

func TestAnAddonStaysInTheInventoryUntilItsClusterHasGone(t *testing.T) {
	r := refereed(t, 2)
	r.apply(given)
	r.submit(given + "addons: [{name: kube-proxy}]")
	r.until("the add-on is being created", func() bool { return r.count(0, "CreateAddon") > 0 })
	r.consentToDeletion()
	r.command(routes.Delete, "shop")
	for r.record().Live() {
		r.Advance(time.Minute)
		r.judgeInventory()
	}
}

func TestANameThatIsTakenBetweenTwoPollsEndsTheWaitAndLeaksNothing(t *testing.T) {
	for _, deleter := range []string{"eksward", "console"} {
		t.Run(deleter, func(t *testing.T) {
			r := refereed(t, 0.1)
			r.apply("{}")
			r.consentToDeletion()
			if deleter == "console" {
				must(r.eks().DeleteCluster(r.ctx, &eks.DeleteClusterInput{Name: aws.String("shop")}))(t)
			} else {
				r.command(routes.Delete, "shop")
			}
			for r.createOutside("shop") != nil {
				r.Advance(100 * time.Millisecond)
			}
			if deleter == "console" {
				r.finish(store.Blocked)
				r.command(routes.Delete, "shop")
			}
			if r.finish(store.Deleted); r.cluster("shop").Status != "ACTIVE" {
				t.Error("the new cluster of the name was not left alone")
			}
		})
	}
}

func TestAReplacementWhoseTaintFailsKeepsItsSubmission(t *testing.T) {
	r := refereed(t, 0.1)
	r.apply(sweepGiven)
	r.fault(sim.Fault{Kind: "fail-update", Operation: "UpdateNodegroupConfig", Count: 1, Message: chaosCause})
	sweepReplace(r)
	r.finish(store.Blocked)
	r.says(r.status("shop").Message, "taint-nodegroup", chaosCause)
	r.command(routes.Retry, "shop")
	r.finish(store.Active)
	if groups := r.cluster("shop").Nodegroups; len(groups) != 1 || groups[0].CapacityType != "SPOT" || r.record().Status.Revision != 2 {
		t.Errorf("want only the spot successor, at revision 2\n%s", r.story("shop"))
	}
}

func TestAGroupWhoseRemovalIsCalledOffLosesTheLabelsThatWereDropped(t *testing.T) {
	r := refereed(t, 0.1)
	r.apply(sweepGiven)
	r.submit(sweepGiven[:strings.Index(sweepGiven, "nodeGroups")] + "nodeGroups: []")
	r.finish(store.Blocked)
	r.apply(strings.Replace(sweepGiven, "{tier: web}", "{}", 1))
	if labels := r.group("shop", "apps").Labels; len(labels) > 0 {
		t.Errorf("the group keeps the labels %v", labels)
	}
}
