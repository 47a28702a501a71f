package test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/plan"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/iamsim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

const (
	doctorRoles  = "arn:aws:iam::" + sim.Account + ":role/"
	doctorSubnet = "subnet-0aaaaaaaaaaaaaaa1"
	doctorImage  = "ami-0aaaaaaaaaaaaaaa1"
	doctorEC2    = "ec2.amazonaws.com"
	// doctorBase is a cluster on the user's own subnets and roles.
	doctorBase = given + "kubernetesVersion: \"1.36\"\nnodeGroups:\n- nodegroupName: apps\n  nodeRole: " + doctorRoles + "nodes\n"
)

// patient is the cluster shop, and a person who breaks and mends it in the console.
type patient struct{ *world }

func newPatient(t *testing.T, text string) patient {
	t.Helper()
	t.Parallel()
	p := patient{newWorld(t)}
	p.create(text)
	return p
}

func (p patient) did(_ any, err error) {
	p.t.Helper()
	p.check(err)
}

func (p patient) findings() []plan.Finding {
	p.t.Helper()
	return must(p.api.Doctor(p.ctx, "shop"))(p.t)
}

// finds wants a finding whose "severity check" is as given, and whose text has the words.
func (p patient) finds(kind string, words ...string) {
	p.t.Helper()
	all := p.findings()
	if !slices.ContainsFunc(all, func(f plan.Finding) bool {
		text := f.Resource + " " + f.Message + " " + f.Fix
		return f.Severity+" "+f.Check == kind && f.Fix != "" && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}) {
		p.t.Errorf("want %s with %q in %s", kind, words, spec.Encode(all))
	}
}

// well wants no error and no warning.
func (p patient) well() {
	p.t.Helper()
	for _, f := range p.findings() {
		if f.Severity != plan.SeverityInfo {
			p.t.Errorf("unwanted finding: %+v", f)
		}
	}
}

func (p patient) warnings(text string) string {
	p.t.Helper()
	return strings.Join(p.plan(text).Warnings, "\n")
}

func (p patient) attach(role, policy string) {
	p.t.Helper()
	p.did(p.iam().AttachRolePolicy(p.ctx, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: new(plan.ManagedPolicyARN("aws", policy))}))
}

func (p patient) detach(role, policy string) {
	p.t.Helper()
	p.did(p.iam().DetachRolePolicy(p.ctx, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: new(plan.ManagedPolicyARN("aws", policy))}))
}

func (p patient) trust(role, document string) {
	p.t.Helper()
	p.did(p.iam().UpdateAssumeRolePolicy(p.ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: &role, PolicyDocument: &document}))
}

func (p patient) makeRole(name, service string, policies ...string) {
	p.t.Helper()
	p.did(p.iam().CreateRole(p.ctx, &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: new(iamsim.TrustPolicy(service))}))
	for _, policy := range policies {
		p.attach(name, policy)
	}
	p.Advance(time.Minute) // EKS does not know a new role at once
}

func doctorPolicy(action, resource string) *string {
	return new(fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":%q,"Resource":%q}]}`, action, resource))
}

func (p patient) allow(role, action, resource string) {
	p.t.Helper()
	p.did(p.iam().PutRolePolicy(p.ctx, &iam.PutRolePolicyInput{RoleName: &role, PolicyName: new("own"), PolicyDocument: doctorPolicy(action, resource)}))
}

func (p patient) admit(role, kind string) {
	p.t.Helper()
	p.did(p.eks().CreateAccessEntry(p.ctx, &eks.CreateAccessEntryInput{ClusterName: new("shop"), PrincipalArn: new(doctorRoles + role), Type: &kind}))
}

func (p patient) expel(principal string) {
	p.t.Helper()
	p.did(p.eks().DeleteAccessEntry(p.ctx, &eks.DeleteAccessEntryInput{ClusterName: new("shop"), PrincipalArn: &principal}))
}

// exit is the default route of the given subnets, which use the main route table.
func (p patient) exit() (vpc, table *string, nat ec2types.NatGateway) {
	p.t.Helper()
	nat = must(p.ec2().DescribeNatGateways(p.ctx, &ec2.DescribeNatGatewaysInput{}))(p.t).NatGateways[0]
	for _, t := range must(p.ec2().DescribeRouteTables(p.ctx, &ec2.DescribeRouteTablesInput{}))(p.t).RouteTables {
		if *t.Associations[0].Main {
			table = t.RouteTableId
		}
	}
	return nat.VpcId, table, nat
}

func (p patient) cutRoute() (mend func()) {
	p.t.Helper()
	_, table, nat := p.exit()
	p.did(p.ec2().DeleteRoute(p.ctx, &ec2.DeleteRouteInput{RouteTableId: table, DestinationCidrBlock: new(plan.AnyIPv4)}))
	return func() {
		p.did(p.ec2().CreateRoute(p.ctx, &ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new(plan.AnyIPv4), NatGatewayId: nat.NatGatewayId}))
	}
}

func TestDoctorFindsNothingInAHealthyClusterAndWritesNothing(t *testing.T) {
	t.Parallel()
	p := patient{newWorld(t, sandbox.Options{Seed: 1, Region: "eu-west-1"})}
	text := strings.Replace(example(t, "production.yaml"), `"1.35"`, `"1.36"`, 1)
	p.check(p.StandIn([]spec.Document{p.parse(text)}))
	p.submit(text)
	// Nothing is wrong with a cluster that is on its way, either.
	for phase := store.Phase(""); phase != store.Active; phase = p.status("production").Phase {
		for _, f := range must(p.api.Doctor(p.ctx, "production"))(t) {
			if f.Severity == plan.SeverityError {
				t.Fatalf("at %s: %+v", p.now(), f)
			}
		}
		if p.Advance(2*time.Minute).Sub(sim.Epoch) > 2*time.Hour {
			t.Fatal(p.story("production"))
		}
	}
	mark := p.mark()
	if found := must(p.api.Doctor(p.ctx, "production"))(t); found == nil || len(found) > 0 {
		t.Errorf("want an empty list, got %s", spec.Encode(found))
	}
	for _, c := range p.calls()[mark:] {
		if c.Write {
			t.Errorf("doctor called %s", c.Operation)
		}
	}
}

func TestDoctorJudgesRoles(t *testing.T) {
	p := newPatient(t, doctorBase)
	p.well()
	for _, c := range []struct{ role, policy, kind string }{
		{"nodes", "AmazonEKSWorkerNodePolicy", "error node-role"},
		{"nodes", "AmazonEC2ContainerRegistryPullOnly", "error node-role"},
		{"nodes", "AmazonEKS_CNI_Policy", "warning node-role"},
		{"cluster-role", "AmazonEKSClusterPolicy", "error cluster-role"},
	} {
		p.detach(c.role, c.policy)
		p.finds(c.kind, "attach-role-policy --role-name "+c.role+" --policy-arn arn:aws:iam::aws:policy/"+c.policy)
		p.attach(c.role, c.policy)
		p.well()
	}
	p.trust("nodes", iamsim.TrustPolicy("eks.amazonaws.com"))
	p.finds("error node-role", "does not trust "+doctorEC2, "node group apps")
	p.trust("nodes", iamsim.TrustPolicy(doctorEC2))

	// The user's own policies may do the work of AWS's.
	p.detach("nodes", "AmazonEKSWorkerNodePolicy")
	p.detach("nodes", "AmazonEC2ContainerRegistryPullOnly")
	p.allow("nodes", "ec2:Describe*", "*")
	pull := must(p.iam().CreatePolicy(p.ctx, &iam.CreatePolicyInput{PolicyName: new("pull"), PolicyDocument: doctorPolicy("ecr:*", "*")}))(t).Policy.Arn
	p.did(p.iam().AttachRolePolicy(p.ctx, &iam.AttachRolePolicyInput{RoleName: new("nodes"), PolicyArn: pull}))
	p.well()

	for _, operation := range []string{"GetPolicyVersion", "ListAttachedRolePolicies", "GetRole", "DescribeVpcEndpoints", "DescribeSecurityGroups", "DescribeInstances", "ListFargateProfiles"} {
		p.fault(sim.Fault{Kind: sim.FaultError, Operation: operation, Code: "AccessDenied", Message: "not for you", Status: 403})
		p.finds("info unread", "not for you")
		p.well()
		p.clearFaults()
	}

	p.detach("nodes", "AmazonEKS_CNI_Policy")
	p.did(p.iam().DetachRolePolicy(p.ctx, &iam.DetachRolePolicyInput{RoleName: new("nodes"), PolicyArn: pull}))
	p.did(p.iam().DeleteRolePolicy(p.ctx, &iam.DeleteRolePolicyInput{RoleName: new("nodes"), PolicyName: new("own")}))
	if first := p.findings(); len(first) != 3 || !slices.Equal(first, p.findings()) || first[2].Severity != plan.SeverityWarning {
		t.Errorf("want the same three findings, errors first: %s", spec.Encode(first))
	}
	p.did(p.iam().DeleteRole(p.ctx, &iam.DeleteRoleInput{RoleName: new("nodes")}))
	p.finds("error node-role", "role/nodes", "does not exist")
}

func TestDoctorLeavesWhatIsGeneratedToSync(t *testing.T) {
	p := newPatient(t, version("1.36")+"nodeGroups: [{nodegroupName: apps}]\nauthenticationMode: API\nkarpenter: {enabled: true}")
	p.expel(p.status("shop").Karpenter.NodeRoleARN)
	p.finds("error karpenter", "has no access entry", "eksward sync shop")
	role := p.group("shop", "apps").NodeRole
	p.detach(strings.TrimPrefix(role, doctorRoles), "AmazonEKSWorkerNodePolicy")
	filters := []ec2types.Filter{{Name: new("association.subnet-id"), Values: p.group("shop", "apps").Subnets[:1]}}
	table := must(p.ec2().DescribeRouteTables(p.ctx, &ec2.DescribeRouteTablesInput{Filters: filters}))(t).RouteTables[0].RouteTableId
	p.did(p.ec2().DeleteRoute(p.ctx, &ec2.DeleteRouteInput{RouteTableId: table, DestinationCidrBlock: new(plan.AnyIPv4)}))
	p.finds("error node-role", role, "eksward sync shop")
	p.finds("error node-route", *table, "eksward sync shop")
	p.command(routes.Sync, "shop")
	p.await("shop", store.Active)
	p.well()
}

func TestDoctorFollowsRoutes(t *testing.T) {
	p := newPatient(t, doctorBase)
	vpc, table, nat := p.exit()
	mend := p.cutRoute()
	p.finds("error node-route", doctorSubnet, "no endpoint for ec2, ecr.api, ecr.dkr, s3", "create-route", *table)
	var endpoints []string
	for _, service := range []string{"ec2", "ecr.api", "ecr.dkr", "s3"} {
		out := must(p.ec2().CreateVpcEndpoint(p.ctx, &ec2.CreateVpcEndpointInput{VpcId: vpc, ServiceName: new("com.amazonaws.us-east-1." + service)}))(t)
		endpoints = append(endpoints, *out.VpcEndpoint.VpcEndpointId)
	}
	p.well()
	p.did(p.ec2().DeleteVpcEndpoints(p.ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: endpoints}))
	mend()
	p.well()

	for _, on := range []bool{false, true} {
		p.did(p.ec2().ModifyVpcAttribute(p.ctx, &ec2.ModifyVpcAttributeInput{VpcId: vpc, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: &on}}))
		if !on {
			p.finds("error vpc-dns", *vpc, "--enable-dns-hostnames")
		}
	}

	narrow := doctorBase + "privateAccess: false\npublicAccessSources: [8.8.8.0/24"
	ip := *nat.NatGatewayAddresses[0].PublicIp + "/32"
	p.says(p.warnings(narrow+"]"), "add "+ip+" to publicAccessSources")
	p.submit(narrow + "]")
	if p.settle("shop").Phase != store.Active {
		p.approve("shop")
	}
	p.finds("error endpoint-access", "8.8.8.0/24", "add "+ip)
	p.submit(narrow + ", " + ip + "]")
	if p.settle("shop").Phase != store.Active {
		p.approve("shop")
	}
	p.well()

	p.did(p.ec2().DeleteNatGateway(p.ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: nat.NatGatewayId}))
	p.Advance(5 * time.Minute)
	p.finds("error node-route", *nat.NatGatewayId, "replace-route")
	gateway := must(p.ec2().DescribeInternetGateways(p.ctx, &ec2.DescribeInternetGatewaysInput{}))(t).InternetGateways[0].InternetGatewayId
	p.did(p.ec2().ReplaceRoute(p.ctx, &ec2.ReplaceRouteInput{RouteTableId: table, DestinationCidrBlock: new(plan.AnyIPv4), GatewayId: gateway}))
	p.finds("error node-route", "assigns no public addresses", "--map-public-ip-on-launch")
	for _, id := range p.group("shop", "apps").Subnets {
		p.did(p.ec2().ModifySubnetAttribute(p.ctx, &ec2.ModifySubnetAttributeInput{SubnetId: &id, MapPublicIpOnLaunch: &ec2types.AttributeBooleanValue{Value: new(true)}}))
	}
	p.finds("warning endpoint-access", "set privateAccess: true")
	p.apply(doctorBase + "privateAccess: true")
	p.well()
}

func TestDoctorReadsSecurityGroups(t *testing.T) {
	p := newPatient(t, doctorBase)
	id := p.status("shop").Cluster.SecurityGroup
	group := must(p.ec2().DescribeSecurityGroups(p.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}}))(t).SecurityGroups[0]
	tcp := func(port int32) ec2types.IpPermission {
		return ec2types.IpPermission{IpProtocol: new("tcp"), FromPort: &port, ToPort: &port, UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &id}}}
	}
	p.did(p.ec2().RevokeSecurityGroupIngress(p.ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &id, IpPermissions: group.IpPermissions}))
	p.finds("error security-groups", "authorize-security-group-ingress", "--port 443 --source-group "+id)
	p.finds("warning security-groups", "--port 10250", "kubectl logs")
	p.did(p.ec2().AuthorizeSecurityGroupIngress(p.ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &id, IpPermissions: []ec2types.IpPermission{tcp(443), tcp(10250)}}))
	p.well()

	p.did(p.ec2().RevokeSecurityGroupEgress(p.ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: &id, IpPermissions: group.IpPermissionsEgress}))
	p.finds("error security-groups", "authorize-security-group-egress", "--port 443 --cidr 0.0.0.0/0")
	out := ec2types.IpPermission{IpProtocol: new("6"), FromPort: new(int32(443)), ToPort: new(int32(443)), IpRanges: []ec2types.IpRange{{CidrIp: new(plan.AnyIPv4)}}}
	p.did(p.ec2().AuthorizeSecurityGroupEgress(p.ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: &id, IpPermissions: []ec2types.IpPermission{out, tcp(10250)}}))
	p.well()
}

func TestDoctorJudgesAccess(t *testing.T) {
	p := newPatient(t, doctorBase+"authenticationMode: API")
	p.expel(doctorRoles + "nodes")
	p.finds("error node-access", "has no access entry", "--principal-arn "+doctorRoles+"nodes --type EC2_LINUX")
	p.admit("nodes", "STANDARD")
	p.finds("error node-access", "of type STANDARD", "delete-access-entry")
	p.expel(doctorRoles + "nodes")
	p.admit("nodes", "EC2_LINUX")
	p.well()

	p.makeRole("ops", doctorEC2)
	p.admit("ops", "STANDARD")
	p.did(p.iam().DeleteRole(p.ctx, &iam.DeleteRoleInput{RoleName: new("ops")}))
	p.finds("warning dead-access-entry", "role/ops", "no longer exists")
	p.Advance(time.Minute)
	p.makeRole("ops", doctorEC2)
	p.finds("error dead-access-entry", "role/ops", "created again", "create-access-entry")
	p.expel(doctorRoles + "ops")
	p.admit("ops", "STANDARD")
	p.well()

	p.expel(consoleUser)
	p.finds("error login", "nobody can log in", "accessEntries")
	p.apply(doctorBase + "accessEntries: [{principalArn: '" + doctorRoles + "ops', policies: [{name: ClusterAdmin}]}]")
	p.well()
}

// handMadeKarpenter sets Karpenter up as its guide does, but for the node role's entry.
func handMadeKarpenter(t *testing.T) patient {
	t.Helper()
	p := newPatient(t, "imported: true\nauthenticationMode: API"+version("1.36"))
	p.well()
	p.makeRole("controller", "pods.eks.amazonaws.com")
	p.makeRole("karpenter-nodes", doctorEC2, "AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy")
	p.allow("controller", "iam:PassRole", doctorRoles+"karpenter-nodes")
	return p
}

func (p patient) fillProfile(profile, role string) {
	p.t.Helper()
	p.did(p.iam().AddRoleToInstanceProfile(p.ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &profile, RoleName: &role}))
}

func TestDoctorNamesWhatIsWrongWithAHandMadeKarpenter(t *testing.T) {
	p := handMadeKarpenter(t)
	p.trust("controller", plan.ServiceTrust("pods.eks.amazonaws.com", "sts:TagSession"))
	p.Advance(time.Minute)
	p.did(p.eks().CreatePodIdentityAssociation(p.ctx, &eks.CreatePodIdentityAssociationInput{
		ClusterName: new("shop"), Namespace: new("kube-system"), ServiceAccount: new("karpenter"), RoleArn: new(doctorRoles + "controller"),
	}))
	p.finds("error karpenter", "role/karpenter-nodes", "has no access entry", "--type EC2_LINUX")
	p.admit("karpenter-nodes", "EC2_LINUX")
	p.well()

	for wrong, why := range map[string]string{"controller": "controller's own role", "typo": "typo does not exist", "stand-in-cluster": "does not trust EC2"} {
		p.allow("controller", "iam:PassRole", doctorRoles+wrong)
		p.finds("error karpenter", "iam:PassRole only on "+doctorRoles+wrong, why)
	}
	p.allow("controller", "ec2:RunInstances", "*")
	p.finds("error karpenter", "is not allowed iam:PassRole")

	const profile = "shop_15263850527461910230"
	tags := []iamtypes.Tag{{Key: new("kubernetes.io/cluster/shop"), Value: new("owned")}}
	p.did(p.iam().CreateInstanceProfile(p.ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: new(profile), Tags: tags}))
	p.allow("controller", "iam:PassRole", doctorRoles+"stand-in-node")
	p.finds("warning karpenter", profile+" holds no role", "stand-in-node")
	p.fillProfile(profile, "controller")
	p.finds("error karpenter", "the controller's role "+doctorRoles+"controller was given to Karpenter's nodes", "spec.role")
	p.did(p.iam().RemoveRoleFromInstanceProfile(p.ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: new(profile), RoleName: new("controller")}))
	p.fillProfile(profile, "karpenter-nodes")
	p.finds("error karpenter", "only on "+doctorRoles+"stand-in-node", "allow iam:PassRole on "+doctorRoles+"karpenter-nodes")
	p.allow("controller", "iam:Pass*", doctorRoles+"karpenter-*")
	p.well()
}

func TestDoctorFindsKarpenterByIRSAAndByItsNodes(t *testing.T) {
	p := handMadeKarpenter(t)
	profile := must(p.iam().CreateInstanceProfile(p.ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: new("by-hand")}))(t).InstanceProfile.Arn
	p.fillProfile("by-hand", "karpenter-nodes")
	tags := []ec2types.Tag{{Key: new("kubernetes.io/cluster/shop"), Value: new("owned")}, {Key: new("karpenter.k8s.aws/ec2nodeclass"), Value: new("default")}}
	p.did(p.ec2().RunInstances(p.ctx, &ec2.RunInstancesInput{
		ImageId: new(doctorImage), MinCount: new(int32(1)), MaxCount: new(int32(1)), SubnetId: &p.group("shop", "workers").Subnets[0],
		IamInstanceProfile: &ec2types.IamInstanceProfileSpecification{Arn: profile},
		TagSpecifications:  []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeInstance, Tags: tags}},
	}))
	p.finds("error karpenter", "role/karpenter-nodes", "has no access entry")
	p.finds("info karpenter", "controller's role was not checked")
	p.admit("karpenter-nodes", "EC2_LINUX")

	issuer := p.status("shop").Cluster.OIDCIssuer
	provider := must(p.iam().CreateOpenIDConnectProvider(p.ctx, &iam.CreateOpenIDConnectProviderInput{Url: &issuer, ClientIDList: []string{"sts.amazonaws.com"}}))(t)
	p.trust("controller", fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Federated":%q},"Action":"sts:AssumeRoleWithWebIdentity",`+
		`"Condition":{"StringEquals":{"%s:sub":"system:serviceaccount:karpenter:karpenter"}}}]}`, *provider.OpenIDConnectProviderArn, strings.TrimPrefix(issuer, "https://")))
	if found := p.findings(); len(found) > 0 {
		t.Errorf("unwanted: %s", spec.Encode(found))
	}
	p.allow("controller", "iam:PassRole", doctorRoles+"controller")
	p.finds("error karpenter", "its nodes use "+doctorRoles+"karpenter-nodes")
}

func TestDoctorNamesTaintsAndHealthIssues(t *testing.T) {
	text := doctorBase + "  taints: [{key: team, value: db, effect: NO_SCHEDULE}]\naddons:\n- name: aws-secrets-store-csi-driver-provider\n"
	p := newPatient(t, text)
	const toleration = "{key: team, operator: Exists, effect: NoSchedule}"
	p.finds("warning addon-tolerations", "aws-secrets-store-csi-driver-provider", "team=db:NoSchedule", toleration)
	p.apply(text + "  configuration: {tolerations: [" + toleration + "]}")
	p.well()

	p.fault(sim.Fault{Kind: ekssim.FaultDegrade, Code: "AsgInstanceLaunchFailures"})
	p.finds("error health", "nodegroup/apps", "InsufficientInstanceCapacity", "instanceTypes")
	p.clearFaults()

	p.did(p.eks().CreateAddon(p.ctx, &eks.CreateAddonInput{ClusterName: new("shop"), AddonName: new(plan.AddonEBS), ResolveConflicts: ekstypes.ResolveConflictsOverwrite}))
	p.Advance(30 * time.Minute)
	p.finds("error health", "addon/"+plan.AddonEBS, "InsufficientNumberOfReplicas", "its role lacks a policy")
}

func TestDoctorAndPlanKnowTheVersions(t *testing.T) {
	at := func(cluster, group string) string {
		return given + version(cluster) + "nodeGroups: [{nodegroupName: apps, version: \"" + group + "\"}]"
	}
	p := newPatient(t, at("1.32", "1.32"))
	p.finds("warning version-support", "extended support", "2027-03-23", `"1.33"`)
	p.says(p.warnings(at("1.34", "1.32")), "Kubernetes 1.34 is in extended support")
	p.apply(at("1.35", "1.32"))
	p.finds("warning version-skew", "3 minors behind", `nodeGroups[apps].version to "1.35"`)
	p.apply(at("1.35", "1.35"))
	p.well()
	p.command(routes.Pause, "shop")
	p.Advance(3 * 24 * time.Hour)
	p.finds("warning version-support", "leaves standard support on 2027-03-27")
}

func TestPlanForeseesWhatDoctorThenExplains(t *testing.T) {
	t.Parallel()
	p := patient{newWorld(t)}
	p.check(p.StandIn([]spec.Document{p.parse(doctorBase)}))
	before := p.warnings(doctorBase)
	mend := p.cutRoute()
	p.detach("nodes", "AmazonEKSWorkerNodePolicy")
	p.says(p.warnings(doctorBase), "has no route to 0.0.0.0/0", "neither AmazonEKSWorkerNodePolicy")
	p.says(p.warnings(strings.Replace(doctorBase, "cluster-role", "typo", 1)), "role/typo of the control plane does not exist")

	mark := p.mark()
	p.submit(doctorBase)
	p.await("shop", store.Blocked)
	p.wantCalls(mark, map[string]int{"DescribeVpcEndpoints": 0, "ListAttachedRolePolicies": 0})
	p.finds("error health", "NodeCreationFailure", "eksward retry shop")
	p.finds("error blocked", "nodegroup/apps")
	p.finds("error node-route", doctorSubnet)
	p.finds("error node-role", "AmazonEKSWorkerNodePolicy")
	mend()
	p.attach("nodes", "AmazonEKSWorkerNodePolicy")
	p.command(routes.Retry, "shop")
	p.await("shop", store.Active)
	p.well()
	if strings.Contains(before, "node group") {
		t.Errorf("a sound spec was warned: %s", before)
	}
}

func TestDoctorAndPlanCountAddresses(t *testing.T) {
	p := newPatient(t, doctorBase)
	vpc, _, _ := p.exit()
	small := *must(p.ec2().CreateSubnet(p.ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.0.255.0/28"), AvailabilityZone: new("us-east-1a")}))(t).Subnet.SubnetId
	text := doctorBase + "- {nodegroupName: big, minSize: 1, maxSize: 20, desiredSize: 20, subnets: [" + small + "]}"
	p.says(p.warnings(text), "too few free addresses to start 20 more nodes: "+small+" has 11")
	p.command(routes.Pause, "shop")
	p.submit(text)
	p.finds("error addresses", "nodegroup/big", small+" has 11")
	p.finds("warning addresses", "subnet/"+small, "10.0.255.0/28")
	p.submit(strings.Replace(text, small, doctorSubnet, 1))
	p.well()
}

func TestDoctorAndPlanMissABootstrap(t *testing.T) {
	p := newPatient(t, doctorBase)
	p.Do(func() {
		p.EC2.SeedImage(p.at, ec2sim.Image{ID: doctorImage, Name: "our-al2023"})
		p.EC2.SeedLaunchTemplate(p.at, ec2sim.LaunchTemplate{Name: "ours", ImageID: doctorImage})
	})
	own := doctorBase + "- {nodegroupName: custom, imageId: " + doctorImage
	p.says(p.warnings(own+`, userData: "#!/bin/bash\n/etc/eks/bootstrap.sh shop"}`), "Amazon Linux 2023 does not have", "remove the group's userData")
	if warnings := p.warnings(own + "}"); strings.Contains(warnings, "bootstrap") {
		t.Errorf("eksward writes this bootstrap: %s", warnings)
	}

	text := doctorBase + "- {nodegroupName: custom, launchTemplate: {name: ours, version: 1}}"
	p.says(p.warnings(text), "version 1 of the launch template ours is empty", "NodeConfig")
	p.submit(text)
	p.await("shop", store.Blocked)
	p.finds("error bootstrap", "nodegroup/custom", doctorImage, "launch template ours", "apiServerEndpoint")

	c := must(p.eks().DescribeCluster(p.ctx, &eks.DescribeClusterInput{Name: new("shop")}))(t).Cluster
	data := fmt.Sprintf("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster:\n    name: shop\n    apiServerEndpoint: %s\n    certificateAuthority: %s\n    cidr: %s\n",
		*c.Endpoint, *c.CertificateAuthority.Data, *c.KubernetesNetworkConfig.ServiceIpv4Cidr)
	p.did(p.ec2().CreateLaunchTemplateVersion(p.ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateName: new("ours"), SourceVersion: new("1"),
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{UserData: new(base64.StdEncoding.EncodeToString([]byte(data)))},
	}))
	text = strings.Replace(text, "version: 1}", "version: 2}", 1)
	if warnings := p.warnings(text); strings.Contains(warnings, "bootstrap") {
		t.Errorf("the template is mended: %s", warnings)
	}
	p.apply(text)
	p.well()
}

func TestDoctorAnswersWithoutACluster(t *testing.T) {
	t.Parallel()
	p := patient{newWorld(t)}
	p.check(p.StandIn([]spec.Document{p.parse(doctorBase)}))
	p.submit(strings.Replace(doctorBase, "cluster-role", "typo", 1))
	p.finds("info cluster", "does not exist yet")
	p.finds("error cluster-role", "role/typo", "does not exist")
	p.await("shop", store.Blocked)
	p.finds("error blocked", "create-cluster")

	p.fault(sim.Fault{Kind: sim.FaultError, Service: "eks", Code: "AccessDeniedException", Message: "not for you", Status: 403})
	p.finds("info unread", "not for you")
	p.finds("error blocked", "eksward retry shop")
	p.clearFaults()
	p.command(routes.Delete, "shop")
	p.finds("info cluster", "being deleted")
}
