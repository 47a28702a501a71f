package test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/api/client"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/reconcile"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const imported = "imported: true\n"

// byHand makes the cluster that a spec describes, as a person would.
func (w *world) byHand(text string) {
	w.t.Helper()
	w.check(w.StandIn([]spec.Document{w.parse(imported + text)}))
}

// onRanchersTemplate adds a group as Rancher makes one: on a version of its shared template.
func (w *world) onRanchersTemplate(name string) (id string) {
	w.t.Helper()
	w.Do(func() { id = w.EC2.SeedLaunchTemplate(w.at, ec2sim.LaunchTemplate{Name: "rancher-managed-lt-shop"}) })
	must(w.ec2().CreateLaunchTemplateVersion(w.ctx, &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateId: &id, LaunchTemplateData: templateWithType("t3.large")}))(w.t)
	w.consoleGroup(name, &types.LaunchTemplateSpecification{Id: &id, Version: aws.String("2")})
	w.outlast(time.Minute)
	return id
}

func TestImportEndsActiveAndWritesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byHand("nodeGroups: []\nloggingTypes: [api]")
	w.consoleLogging("audit", true)
	w.Advance(time.Second)
	w.submit(imported)
	w.Advance(2 * time.Second)
	equal(t, "phase during its update", w.status("shop").Phase, store.Updating)
	equal(t, "applied", w.await("shop", store.Active).AppliedRevision, 1)
	w.command(routes.Release, "shop")
	w.Advance(25 * time.Hour)
	equal(t, "phase", w.status("shop").Phase, store.Deleted)

	w.apply(imported + "network: {nat: none}")
	equal(t, "a deletion only releases", must(w.api.PlanDelete(w.ctx, "shop"))(t).Releases, true)
	w.says(w.remove("shop").Message, "released")
	w.skip(31 * 24 * time.Hour)
	w.wantNoWrites(0)
	equal(t, "the cluster", w.cluster("shop").Status, "ACTIVE")
	_, err := w.api.Status(w.ctx, "shop")
	equal(t, "the record after 30 days", client.StatusOf(err), http.StatusNotFound)
}

func TestStaleRancherFileIsImportedWithoutAWrite(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"adopt", "revert", "report"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			w.byHand(version("1.36") + "loggingTypes: [api]\nnodeGroups: [{nodegroupName: web, minSize: 1, maxSize: 40, desiredSize: 30}, {nodegroupName: unlisted}]")
			must(w.eks().UpdateClusterConfig(w.ctx, &eks.UpdateClusterConfigInput{
				Name: aws.String("shop"), ResourcesVpcConfig: &types.VpcConfigRequest{PublicAccessCidrs: []string{"8.8.8.0/24"}},
			}))(t)
			w.outlast(time.Minute)
			file := strings.NewReplacer("imported: false", "imported: true\n  ipFamily: ipv6\n  policy: {drift: "+policy+"}", "billing", "shop", "ap-south-1", "us-east-1").
				Replace(example(t, "rancher/config.yaml"))
			preview := w.plan(file)
			w.says(fmt.Sprint(preview.Warnings, preview.Drift), "publicAccessSources", "8.8.8.0/24", "desiredSize", "kubernetesVersion", "nodeGroups[batch]", "nodeGroups[web].maxSize")
			w.submit(file)
			equal(t, "needs approval", w.settle("shop").Phase == store.Blocked, policy == "revert")
			w.submit(file)
			w.Advance(25 * time.Hour)
			w.wantNoWrites(0)
			if policy != "revert" {
				w.apply(strings.Replace(file, "\n  tags: {}\n", "\n  tags: {a: b}\n", 1))
				equal(t, "a later edit's writes", fmt.Sprint(len(w.writes(0)), w.cluster("shop").Tags), "1 map[a:b]")
				equal(t, "size", w.group("shop", "web").Scaling.DesiredSize, 30)
				sameList(t, "sources", w.cluster("shop").VPC.PublicAccessCIDRs, "8.8.8.0/24")
			}
		})
	}
}

func TestImportedGroupsAreUpgradedWhateverTheirTemplate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byHand(version("1.35") + "nodeGroups: [{nodegroupName: bare, maxSize: 1, minSize: 1, desiredSize: 1}]")
	users := w.usersTemplate(ec2sim.LaunchTemplate{InstanceType: "m5.large"})
	w.consoleGroup("users", &types.LaunchTemplateSpecification{Id: &users})
	ranchers := w.onRanchersTemplate("ranchers")
	file := func(v, instanceType string) string {
		return imported + version(v) + "nodeGroups: [{nodegroupName: bare}, {nodegroupName: users}, {nodegroupName: ranchers, instanceType: " + instanceType + "}]"
	}
	equal(t, "revision", w.apply(file("1.35", "t3.large")).Revision, 1)
	w.wantNoWrites(0)
	equal(t, "steps for blanks", len(w.plan(imported+version("1.35")+"nodeGroups: [{nodegroupName: bare, securityGroups: [], resourceTags: {}}, "+
		"{nodegroupName: users, securityGroups: []}, {nodegroupName: ranchers, securityGroups: []}]").Steps), 0)
	w.apply(file("1.36", "t3.large"))
	equal(t, "versions", w.versions("shop"), "1.36 bare=1.36 ranchers=1.36 users=1.36")
	for _, instanceType := range []string{"m5.large", "m6i.large", "c5.large"} {
		w.apply(file("1.36", instanceType))
	}
	template := w.template(w.group("shop", "ranchers"))
	equal(t, "Rancher's template", fmt.Sprint(template.ID, template.InstanceType, w.templateVersions(ranchers), w.templateVersions(users)), ranchers+"c5.large5 1")
	w.wantNoRefusedWrites(0)
}

func TestExistingClusterNeedsImportedAndOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byHand("")
	w.submit("loggingTypes: [api]")
	w.says(w.await("shop", store.Blocked).Message, "imported: true")
	w.remove("shop")
	w.submit("loggingTypes: [api]")
	w.await("shop", store.Blocked)
	w.apply(imported + "loggingTypes: [api]")
	w.wantNoWrites(0)

	must(w.api.Own(w.ctx, "shop", false))(t)
	equal(t, "owned", w.await("shop", store.Active).Cluster.Owned, true)
	w.remove("shop")
	if _, exists := w.find("shop"); exists {
		t.Error("the cluster is still there")
	}
}

// handlerTransport sends requests straight to a handler.
type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if r.Body == nil {
		r.Body = http.NoBody
	}
	h.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func TestSecondDeploymentCannotTouchWhatTheFirstHolds(t *testing.T) {
	t.Parallel()
	first := newWorld(t)
	first.apply("nodeGroups: [{nodegroupName: apps}]")
	second := *first
	second.api = must(client.New(client.Options{
		Endpoint: sandbox.Endpoint, Region: "us-east-1", Credentials: first.config(sim.Caller{}).Credentials,
		Transport: handlerTransport{must(first.Deploy("second", wiring.Options{}))(t)},
	}))(t)
	mark, before := first.mark(), first.resources()
	second.submit("loggingTypes: [api]")
	second.says(second.await("shop", store.Blocked).Message, "another deployment", "--take-over")
	second.remove("shop")
	second.submit(imported)
	second.await("shop", store.Blocked)
	_, err := second.api.Own(first.ctx, "shop", false)
	equal(t, "own without --take-over", client.StatusOf(err), http.StatusConflict)
	first.wantNoWrites(mark)

	must(second.api.Own(first.ctx, "shop", true))(t)
	second.await("shop", store.Active)
	mark = first.mark()
	first.submit("nodeGroups: []\nloggingTypes: [audit]")
	first.says(first.await("shop", store.Blocked).Message, "another deployment")
	first.remove("shop")
	first.wantNoWrites(mark)
	sameList(t, "resources", first.resources(), before...)
}

// randomCluster makes a cluster directly in AWS, with settings that follow from the seed.
func (w *world) randomCluster(r *rand.Rand) {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	text := version(pick("1.33", "1.35", "1.36")) + pick("", "loggingTypes: [audit, api]\n") + pick("", "tags: {Team: 'a b', n: '010'}\n") +
		pick("", "publicAccess: false\nprivateAccess: true\n", "publicAccessSources: [9.9.9.0/24, 8.8.8.8/32]\n") + "nodeGroups:\n  - {nodegroupName: first}\n"
	for i := range r.IntN(3) {
		text += fmt.Sprintf("  - {nodegroupName: g%d, %s, %s}\n", i,
			pick("instanceType: m7g.large", "instanceTypes: [m5.large, m6i.large]", "requestSpotInstances: true, spotInstanceTypes: [c5.large]", "amiType: BOTTLEROCKET_x86_64"),
			pick("labels: {a.io/b: '1.30'}", "diskSize: 80", "minSize: 0, maxSize: 5, desiredSize: 0"))
	}
	w.byHand(text)
	name, group := aws.String("shop"), aws.String("first")
	for _, change := range []func(){
		func() { w.onRanchersTemplate("ranchers") },
		func() {
			id := w.usersTemplate(ec2sim.LaunchTemplate{Version: 2, ImageID: pick("", "ami-0aaaaaaaaaaaaaaa1"), InstanceType: pick("", "m5.large")})
			w.consoleGroup("users", &types.LaunchTemplateSpecification{Id: &id, Version: aws.String("$Latest")})
		},
		func() {
			must(w.eks().UpdateNodegroupConfig(w.ctx, &eks.UpdateNodegroupConfigInput{
				ClusterName: name, NodegroupName: group, UpdateConfig: &types.NodegroupUpdateConfig{MaxUnavailablePercentage: aws.Int32(25)},
				Taints: &types.UpdateTaintsPayload{AddOrUpdateTaints: []types.Taint{{Key: aws.String("k"), Effect: types.TaintEffectPreferNoSchedule}}},
			}))(w.t)
		},
		func() {
			next := string(spec.Version(w.cluster("shop").Version).Add(1))
			must(w.eks().UpdateClusterVersion(w.ctx, &eks.UpdateClusterVersionInput{Name: name, Version: &next}))(w.t)
		},
		func() {
			must(w.eks().CreateAddon(w.ctx, &eks.CreateAddonInput{ClusterName: name, AddonName: aws.String("eks-pod-identity-agent")}))(w.t)
		},
	} {
		if r.IntN(2) == 0 {
			change()
			w.outlast(20 * time.Minute) // a group whose nodes cannot join takes that long to fail
		}
	}
}

func TestExportThenApplyPlansAndWritesNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(16) {
		w := newWorld(t, sandbox.Options{Seed: seed})
		w.randomCluster(rand.New(rand.NewPCG(seed, 0)))
		doc, _, err := reconcile.NewExporter(w.config(sim.Caller{}), "").Export(w.ctx, "shop")
		w.check(err)
		file := string(must(spec.MarshalYAML(doc))(t))
		preview := w.plan(file)
		if len(preview.Steps)+len(preview.Drift)+len(preview.Refusals) > 0 {
			t.Fatalf("seed %d plans %+v for\n%s", seed, preview, file)
		}
		w.apply(file)
		w.Advance(2 * time.Hour)
		w.wantNoWrites(0)
		equal(t, "revision", w.status("shop").Revision, 1)
	}
}

func TestADeletionThatOvertakesOwnIsRefusedAndReleasesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byHand("")
	w.apply(imported)
	w.fault(sim.Fault{Kind: sim.FaultThrottle, Operation: "TagResource"})
	must(w.api.Own(w.ctx, "shop", false))(t)
	_, err := w.api.Command(w.ctx, routes.Delete, "shop", nil)
	w.says(fmt.Sprint(err), "own has not tagged the cluster yet")
	w.putDeletion("shop")
	w.Advance(time.Minute)
	w.says(w.status("shop").Condition(store.Accepted).Message, "own has not tagged the cluster yet")
	w.clearFaults()
	equal(t, "owned", w.await("shop", store.Active).Cluster.Owned, true)
}

func TestALaggingReadDoesNotTurnTheDeletionOfAnOwnedClusterIntoARelease(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.byHand("")
	w.apply(imported)
	must(w.api.Own(w.ctx, "shop", false))(t)
	w.until("the tag shows", func() bool { return w.status("shop").Cluster.Owned })
	w.fault(sim.Fault{Kind: "stale-read", Service: "eks", Seconds: 25})
	w.says(spec.Encode(must(w.api.PlanDelete(w.ctx, "shop"))(t).Steps), "does not show the owner tag yet", "delete-cluster")
	w.remove("shop")
	if _, exists := w.find("shop"); exists {
		t.Errorf("the cluster is still there\n%s", w.story("shop"))
	}
}

func TestAClusterThatTakesAnImportsNameIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, owned := range map[string]bool{"imported": false, "about to be owned": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.byHand(given + "nodeGroups: []")
			w.apply(imported + "tags: {}\npolicy: {drift: revert}")
			w.command(routes.Pause, "shop")
			if owned {
				must(w.api.Own(w.ctx, "shop", false))(t)
			}
			must(w.eks().DeleteCluster(w.ctx, &eks.DeleteClusterInput{Name: aws.String("shop")}))(t)
			w.Advance(time.Hour)
			w.check(w.createOutside("shop"))
			w.Advance(time.Hour)
			w.command(routes.Resume, "shop")
			w.submit(imported + "tags: {team: shop}")
			w.says(w.await("shop", store.Blocked).Message, "another has taken its name", "eksward release shop")
			w.remove("shop")
			w.wantNoWrites(0)
		})
	}
}

func TestATakeOverDoesNotPassToALaterClusterOfTheName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	tagAsRivals := func() { w.consoleTag(plan.OwnerTag, "otherdeploy/abcdefabcdef") }
	w.byHand(given + "nodeGroups: []")
	tagAsRivals()
	w.submit(imported)
	w.await("shop", store.Blocked)
	w.command(routes.Pause, "shop")
	must(w.api.Own(w.ctx, "shop", true))(t)
	must(w.eks().DeleteCluster(w.ctx, &eks.DeleteClusterInput{Name: aws.String("shop")}))(t)
	w.Advance(time.Hour)
	w.check(w.createOutside("shop"))
	tagAsRivals()
	w.Advance(time.Hour)
	w.command(routes.Resume, "shop")
	w.submit(imported + "tags: {team: shop}")
	w.says(w.await("shop", store.Blocked).Message, "another deployment")
	w.wantNoWrites(0)
}
