package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/store"
)

func windowTime(t *testing.T, text string) time.Time {
	t.Helper()
	return must(time.Parse(time.RFC3339, text))(t)
}

func windowSpec(v, policy, more string) string {
	return fleetSpec("shop", version(v)+"policy: {"+policy+"}\n"+more)
}

// The sandbox's clock starts on Friday, 2026-12-25, at 00:00 UTC.
const fridayMorning = "maintenanceWindows: [{days: [Fri], start: '03:00', end: '05:00'}]"

func TestAnUpgradeStartsWhenItsWindowOpens(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ policy, from, opens string }{
		"in a time zone": {"maintenanceWindows: [{days: [Fri], start: '14:00', end: '16:00', timeZone: Asia/Kolkata}]", "2026-12-25T00:00:00Z", "2026-12-25T08:30:00Z"},
		"in an hour that the clocks skip": {
			"maintenanceWindows: [{days: [Sun], start: '02:30', end: '04:00', timeZone: America/New_York}]", "2027-03-14T04:00:00Z", "2027-03-14T07:00:00Z",
		},
		"in summer time": {"maintenanceWindows: [{start: '05:00', end: '06:00', timeZone: America/New_York}]", "2027-03-14T04:00:00Z", "2027-03-14T09:00:00Z"},
		"after a freeze, in the part past midnight": {
			"maintenanceWindows: [{start: '22:00', end: '02:00', timeZone: Europe/Berlin}], freezes: [{from: 2026-12-24, to: 2026-12-25}]", "2026-12-25T18:00:00Z", "2026-12-25T23:00:00Z",
		},
		"after a freeze alone": {"freezes: [{from: 2026-12-25}]", "2026-12-25T20:00:00Z", "2026-12-26T00:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, opens := newWorld(t), windowTime(t, c.opens)
			w.fault(sim.Fault{Kind: "miss-schedule"}) // months pass quickly without ticks
			w.Advance(windowTime(t, c.from).Sub(w.now()))
			w.clearFaults()
			w.create(windowSpec("1.34", c.policy, ""))
			w.submit(windowSpec("1.35", c.policy, ""))
			s := w.await("shop", store.Waiting)
			if w.says(s.Message, c.opens); !s.NextWindow.Equal(opens) {
				t.Errorf("the next window is at %s, want %s", s.NextWindow, opens)
			}
			executions, polls := w.executions(), w.Invocations()["poll"]
			if w.Advance(opens.Sub(w.now()) - time.Second); w.executions() != executions || w.Invocations()["poll"] != polls {
				t.Error("an execution ran during the wait")
			}
			w.Advance(time.Hour)
			w.wantFleetOn("1.35", "shop")
			if began := w.disruptions()[0].Start; began.Before(opens) || began.After(opens.Add(6*time.Minute)) {
				t.Errorf("the upgrade began at %s, want %s", began, opens)
			}
		})
	}
}

func TestAStepThatMissesTheWindowWaitsForTheNext(t *testing.T) {
	t.Parallel()
	const policy = "maintenanceWindows: [{start: '01:00', end: '01:08'}, {start: '03:00', end: '03:08'}]"
	w := newWorld(t)
	w.create(windowSpec("1.34", policy, ""))
	w.submit(windowSpec("1.35", policy, ""))
	w.Advance(90 * time.Minute)
	w.says(w.await("shop", store.Waiting).Message, "roll-nodegroup", "2026-12-25T03:00:00Z")
	if w.cluster("shop").Version != "1.35" || w.group("shop", "main").Version != "1.34" {
		t.Fatalf("want just the control plane upgraded\n%s", w.story("shop"))
	}
	w.Advance(2 * time.Hour)
	w.wantFleetOn("1.35", "shop")
}

func TestOnlyDisruptiveStepsWaitForAWindow(t *testing.T) {
	t.Parallel()
	const policy = "approval: auto, " + fridayMorning
	w := newWorld(t)
	w.create(windowSpec("1.34", policy, `nodeGroups:
- {nodegroupName: main, minSize: 1, maxSize: 1}
- {nodegroupName: batch, minSize: 1, maxSize: 1}`))
	w.submit(windowSpec("1.35", policy, `tags: {team: shop}
loggingTypes: [audit]
nodeGroups:
- {nodegroupName: main, minSize: 1, maxSize: 3, labels: {tier: web}, diskSize: 50}
- {nodegroupName: batch, minSize: 1, maxSize: 1, arm: true, instanceType: m7g.large}
- {nodegroupName: extra, minSize: 1, maxSize: 1}`))
	w.await("shop", store.Waiting)
	c, main := w.cluster("shop"), w.group("shop", "main")
	if c.Tags["team"] != "shop" || len(w.logTypes("shop")) != 1 || main.Scaling.MaxSize != 3 || main.Labels["tier"] != "web" {
		t.Errorf("a step that disrupts nothing waited\n%s", w.story("shop"))
	}
	if groups := w.groupNames("shop"); len(w.disruptions()) > 0 || !slices.Equal(groups, []string{"batch", "extra", "main"}) {
		t.Errorf("want the new group, and no upgrade, roll or replacement: %v\n%s", groups, w.story("shop"))
	}
	w.Advance(windowTime(t, "2026-12-25T05:00:00Z").Sub(w.now()))
	w.await("shop", store.Active)
	if w.wantFleetOn("1.35", "shop"); slices.Contains(w.groupNames("shop"), "batch") {
		t.Error("the group was not replaced in the window")
	}
}

func TestAnOverrideOpensTheWindowAndNamesItsAuthor(t *testing.T) {
	t.Parallel()
	const policy = fridayMorning + ", freezes: [{from: 2026-12-25}]"
	w := newWorld(t)
	w.create(windowSpec("1.34", policy, ""))
	w.submit(windowSpec("1.35", policy, ""))
	w.await("shop", store.Waiting)
	alice := sim.Caller{Account: sim.Account, ARN: "arn:aws:iam::" + sim.Account + ":user/alice"}
	must(w.clientFor(alice).Override(w.ctx, "shop", time.Hour))(t)
	w.await("shop", store.Active)
	w.wantFleetOn("1.35", "shop")
	if !slices.ContainsFunc(w.events("shop"), func(e store.Event) bool { return e.Actor == alice.ARN && strings.HasPrefix(e.Message, "override") }) {
		t.Errorf("the log does not name the override's author\n%s", w.story("shop"))
	}
	w.Advance(time.Hour)
	w.submit(windowSpec("1.36", policy, ""))
	w.await("shop", store.Waiting)
}

func TestAStepThatIsRefusedUntilItsWindowClosesSaysWhy(t *testing.T) {
	t.Parallel()
	const policy = "maintenanceWindows: [{start: '01:00', end: '01:30'}, {start: '01:45', end: '02:45'}]"
	w := newWorld(t)
	w.create(windowSpec("1.34", policy, ""))
	w.fault(sim.Fault{Kind: sim.FaultError, Operation: "UpdateClusterVersion", Message: "EKS is unwell"})
	w.submit(windowSpec("1.35", policy, ""))
	w.Advance(windowTime(t, "2026-12-25T01:35:00Z").Sub(w.now()))
	w.says(w.await("shop", store.Blocked).Message, "EKS is unwell", "next window")
	w.clearFaults()
	w.Advance(2 * time.Hour)
	w.await("shop", store.Active)
	w.wantFleetOn("1.35", "shop")
}
