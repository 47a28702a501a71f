package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/eksward/eksward/internal/api/client"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/statemachine"
)

const (
	// chaosCause marks the failures that the simulation brings about.
	chaosCause  = "the simulation made it fail"
	chaosNewest = 37
)

var chaosSubnets = []string{"subnet-0aaaaaaaaaaaaaaa1", "subnet-0aaaaaaaaaaaaaaa2"}

func oneOf[T any](s *simulation, choices ...T) T { return choices[s.dice.IntN(len(choices))] }

func (s *simulation) chance(p float64) bool { return s.dice.Float64() < p }

// step does one thing at random.
func (s *simulation) step() {
	if extras := s.extraActions(); len(extras) > 0 && s.chance(0.3) {
		oneOf(s, extras...)()
		return
	}
	actions := []struct {
		weight int
		do     func()
	}{
		{28, s.edit}, {18, s.meddle}, {14, s.approveWaiting}, {14, s.changeWeather}, {4, s.askDeletion},
		{6, s.instruct}, {4, s.stopExecution}, {3, s.reviveExecution}, {3, s.autoscaler}, {2, s.redeploy}, {4, s.squat},
	}
	n := s.dice.IntN(100)
	for _, a := range actions {
		if n -= a.weight; n < 0 {
			a.do()
			return
		}
	}
}

// role is the ARN of a role in the cluster's account.
func (w *world) role(name string) string { return "arn:aws:iam::" + w.at.Account + ":role/" + name }

// set writes a value into the user's file.
func (s *simulation) set(p spec.Path, value any) { s.file[p] = spec.Encode(value) }

// toggle removes an element from the file, or adds it with these fields.
func (s *simulation) toggle(container spec.Path, key string, fields map[string]any) {
	p := container.Key(key)
	if s.file[container] = spec.Present; s.file[p] != "" {
		s.file.Remove(p)
		return
	}
	s.file[p] = spec.Present
	for name, value := range fields {
		s.set(p.Field(name), value)
	}
}

func (s *simulation) setKey(container spec.Path, key string) {
	s.file[container] = spec.Present
	if s.set(container.Key(key), oneOf(s, "a", "b", "c")); s.chance(0.3) {
		delete(s.file, container.Key(key))
	}
}

func (s *simulation) toggleGroup(name string) {
	fields := map[string]any{"nodegroupName": name, "minSize": 1, "maxSize": 4, "desiredSize": 1, "instanceType": "t3.medium", "requestSpotInstances": false}
	// What is in a map before the spec manages it stays, so these are managed from the start.
	fields["labels"], fields["tags"], fields["resourceTags"] = struct{}{}, struct{}{}, struct{}{}
	if s.givenRoles {
		fields["nodeRole"] = s.role("nodes")
	}
	s.toggle("nodeGroups", name, fields)
}

// edit changes the file in a place or two, and submits it.
func (s *simulation) edit() {
	for range oneOf(s, 1, 1, 2, 3) {
		switch n := s.dice.IntN(10); {
		case n < 3:
			s.editCluster()
		case n < 6 && s.software:
			s.editSoftware()
		default:
			s.editGroup()
		}
	}
	s.send(s.chance(0.35))
}

func (s *simulation) editCluster() {
	switch s.dice.IntN(5) {
	case 0:
		s.set("loggingTypes", oneOf(s, []string{}, []string{"api"}, []string{"api", "audit"}))
	case 1:
		s.setKey("tags", oneOf(s, "team", "cost"))
	case 2:
		s.set("publicAccessSources", []string{oneOf(s, "198.51.100.0/24", "203.0.113.0/24")})
	case 3:
		s.set("policy.drift", oneOf(s, spec.Adopt, spec.Revert, spec.Report))
	default:
		// Now and then the version is lowered, which must never reach AWS.
		s.set("kubernetesVersion", "1."+strconv.Itoa(min(max(s.highestMinor()+oneOf(s, -1, 1, 1, 1, 2), 33), chaosNewest)))
	}
}

// highestMinor is the higher of the file's version and the cluster's.
func (s *simulation) highestMinor() int {
	c, _ := s.find("shop")
	return max(spec.Version(strings.Trim(s.file["kubernetesVersion"], `"`)).Minor(), spec.Version(c.Version).Minor())
}

func (s *simulation) editGroup() {
	name := oneOf(s, "apps", "apps", "batch")
	p := spec.Path("nodeGroups").Key(name)
	switch n := s.dice.IntN(8); {
	case s.file[p] == "" || n == 0:
		s.toggleGroup(name)
	case n == 1:
		s.setKey(p.Field("labels"), "tier")
	case n == 2:
		s.set(p.Field("maxSize"), oneOf(s, 2, 4, 6))
	case n == 3:
		s.set(p.Field("desiredSize"), oneOf(s, 1, 2))
	case n == 4:
		s.setKey(p.Field("resourceTags"), "app")
	case n == 5:
		s.setKey(p.Field("tags"), "app")
	case s.file[p.Field("requestSpotInstances")] == "true" || n == 6 && s.chance(0.5):
		s.set(p.Field("instanceType"), oneOf(s, "t3.medium", "m5.large", "m7g.large"))
		s.set(p.Field("requestSpotInstances"), false)
		delete(s.file, p.Field("spotInstanceTypes"))
	default:
		s.set(p.Field("spotInstanceTypes"), []string{"m5.large", "m6i.large"})
		s.set(p.Field("requestSpotInstances"), true)
		delete(s.file, p.Field("instanceType"))
	}
}

func (s *simulation) editSoftware() {
	switch s.dice.IntN(7) {
	case 0:
		name := oneOf(s, "vpc-cni", "kube-proxy")
		if s.has.autoMode { // node groups need them beside Auto Mode
			return
		}
		s.toggle("addons", name, map[string]any{"name": name, "version": "default"})
	case 1, 2:
		// The first entry stays, since the last administrator cannot be removed.
		for _, role := range []string{"platform", "developers"} {
			if p := spec.Path("accessEntries").Key(s.role(role)); s.file[p] == "" || role == "developers" {
				s.toggle("accessEntries", s.role(role), map[string]any{"principalArn": s.role(role)})
				if s.file[p] != "" {
					s.file[p.Field("policies")] = spec.Present
					s.set(p.Field("policies").Key("ClusterAdmin"), spec.AccessPolicy{Name: "ClusterAdmin"})
				}
			}
		}
	case 3:
		s.toggle("podIdentities", "shop/web", map[string]any{
			"namespace": "shop", "serviceAccount": "web", "policyArns": []string{"arn:aws:iam::aws:policy/AWSXrayWriteOnlyAccess"},
		})
	case 4:
		name := oneOf(s, "jobs", "reports")
		s.toggle("fargateProfiles", name, map[string]any{"name": name, "selectors": []spec.FargateSelector{{Namespace: name}}})
	case 5:
		s.set("oidcProvider", s.file["oidcProvider"] != "true")
	default:
		s.set("karpenter.enabled", s.file["karpenter.enabled"] != "true")
	}
}

// document is the file, labelled with a serial number by which its revision is known again.
func (s *simulation) document() spec.Document {
	doc := s.parse(spec.Encode(must(s.file.Cluster())(s.t)))
	s.sent = append(s.sent, spec.Flatten(doc.Spec))
	doc.Metadata.Labels = map[string]string{"serial": strconv.Itoa(len(s.sent))}
	return doc
}

// send submits the file through the API, or by PutItem.
func (s *simulation) send(byPut bool) {
	doc := s.document()
	serial, changes := len(s.sent), map[spec.Path]string{}
	if serial > 1 {
		for _, p := range spec.Differences(s.sent[serial-2], s.sent[serial-1]) {
			changes[p] = s.sent[serial-1][p]
		}
	}
	if byPut {
		s.put("shop", map[string]types.AttributeValue{"spec": &types.AttributeValueMemberS{Value: spec.Encode(doc)}})
		s.last = lastWish{serial: serial, mayBeRejected: true}
		s.tell("put %d %v", serial, changes)
		return
	}
	receipt, err := s.api.Submit(s.ctx, doc, false, nil)
	s.tell("submit %d %v: %s %v", serial, changes, receipt.Message, err)
	switch status := client.StatusOf(err); {
	case err == nil && receipt.Deferred:
		s.last = lastWish{serial: serial, mayBeRejected: true}
	case err == nil:
		s.last, s.floor = lastWish{serial: serial}, serial
	case status != 400 && status != 422:
		s.last = lastWish{}
	}
}

func (s *simulation) askDeletion() {
	if s.borrowed() {
		s.own()
		return
	}
	s.consentToDeletion()
	s.last = lastWish{deletion: true}
	if s.chance(0.4) {
		s.put("shop", map[string]types.AttributeValue{"delete": &types.AttributeValueMemberS{Value: "shop"}})
		s.last.mayBeRejected = s.has.imported // while own is under way
		s.tell("put delete")
		return
	}
	_, err := s.api.Command(s.ctx, routes.Delete, "shop", nil)
	if s.tell("delete: %v", err); err != nil {
		s.last = lastWish{}
	}
}

func (s *simulation) approveWaiting() {
	if approvals := s.consent(); len(approvals) > 0 {
		receipt, err := s.api.Approve(s.ctx, "shop", approvals)
		s.tell("%s %v", receipt.Message, err)
	}
}

func (s *simulation) instruct() {
	route := oneOf(s, routes.Retry, routes.Retry, routes.Retry, routes.Sync, routes.Pause)
	if rec := s.record(); rec.Live() && rec.Status.Paused {
		route = routes.Resume
	}
	_, err := s.api.Command(s.ctx, route, "shop", nil)
	s.tell("%s: %v", route.ID, err)
}

func (s *simulation) stopExecution() {
	for _, x := range s.running() {
		s.Do(func() { s.SFN.Abort(x.ARN) })
		s.tell("stop %s", x.Name)
	}
}

// reviveExecution runs again an execution whose lease has passed, as an operator's redrive does.
func (s *simulation) reviveExecution() {
	var inputs []string
	rec := s.record()
	s.Do(func() {
		for _, x := range s.SFN.Executions() {
			var payload statemachine.Payload
			if json.Unmarshal([]byte(x.Input), &payload) == nil && rec != nil && (rec.Lease == nil || rec.Lease.ID != payload.Lease) {
				inputs = append(inputs, x.Input)
			}
		}
	})
	if len(inputs) > 0 {
		input := oneOf(s, inputs...)
		must(sfn.NewFromConfig(s.config(sim.Caller{})).StartExecution(s.ctx, &sfn.StartExecutionInput{StateMachineArn: &s.Home.Settings.StateMachineARN, Input: &input}))(s.t)
		s.tell("revive %s", input)
	}
}

func (s *simulation) redeploy() {
	s.Redeploy()
	s.tell("redeploy")
}

func (s *simulation) autoscaler() {
	c, _ := s.find("shop")
	for _, g := range c.Nodegroups {
		if g.Status == "ACTIVE" && g.Scaling.MaxSize > 2 && g.Scaling.DesiredSize < 3 {
			s.autoscale("shop", g.Name, 3)
			s.grown[g.ARN] = s.now()
			s.tell("autoscale %s to 3", g.Name)
		}
	}
}

// squat gives the name to somebody else's cluster while it is free, or frees it again.
func (s *simulation) squat() {
	var err error
	switch c, exists := s.find("shop"); {
	case !exists:
		err = s.createOutside("shop")
	case !s.ours(c):
		_, err = s.eks().DeleteCluster(s.ctx, &eks.DeleteClusterInput{Name: aws.String("shop")})
	default:
		return
	}
	s.tell("squat or leave: %v", err)
}

func (w *world) createOutside(name string) error {
	_, err := w.eks().CreateCluster(w.ctx, &eks.CreateClusterInput{
		Name: &name, RoleArn: aws.String(w.role("cluster-role")), ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: chaosSubnets},
	})
	return err
}

// meddle changes our cluster in the console. EKS may refuse.
func (s *simulation) meddle() {
	c, exists := s.find("shop")
	if !exists || !s.ours(c) {
		return
	}
	var what spec.Path
	var err error
	switch n := s.dice.IntN(10); {
	case n < 4 && len(c.Nodegroups) > 0:
		what, err = s.meddleWithGroup(oneOf(s, c.Nodegroups...))
	case n < 6 && s.software:
		what, err = s.meddleWithSoftware(c)
	default:
		what, err = s.meddleWithCluster(c)
	}
	if err == nil {
		s.meddled = append(s.meddled, what)
	}
	s.tell("console %s: %v", what, err)
}

func (s *simulation) meddleWithCluster(c ekssim.ClusterState) (what spec.Path, err error) {
	switch console := s.eks(); s.dice.IntN(6) {
	case 0, 1:
		key := oneOf(s, "team", "their-tag")
		_, err = console.TagResource(s.ctx, &eks.TagResourceInput{ResourceArn: &c.Cluster.ARN, Tags: map[string]string{key: oneOf(s, "x", "y")}})
		return spec.Path("tags").Key(key), err
	case 2:
		setup := ekstypes.LogSetup{Types: []ekstypes.LogType{"scheduler"}, Enabled: aws.Bool(!slices.Contains(s.logTypes("shop"), "scheduler"))}
		_, err = console.UpdateClusterConfig(s.ctx, &eks.UpdateClusterConfigInput{Name: &c.Name, Logging: &ekstypes.Logging{ClusterLogging: []ekstypes.LogSetup{setup}}})
		return "loggingTypes", err
	case 3:
		_, err = console.UpdateClusterVersion(s.ctx, &eks.UpdateClusterVersionInput{Name: &c.Name, Version: aws.String(string(spec.Version(c.Version).Add(1)))})
		return "kubernetesVersion", err
	case 4:
		_, err = console.CreateNodegroup(s.ctx, &eks.CreateNodegroupInput{
			ClusterName: &c.Name, NodegroupName: aws.String("theirs"), NodeRole: aws.String(s.role("nodes")), Subnets: c.VPC.SubnetIDs,
		})
		return spec.Path("nodeGroups").Key("theirs"), err
	default:
		_, err = console.DeleteCluster(s.ctx, &eks.DeleteClusterInput{Name: &c.Name})
		return "deleted", err
	}
}

func (s *simulation) meddleWithGroup(g ekssim.Nodegroup) (what spec.Path, err error) {
	p := spec.Path("nodeGroups").Key(specNameOf(g))
	in := &eks.UpdateNodegroupConfigInput{ClusterName: &g.ClusterName, NodegroupName: &g.Name}
	switch s.dice.IntN(5) {
	case 0:
		_, err = s.eks().DeleteNodegroup(s.ctx, &eks.DeleteNodegroupInput{ClusterName: &g.ClusterName, NodegroupName: &g.Name})
		return p, err
	case 1, 2:
		what, in.ScalingConfig = p.Field("maxSize"), &ekstypes.NodegroupScalingConfig{MaxSize: aws.Int32(oneOf[int32](s, 5, 7))}
	default:
		key := oneOf(s, "tier", "their-label")
		what, in.Labels = p.Field("labels").Key(key), &ekstypes.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{key: oneOf(s, "x", "y")}}
	}
	_, err = s.eks().UpdateNodegroupConfig(s.ctx, in)
	return what, err
}

func (s *simulation) meddleWithSoftware(c ekssim.ClusterState) (what spec.Path, err error) {
	switch console := s.eks(); s.dice.IntN(4) {
	case 0:
		_, err = console.DeleteAddon(s.ctx, &eks.DeleteAddonInput{ClusterName: &c.Name, AddonName: aws.String("kube-proxy"), Preserve: true})
		return spec.Path("addons").Key("kube-proxy"), err
	case 1:
		_, err = console.DeleteAccessEntry(s.ctx, &eks.DeleteAccessEntryInput{ClusterName: &c.Name, PrincipalArn: aws.String(s.role("developers"))})
		return spec.Path("accessEntries").Key(s.role("developers")), err
	case 2:
		_, err = console.CreateAccessEntry(s.ctx, &eks.CreateAccessEntryInput{ClusterName: &c.Name, PrincipalArn: aws.String(s.role("auditors"))})
		return spec.Path("accessEntries").Key(s.role("auditors")), err
	default:
		_, err = console.DeleteFargateProfile(s.ctx, &eks.DeleteFargateProfileInput{ClusterName: &c.Name, FargateProfileName: aws.String("jobs")})
		return spec.Path("fargateProfiles").Key("jobs"), err
	}
}

// changeWeather ends the faults, and begins up to three kinds.
func (s *simulation) changeWeather() {
	s.clearFaults()
	writes := new(true)
	kinds := map[string][]sim.Fault{
		"throttling": {{Kind: "throttle", Rate: oneOf(s, 0.1, 0.3)}, {Kind: "refuse-invoke", Rate: 0.1}},
		"5xx":        {{Kind: "error", Rate: oneOf(s, 0.05, 0.2)}, {Kind: "transaction-conflict", Rate: 0.1}},
		"stale":      {{Kind: "stale-read", Rate: oneOf(s, 0.5, 1), Seconds: oneOf(s, 5.0, 10, 25)}},
		"failures":   {{Kind: oneOf(s, "fail-update", "fail-update", "fail-create", "fail-delete"), Count: 1, Message: chaosCause}},
		"busy":       {{Kind: "busy", Rate: 0.5}, {Kind: "small-pages", Rate: 0.3}, {Kind: "empty-pages", Rate: 0.1}},
		"replies":    {{Kind: "lose-reply", Write: writes, Rate: oneOf(s, 0.2, 0.6)}},
		"crashes":    {{Kind: "crash-before", Write: writes, Rate: 0.1}, {Kind: "crash-after", Write: writes, Rate: 0.15}},
		"stalls":     {{Kind: "stall", Rate: 0.02, Seconds: oneOf(s, 30.0, 100, 400)}, {Kind: "outlive", Rate: 0.7}},
		"twins":      {{Kind: "double-invoke", Rate: 0.2, Seconds: oneOf(s, 0.0, 5, 200)}, {Kind: "miss-schedule", Rate: 0.3}},
		"events":     {{Kind: "lose-event", Rate: 0.3}, {Kind: "double-event", Rate: 0.3}, {Kind: "delay-event", Rate: 0.4, Seconds: oneOf(s, 20.0, 600)}},
		"records":    {{Kind: "lose-record", Rate: 0.2}, {Kind: "double-record", Rate: 0.3}, {Kind: "delay-record", Rate: 0.4, Seconds: oneOf(s, 20.0, 600)}},
	}
	names := slices.Sorted(maps.Keys(kinds))
	s.dice.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:oneOf(s, 1, 2, 3, 3)]
	for i, name := range names {
		for _, f := range kinds[name] {
			if name != "events" && name != "records" { // those are about other people's calls
				f.Caller = "eksward"
			}
			s.fault(f)
		}
		names[i] = fmt.Sprintf("%s(%s %v)", name, kinds[name][0].Kind, kinds[name][0].Seconds)
	}
	s.tell("faults %v", names)
}
