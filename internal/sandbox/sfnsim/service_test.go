package sfnsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/statemachine"
)

const function = "arn:aws:lambda:us-east-1:111122223333:function:f"

var home = sim.Scope{Account: sim.Account, Region: "us-east-1"}

type fixture struct {
	*Service
	t      *testing.T
	client *sfn.Client
	arn    string
}

// setup deploys the product's state machine, with one function behind every Task.
func setup(t *testing.T, fn Function) *fixture {
	f := &fixture{Service: New(sim.New(1)), t: t}
	f.w.Add(f.Service)
	f.Register(function, fn)
	var err error
	if f.arn, err = f.Deploy(home, "m", statemachine.Definition(function, function, function)); err != nil {
		t.Fatal(err)
	}
	f.client = sfn.NewFromConfig(aws.Config{
		Region: home.Region, BaseEndpoint: new("http://127.0.0.1"), HTTPClient: &http.Client{Transport: f.w},
		Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""),
	})
	return f
}

func (f *fixture) begin(name, input string) error {
	_, err := f.client.StartExecution(f.t.Context(), &sfn.StartExecutionInput{StateMachineArn: &f.arn, Name: &name, Input: &input})
	return err
}

func TestHowExecutionsEnd(t *testing.T) {
	type done = func(json.RawMessage, *Failure)
	answer := func(text string) Function { return func(_ json.RawMessage, d done) { d([]byte(text), nil) } }
	fail := func(name string) Function { return func(_ json.RawMessage, d done) { d(nil, &Failure{Error: name}) } }
	for name, c := range map[string]struct {
		fn   Function
		want string // status, error, invocations and history events
	}{
		"done":            {answer(`{"next":"done"}`), "SUCCEEDED  1 13"},
		"lease lost":      {fail("LeaseLostError"), "SUCCEEDED  1 11"},
		"retryable":       {fail("RetryError"), "FAILED HandlerFailed 9 34"},
		"any other error": {fail("errorString"), "FAILED HandlerFailed 5 22"},
		"silent handler":  {func(json.RawMessage, done) {}, "FAILED HandlerFailed 5 22"},
		"missing path":    {answer(`{}`), "FAILED States.Runtime 1 10"},
		"fractional wait": {answer(`{"next":"poll","wait":1.5}`), "FAILED States.Runtime 1 12"},
		"large result":    {answer(`"` + strings.Repeat("x", maxPayload) + `"`), "FAILED States.DataLimitExceeded 1 8"},
		"endless polling": {answer(`{"next":"poll","wait":1}`), "FAILED States.Runtime 2778 25000"},
		"over a year":     {answer(`{"next":"poll","wait":20000000}`), "TIMED_OUT States.Timeout 2 21"},
	} {
		t.Run(name, func(t *testing.T) {
			calls, announced := 0, []string{}
			f := setup(t, func(p json.RawMessage, d done) { calls++; c.fn(p, d) })
			f.w.Listeners = append(f.w.Listeners, func(e sim.Event) { announced = append(announced, e.Detail.(description).Status) })
			if err := f.begin("x", `{"next":"apply"}`); err != nil {
				t.Fatal(err)
			}
			f.w.Advance(maxRun)
			x := f.Executions()[0]
			if got := fmt.Sprintf("%s %s %d %d", x.Status, x.Error, calls, x.Events); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if got := strings.Join(announced, " "); got != "RUNNING "+x.Status {
				t.Errorf("events: %s", got)
			}
		})
	}
}

func TestNamesAndStopping(t *testing.T) {
	var finish func(json.RawMessage, *Failure)
	f := setup(t, func(_ json.RawMessage, done func(json.RawMessage, *Failure)) { finish = done })
	expect := func(err error, want string) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
	}
	const input = `{"next":"apply"}`
	expect(f.begin("a#b", input), "InvalidName")
	expect(f.begin(strings.Repeat("a", 81), input), "InvalidName")
	expect(f.begin("a", "{"), "InvalidExecutionInput")
	expect(f.begin("a", input), "<nil>")
	expect(f.begin("a", input), "<nil>")
	expect(f.begin("a", "{}"), "ExecutionAlreadyExists")
	f.w.Advance(time.Second)
	arn := f.Executions()[0].ARN
	_, err := f.client.StopExecution(t.Context(), &sfn.StopExecutionInput{ExecutionArn: &arn})
	expect(err, "<nil>")
	finish([]byte(`{"next":"done"}`), nil)
	x, err := f.client.DescribeExecution(t.Context(), &sfn.DescribeExecutionInput{ExecutionArn: &arn})
	expect(err, "<nil>")
	if x.Status != "ABORTED" || x.StopDate.Sub(*x.StartDate) != time.Second {
		t.Errorf("%s from %v to %v", x.Status, x.StartDate, x.StopDate)
	}
	expect(f.begin("a", input), "ExecutionAlreadyExists")
	f.w.Advance(nameKept)
	expect(f.begin("a", input), "<nil>")
	listed, err := f.client.ListExecutions(t.Context(), &sfn.ListExecutionsInput{StateMachineArn: &f.arn})
	expect(err, "<nil>")
	if len(listed.Executions) != 1 || f.Usage().Executions != 2 {
		t.Errorf("listed %d of %d", len(listed.Executions), f.Usage().Executions)
	}
}

func TestMissingFeaturesAreRefused(t *testing.T) {
	for state, want := range map[string]string{
		`{"Type":"Map","End":true}`:                                              "runs only",
		`{"Type":"Pass","Parameters":{},"End":true}`:                             "Parameters",
		`{"Type":"Pass","Seconds":1,"End":true}`:                                 "cannot have Seconds",
		`{"Type":"Pass","ResultPath":"$.a[0]","End":true}`:                       "not of the form",
		`{"Type":"Pass","Next":"B"}`:                                             "no state",
		`{"Type":"Task","Resource":"arn:aws:states:::lambda:invoke","End":true}`: "Lambda function's ARN",
	} {
		_, err := New(sim.New(1)).Deploy(home, "m", `{"StartAt":"A","States":{"A":`+state+`}}`)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", state, err, want)
		}
	}
}
