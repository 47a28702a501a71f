package test

import (
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

// sweepStory is a change whose every write is made to go wrong, one at a time.
type sweepStory struct {
	name string
	// start brings about what is there beforehand, and act is the change.
	start, act func(*referee)
	ends       store.Phase
	// stride is how many cases share one run when not soaking. It is odd, so that every mishap has its turn.
	stride int
}

const (
	sweepGenerated = `
kubernetesVersion: "1.35"
nodeGroups: [{nodegroupName: apps, minSize: 1, maxSize: 3}]
`
	sweepGiven = given + `
kubernetesVersion: "1.34"
loggingTypes: [api]
tags: {team: shop}
nodeGroups: [{nodegroupName: apps, nodeRole: "arn:aws:iam::111122223333:role/nodes", diskSize: 20, labels: {tier: web}, minSize: 1, maxSize: 3, desiredSize: 1}]
`
	sweepSoftware = given + `
kubernetesVersion: "1.35"
nodeGroups: [{nodegroupName: apps, nodeRole: "arn:aws:iam::111122223333:role/nodes", minSize: 1, maxSize: 3}]
ebsCSIDriver: true
addons: [{name: vpc-cni, version: default}]
accessEntries: [{principalArn: "arn:aws:iam::111122223333:role/platform", policies: [{name: ClusterAdmin}]}]
podIdentities: [{namespace: shop, serviceAccount: web, policyArns: ["arn:aws:iam::aws:policy/AWSXrayWriteOnlyAccess"]}]
oidcProvider: true
karpenter: {enabled: true}
fargateProfiles: [{name: jobs, selectors: [{namespace: jobs}]}]
`
	sweepWindow = "policy: {maintenanceWindows: [{start: '01:00', end: '04:00'}]}\n"
	sweepMember = given + inMember + "kubernetesVersion: '1.35'\n"
)

var sweepStories = []sweepStory{
	{"create", sweepActive(), sweepSubmit(sweepGenerated), store.Active, 31},
	{"upgrade", sweepActive(sweepGiven), sweepSubmit(strings.NewReplacer("1.34", "1.36", "diskSize: 20", "diskSize: 30").Replace(sweepGiven)), store.Active, 17},
	{"replace", sweepActive(sweepGiven), sweepReplace, store.Active, 21},
	{"adopt", sweepActive(sweepGiven), sweepConsoleChanges, store.Active, 15},
	{"delete", sweepActive(sweepGenerated), sweepDelete, store.Deleted, 41},
	{"create-software", sweepActive(), sweepSubmit(sweepSoftware), store.Active, 71},
	{"delete-software", sweepActive(sweepSoftware), sweepDelete, store.Deleted, 71},
	{"rollback", sweepActive(sweepGiven, strings.Replace(sweepGiven, "1.34", "1.35", 1)), sweepRollback, store.Active, 19},
	{"rollout", sweepActive(sweepGiven + sweepWindow), sweepRollout, store.Active, 37},
	{"import", sweepByHand, sweepImport, store.Active, 23},
	{"auto-mode", sweepInMember, sweepAutoMode, store.Active, 31},
}

// sweepActive applies the specs in turn.
func sweepActive(texts ...string) func(*referee) {
	return func(r *referee) {
		for _, text := range texts {
			r.putSpec("shop", text)
			r.finish(store.Active)
		}
	}
}

// sweepSubmit submits by PutItem, so that dispatch's writes are swept too.
func sweepSubmit(text string) func(*referee) {
	return func(r *referee) { r.putSpec("shop", text) }
}

func sweepReplace(r *referee) {
	r.putSpec("shop", strings.Replace(sweepGiven, "diskSize: 20", "diskSize: 20, requestSpotInstances: true, spotInstanceTypes: [m5.large]", 1))
	r.finish(store.Blocked)
	must(r.api.Approve(r.ctx, "shop", r.consent()))(r.t)
}

func sweepConsoleChanges(r *referee) {
	must(r.eks().UpdateNodegroupConfig(r.ctx, &eks.UpdateNodegroupConfigInput{
		ClusterName: aws.String("shop"), NodegroupName: aws.String("apps"),
		Labels: &ekstypes.UpdateLabelsPayload{AddOrUpdateLabels: map[string]string{"their-label": "1"}},
	}))(r.t)
	r.finish(store.Active)
	must(r.eks().TagResource(r.ctx, &eks.TagResourceInput{ResourceArn: aws.String(r.cluster("shop").Cluster.ARN), Tags: map[string]string{"their-tag": "1"}}))(r.t)
}

func sweepDelete(r *referee) {
	r.consentToDeletion()
	r.putDeletion("shop")
}

func sweepRollback(r *referee) {
	r.rollback = "1.34"
	r.command(routes.Rollback, "shop")
}

func sweepRollout(r *referee) {
	r.open = func(at time.Time) bool { return at.Hour() >= 1 && at.Hour() < 4 }
	r.startRollout(toNext, "{name: all, soak: 10m}")
	r.awaitRollout(store.RolloutCompleted)
}

func sweepByHand(r *referee) {
	r.byHand(sweepGiven)
	r.imported = r.cluster("shop").CreatedAt.Time
}

func sweepImport(r *referee) {
	sweepActive(imported+sweepGiven, imported+strings.Replace(sweepGiven, "tier: web", "tier: api", 1))(r)
	must(r.api.Own(r.ctx, "shop", false))(r.t)
}

func sweepInMember(r *referee) {
	r.at.Account = memberAccount
	r.check(r.StandIn([]spec.Document{r.parse(sweepMember)}))
	sweepActive(sweepMember)(r)
}

func sweepAutoMode(r *referee) {
	sweepActive(sweepMember + "autoMode: {enabled: true}")(r)
	r.putSpec("shop", sweepMember+"autoMode: {enabled: false}")
	r.finish(store.Blocked)
	must(r.api.Approve(r.ctx, "shop", r.consent()))(r.t)
}
