package test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

func TestAFleetGoesUpInThreeWaves(t *testing.T) {
	t.Parallel()
	newFleetTrial(t, 1, 1, 3).run(1)
}

func TestRolloutsThatAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createFleet("canary-1", "prod-1")
	const all = "{name: all}"
	for _, c := range []struct {
		doc   spec.Rollout
		words string
	}{
		{w.rolloutDoc("up", "env: test", toNext, all), "selects no cluster"},
		{w.rolloutDoc("up", "", toNext, "{name: first, selector: {env: canary}}, "+all), "canary-1 is in first and all"},
		{w.rolloutDoc("up", "", toNext, "{name: first, selector: {env: canary}}"), "in no wave: prod-1"},
		{w.rolloutDoc("up", "", `kubernetesVersion: "1.99"`, all), "does not offer 1.99"},
	} {
		_, err := w.api.PlanRollout(w.ctx, c.doc)
		w.rolloutRefusal(err, http.StatusUnprocessableEntity, c.words)
		_, err = w.api.StartRollout(w.ctx, c.doc)
		w.rolloutRefusal(err, http.StatusUnprocessableEntity, c.words)
	}
	preview := must(w.api.PlanRollout(w.ctx, w.rolloutDoc("up", "", toNext, twoWaves)))(t)
	w.says(spec.Encode(preview.Waves[1]), "prod-1", `"from":"1.34","to":"1.35"`)
	if list := must(w.api.Rollouts(w.ctx))(t); len(list) > 0 || w.status("canary-1").Revision != 1 {
		t.Fatalf("a plan or a refusal wrote something: %+v", list)
	}

	w.startRollout(toNext, twoWaves)
	second := w.rolloutDoc("patch", "env: prod", toNewest, all)
	_, err := w.api.StartRollout(w.ctx, second)
	w.rolloutRefusal(err, http.StatusConflict, "prod-1", "eksward rollout abort up")
	_, err = w.api.StartRollout(w.ctx, w.rolloutDoc("up", "", toNext, all))
	w.rolloutRefusal(err, http.StatusConflict, "not over")

	must(w.api.AbortRollout(w.ctx, "up"))(t)
	_, err = w.api.ResumeRollout(w.ctx, "up")
	w.rolloutRefusal(err, http.StatusConflict, "aborted")
	must(w.api.StartRollout(w.ctx, second))(t)
	w.Advance(time.Hour)
	w.wantFleetOn("1.35", "canary-1")
	w.wantFleetOn("1.34", "prod-1")

	// The name and the clusters are free again, and the canary is not upgraded twice.
	w.startRollout(toNext, twoWaves)
	w.awaitRollout(store.RolloutCompleted)
	w.wantFleetOn("1.35", "prod-1")
	w.wantCalls(0, map[string]int{"UpdateClusterVersion": 2})
}

func TestASoakEndsWithAFreshLook(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createFleet("canary-1", "prod-1")
	w.startRollout(toNext, twoWaves)
	ends := w.awaitRollout(store.RolloutSoaking).Waves[0].SoakEnds
	w.Advance(ends.Sub(w.now()) - time.Second)
	w.fault(sim.Fault{Kind: ekssim.FaultDegrade, Resource: "canary-1"}) // no event tells of it
	w.says(w.awaitRollout(store.RolloutHalted).Message, "canary-1 is unhealthy")

	must(w.api.ResumeRollout(w.ctx, "up"))(t)
	w.awaitRollout(store.RolloutHalted)
	w.clearFaults()
	w.Advance(10 * time.Minute)
	if r := w.rollout(); r.Phase != store.RolloutHalted || w.status("prod-1").Revision != 1 {
		t.Fatalf("the rollout went on by itself: %+v", r)
	}
	resumed := must(w.api.ResumeRollout(w.ctx, "up"))(t).Now
	if r := w.awaitRollout(store.RolloutCompleted); r.Waves[1].Started.Before(resumed.Add(30 * time.Minute)) {
		t.Errorf("the canary did not soak again: %+v", r.Waves)
	}
	w.wantFleetOn("1.35", "canary-1", "prod-1")
}

func TestACanaryThatFailsLateHaltsTheExampleRollout(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var texts []string
	for _, name := range []string{"canary-1", "staging-1", "prod-1"} {
		texts = append(texts, strings.Replace(fleetSpec(name, ""), "labels: {", "labels: {team: shop, ", 1))
	}
	w.createFleet(texts...)
	doc := must(spec.Parse([]byte(example(t, "rollout.yaml"))))(t).Rollouts[0]
	doc.Metadata.Name = "up"
	must(w.api.StartRollout(w.ctx, doc))(t)
	w.Advance(4 * time.Hour)
	w.wantFleetOn("1.35", "canary-1", "staging-1")
	w.fault(sim.Fault{Kind: ekssim.FaultDegrade, Resource: "canary-1"})
	w.says(w.awaitRollout(store.RolloutHalted).Message, "canary-1 is unhealthy")
	w.clearFaults()
	must(w.api.ResumeRollout(w.ctx, "up"))(t)
	w.Advance(25 * time.Hour)
	w.wantFleetOn("1.34", "prod-1")
	must(w.api.ApproveRollout(w.ctx, "up", "prod"))(t)
	w.awaitRollout(store.RolloutCompleted)
	w.wantFleetOn("1.35", "prod-1")
}

func TestAWavesApprovalIsUsedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createFleet("canary-1", "prod-1")
	if r := w.startRollout(toNext, "{name: canary, selector: {env: canary}, approval: true}, {name: prod, selector: {env: prod}, approval: true}"); r.Phase != store.RolloutApproval {
		t.Fatalf("%+v", r)
	}
	_, err := w.api.ApproveRollout(w.ctx, "up", "prod")
	w.rolloutRefusal(err, http.StatusConflict, "is canary")
	must(w.api.PauseRollout(w.ctx, "up"))(t)
	if r := must(w.api.ResumeRollout(w.ctx, "up"))(t); r.Phase != store.RolloutApproval {
		t.Fatalf("resume stood in for an approval: %+v", r)
	}
	if r := must(w.api.ApproveRollout(w.ctx, "up", "canary"))(t); r.Waves[0].ApprovedBy != consoleUser || rolloutMember(r, "canary-1").Revision != 2 {
		t.Fatalf("the wave did not start at once: %+v", r)
	}
	w.awaitRollout(store.RolloutApproval)
	_, err = w.api.ApproveRollout(w.ctx, "up", "canary")
	w.rolloutRefusal(err, http.StatusConflict, "is prod")

	// The canary is still watched while the next wave waits.
	w.command(routes.Rollback, "canary-1")
	w.Advance(time.Hour)
	w.says(w.awaitRollout(store.RolloutHalted).Message, "canary-1 was taken back")
	must(w.api.ResumeRollout(w.ctx, "up", "canary-1"))(t)
	w.awaitRollout(store.RolloutApproval)
	w.wantFleetOn("1.34", "canary-1", "prod-1")
}

func TestEveryWaveGetsTheSameRelease(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createFleet("canary-1", "prod-1")
	var releases []string
	w.Do(func() {
		w.EKS.PublishRelease()
		releases = w.EKS.Releases("AL2023_x86_64_STANDARD", "1.34")
	})
	w.startRollout(toNewest, twoWaves)
	w.Do(w.EKS.PublishRelease)
	must(w.api.PauseRollout(w.ctx, "up"))(t)
	if w.Advance(3 * time.Hour); w.status("prod-1").Revision != 1 {
		t.Fatal("a paused rollout changed a cluster")
	}
	must(w.api.ResumeRollout(w.ctx, "up"))(t)
	w.awaitRollout(store.RolloutCompleted)
	w.Advance(2 * time.Hour)
	for _, name := range []string{"canary-1", "prod-1"} {
		if got, want := w.group(name, "main").ReleaseVersion, releases[len(releases)-1]; got != want {
			t.Errorf("%s runs %s, want %s", name, got, want)
		}
	}
	w.wantCalls(0, map[string]int{"UpdateNodegroupVersion": 2, "UpdateClusterVersion": 0})
}

func TestARolloutMeetsClustersInEveryState(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pinned := fleetSpec("prod-pinned", `nodeGroups:
- {nodegroupName: main, minSize: 1, maxSize: 1, version: "1.34"}
- {nodegroupName: kept, minSize: 1, maxSize: 1, version: keep}`)
	w.createFleet("canary-1", pinned, "prod-gone", "prod-paused", "prod-edited", fleetSpec("prod-there", version("1.35")), fleetSpec("prod-ahead", version("1.36")))
	w.startRollout(toNext, twoWaves)
	w.command(routes.Delete, "prod-gone")
	w.command(routes.Pause, "prod-paused")
	w.submit(fleetSpec("prod-edited", "tags: {team: shop}\n"))
	w.Advance(4 * time.Hour)
	w.says(w.rollout().Message, "prod-paused is paused")
	w.command(routes.Resume, "prod-paused")
	r := w.awaitRollout(store.RolloutCompleted)
	for name, want := range map[string]store.MemberState{"prod-gone": store.MemberSkipped, "prod-ahead": store.MemberSkipped, "prod-there": store.MemberDone} {
		if m := rolloutMember(r, name); m.State != want || m.Revision != 0 {
			t.Errorf("want %s with no revision: %+v", want, m)
		}
	}
	w.wantFleetOn("1.35", "prod-pinned", "prod-paused", "prod-edited", "prod-there")
	w.wantFleetOn("1.36", "prod-ahead")
	if w.group("prod-pinned", "kept").Version != "1.34" || w.cluster("prod-edited").Tags["team"] != "shop" {
		t.Error("the rollout moved a kept group, or lost an edit")
	}
	if last := must(w.api.History(w.ctx, "prod-pinned"))(t)[1]; last.Source != "rollout" || last.Author != consoleUser {
		t.Errorf("the revision is %+v", last)
	}
	if w.submit(pinned).Changed {
		t.Error("the file in git undid the rollout")
	}
}

func TestARolloutTakesAnImportedClusterAlong(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createFleet(fleetSpec("prod-1", "imported: true\n"))
	w.startRollout(toNext, "{name: all}")
	w.awaitRollout(store.RolloutCompleted)
	w.wantFleetOn("1.35", "prod-1")
}

func TestACrashRepeatsNoStepOfARollout(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{sim.FaultCrashBefore, sim.FaultCrashAfter, sim.FaultLoseReply, "transaction-conflict"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			names := []string{"canary-1", "prod-1", "prod-2"}
			w.createFleet(names...)
			w.startRollout(toNext, twoWaves)
			for _, operation := range []string{"TransactWriteItems", "PutItem"} {
				w.fault(sim.Fault{Kind: kind, Service: "dynamodb", Operation: operation, Resource: "rollout#", Rate: 0.5})
			}
			w.fault(sim.Fault{Kind: kind, Service: "dynamodb", Operation: "TransactWriteItems", Resource: "cluster#prod", Count: 2})
			w.fault(sim.Fault{Kind: "double-invoke", Operation: "sync"})
			for i := 0; i < 100 && w.rollout().Phase.Moving(); i++ {
				w.Advance(15 * time.Minute)
				w.Redeploy()
			}
			w.awaitRollout(store.RolloutCompleted)
			w.wantFleetOn("1.35", names...)
			var struck int
			w.Do(func() { struck = w.Struck(kind) })
			if n := len(w.disruptions()); n != 2*len(names) || struck < 4 {
				t.Errorf("%d upgrades and rolls, with %d faults", n, struck)
			}
			for _, name := range names {
				if revision := w.status(name).Revision; revision != 2 {
					t.Errorf("%s is at revision %d", name, revision)
				}
			}
		})
	}
}
