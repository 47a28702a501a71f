package test

import (
	"strings"
	"testing"
	"time"

	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/store"
)

func TestWhatWasAdoptedSurvivesBeingDroppedAndPutBackBetweenPasses(t *testing.T) {
	t.Parallel()
	const file = sweepGiven + "policy: {approval: auto}\n"
	groups := file[strings.Index(file, "nodeGroups"):strings.Index(file, "policy")]
	for name, between := range map[string]string{
		"the tags":   strings.Replace(file, "tags: {team: shop}\n", "", 1),
		"one group":  strings.Replace(file, groups, "nodeGroups: []\n", 1),
		"the groups": strings.Replace(file, groups, "", 1),
	} {
		t.Run(name, func(t *testing.T) {
			r := refereed(t, 0.1)
			r.apply(file)
			sweepConsoleChanges(r)
			r.consoleGroup("theirs", nil)
			r.finish(store.Active)
			mark := r.mark()
			r.submit(between)
			equal(t, "planned steps", len(r.plan(file).Steps), 0)
			r.apply(file)
			r.finish(store.Active)
			r.wantNoWrites(mark)
		})
	}
}

func TestAGroupThatIsPutBackAfterItsDeletionFailedIsMadeAgain(t *testing.T) {
	t.Parallel()
	for name, settles := range map[string]bool{"while it is being deleted": false, "after the failure": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.create(apps("maxSize: 1"))
			w.fault(sim.Fault{Kind: ekssim.FaultFailDelete, Count: 1})
			w.submit(given + "nodeGroups: []")
			w.await("shop", store.Blocked)
			must(w.api.Approve(w.ctx, "shop", nil))(t)
			if w.Advance(5 * time.Second); settles {
				w.await("shop", store.Blocked)
			}
			w.submit(apps("maxSize: 1"))
			w.says(w.await("shop", store.Blocked).Message, "approval")
			w.approve("shop")
			equal(t, "the group", w.group("shop", "apps").Status, "ACTIVE")
			w.wantQuiet("shop")
		})
	}
}

func TestSoftwareThatIsPutBackAfterItsDeletionFailedIsMadeAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ with, without, create string }{
		"a profile": {"fargateProfiles: [{name: jobs, selectors: [{namespace: jobs}]}]", "fargateProfiles: []", "CreateFargateProfile"},
		"an add-on": {"addons: [{name: kube-proxy}]", "addons: [{name: kube-proxy, uninstall: true}]", "CreateAddon"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.create(apps("maxSize: 1") + c.with)
			w.fault(sim.Fault{Kind: ekssim.FaultFailDelete, Count: 1})
			w.submit(apps("maxSize: 1") + c.without)
			w.await("shop", store.Blocked)
			must(w.api.Approve(w.ctx, "shop", nil))(t)
			w.await("shop", store.Blocked)
			if w.submit(apps("maxSize: 1") + c.with); w.settle("shop").Phase == store.Blocked {
				w.approve("shop")
			}
			equal(t, "healthy", w.await("shop", store.Active).Condition(store.Healthy).Status, store.True)
			w.wantCalls(0, map[string]int{c.create: 2})
			w.wantQuiet("shop")
		})
	}
}

func TestAHalfDeletedSuccessorIsMadeAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps(onDemand))
	w.replacing(apps(onArm))
	w.fault(sim.Fault{Kind: ekssim.FaultFailDelete, Count: 1})
	w.submit(apps(onDemand))
	w.await("shop", store.Blocked)
	w.submit(apps(onArm))
	w.says(w.await("shop", store.Blocked).Message, "approval")
	successor := w.approve("shop").NodeGroups[0].EKSName
	sameList(t, "groups", w.groupNames("shop"), successor)
	equal(t, "the successor", w.group("shop", successor).Status+" "+w.group("shop", successor).AMIType, "ACTIVE AL2023_ARM_64_STANDARD")
}
