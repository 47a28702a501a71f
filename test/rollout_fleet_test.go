package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eksward/eksward/internal/api/client"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const (
	fleetGroup = "nodeGroups: [{nodegroupName: main, minSize: 1, maxSize: 1}]\n"
	toNext     = `kubernetesVersion: "1.35"`
	toNewest   = "releaseVersion: latest"
	twoWaves   = "{name: canary, selector: {env: canary}, soak: 30m}, {name: prod, selector: {env: prod}, maxConcurrent: 2}"
)

// fleetSpec is a cluster on 1.34, labelled with the part of its name before the dash.
func fleetSpec(name, rest string) string {
	env, _, _ := strings.Cut(name, "-")
	if !strings.Contains(rest, "kubernetesVersion") {
		rest += version("1.34")
	}
	if !strings.Contains(rest, "nodeGroups") {
		rest += fleetGroup
	}
	if !strings.Contains(rest, "subnets") {
		rest += given
	}
	return fmt.Sprintf("apiVersion: eksward/v1\nkind: Cluster\nmetadata: {name: %s, labels: {env: %s}}\nspec:\n  %s\n", name, env, strings.ReplaceAll(rest, "\n", "\n  "))
}

// createFleet creates clusters side by side. A bare name stands for its fleetSpec.
func (w *world) createFleet(texts ...string) {
	w.t.Helper()
	var docs []spec.Document
	for _, text := range texts {
		if !strings.Contains(text, "\n") {
			text = fleetSpec(text, "")
		}
		docs = append(docs, w.parse(text))
	}
	w.check(w.StandIn(docs))
	for _, doc := range docs {
		must(w.api.Submit(w.ctx, doc, false, nil))(w.t)
	}
	for _, doc := range docs {
		if s := w.status(doc.Metadata.Name); s.Phase != store.Active {
			w.await(s.Name, store.Active)
		}
	}
}

func (w *world) rolloutDoc(name, selector, change, waves string) spec.Rollout {
	w.t.Helper()
	text := fmt.Sprintf("{apiVersion: eksward/v1, kind: Rollout, metadata: {name: %s}, spec: {selector: {%s}, change: {%s}, waves: [%s]}}", name, selector, change, waves)
	return must(spec.Parse([]byte(text)))(w.t).Rollouts[0]
}

// startRollout starts the rollout "up", over the whole fleet.
func (w *world) startRollout(change, waves string) store.RolloutStatus {
	w.t.Helper()
	return must(w.api.StartRollout(w.ctx, w.rolloutDoc("up", "", change, waves)))(w.t)
}

func (w *world) rollout() store.RolloutStatus {
	w.t.Helper()
	return must(w.api.Rollout(w.ctx, "up"))(w.t)
}

// awaitRollout runs until the rollout is in a phase, and fails if it stops in another.
func (w *world) awaitRollout(phase store.RolloutPhase) store.RolloutStatus {
	w.t.Helper()
	for start := w.now(); ; w.Advance(5 * time.Minute) {
		r := w.rollout()
		if r.Phase == phase {
			return r
		}
		if !r.Phase.Moving() || r.Now.Sub(start) > 10*24*time.Hour {
			w.t.Fatalf("want the rollout to be %s; it is %s: %s\n%+v", phase, r.Phase, r.Message, r.Waves)
		}
	}
}

func rolloutMember(r store.RolloutStatus, name string) store.Member {
	for _, wave := range r.Waves {
		if i := slices.IndexFunc(wave.Clusters, func(m store.Member) bool { return m.Name == name }); i >= 0 {
			return wave.Clusters[i]
		}
	}
	return store.Member{}
}

// wantFleetOn checks the clusters' control planes and groups in EKS.
func (w *world) wantFleetOn(v string, names ...string) {
	w.t.Helper()
	for _, name := range names {
		if c, g := w.cluster(name), w.group(name, "main"); c.Version != v || g.Version != v {
			w.t.Errorf("%s is on %s with nodes on %s, want %s", name, c.Version, g.Version, v)
		}
	}
}

func (w *world) rolloutRefusal(err error, status int, words ...string) {
	w.t.Helper()
	if client.StatusOf(err) != status {
		w.t.Fatalf("want status %d, got %v", status, err)
	}
	w.says(err.Error(), words...)
}

func (w *world) rolloutEvents(detailType string) (n int) {
	w.Do(func() {
		for _, e := range w.Events.Published() {
			if e.DetailType == detailType {
				n++
			}
		}
	})
	return n
}

// disruptions lists the upgrades and rolls that EKS began.
func (w *world) disruptions() []sim.Operation {
	return slices.DeleteFunc(w.operations(), func(op sim.Operation) bool {
		return op.Operation != "UpdateClusterVersion" && op.Operation != "UpdateNodegroupVersion"
	})
}

// fleetTrial is a fleet in three accounts, each with windows in its own time zone.
type fleetTrial struct {
	*world
	// hours holds when each cluster's first window opens, in UTC in winter. One of two hours opens every six.
	hours map[string]int
}

func newFleetTrial(t *testing.T, canary, staging, prod int) fleetTrial {
	t.Helper()
	f := fleetTrial{newWorld(t), map[string]int{}}
	homes := []struct {
		account, zone string
		hour          int
	}{{sim.Account, "Europe/Berlin", 4}, {"444455556666", "America/Chicago", 5}, {"777788889999", "Asia/Tokyo", 2}}
	var texts []string
	for i, env := range slices.Concat(slices.Repeat([]string{"canary"}, canary), slices.Repeat([]string{"staging"}, staging), slices.Repeat([]string{"prod"}, prod)) {
		name, home := fmt.Sprintf("%s-%03d", env, i), homes[i%3]
		rest := fmt.Sprintf("subnets: [subnet-0%015xa, subnet-0%015[1]xb]\nserviceRole: cluster-role\n", i) +
			"policy:\n  maintenanceWindows:\n"
		for hour := 5; hour < 24; hour += 6 {
			rest += fmt.Sprintf("  - {start: '%02d:00', end: '%02d:00', timeZone: %s}\n", hour, (hour+2)%24, home.zone)
		}
		if home.account != sim.Account {
			rest += "assumeRoleArn: arn:aws:iam::" + home.account + ":role/eksward-member-us-east-1\n"
		}
		texts, f.hours[name] = append(texts, fleetSpec(name, rest)), home.hour
	}
	f.createFleet(texts...)
	return f
}

// run upgrades the fleet in three waves. The first canary's roll fails at first.
func (f fleetTrial) run(atOnce int) {
	f.t.Helper()
	mark := f.mark()
	f.fault(sim.Fault{Kind: ekssim.FaultFailUpdate, Operation: "UpdateNodegroupVersion", Resource: "canary-000", Code: "PodEvictionFailure"})
	f.startRollout(toNext, fmt.Sprintf(`{name: canary, selector: {env: canary}, soak: 1h}, {name: staging, selector: {env: staging}, maxConcurrent: %d, soak: 1h},
		{name: prod, selector: {env: prod}, maxConcurrent: %[1]d, approval: true}`, atOnce))
	f.says(f.awaitRollout(store.RolloutHalted).Message, "canary-000", "PodEvictionFailure", "eksward rollout resume up")
	f.Advance(6 * time.Hour) // every window opens meanwhile
	for _, c := range must(f.api.List(f.ctx, "env!=canary"))(f.t) {
		if c.Revision != 1 || c.Version != "1.34" {
			f.t.Fatalf("%s is at revision %d on %s, though the canary failed", c.Name, c.Revision, c.Version)
		}
	}
	f.clearFaults()
	must(f.api.Retry(f.ctx, "canary-000", false))(f.t)
	must(f.api.ResumeRollout(f.ctx, "up"))(f.t)
	f.awaitRollout(store.RolloutApproval)
	f.Redeploy()
	must(f.api.ApproveRollout(f.ctx, "up", "prod"))(f.t)
	r := f.awaitRollout(store.RolloutCompleted)
	if r.Done != len(f.hours) || f.rolloutEvents("Rollout Halted") != 1 || f.rolloutEvents("Rollout Approval Needed") != 1 || f.rolloutEvents("Rollout Completed") != 1 {
		f.t.Errorf("%d done, with the log %+v", r.Done, r.Events)
	}
	f.wantCalls(mark, map[string]int{"UpdateClusterVersion": len(f.hours), "UpdateNodegroupVersion": len(f.hours) + 1})
	f.checkEnd()
	f.checkOrder(r)
	f.t.Logf("%d clusters in %s of simulated time", r.Done, r.Ended.Sub(r.Started).Round(time.Minute))
}

func (f fleetTrial) checkEnd() {
	f.t.Helper()
	var all []ekssim.ClusterState
	f.Do(func() { all = f.EKS.Snapshot() })
	accounts := map[string]bool{}
	for _, c := range all {
		if accounts[c.Account] = true; c.Version != "1.35" || c.Nodegroups[0].Version != "1.35" || f.status(c.Name).Revision != 2 {
			f.t.Errorf("%s is on %s with nodes on %s\n%s", c.Name, c.Version, c.Nodegroups[0].Version, f.story(c.Name))
		}
	}
	if len(all) != len(f.hours) || len(accounts) != 3 {
		f.t.Errorf("%d clusters in %d accounts", len(all), len(accounts))
	}
}

// checkOrder holds EKS's own record of the work against the windows, the soaks and the limits.
func (f fleetTrial) checkOrder(r store.RolloutStatus) {
	f.t.Helper()
	ops := f.disruptions()
	if len(ops) < 2*len(f.hours) {
		f.t.Fatalf("EKS shows only %d upgrades and rolls", len(ops))
	}
	var earlierEnded time.Time
	for _, wave := range r.Waves {
		own := slices.DeleteFunc(slices.Clone(ops), func(op sim.Operation) bool { return !strings.HasPrefix(op.Resource, wave.Name) })
		var ended time.Time
		for _, op := range own {
			name, _, _ := strings.Cut(op.Resource, "/")
			if (op.Start.UTC().Hour()-f.hours[name]+24)%6 >= 2 {
				f.t.Errorf("%s of %s began at %s, outside its window", op.Operation, op.Resource, op.Start)
			}
			if op.Start.Before(earlierEnded.Add(time.Hour)) {
				f.t.Errorf("%s of %s began at %s, before the last wave had soaked", op.Operation, op.Resource, op.Start)
			}
			beside := slices.DeleteFunc(slices.Clone(own), func(o sim.Operation) bool { return o.Start.After(op.Start) || !o.End.After(op.Start) })
			if len(beside) > wave.MaxConcurrent {
				f.t.Errorf("%d clusters of %s were changing at %s", len(beside), wave.Name, op.Start)
			}
			if op.End.After(ended) {
				ended = op.End
			}
		}
		earlierEnded = ended
	}
}
