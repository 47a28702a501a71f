package test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const addonsCore = "addons: [{name: vpc-cni}, {name: kube-proxy}, {name: coredns}]\n"

func TestNetworkingComesBeforeNodesAndTheRestAfter(t *testing.T) {
	w := newWorld(t)
	w.wantHealthy(w.create(softwareBase+addonsCore), "True")
	nodes := w.spanOf("CreateNodegroup", "apps")
	w.wantBefore(w.spanOf("CreateAddon", "vpc-cni"), nodes)
	w.wantBefore(w.spanOf("CreateAddon", "kube-proxy"), nodes)
	w.wantBefore(nodes, w.spanOf("CreateAddon", "coredns"))
}

func TestCorednsWithoutNodesWaitsForCapacity(t *testing.T) {
	w := newWorld(t)
	s := w.create(given + addonsCore)
	if took := w.now().Sub(w.spanOf("CreateCluster", "shop").End); took > 5*time.Minute {
		t.Errorf("Active came %s after the control plane", took)
	}
	for range 2 { // while it is CREATING, and once it is DEGRADED
		w.wantHealthy(s, "True")
		if s.Addons[0].Name != "coredns" || s.Addons[0].Message != "waiting for capacity" {
			t.Errorf("got %+v", s.Addons[0])
		}
		w.Advance(2 * time.Hour)
		s = w.await("shop", store.Active)
	}
	w.apply(given + addonsCore + "nodeGroups: [{nodegroupName: apps}]")
	if s = w.noticed(store.Active); s.Addons[0].Status != "ACTIVE" || s.Addons[0].Message != "" {
		t.Errorf("with nodes: %+v", s.Addons[0])
	}
}

func TestEBSDriverGetsARoleThatWorks(t *testing.T) {
	for name, first := range map[string]string{"at creation": "ebsCSIDriver: true", "later": "ebsCSIDriver: false"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create(softwareBase + first)
			w.wantHealthy(w.apply(softwareBase+"ebsCSIDriver: true"), "True")
			arn := w.liveIdentity("ebs-csi-controller-sa").RoleARN
			if role, _ := w.liveRole(arn); !role.HasPolicy("AmazonEBSCSIDriverPolicy") || w.liveAddon("aws-ebs-csi-driver").Status != "ACTIVE" {
				t.Errorf("the role is %+v and the add-on %+v", role, w.liveAddon("aws-ebs-csi-driver"))
			}
			w.apply(softwareBase + "ebsCSIDriver: false")
			w.wantQuiet("shop")
			if _, kept := w.liveRole(arn); !kept || w.liveAddon("aws-ebs-csi-driver").Status != "ACTIVE" {
				t.Error("false took the driver or its role away")
			}
			w.submit(softwareBase + "addons: [{name: aws-ebs-csi-driver, uninstall: true}]")
			w.await("shop", store.Blocked)
			w.approve("shop")
			if _, kept := w.liveRole(arn); kept || w.liveAddon("aws-ebs-csi-driver").Name != "" {
				t.Error("uninstall left the driver or its role")
			}
		})
	}
}

func TestAnAddonTakesTheUsersRole(t *testing.T) {
	w := newWorld(t)
	with := func(role string) string {
		return softwareBase + "addons: [{name: aws-ebs-csi-driver, roleArn: " + softwareRoles + role + "}]"
	}
	w.create(softwareBase + "ebsCSIDriver: true")
	generated := w.liveIdentity("ebs-csi-controller-sa").RoleARN
	for _, role := range []string{"one", "two"} {
		w.wantHealthy(w.create(with(role)), "True")
		if got := w.liveIdentity("ebs-csi-controller-sa").RoleARN; got != softwareRoles+role {
			t.Errorf("the driver has %s, want %s", got, role)
		}
	}
	if _, kept := w.liveRole(generated); kept {
		t.Error("the generated role is still there")
	}
}

func TestPodCIDRIsSetUpBeforeTheFirstNode(t *testing.T) {
	w := newWorld(t)
	const text = "network: {podCidr: 100.64.0.0/16}\nnodeGroups: [{nodegroupName: apps}]\n"
	w.apply(text)
	w.wantBefore(w.spanOf("CreateAddon", "vpc-cni"), w.spanOf("CreateNodegroup", "apps"))
	w.wantCalls(0, map[string]int{"UpdateAddon": 0, "UpdateNodegroupVersion": 0})
	w.apply(text + `addons: [{name: vpc-cni, configuration: {env: {WARM_IP_TARGET: "2"}}}]`)
	sent := w.liveAddon("vpc-cni").ConfigurationValues
	w.says(sent, `"AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG":"true"`, `"WARM_IP_TARGET":"2"`)
	if n := strings.Count(sent, `"id":"subnet-`); n != 3 {
		t.Errorf("%d pod subnets in %s", n, sent)
	}
	w.wantQuiet("shop")
}

func TestPlanNamesAnUntoleratedTaintAndABadSetting(t *testing.T) {
	w := newWorld(t)
	const text = "nodeGroups: [{nodegroupName: db, taints: [{key: team, value: db, effect: NoSchedule}]}]\naddons:\n- name: aws-secrets-store-csi-driver-provider\n"
	w.says(strings.Join(w.plan(text).Warnings, "\n"), "aws-secrets-store-csi-driver-provider", "team=db:NoSchedule", "{key: team, operator: Exists, effect: NoSchedule}")
	if warnings := strings.Join(w.plan(text+"  configuration: {tolerations: [{key: team, operator: Exists, effect: NoSchedule}]}").Warnings, "\n"); strings.Contains(warnings, "tolerate") {
		t.Errorf("the fix did not help: %s", warnings)
	}
	w.refused(text+"  configuration: {toleration: []}", "no setting toleration")
	w.refused("addons: [{name: coredns, configuration: {replicaCount: two}}]", "replicaCount")
	w.refused("addons: [{name: core-dns}]", "no add-on named core-dns")
	w.wantNoWrites(0)
}

func TestADroppedAddonKeepsRunning(t *testing.T) {
	w := newWorld(t)
	const policy = "policy: {drift: revert, approval: auto}\n"
	w.create(softwareBase + policy + addonsCore)
	mark := w.mark()
	w.apply(softwareBase + policy + "addons: [{name: vpc-cni}]")
	w.wantNoWrites(mark)
	w.wantQuiet("shop")
	w.apply(softwareBase + policy + "addons: [{name: vpc-cni}, {name: coredns, uninstall: true}]")
	if w.liveAddon("coredns").Name != "" || w.liveAddon("kube-proxy").Status != "ACTIVE" {
		t.Errorf("got %+v", w.cluster("shop").Addons)
	}
}

func TestAddonsFollowUpgradesPatchesAndARollback(t *testing.T) {
	w := newWorld(t)
	const text = given + "nodeGroups: [{nodegroupName: apps}]\naddons: [{name: kube-proxy, version: latest}, {name: vpc-cni, version: default}]"
	wantVersions := func(proxy, cni string) {
		t.Helper()
		if p, c := w.liveAddon("kube-proxy").Version, w.liveAddon("vpc-cni").Version; p != proxy || c != cni {
			t.Errorf("got %s and %s, want %s and %s", p, c, proxy, cni)
		}
	}
	w.create(text + version("1.35"))
	w.apply(text + version("1.36"))
	wantVersions("v1.36.1-eksbuild.10", "v1.22.1-eksbuild.2")
	w.Do(func() { w.check(w.EKS.PublishAddonVersion("kube-proxy")) })
	w.Advance(26 * time.Hour)
	wantVersions("v1.36.2-eksbuild.1", "v1.22.1-eksbuild.2")
	w.command(routes.Rollback, "shop")
	w.await("shop", store.Active)
	wantVersions("v1.35.2-eksbuild.1", "v1.22.1-eksbuild.2") // vpc-cni runs on both
	w.wantQuiet("shop")
}

func TestAFailedAddonBlocksOnceAndRecovers(t *testing.T) {
	for name, base := range map[string]string{"with nodes": softwareBase, "without": given} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.create(base)
			w.fault(sim.Fault{Kind: ekssim.FaultFailCreate, Operation: "CreateAddon"})
			w.submit(base + "addons: [{name: coredns}]")
			w.Advance(3 * time.Hour)
			w.says(w.await("shop", store.Blocked).Message, "AdmissionRequestDenied")
			if n := w.count(0, "CreateAddon"); n > 2 {
				t.Errorf("it was tried %d times", n)
			}
			w.clearFaults()
			must(w.api.Retry(w.ctx, "shop", false))(t)
			w.wantHealthy(w.await("shop", store.Active), "True")
		})
	}
}

func TestConsoleChangesToAddons(t *testing.T) {
	const addons = "addons: [{name: coredns, configuration: {replicaCount: 2}}, {name: kube-proxy}]\n"
	for policy, want := range map[string]struct {
		replicas, installed, declared string
		drift                         int
	}{
		"adopt":  {"5", "coredns metrics-server", "coredns metrics-server", 0},
		"report": {"5", "coredns metrics-server", "coredns kube-proxy", 3},
		"revert": {"2", "coredns kube-proxy", "coredns kube-proxy", 0},
	} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			w.create(softwareBase + addons + "policy: {approval: auto, drift: " + policy + "}")
			shop := new("shop")
			must(w.eks().UpdateAddon(w.ctx, &eks.UpdateAddonInput{ClusterName: shop, AddonName: new("coredns"), ConfigurationValues: new("replicaCount: 5")}))(t)
			must(w.eks().CreateAddon(w.ctx, &eks.CreateAddonInput{ClusterName: shop, AddonName: new("metrics-server")}))(t)
			must(w.eks().DeleteAddon(w.ctx, &eks.DeleteAddonInput{ClusterName: shop, AddonName: new("kube-proxy")}))(t)
			if w.Advance(10 * time.Second); w.status("shop").Phase != store.Updating {
				t.Errorf("while they run:\n%s", w.story("shop"))
			}
			s := w.noticed(store.Active)
			var installed, declared []string
			for _, a := range w.cluster("shop").Addons {
				installed = append(installed, a.Name)
			}
			for _, a := range w.currentSpec().Addons {
				declared = append(declared, a.Name)
			}
			if strings.Join(installed, " ") != want.installed || strings.Join(declared, " ") != want.declared || len(s.Drift) != want.drift {
				t.Errorf("installed %q, declared %q, drift %s\n%s", installed, declared, spec.Encode(s.Drift), w.story("shop"))
			}
			w.says(w.liveAddon("coredns").ConfigurationValues, want.replicas)
			for _, d := range s.Drift {
				w.says(d.Actor, consoleUser)
			}
		})
	}
}
