package eventsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

var (
	hub    = sim.Scope{Account: sim.Account, Region: "us-east-1"}
	member = sim.Scope{Account: "444455556666", Region: "eu-west-1"}
)

func TestTrailEventsReachTheHub(t *testing.T) {
	for fault, want := range map[string]int{"": 1, FaultLose: 0, FaultNoTrail: 0, FaultDouble: 2, FaultDelay: 0} {
		s := New(sim.New(1))
		const pattern = `{"source":["aws.eks"],"detail":{"eventName":[{"prefix":"Update"}]}}`
		var got []string
		if err := errors.Join(s.Forward(pattern, hub), s.Subscribe(hub, pattern, func(e json.RawMessage) { got = append(got, string(e)) })); err != nil {
			t.Fatal(err)
		}
		s.w.Inject(sim.Fault{Kind: fault, Service: "eks"})
		for _, operation := range []string{"UpdateClusterConfig", "TagResource"} {
			s.trail(&sim.Request{
				Scope: member, Service: "eks", Operation: operation, Write: true,
				Caller: sim.Caller{Account: member.Account, ARN: "arn:aws:sts::444455556666:assumed-role/admin/ann"},
			}, &sim.Response{Parameters: map[string]string{"name": "shop"}, ErrorCode: "ResourceInUseException"})
		}
		if s.w.Advance(2 * time.Second); len(got) > 0 {
			t.Errorf("%q: delivered early", fault)
		}
		if s.w.Advance(10 * time.Second); len(got) != want {
			t.Fatalf("%q: %d deliveries, want %d", fault, len(got), want)
		}
		for _, event := range got {
			for _, part := range []string{
				`"account":"444455556666"`, `"region":"eu-west-1"`, `"arn":"arn:aws:iam::444455556666:role/admin"`,
				`"requestParameters":{"name":"shop"}`, `"errorCode":"ResourceInUseException"`,
			} {
				if !strings.Contains(event, part) {
					t.Errorf("%s lacks %s", event, part)
				}
			}
		}
	}
}

func TestRulesAndEventsThroughTheSDK(t *testing.T) {
	s, ctx := New(sim.New(1)), t.Context()
	s.w.Add(s)
	client := eventbridge.NewFromConfig(aws.Config{
		Region: hub.Region, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: &http.Client{Transport: s.w},
		Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""),
	})
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	name := new("spot")
	for _, owner := range []string{"first", "second"} {
		must(client.PutRule(ctx, &eventbridge.PutRuleInput{
			Name: name, EventPattern: new(`{"source":["aws.ec2"]}`), Tags: []types.Tag{{Key: new("owner"), Value: &owner}},
		}))
	}
	if r := s.Resources(); len(r) != 1 || r[0].Tags["owner"] != "first" {
		t.Errorf("resources: %v", r)
	}
	must(client.PutTargets(ctx, &eventbridge.PutTargetsInput{Rule: name, Targets: []types.Target{{Id: name, Arn: new(hub.ARN("sqs", "q"))}}}))
	if _, err := client.DeleteRule(ctx, &eventbridge.DeleteRuleInput{Name: name}); !strings.Contains(fmt.Sprint(err), "has targets") {
		t.Errorf("deleting a rule with targets: %v", err)
	}
	must(client.RemoveTargets(ctx, &eventbridge.RemoveTargetsInput{Rule: name, Ids: []string{*name}}))
	must(client.DeleteRule(ctx, &eventbridge.DeleteRuleInput{Name: name}))
	_, err := client.DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: name})
	if _, gone := errors.AsType[*types.ResourceNotFoundException](err); !gone {
		t.Errorf("after the deletion: %v", err)
	}

	out, err := client.PutEvents(ctx, &eventbridge.PutEventsInput{Entries: []types.PutEventsRequestEntry{
		{Source: new("eksward"), DetailType: name, Detail: new(`{"a":1}`)},
		{Source: new("aws.eks"), DetailType: name, Detail: new(`{}`)},
		{Source: new("eksward"), DetailType: name, Detail: new(`[`)},
	}})
	must(out, err)
	if kept := s.Published(); out.FailedEntryCount != 2 || len(kept) != 1 || string(kept[0].Detail) != `{"a":1}` {
		t.Errorf("%d failed, kept %v", out.FailedEntryCount, kept)
	}
}
