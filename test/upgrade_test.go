package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eksward/eksward/internal/api/client"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/store"
)

func (w *world) versions(cluster string) string {
	c := w.cluster(cluster)
	text := c.Version
	for _, g := range c.Nodegroups {
		text += " " + g.Name + "=" + g.Version
	}
	return text
}

// mostAtOnce is the most operations of a kind that ran at the same time.
func (w *world) mostAtOnce(operation string) (most int) {
	all := w.operations()
	for _, a := range all {
		n := 0
		for _, b := range all {
			if a.Operation == operation && b.Operation == operation && !b.Start.After(a.Start) && b.End.After(a.Start) {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}

func TestOneEditUpgradesEverything(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	file := example(t, "three-groups.yaml")
	w.apply(file)
	mark := w.mark()
	s := w.apply(strings.Replace(file, "1.33", "1.36", 1))
	equal(t, "versions", w.versions("shop"), "1.36 apps=1.36 batch=1.36 system=1.36")
	w.wantCalls(mark, map[string]int{"UpdateClusterVersion": 3, "UpdateNodegroupVersion": 3, "CreateLaunchTemplateVersion": 0})
	w.wantNoRefusedWrites(mark)
	equal(t, "rolls at once", w.mostAtOnce("UpdateNodegroupVersion"), 3)
	w.says(w.group("shop", "apps").ReleaseVersion, "1.36.")
	if left := s.Cluster.RollbackUntil.Sub(s.Now); left < 6*24*time.Hour || left > 7*24*time.Hour || s.Cluster.SupportEnds.Year() != 2028 {
		t.Errorf("status shows %+v", s.Cluster)
	}
}

func TestGroupsAreLevelledOnlyAsTheSkewRuleNeeds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		strict bool
		to     string
		rolls  int
	}{"five minors": {false, "1.37", 2}, "strict": {true, "1.35", 3}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create(apps("maxSize: 1") + version("1.32"))
			if c.strict {
				w.fault(sim.Fault{Kind: "strict-skew"})
			}
			mark := w.mark()
			w.apply(apps("maxSize: 1") + version(c.to))
			equal(t, "versions", w.versions("shop"), c.to+" apps="+c.to)
			w.wantCalls(mark, map[string]int{"UpdateNodegroupVersion": c.rolls})
		})
	}
}

func TestPinnedGroupsStay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	groups := func(pin string) string {
		return given + "policy: {maxParallelRolls: 1}\nnodeGroups: [{nodegroupName: a, maxSize: 1}, {nodegroupName: b, maxSize: 1}," +
			" {nodegroupName: kept, version: keep}, {nodegroupName: pinned, maxSize: 1, version: '" + pin + "'}]"
	}
	w.create(groups("1.33") + version("1.33"))
	w.refused(groups("1.33")+version("1.37"), "nodeGroups[pinned].version", "minors behind")
	w.refused(groups("1.34")+version("1.33"), "nodeGroups[pinned].version")
	w.apply(groups("1.34") + version("1.35"))
	equal(t, "versions", w.versions("shop"), "1.35 a=1.35 b=1.35 kept=1.33 pinned=1.34")
	equal(t, "rolls at once", w.mostAtOnce("UpdateNodegroupVersion"), 1)
	w.refused(groups("1.33")+version("1.35"), "never downgrades")
	w.refused(groups("1.34")+version("1.34"), "never downgrades", "eksward rollback shop")
}

func TestSecondGroupRollsWhileTheFirstDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	groups := func(cluster, a, b string) string {
		return given + version(cluster) + fmt.Sprintf("nodeGroups: [{nodegroupName: a, desiredSize: 6, version: '%s'}, {nodegroupName: b, version: '%s'}]", a, b)
	}
	w.create(groups("1.35", "1.35", "1.35"))
	w.apply(groups("1.36", "1.35", "1.35"))
	mark := w.mark()
	w.submit(groups("1.36", "1.36", "1.35"))
	w.begun(mark, "UpdateNodegroupVersion")
	equal(t, "the spec during the roll", must(w.api.Get(w.ctx, "shop", 0))(t).Spec.NodeGroups[0].Version, "1.36")
	w.submit(groups("1.36", "1.36", "1.36"))
	w.Advance(15 * time.Second)
	w.wantCalls(mark, map[string]int{"UpdateNodegroupVersion": 2})
	s := w.await("shop", store.Active)
	equal(t, "versions", w.versions("shop"), "1.36 a=1.36 b=1.36")
	equal(t, "revision", s.Revision, 4)
}

func TestInsightBlocksUntilForced(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + version("1.35"))
	w.fault(sim.Fault{Kind: "upgrade-insight", Message: "Move off the removed API"})
	w.submit(given + version("1.36") + "loggingTypes: [api]")
	w.says(w.await("shop", store.Blocked).Message, "Move off the removed API", "eksward retry shop --force")
	sameList(t, "what does not depend on it", w.logTypes("shop"), "api")
	must(w.api.Retry(w.ctx, "shop", false))(t)
	w.await("shop", store.Blocked)
	w.wantCalls(0, map[string]int{"UpdateClusterVersion": 0})
	must(w.api.Retry(w.ctx, "shop", true))(t)
	w.await("shop", store.Active)
	equal(t, "version", w.versions("shop"), "1.36")
}

func TestUpgradeWaitsForFreeAddresses(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + version("1.35"))
	w.Do(func() {
		for _, id := range []string{"subnet-0aaaaaaaaaaaaaaa1", "subnet-0aaaaaaaaaaaaaaa2"} {
			for n := 1 << 16; n > 0; n /= 2 {
				w.EC2.TakeAddresses(w.at, id, n)
			}
		}
	})
	w.submit(given + version("1.36"))
	w.says(w.await("shop", store.Blocked).Message, "0 free addresses")
	w.Do(func() { w.EC2.FreeAddresses(w.at, "subnet-0aaaaaaaaaaaaaaa1", 20) })
	w.Advance(2 * time.Hour)
	equal(t, "version", w.versions("shop"), "1.36")
}

func TestRollbackTakesNodesBackFirstAndOnlyOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("maxSize: 1") + version("1.35"))
	_, err := w.api.Command(w.ctx, routes.Rollback, "shop", nil)
	equal(t, "a rollback without an upgrade", client.StatusOf(err), 409)
	file := apps("maxSize: 1") + version("1.36")
	w.apply(file)

	mark := w.mark()
	equal(t, "revision", w.command(routes.Rollback, "shop").Revision, 3)
	w.await("shop", store.Active)
	equal(t, "versions", w.versions("shop"), "1.35 apps=1.35")
	equal(t, "first write", w.writes(mark)[0].Operation, "UpdateNodegroupVersion")
	w.wantNoRefusedWrites(mark)

	mark = w.mark()
	preview := w.plan(file + "tags: {a: b}")
	equal(t, "where the file is behind", fmt.Sprintf("%s", preview.Behind), `[{kubernetesVersion "1.36" "1.35"}]`)
	w.apply(file + "tags: {a: b}")
	equal(t, "writes for the file from git", len(w.writes(mark)), 1)

	must(w.api.Submit(w.ctx, w.parse(file), true, nil))(t)
	w.await("shop", store.Active)
	equal(t, "versions after --overwrite", w.versions("shop"), "1.36 apps=1.36")
	w.skip(8 * 24 * time.Hour)
	_, err = w.api.Command(w.ctx, routes.Rollback, "shop", nil)
	w.says(fmt.Sprint(err), "window")
}

func TestConsoleUpgradeThatWasOnlyReportedCanBeRolledBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + version("1.35") + "policy: {drift: revert}")
	upgrade := func() {
		must(w.eks().UpdateClusterVersion(w.ctx, &eks.UpdateClusterVersionInput{Name: new("shop"), Version: new("1.36")}))(t)
		w.outlast(time.Hour)
	}
	upgrade()
	w.command(routes.Rollback, "shop")
	w.await("shop", store.Active)
	equal(t, "version", w.versions("shop"), "1.35")
	upgrade()
	equal(t, "version after a second upgrade", w.versions("shop"), "1.36")
	w.wantCalls(0, map[string]int{"UpdateClusterVersion": 1})
}

func TestReleaseVersions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	releases := func(v string) (all []string) {
		w.Do(func() { all = w.EKS.Releases("AL2023_x86_64_STANDARD", v) })
		return all
	}
	newest := func(v string) string { return releases(v)[len(releases(v))-1] }
	groups := func(pin string) string {
		return given + "nodeGroups: [{nodegroupName: follows, maxSize: 1, releaseVersion: latest}, {nodegroupName: pinned, maxSize: 1, releaseVersion: " + pin +
			"}, {nodegroupName: plain, maxSize: 1}]"
	}
	oldest, first := releases("1.35")[0], newest("1.35")
	w.create(groups(oldest) + version("1.35"))
	w.Do(w.EKS.PublishRelease)
	w.Advance(9 * time.Hour)
	for name, want := range map[string]string{"follows": newest("1.35"), "pinned": oldest, "plain": first} {
		equal(t, name, w.group("shop", name).ReleaseVersion, want)
	}
	w.refused(groups(oldest)+version("1.36"), "releaseVersion", "not a release of 1.36")
	mark := w.mark()
	w.apply(groups(releases("1.36")[0]) + version("1.36"))
	w.wantNoRefusedWrites(mark)
	for name, want := range map[string]string{"follows": newest("1.36"), "pinned": releases("1.36")[0], "plain": newest("1.36")} {
		equal(t, name, w.group("shop", name).ReleaseVersion, want)
	}
}

func TestAL2IsNamedBeforeTheFirstHop(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("amiType: AL2_x86_64, maxSize: 1") + version("1.32"))
	text := apps("amiType: AL2_x86_64, maxSize: 1") + version("1.34")
	preview := w.plan(text)
	w.says(fmt.Sprint(preview.Refusals), "AL2", "1.32")
	equal(t, "steps", len(preview.Steps), 0)
	w.refused(text, "amiType")

	mark := w.mark()
	w.submit(apps("amiType: AL2023_x86_64_STANDARD, maxSize: 1") + version("1.34"))
	w.await("shop", store.Blocked)
	s := w.approve("shop")
	equal(t, "the group", fmt.Sprint(len(s.NodeGroups), s.NodeGroups[0].AMIType, s.NodeGroups[0].Version), "1AL2023_x86_64_STANDARD1.34")
	w.wantCalls(mark, map[string]int{"UpdateNodegroupVersion": 0, "CreateNodegroup": 1})
}

func TestFailedRollBlocksOnceAndIsForcedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	groups := given + "nodeGroups: [{nodegroupName: stuck, maxSize: 1}, {nodegroupName: fine, maxSize: 1}]"
	w.create(groups + version("1.35"))
	w.fault(sim.Fault{Kind: "fail-update", Resource: "stuck", Code: "PodEvictionFailure"})
	mark := w.mark()
	w.submit(groups + version("1.36"))
	w.says(w.await("shop", store.Blocked).Message, "stuck", "PodEvictionFailure", "eksward retry shop", "--force")
	w.Advance(26 * time.Hour)
	equal(t, "versions", w.versions("shop"), "1.36 fine=1.36 stuck=1.35")
	w.wantCalls(mark, map[string]int{"UpdateNodegroupVersion": 2})

	must(w.api.Retry(w.ctx, "shop", false))(t)
	w.await("shop", store.Blocked)
	must(w.api.Retry(w.ctx, "shop", true))(t)
	w.await("shop", store.Active)
	equal(t, "versions", w.versions("shop"), "1.36 fine=1.36 stuck=1.36")

	w.submit(groups + version("1.37"))
	w.says(w.await("shop", store.Blocked).Message, "PodEvictionFailure") // the force was for one roll
}

func TestFixSubmittedDuringABadRollIsAppliedWhenItEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("instanceType: t3.large"))
	w.fault(sim.Fault{Kind: "fail-update", Count: 1, Code: "NodeCreationFailure"})
	mark := w.mark()
	w.submit(apps("instanceType: m5.large"))
	w.begun(mark, "UpdateNodegroupVersion")
	equal(t, "accepted at once", w.submit(apps("instanceType: m6i.large")).Revision, 3)
	w.await("shop", store.Active)
	equal(t, "type", w.template(w.group("shop", "apps")).InstanceType, "m6i.large")
	w.wantCalls(mark, map[string]int{"CreateLaunchTemplateVersion": 2, "UpdateNodegroupVersion": 2})
	w.wantNoRefusedWrites(mark)
}

func TestRollbackRaisesALaggingGroupOnlyAfterTheControlPlane(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("maxSize: 1") + version("1.34"))
	w.submit(apps("maxSize: 1") + version("1.36"))
	w.until("the last hop begins", func() bool { return w.count(0, "UpdateClusterVersion") == 2 })
	w.command(routes.Pause, "shop")
	w.Advance(time.Hour)
	equal(t, "versions while paused", w.versions("shop"), "1.36 apps=1.34")

	mark := w.mark()
	w.command(routes.Rollback, "shop")
	w.command(routes.Resume, "shop")
	w.await("shop", store.Active)
	equal(t, "versions", w.versions("shop"), "1.35 apps=1.35")
	w.wantNoRefusedWrites(mark)
}

func TestRollbackWaitsForANewerGroupThatIsToBeDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("maxSize: 1") + version("1.35"))
	w.apply(apps("maxSize: 1") + version("1.36"))
	w.submit(given + "nodeGroups: []" + version("1.36"))
	w.await("shop", store.Blocked)
	mark := w.mark()
	w.command(routes.Rollback, "shop")
	w.await("shop", store.Blocked)
	w.wantNoWrites(mark)
	w.approve("shop")
	equal(t, "versions", w.versions("shop"), "1.35")
}
