package sandbox

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
)

func TestStandInsCarryALiveCluster(t *testing.T) {
	heard := ""
	s := withFakes(t, fakes{wiring.Sync: func(aws.Config) any { return func(e json.RawMessage) { heard += string(e) } }})
	const shared = "arn:aws:iam::444455556666:role/team/shared"
	docs := []spec.Document{
		{Metadata: spec.Metadata{Name: "bare"}, Spec: spec.Cluster{Imported: true}},
		{Metadata: spec.Metadata{Name: "full"}, Spec: spec.Cluster{
			Imported: true, Region: "eu-west-1", AssumeRoleARN: "arn:aws:iam::444455556666:role/member", ServiceRole: shared,
			Subnets: []string{"subnet-a", "subnet-b"}, SecurityGroups: []string{"sg-a"}, LoggingTypes: []string{"audit"},
			NodeGroups: []spec.NodeGroup{
				{Name: "arm", InstanceType: "m7g.large", NodeRole: shared, Subnets: []string{"subnet-c"}, MaxSize: new(int32(5)), DesiredSize: new(int32(1))},
				{Name: "own", LaunchTemplate: &spec.LaunchTemplate{ID: "lt-0123456789abcdef0", Version: "3"}},
			},
		}},
	}
	check(t, s.StandIn(docs))
	made := len(s.Resources())
	check(t, s.StandIn(docs))
	expect(t, len(s.Resources()), fmt.Sprint(made))

	expect(t, serve(s, "POST /_sandbox/autoscale", `{"account":"444455556666","region":"eu-west-1","cluster":"full","nodeGroup":"arm","desiredSize":4}`)[:3], "200")
	s.Advance(time.Minute)
	member := sim.Scope{Account: "444455556666", Region: "eu-west-1"}
	for _, c := range []struct {
		at                   sim.Scope
		cluster, group, want string
	}{{s.hub(), "bare", "workers", "ACTIVE 2"}, {member, "full", "arm", "ACTIVE 4"}, {member, "full", "own", "ACTIVE 2"}} {
		client := eks.NewFromConfig(s.Config(c.at.Region, consoleUser(c.at)))
		out, err := client.DescribeNodegroup(t.Context(), &eks.DescribeNodegroupInput{ClusterName: &c.cluster, NodegroupName: &c.group})
		check(t, err)
		expect(t, fmt.Sprintf("%s %d", out.Nodegroup.Status, *out.Nodegroup.ScalingConfig.DesiredSize), c.want)
	}
	// The member account's calls were forwarded to sync.
	expect(t, strings.Count(heard, `"eventName":"CreateNodegroup"`), "3")
}
