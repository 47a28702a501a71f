package test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

// These scenarios use the grants that no other does.

func TestAnEntrysGroupsAndPoliciesChangeInPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	with := func(tags, group, policy string) string {
		return given + fmt.Sprintf(`policy: {approval: auto}
tags: %s
accessEntries:
  - {principalArn: "arn:aws:iam::111122223333:role/admins", policies: [{name: ClusterAdmin}]}
  - {principalArn: "arn:aws:iam::111122223333:role/auditors", groups: [%s], policies: [{name: %s}]}
`, tags, group, policy)
	}
	w.create(with("{team: shop}", "readers", "View"))
	mark := w.mark()
	w.apply(with("{}", "auditors", "AmazonEKSAdminViewPolicy"))
	w.wantCalls(mark, map[string]int{"UpdateAccessEntry": 1, "AssociateAccessPolicy": 1, "DisassociateAccessPolicy": 1, "DeleteAccessEntry": 0, "UntagResource": 1})
}

func TestDeleteEndsTheNodesOfAnOlderKarpenter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Do(func() { w.EC2.SeedImage(w.at, ec2sim.Image{ID: "ami-0abc"}) })
	w.create(given)
	must(w.ec2().RunInstances(w.ctx, &ec2.RunInstancesInput{
		ImageId: aws.String("ami-0abc"), InstanceType: "t3.medium", MinCount: aws.Int32(1), MaxCount: aws.Int32(1), SubnetId: aws.String("subnet-0aaaaaaaaaaaaaaa1"),
		TagSpecifications: tagsOnCreate("instance", ownedByShop, "owned", "karpenter.sh/provisioner-name", "default"),
	}))(t)
	w.remove("shop")
	w.wantCalls(0, map[string]int{"TerminateInstances": 1})
}

func TestAPodIdentityTakesAnotherRoleInPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	with := func(role string) string {
		return given + "podIdentities: [{namespace: shop, serviceAccount: api, roleArn: \"" + softwareRoles + role + "\"}]"
	}
	w.create(with("first"))
	before := w.liveIdentity("api")
	w.check(w.StandIn([]spec.Document{w.parse(with("second"))}))
	w.submit(with("second"))
	w.await("shop", store.Blocked)
	w.approve("shop")
	if after := w.liveIdentity("api"); after.ID != before.ID || after.RoleARN != softwareRoles+"second" {
		t.Errorf("the association was %+v, and is %+v", before, after)
	}
}

func TestAnExecutionThatNeverStartedIsStartedByTheSchedule(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.check(w.StandIn([]spec.Document{w.parse(given)}))
	w.fault(sim.Fault{Kind: sim.FaultError, Operation: "StartExecution"})
	w.submit(given)
	w.Advance(time.Minute)
	w.clearFaults()
	if n := w.executions(); n != 0 {
		t.Fatalf("%d executions started", n)
	}
	w.await("shop", store.Active)
	w.wantCalls(0, map[string]int{"CreateCluster": 1})
}

func TestASlowNetworkIsAwaitedOnTheWayUpAndDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	polled := func(operation string) func() bool {
		return func() bool {
			return slices.ContainsFunc(w.calls(), func(c sim.Call) bool { return c.Function == "poll" && c.Operation == operation })
		}
	}
	pending := true
	w.Do(func() {
		w.Observers = append(w.Observers, func(r *sim.Request, resp *sim.Response) {
			if pending && r.Operation == "DescribeVpcs" {
				resp.Body = bytes.ReplaceAll(resp.Body, []byte(">available<"), []byte(">pending<"))
			}
		})
	})
	w.submit("network: {nat: none}")
	w.until("the VPC is polled", polled("DescribeVpcs"))
	w.wantCalls(0, map[string]int{"CreateSubnet": 0})
	w.Do(func() { pending = false })
	w.await("shop", store.Active)

	// AWS is slow to release an interface, and two of Kubernetes' groups refer to each other.
	vpc, subnet := w.idsOf("ec2:vpc")[0], w.idsOf("ec2:subnet")[0]
	var lingering string
	var groups []string
	w.Do(func() {
		lingering = must(w.EC2.CreateInterface(w.at, subnet, "Amazon EKS shop", nil))(t)
		for _, name := range []string{"k8s-front", "k8s-back"} {
			groups = append(groups, w.EC2.CreateSecurityGroup(w.at, vpc, name, map[string]string{ownedByShop: "owned"}))
		}
	})
	for i := range groups {
		must(w.ec2().AuthorizeSecurityGroupEgress(w.ctx, &ec2.AuthorizeSecurityGroupEgressInput{
			GroupId: &groups[i], IpPermissions: []ec2types.IpPermission{{IpProtocol: aws.String("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &groups[1-i]}}}},
		}))(t)
	}
	w.command(routes.Delete, "shop")
	w.until("the interface is polled", polled("DescribeNetworkInterfaces"))
	w.Do(func() { w.EC2.DeleteInterface(w.at, lingering) })
	w.await("shop", store.Deleted)
	w.wantLeft()
}
