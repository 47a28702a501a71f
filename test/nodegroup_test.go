package test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const joinScript = "#!/bin/bash\n/etc/eks/bootstrap.sh shop"

// usersTemplate seeds a launch template named mine, and returns its id.
func (w *world) usersTemplate(t ec2sim.LaunchTemplate) (id string) {
	t.Name = "mine"
	w.Do(func() {
		if t.ImageID != "" {
			w.EC2.SeedImage(w.at, ec2sim.Image{ID: t.ImageID, Architecture: "x86_64"})
		}
		id = w.EC2.SeedLaunchTemplate(w.at, t)
	})
	return id
}

func (w *world) templateVersions(id string) int {
	w.t.Helper()
	return len(must(w.ec2().DescribeLaunchTemplateVersions(w.ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id}))(w.t).LaunchTemplateVersions)
}

func (w *world) wantNoEC2Writes() {
	w.t.Helper()
	for _, c := range w.writes(0) {
		if c.Service == "ec2" {
			w.t.Errorf("unwanted write: %s %s", c.Operation, c.Resource)
		}
	}
}

func TestAMITypeFollowsTheInstanceType(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	cases := [][2]string{
		{"instanceType: m7g.large", "AL2023_ARM_64_STANDARD"},
		{"instanceType: m7g.large, arm: true", "AL2023_ARM_64_STANDARD"},
		{"instanceType: m7g.large, arm: false, gpu: false", "AL2023_ARM_64_STANDARD"},
		{"arm: true", "AL2023_ARM_64_STANDARD"},
		{"requestSpotInstances: true, spotInstanceTypes: [m7g.large, m6g.large]", "AL2023_ARM_64_STANDARD"},
		{"instanceType: g5g.xlarge, arm: true, gpu: true", "AL2023_ARM_64_NVIDIA"},
		{"instanceType: g5.xlarge", "AL2023_x86_64_NVIDIA"},
		{"instanceType: inf2.xlarge", "AL2023_x86_64_NEURON"},
	}
	text := given + "nodeGroups:\n"
	for i, c := range cases {
		text += fmt.Sprintf("  - {nodegroupName: g%d, %s}\n", i, c[0])
	}
	s := w.create(text)
	for i, c := range cases {
		equal(t, c[0], w.group("shop", "g"+strconv.Itoa(i)).AMIType, c[1])
	}
	w.Advance(2 * time.Hour)
	equal(t, "steps and new revisions", len(w.plan(text).Steps)+w.status("shop").Revision, s.Revision)
	w.refused(text+"  - {nodegroupName: mixed, instanceTypes: [m5.large, m7g.large]}", "architectures")
	w.refused(text+"  - {nodegroupName: typo, instanceType: m5.hueg}", "m5.hueg")
}

func TestManagedTemplateSuitsStrictAccounts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fault(sim.Fault{Kind: "no-default-group"})
	w.fault(sim.Fault{Kind: "require-tags", Code: "owner"})
	s := w.create(apps("resourceTags: {owner: shop}, securityGroups: [sg-0aaaaaaaaaaaaaaa1]"))
	g := w.group("shop", "apps")
	template := w.template(g)
	sameList(t, "security groups", slices.Concat(template.SecurityGroups, template.InterfaceGroups), w.cluster("shop").VPC.ClusterSecurityGroupID, "sg-0aaaaaaaaaaaaaaa1")
	equal(t, "status", fmt.Sprint(*s.NodeGroups[0].LaunchTemplate), fmt.Sprintf("{%s %s 1 true}", template.ID, template.Name))
}

func TestUserDataSuitsTheFamily(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Do(func() {
		for id, name := range map[string]string{"1": "amazon-eks-node-al2023-x86_64-standard-1.36-v1", "2": "bottlerocket-aws-k8s-1.36-x86_64-v1", "3": "amazon-eks-node-1.32-v1"} {
			w.EC2.SeedImage(w.at, ec2sim.Image{ID: "ami-0bbbbbbbbbbbbbbb" + id, Name: name, Architecture: "x86_64"})
		}
	})
	cases := [][2]string{
		{`userData: "#!/bin/sh\necho hello"`, "text/x-shellscript"},
		{`userData: "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {}"`, "application/node.eks.aws"},
		{`amiType: BOTTLEROCKET_x86_64, diskSize: 50, userData: "[settings.kubernetes]\nmax-pods = 50"`, "max-pods = 50"},
		{`amiType: WINDOWS_CORE_2022_x86_64, userData: "Write-Host hello"`, "<powershell>"},
		{"imageId: ami-0bbbbbbbbbbbbbbb1", "apiServerEndpoint"},
		{"imageId: ami-0bbbbbbbbbbbbbbb2", "cluster-certificate"},
		{"imageId: ami-0bbbbbbbbbbbbbbb3", "/etc/eks/bootstrap.sh"},
	}
	text := given + "nodeGroups:\n"
	for i, c := range cases {
		text += fmt.Sprintf("  - {nodegroupName: g%d, %s}\n", i, c[0])
	}
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.apply(text)
	for i, c := range cases {
		w.says(w.template(w.group("shop", "g"+strconv.Itoa(i))).UserData, c[1])
	}
	mark := w.mark()
	w.Redeploy()
	w.Advance(25 * time.Hour)
	w.wantNoWrites(mark)
	equal(t, "revision", w.status("shop").Revision, 1)
	w.refused(text+`  - {nodegroupName: bad, amiType: BOTTLEROCKET_x86_64, userData: "#!/bin/sh"}`, "userData", "TOML")
}

func TestOneRevisionMakesOneVersionAndOneRoll(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	image := func(n int) string {
		return apps(fmt.Sprintf("maxSize: 1, imageId: ami-0aaaaaaaaaaaaaaa%d, userData: %q, resourceTags: {n%d: x}", n, joinScript+" # "+strconv.Itoa(n), n))
	}
	w.create(image(1))
	for n := 2; n <= 6; n++ {
		if n == 3 {
			w.fault(sim.Fault{Kind: sim.FaultCrashAfter, Operation: "CreateLaunchTemplateVersion", Count: 1})
		}
		mark := w.mark()
		w.create(image(n))
		w.wantCalls(mark, map[string]int{"CreateLaunchTemplateVersion": 1, "UpdateNodegroupVersion": 1})
	}
	template := w.template(w.group("shop", "apps"))
	equal(t, "the template", fmt.Sprint(template.Version, template.ImageID, template.UserData, template.Tags["instance"]), "6ami-0aaaaaaaaaaaaaaa6"+joinScript+" # 6map[n6:x]")
	equal(t, "versions kept", w.templateVersions(template.ID), 2)
}

func TestBootstrapFollowsTheImage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Do(func() {
		w.EC2.SeedImage(w.at, ec2sim.Image{ID: "ami-0bbbbbbbbbbbbbbb1", Name: "amazon-eks-node-1.32-v1", Architecture: "x86_64"})
		w.EC2.SeedImage(w.at, ec2sim.Image{ID: "ami-0bbbbbbbbbbbbbbb2", Name: "amazon-eks-node-al2023-x86_64-standard-1.36-v1", Architecture: "x86_64"})
	})
	const auto = "policy: {approval: auto}"
	w.create(apps(`maxSize: 1, userData: "#!/bin/sh\necho more"`) + auto)
	for _, c := range [][3]string{
		{"imageId: ami-0bbbbbbbbbbbbbbb1", "CUSTOM", "bootstrap.sh"},
		{"imageId: ami-0bbbbbbbbbbbbbbb2", "CUSTOM", "NodeConfig"},
		{"amiType: AL2023_x86_64_STANDARD", "AL2023_x86_64_STANDARD", ""},
	} {
		g := w.group("shop", w.apply(apps("maxSize: 1, "+c[0]) + auto).NodeGroups[0].EKSName)
		equal(t, c[0], g.AMIType, c[1])
		equal(t, c[0]+" has user data", w.template(g).UserData != "", c[2] != "")
		w.says(w.template(g).UserData, c[2])
	}
}

func TestTemplateChangeRidesOnTheUpgradesRoll(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(apps("maxSize: 1") + version("1.35"))
	release := w.group("shop", "apps").ReleaseVersion
	w.Do(w.EKS.PublishRelease)
	w.apply(apps("maxSize: 1, diskSize: 30") + version("1.35"))
	equal(t, "the release after a template change", w.group("shop", "apps").ReleaseVersion, release)
	mark := w.mark()
	w.apply(apps("maxSize: 1, diskSize: 30, instanceType: m5.large") + version("1.36"))
	w.wantCalls(mark, map[string]int{"UpdateNodegroupVersion": 1})
	equal(t, "the group", w.versions("shop")+" "+w.template(w.group("shop", "apps")).InstanceType, "1.36 apps=1.36 m5.large")
}

func TestUsersTemplateWithAnImage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.usersTemplate(ec2sim.LaunchTemplate{Version: 2, ImageID: "ami-0aaaaaaaaaaaaaaa1", InstanceType: "m5.large", UserData: joinScript})
	group := func(v int) string {
		return apps(fmt.Sprintf("maxSize: 1, launchTemplate: {id: %s, name: mine, version: %d}", id, v))
	}
	w.create(group(1) + version("1.35"))
	equal(t, "AMI type", w.group("shop", "apps").AMIType, "CUSTOM")

	mark := w.mark()
	s := w.apply(group(1) + version("1.36"))
	w.wantCalls(mark, map[string]int{"UpdateNodegroupVersion": 0})
	w.says(s.NodeGroups[0].Message, "new launch template version")
	s = w.apply(group(2) + version("1.36"))
	equal(t, "status", fmt.Sprint(*s.NodeGroups[0].LaunchTemplate), "{"+id+" mine 2 false}")
	w.remove("shop")
	for _, c := range w.writes(0) {
		if c.Error != "" && strings.Contains(c.Operation, "NodegroupVersion") {
			t.Errorf("%s was refused", c.Operation)
		}
	}
	w.wantNoEC2Writes()
	equal(t, "versions", w.templateVersions(id), 2)
}

func TestUsersTemplateInAnySpelling(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.usersTemplate(ec2sim.LaunchTemplate{Version: 3})
	text := given + `nodeGroups:
  - {nodegroupName: latest, maxSize: 1, launchTemplate: {name: mine, version: $Latest}}
  - {nodegroupName: default, launchTemplate: {id: ` + id + `, version: $Default}}
  - {nodegroupName: blank, instanceType: m7g.large, launchTemplate: {name: mine}}
  - {nodegroupName: quoted, launchTemplate: {name: mine, version: "2"}}`
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.apply(text)
	equal(t, "steps", len(w.plan(text).Steps), 0)
	must(w.ec2().CreateLaunchTemplateVersion(w.ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: &id, SourceVersion: new("3"), LaunchTemplateData: templateWithType(""),
	}))(t)
	w.Advance(10 * time.Second)
	w.await("shop", store.Active)
	for name, want := range map[string]string{"latest": "4", "default": "1", "blank": "1", "quoted": "2"} {
		equal(t, name, w.group("shop", name).LaunchTemplate.Version, want)
	}
	w.says(fmt.Sprint(w.plan(text+"\n  - {nodegroupName: missing, launchTemplate: {name: nope}}").Refusals), "no launch template nope")
	w.wantNoEC2Writes()
}

func TestFailedGroupBlocksAloneAndACorrectedSpecRecreatesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.usersTemplate(ec2sim.LaunchTemplate{ImageID: "ami-0aaaaaaaaaaaaaaa1"}) // with no bootstrap, its nodes never join
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.submit(given + "nodeGroups: [{nodegroupName: fine}, {nodegroupName: apps, launchTemplate: {name: mine}}]")
	s := w.await("shop", store.Blocked)
	w.says(s.Message, "nodegroup/apps", "NodeCreationFailure", "eksward retry shop")
	equal(t, "Healthy", s.Condition(store.Healthy).Status, store.False)
	equal(t, "the other group", w.group("shop", "fine").Status, "ACTIVE")
	mark := w.mark()
	w.Advance(25 * time.Hour)
	w.wantNoWrites(mark)

	s = w.apply(given + "nodeGroups: [{nodegroupName: fine}, {nodegroupName: apps, instanceType: m5.large}]")
	equal(t, "the group", w.group("shop", "apps").Status, "ACTIVE")
	equal(t, "revision", s.Revision, 2)
	equal(t, "the user's template's versions", w.templateVersions(id), 1)
}
