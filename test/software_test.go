package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/reconcile"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const (
	softwareRoles = "arn:aws:iam::" + sim.Account + ":role/"
	// softwareBase is a cluster with nodes, on the user's own subnets.
	softwareBase = given + "kubernetesVersion: \"1.35\"\nnodeGroups: [{nodegroupName: apps}]\n"
)

// liveAddon is one of shop's add-ons, or a blank one.
func (w *world) liveAddon(name string) ekssim.Addon {
	for _, a := range w.cluster("shop").Addons {
		if a.Name == name {
			return a
		}
	}
	return ekssim.Addon{}
}

// liveIdentity is the association of one of shop's service accounts, or a blank one.
func (w *world) liveIdentity(serviceAccount string) ekssim.PodIdentity {
	for _, i := range w.cluster("shop").PodIdentities {
		if i.ServiceAccount == serviceAccount {
			return i
		}
	}
	return ekssim.PodIdentity{}
}

func (w *world) liveRole(arn string) (role iamsim.Role, ok bool) {
	w.Do(func() { role, ok = w.IAM.Role(arn) })
	return role, ok
}

// spanOf finds the first operation of a kind whose resource ends as given.
func (w *world) spanOf(operation, resource string) sim.Operation {
	w.t.Helper()
	for _, o := range w.operations() {
		if o.Operation == operation && strings.HasSuffix(o.Resource, resource) {
			return o
		}
	}
	w.t.Fatalf("no %s of %s", operation, resource)
	return sim.Operation{}
}

func (w *world) wantBefore(first, then sim.Operation) {
	w.t.Helper()
	if then.Start.Before(first.End) {
		w.t.Errorf("%s %s began before %s %s had ended", then.Operation, then.Resource, first.Operation, first.Resource)
	}
}

func (w *world) wantHealthy(s store.Status, want string) store.Condition {
	w.t.Helper()
	i := slices.IndexFunc(s.Conditions, func(c store.Condition) bool { return c.Type == store.Healthy })
	if s.Conditions[i].Status != want {
		w.t.Errorf("want Healthy to be %s: %+v", want, s.Conditions[i])
	}
	return s.Conditions[i]
}

// noticed lets an outside change be seen and dealt with.
func (w *world) noticed(phase store.Phase) store.Status {
	w.t.Helper()
	w.Advance(5 * time.Minute)
	return w.await("shop", phase)
}

func (w *world) currentSpec() spec.Cluster {
	w.t.Helper()
	return must(w.api.Get(w.ctx, "shop", 0))(w.t).Spec
}

// wantQuiet checks that a full check and an hourly one write and adopt nothing.
func (w *world) wantQuiet(name string) {
	w.t.Helper()
	mark, revision := w.mark(), w.status(name).Revision
	w.command(routes.Sync, name)
	w.Advance(70 * time.Minute)
	w.wantNoWrites(mark)
	if s := w.await(name, store.Active); s.Revision != revision || len(s.Drift) > 0 {
		w.t.Errorf("revision %d became %d, with drift %+v", revision, s.Revision, s.Drift)
	}
}

// productionOverLimit compares the time to Active with the critical path: a new role,
// the control plane, the networking add-ons, the nodes and the other add-ons.
func (w *world) productionOverLimit() float64 {
	longest := func(operation string, resources ...string) (d time.Duration) {
		for _, resource := range resources {
			span := w.spanOf(operation, resource)
			d = max(d, span.End.Sub(span.Start))
		}
		return d
	}
	limit := 20*time.Second + longest("CreateCluster", "production") + longest("CreateAddon", "vpc-cni", "kube-proxy", "agent") +
		longest("CreateNodegroup", "system", "data") + longest("CreateAddon", "coredns", "ebs-csi-driver", "provider")
	events := w.events("production")
	active := events[slices.IndexFunc(events, func(e store.Event) bool { return e.Phase == store.Active })]
	return active.Time.Sub(events[0].Time).Seconds() / limit.Seconds()
}

func TestProductionExampleLivesAndLeavesNothing(t *testing.T) {
	w, text := newWorld(t, sandbox.Options{Seed: 1, Region: "eu-west-1"}), example(t, "production.yaml")
	w.check(w.StandIn([]spec.Document{w.parse(text)}))
	before := w.resources()
	created := w.apply(text)
	w.wantHealthy(created, "True")
	if len(created.Addons) != 6 || created.Karpenter == nil || created.OIDCProviderARN == "" || len(created.FargateProfiles) != 1 || len(created.Administrators) != 1 {
		t.Errorf("the status is incomplete: %+v", created.SoftwareStatus)
	}
	w.wantCalls(0, map[string]int{"UpdateAddon": 0, "UpdateNodegroupVersion": 0})
	if ratio := w.productionOverLimit(); ratio > 1.05 {
		t.Errorf("in simulated time, creation took %.3f of its critical path", ratio)
	} else {
		t.Logf("in simulated time, creation took %.3f of its critical path", ratio)
	}

	mark := w.mark()
	w.wantHealthy(w.apply(strings.Replace(text, `"1.35"`, `"1.37"`, 1)), "True")
	w.wantCalls(mark, map[string]int{"UpdateClusterVersion": 2, "UpdateAddon": 10, "UpdateNodegroupVersion": 2}) // the one on latest has nowhere to go
	for _, a := range w.cluster("production").Addons {
		if a.Name == "kube-proxy" && !strings.HasPrefix(a.Version, "v1.37.") || a.Status != "ACTIVE" {
			t.Errorf("%s is %s on %s", a.Name, a.Status, a.Version)
		}
	}
	w.wantQuiet("production")

	exported, _, err := reconcile.NewExporter(w.config(sim.Caller{}), "").Export(w.ctx, "production")
	w.check(err)
	if len(exported.Spec.Addons) != 6 || len(exported.Spec.PodIdentities) != 2 || len(exported.Spec.FargateProfiles) != 1 {
		t.Errorf("the export is incomplete: %s", spec.Encode(exported.Spec))
	}
	w.remove("production")
	if after := w.resources(); !slices.Equal(after, before) {
		t.Errorf("left %q, want %q", after, before)
	}

	w.apply(text)
	exported, _, err = reconcile.NewExporter(w.config(sim.Caller{}), "").Export(w.ctx, "production")
	w.check(err)
	w.command(routes.Release, "production")
	w.Advance(time.Minute)
	mark = w.mark()
	if p := must(w.api.Plan(w.ctx, exported, false))(t); len(p.Steps)+len(p.Drift)+len(p.Refusals) > 0 {
		t.Errorf("the export plans %s", spec.Encode(p))
	}
	w.apply(string(must(spec.MarshalYAML(exported))(t)))
	w.wantNoWrites(mark)
}
