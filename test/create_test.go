package test

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func sameList(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// item reads one of the items that users may read.
func (w *world) item(name, sk string) map[string]types.AttributeValue {
	w.t.Helper()
	return must(dynamodb.NewFromConfig(w.config(sim.Caller{})).GetItem(w.ctx, &dynamodb.GetItemInput{
		TableName: aws.String(sandbox.Name), ConsistentRead: aws.Bool(true),
		Key: map[string]types.AttributeValue{"pk": str("cluster#" + name), "sk": str(sk)},
	}))(w.t).Item
}

func str(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func textIn(item map[string]types.AttributeValue, name string) string {
	if s, ok := item[name].(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// http sends a raw request to the API.
func (w *world) http(method, path, body string) (int, string) {
	w.t.Helper()
	resp, err := w.RoundTrip(must(http.NewRequestWithContext(w.ctx, method, sandbox.Endpoint+path, strings.NewReader(body)))(w.t))
	w.check(err)
	defer func() { _ = resp.Body.Close() }()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body))(w.t))
}

func TestRancherFileBecomesAClusterByPutItem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.at.Region = "ap-south-1"
	file := example(t, "rancher/config.yaml")
	w.put("billing", map[string]types.AttributeValue{"spec": str(file), "submissionId": str("first")})
	w.Advance(time.Second)
	s := w.await("billing", store.Active)
	w.says(strings.Join(s.Warnings, "\n"), "log in")

	equal(t, "version", w.cluster("billing").Version, "1.35")
	web, batch := w.group("billing", "web"), w.group("billing", "batch")
	equal(t, "web's size", web.Scaling, ekssim.Scaling{MinSize: 1, MaxSize: 4, DesiredSize: 2})
	equal(t, "web's type", w.template(web).InstanceType, "t3.large")
	equal(t, "batch's capacity", batch.CapacityType, "SPOT")
	sameList(t, "batch's types", batch.InstanceTypes, "m5.large", "m6i.large")
	equal(t, "batch's label", batch.Labels["workload"], "batch")
	for _, kind := range []string{"instance", "volume", "network-interface"} {
		equal(t, kind+" tag", w.template(web).Tags[kind]["cost-center"], "0420")
	}
	data := must(w.ec2().DescribeLaunchTemplateVersions(w.ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &web.LaunchTemplate.ID}))(t).
		LaunchTemplateVersions[0].LaunchTemplateData
	disk := data.BlockDeviceMappings[0].Ebs
	if data.MetadataOptions.HttpTokens != "required" || *disk.VolumeSize != 40 || !*disk.Encrypted || disk.VolumeType != "gp3" {
		t.Errorf("the template has metadata %+v and disk %+v", data.MetadataOptions, disk)
	}
	status := w.item("billing", "status")
	equal(t, "the item's phase", textIn(status, "phase"), "Active")
	equal(t, "the item's submissionId", textIn(status, "submissionId"), "first")
	if _, ok := w.item("billing", "observed")["spec"]; !ok {
		t.Error("there is no observed spec")
	}

	mark, executions := w.mark(), w.executions()
	w.putSpec("billing", file)
	equal(t, "a second submission's revision", w.submit(file).Revision, 1)
	equal(t, "steps of a second plan", len(w.plan(file).Steps), 0)
	w.Advance(25 * time.Hour)
	w.wantNoWrites(mark)
	equal(t, "executions", w.executions(), executions)

	w.putDeletion("billing")
	w.Advance(time.Second)
	w.await("billing", store.Deleted)
	sameList(t, "what is left", w.resources())
	if strings.Contains(w.log.String(), `"level":"ERROR"`) {
		t.Errorf("an error was logged:\n%s", w.log)
	}
}

func TestSubmitterGetsAnAdministratorsEntryForTheRoleWithItsPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const role = "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/Platform"
	w.Do(func() { w.check(w.IAM.SeedRole(role, iamsim.TrustPolicy("ec2.amazonaws.com"))) })
	w.api = w.clientFor(sim.Caller{Account: sim.Account, RoleARN: role, ARN: "arn:aws:sts::111122223333:assumed-role/Platform/ada"})
	s := w.create(given)
	entries := w.cluster("shop").AccessEntries
	i := slices.IndexFunc(entries, func(e ekssim.AccessEntry) bool { return e.PrincipalARN == role })
	if i < 0 || len(entries[i].Policies) != 1 {
		t.Fatalf("the entries are %+v", entries)
	}
	if slices.ContainsFunc(entries, func(e ekssim.AccessEntry) bool { return strings.Contains(e.PrincipalARN, "eksward-apply") }) {
		t.Error("the function that created the cluster can log in")
	}
	if warnings := strings.Join(s.Warnings, "\n"); strings.Contains(warnings, "log in") {
		t.Errorf("status warns: %s", warnings)
	}
	equal(t, "author", must(w.api.History(w.ctx, "shop"))(t)[0].Author, "arn:aws:sts::111122223333:assumed-role/Platform/ada")
}

func TestFirstExampleTakesTheDeploymentsRegion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Options{Region: "eu-west-1"})
	s := w.apply(example(t, "first.yaml"))
	equal(t, "region", s.Region, "eu-west-1")
	equal(t, "the group", w.group("shop", "apps").Status, "ACTIVE")
}

func TestDefaultsAtCreation(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given + "nodeGroups: [{nodegroupName: plain}, {nodegroupName: one, maxSize: 1}, {nodegroupName: many, minSize: 5}]")
	c := w.cluster("shop")
	if !c.VPC.EndpointPublicAccess || !c.VPC.EndpointPrivateAccess || len(w.logTypes("shop")) > 0 || c.AccessConfig.AuthenticationMode != "API_AND_CONFIG_MAP" {
		t.Errorf("the cluster is %+v", c.Cluster)
	}
	for name, want := range map[string]int{"plain": 2, "one": 1, "many": 5} {
		g := w.group("shop", name)
		equal(t, name+"'s size", g.Scaling.DesiredSize, want)
		equal(t, name+"'s AMI", g.AMIType, "AL2023_x86_64_STANDARD")
		equal(t, name+"'s type", w.template(g).InstanceType, "t3.medium")
	}
}

func TestCrashJustAfterCreateClusterKeepsTheClusterOurs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fault(sim.Fault{Kind: sim.FaultCrashAfter, Operation: "CreateCluster", Count: 1})
	equal(t, "owned", w.create(given).Cluster.Owned, true)
	w.wantCalls(0, map[string]int{"CreateCluster": 1})
	w.remove("shop")
	if _, exists := w.find("shop"); exists {
		t.Error("the cluster is still there")
	}
}

func TestRoleThatNeverExistsIsRetriedForABoundedTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.submit(strings.Replace(given, "cluster-role", "misspelt", 1))
	s := w.await("shop", store.Blocked)
	w.says(s.Message, "misspelt", "eksward retry shop")
	if tries := len(w.writes(0)); tries < 3 || w.now().Sub(sim.Epoch) > 10*time.Minute {
		t.Errorf("%d tries in %s", tries, w.now().Sub(sim.Epoch))
	}
	mark := w.mark()
	w.Advance(3 * time.Hour)
	w.wantNoWrites(mark)
	w.apply(given)
}

func TestVersionsComeFromEKS(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.refused(given+version("1.38"), "kubernetesVersion", "1.35, 1.36, 1.37")
	w.refused(given+version("1.30"), "does not offer 1.30")
	w.putSpec("shop", given+version("1.38"))
	equal(t, "Accepted", w.status("shop").Condition(store.Accepted).Status, store.False)
	w.wantNoWrites(0)

	var newer string
	w.Do(func() { newer = w.EKS.OfferVersion() })
	w.Advance(10 * time.Minute)
	w.apply(given + version(newer) + "nodeGroups: [{nodegroupName: apps}]")
	equal(t, "the group's version", w.group("shop", "apps").Version, newer)
}

func TestNamedSettingsReachAWSAndAreNeverBlanked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const key, role = "arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab", "arn:aws:iam::111122223333:role/nodes"
	w.create(given + `
secretsEncryption: true
kmsKey: ` + key + `
securityGroups: [sg-0aaaaaaaaaaaaaaa1]
nodeGroups: [{nodegroupName: apps, ec2SshKey: ops, nodeRole: "` + role + `", subnets: [subnet-0aaaaaaaaaaaaaaa2], diskSize: 30}]`)
	w.apply(`
subnets: []
serviceRole: ""
kmsKey: ""
nodeGroups: [{nodegroupName: apps, ec2SshKey: "", nodeRole: "", subnets: [], diskSize: 50}]`)
	c, g := w.cluster("shop"), w.group("shop", "apps")
	equal(t, "key", c.EncryptionConfig[0].Provider.KeyARN, key)
	equal(t, "cluster role", c.RoleARN, "arn:aws:iam::111122223333:role/cluster-role")
	sameList(t, "security groups", c.VPC.SecurityGroupIDs, "sg-0aaaaaaaaaaaaaaa1")
	sameList(t, "the group's subnets", g.Subnets, "subnet-0aaaaaaaaaaaaaaa2")
	equal(t, "node role", g.NodeRole, role)
	equal(t, "template version", g.LaunchTemplate.Version, "2")
	equal(t, "SSH key", w.template(g).KeyName, "ops")
}

func TestClusterWhoseCreationFailedIsCreatedAgainOnRetry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.fault(sim.Fault{Kind: "fail-create", Operation: "CreateCluster", Count: 1})
	w.submit(given)
	w.says(w.await("shop", store.Blocked).Message, "create-cluster", "eksward retry shop")
	must(w.api.Retry(w.ctx, "shop", false))(t)
	w.await("shop", store.Active)
	equal(t, "status", w.cluster("shop").Status, "ACTIVE")
}

func TestGroupsOnRanchersGeneratedSubnetsTakeTheClusterThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.at.Region = "us-east-2"
	w.create(example(t, "rancher/cluster.yaml"))
	sameList(t, "subnets", w.cluster("search").VPC.SubnetIDs, "subnet-0aaaaaaaaaaaaaaa1", "subnet-0aaaaaaaaaaaaaaa2")
}

func TestOneClusterHasOneRecord(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create(given)
	w.putSpec("twin", "displayName: shop\nimported: true")
	w.says(w.status("twin").Condition(store.Accepted).Message, "shop already manages")
	w.refused(given+"region: eu-west-1", "region", "no edit replaces a cluster")
	w.refused(given+"displayName: other", "displayName")
}

// userTags leaves out eksward's own tags.
func userTags(tags map[string]string) map[string]string {
	tags = maps.Clone(tags)
	maps.DeleteFunc(tags, func(key, _ string) bool { return strings.HasPrefix(key, "eksward:") })
	return tags
}
