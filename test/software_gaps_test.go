package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/reconcile"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

func TestOtherNodesOnAnAutoModeClusterNeedNetworking(t *testing.T) {
	t.Parallel()
	const auto, group = "autoMode: {enabled: true}\n", "nodeGroups: [{nodegroupName: apps}]\n"
	const lines = "{name: vpc-cni}, {name: kube-proxy}, {name: coredns}"
	w := newWorld(t)
	w.refused(auto+group, "autoMode", lines)
	w.refused(auto+"karpenter: {enabled: true}", lines)
	w.apply(auto)
	w.refused(auto+group, lines)
	w.refused("autoMode: {enabled: false}\n"+group, lines)
	w.apply(auto + group + "addons: [" + lines + "]")
	if g := w.group("shop", "apps"); g.Status != "ACTIVE" {
		t.Errorf("the group is %s", g.Status)
	}
	w.command(routes.Release, "shop")
	w.Advance(time.Minute)
	if p := w.plan("imported: true\n" + auto + group); len(p.Steps)+len(p.Refusals) > 0 {
		t.Errorf("the import plans %s", spec.Encode(p))
	}

	later := newWorld(t)
	later.apply("autoMode: {enabled: false}")
	later.apply(auto + group) // this one came with its own networking
}

func TestAnAddonsPolicyMustBeAttachable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Options{Seed: 1, Deployment: wiring.Options{AttachablePolicies: []string{"arn:aws:iam::aws:policy/service-role/AmazonEBS*"}}})
	w.create(softwareBase + "ebsCSIDriver: true")
	mark := w.mark()
	w.refused(softwareBase+"addons: [{name: aws-efs-csi-driver}]", "AmazonEFSCSIDriverPolicy", "attachablePolicies", "roleArn")
	w.wantNoWrites(mark)
	w.create(softwareBase + "addons: [{name: aws-efs-csi-driver, roleArn: " + softwareRoles + "efs}]")
	if w.liveAddon("aws-efs-csi-driver").Name == "" {
		t.Error("the add-on is not installed with a role of the user's")
	}
}

func TestTakingAccessFromPodsNeedsApproval(t *testing.T) {
	t.Parallel()
	with := func(rest string) string {
		return given + "podIdentities: [{namespace: shop, serviceAccount: api, " + rest + "}]"
	}
	const xray = "arn:aws:iam::aws:policy/AWSXrayWriteOnlyAccess"
	for _, edit := range []string{"policyArns: []", "roleArn: " + softwareRoles + "own"} {
		w := newWorld(t)
		allowed := func() bool {
			role, _ := w.liveRole(w.liveIdentity("api").RoleARN)
			return role.HasPolicy("AWSXrayWriteOnlyAccess")
		}
		w.create(with("policyArns: [" + xray + "]"))
		w.apply(with("policyArns: [" + xray + ", arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy]")) // adding needs none
		w.check(w.StandIn([]spec.Document{w.parse(with(edit))}))
		w.submit(with(edit))
		if w.noticed(store.Blocked); !allowed() {
			t.Errorf("%s took access without approval", edit)
		}
		if w.approve("shop"); allowed() {
			t.Errorf("%s was not carried out", edit)
		}
		w.wantQuiet("shop")
	}
}

func TestExportSaysThatKarpenterIsLeftOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, on := range []bool{false, true} {
		w.create(softwareBase + "karpenter: {enabled: " + spec.Encode(on) + "}")
		_, missing, err := reconcile.NewExporter(w.config(sim.Caller{}), "").Export(w.ctx, "shop")
		w.check(err)
		if slices.ContainsFunc(missing, func(m string) bool { return strings.HasPrefix(m, "karpenter:") }) != on {
			t.Errorf("with Karpenter %v, the export leaves out %q", on, missing)
		}
	}
}

func TestPlanWarnsOfRolesAndPoliciesThatDoNotExist(t *testing.T) {
	t.Parallel()
	const text = softwareBase + `
podIdentities:
  - {namespace: shop, serviceAccount: api, roleArn: ` + softwareRoles + `api}
  - {namespace: shop, serviceAccount: web, policyArns: [arn:aws:iam::aws:policy/AWSXrayWriteOnlyAccess]}
addons: [{name: aws-ebs-csi-driver, roleArn: ` + softwareRoles + `ebs}]
fargateProfiles: [{name: jobs, selectors: [{namespace: jobs}], roleArn: ` + softwareRoles + `jobs}]
accessEntries:
  - {principalArn: ` + softwareRoles + `platform, policies: [{name: ClusterAdmin}]}
  - {principalArn: arn:aws:iam::444455556666:role/elsewhere}
`
	w := newWorld(t)
	missing := func(text string) []string {
		return slices.DeleteFunc(w.plan(text).Warnings, func(s string) bool { return !strings.Contains(s, ", named in ") })
	}
	w.create(softwareBase)
	mark := w.mark()
	found := missing(strings.Replace(text, "AWSXrayWriteOnlyAccess", "Misspelt", 1))
	w.says(strings.Join(found, "\n"), "role/api", "role/ebs", "role/jobs", "role/platform", "policy/Misspelt", "does not exist")
	if w.wantNoWrites(mark); len(found) != 5 {
		t.Errorf("want five warnings: %q", found)
	}
	w.check(w.StandIn([]spec.Document{w.parse(text)}))
	if found = missing(text); len(found) > 0 {
		t.Errorf("all exist, yet: %q", found)
	}
}
