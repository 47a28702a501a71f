// Package sfnsim simulates Standard executions of Step Functions, in JSONPath
// mode. It refuses a definition that uses a feature it lacks.
package sfnsim

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eksward/eksward/internal/sandbox/awsjson"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Failure is an error as a state machine sees it.
type Failure struct{ Error, Cause string }

// Function starts a Lambda invocation, and calls done, now or later, when it ends.
type Function func(payload json.RawMessage, done func(result json.RawMessage, failure *Failure))

// Usage counts what AWS bills. Transitions include retries, and each execution's start and end.
type Usage struct {
	Executions     int `json:"executions"`
	Transitions    int `json:"transitions"`
	LongestHistory int `json:"longestHistory"`
}

// Service is the simulated Step Functions.
type Service struct {
	w         *sim.World
	jitter    *rand.Rand
	machines  []*machine
	functions map[string]Function
	runs      []*run
	byARN     map[string]*run
	usage     Usage
}

type machine struct {
	*definition
	scope           sim.Scope
	name, arn, text string
	created         time.Time
}

type input struct {
	StateMachineARN, ExecutionARN string
	Name, Input                   *string
	Error, Cause                  string
	StatusFilter, NextToken       string
	TraceHeader, IncludedData     string
	MaxResults                    uint16
}

var protocol = awsjson.Protocol{ContentType: "application/x-amz-json-1.0", Internal: "InternalFailure"}

var operations = map[string]func(*Service, *sim.Request, input) (any, error){
	"StartExecution":       (*Service).start,
	"StopExecution":        (*Service).stop,
	"DescribeExecution":    (*Service).describeExecution,
	"ListExecutions":       (*Service).listExecutions,
	"DescribeStateMachine": (*Service).describeMachine,
	"ListStateMachines":    (*Service).listMachines,
}

// New returns a Step Functions with no state machines.
func New(w *sim.World) *Service {
	return &Service{w: w, jitter: w.Rand("sfn jitter"), functions: map[string]Function{}, byARN: map[string]*run{}}
}

// Deploy creates a state machine and returns its ARN.
func (s *Service) Deploy(at sim.Scope, name, text string) (string, error) {
	d, err := parse(text)
	if err != nil {
		return "", err
	}
	m := &machine{d, at, name, at.ARN("states", "stateMachine:"+name), text, s.w.Now()}
	s.machines = append(s.machines, m)
	return m.arn, nil
}

// Register makes a function available to Tasks.
func (s *Service) Register(arn string, f Function) { s.functions[arn] = f }

// Usage is what has been consumed so far.
func (s *Service) Usage() Usage { return s.usage }

// Executions lists every execution, oldest first.
func (s *Service) Executions() []Execution {
	all := make([]Execution, len(s.runs))
	for i, x := range s.runs {
		all[i] = x.Execution
	}
	return all
}

// Abort stops an execution, as an operator might. A handler that is running goes on.
func (s *Service) Abort(arn string) {
	if x := s.byARN[arn]; x != nil && x.Status == Running {
		x.end("ABORTED", Failure{})
	}
}

// Name implements sim.Service.
func (*Service) Name() string { return "sfn" }

// SigningName implements sim.Service.
func (*Service) SigningName() string { return "states" }

// Resources implements sim.Service. Every state machine belongs to a deployment.
func (*Service) Resources() []sim.Resource { return nil }

// Identify implements sim.Service.
func (*Service) Identify(r *sim.Request) {
	r.Operation = awsjson.Operation(r)
	r.Write = r.Operation == "StartExecution" || r.Operation == "StopExecution"
	var in struct{ Name, ExecutionARN, StateMachineARN string }
	_ = json.Unmarshal(r.Body, &in) // Serve reports a malformed request
	r.Resource = cmp.Or(in.Name, in.ExecutionARN, in.StateMachineARN)
}

// Serve implements sim.Service.
func (s *Service) Serve(r *sim.Request) sim.Response {
	serve := operations[r.Operation]
	if serve == nil {
		return protocol.Answer(nil, awsjson.Unknown(r))
	}
	var in input
	if err := awsjson.Decode(r.Body, &in); err != nil {
		return protocol.Answer(nil, err)
	}
	return protocol.Answer(serve(s, r, in))
}

// Refuse implements sim.Service.
func (*Service) Refuse(_ *sim.Request, status int, code, message string) sim.Response {
	return protocol.Refuse(status, code, message)
}

func (s *Service) machine(r *sim.Request, arn string) (*machine, error) {
	for _, m := range s.machines {
		if m.arn == arn && m.scope == r.Scope {
			return m, nil
		}
	}
	return nil, awsjson.Errorf("StateMachineDoesNotExist", "State Machine Does Not Exist in %s: '%s'", r.Region, arn)
}

func (s *Service) run(r *sim.Request, arn string) (*run, error) {
	if x := s.byARN[arn]; x != nil && x.machine.scope == r.Scope && x.kept() {
		return x, nil
	}
	return nil, awsjson.Errorf("ExecutionDoesNotExist", "Execution Does Not Exist: '%s'", arn)
}

func (x *run) kept() bool { return x.Status == Running || x.s.w.Now().Sub(x.Stop) < nameKept }

var executionName = regexp.MustCompile("^[^\\s\\pZ\\p{Cc}<>{}\\[\\]?*\"#%\\\\^|~`$&,;:/]{1,80}$")

func seconds(t time.Time) any { return float64(t.UnixMilli()) / 1000 }

func (s *Service) start(r *sim.Request, in input) (any, error) {
	m, err := s.machine(r, in.StateMachineARN)
	if err != nil {
		return nil, err
	}
	if in.Name == nil {
		in.Name = new(s.w.UUID())
	}
	name, data := *in.Name, *cmp.Or(in.Input, new("{}"))
	arn := m.scope.ARN("states", "execution:"+m.name+":"+name)
	x, _ := s.run(r, arn) // nil unless the name is taken
	switch {
	case !executionName.MatchString(name):
		return nil, awsjson.Errorf("InvalidName", "Invalid Name: '%s'", name)
	case len(data) > maxPayload:
		return nil, awsjson.Errorf("ValidationException", "Value at 'input' must have length less than or equal to %d", maxPayload)
	case !json.Valid([]byte(data)):
		return nil, awsjson.Errorf("InvalidExecutionInput", "Invalid State Machine Execution Input: it is not JSON")
	case x == nil:
		x = s.launch(m, Execution{ARN: arn, Name: name, StateMachineARN: m.arn, Input: data})
	case x.Status != Running || x.Input != data:
		return nil, awsjson.Errorf("ExecutionAlreadyExists", "Execution Already Exists: '%s'", arn)
	}
	return map[string]any{"executionArn": arn, "startDate": seconds(x.Start)}, nil
}

func (s *Service) launch(m *machine, e Execution) *run {
	e.Status, e.Start, e.Events = Running, s.w.Now(), 1
	x := &run{e, s, m, e.Start.Add(cmp.Or(time.Duration(m.TimeoutSeconds)*time.Second, maxRun))}
	s.runs, s.byARN[e.ARN] = append(s.runs, x), x
	s.usage.Executions++
	s.usage.Transitions++
	x.announce()
	x.after(0, func() { x.enter(m.StartAt, json.RawMessage(e.Input)) })
	return x
}

func (s *Service) stop(r *sim.Request, in input) (any, error) {
	x, err := s.run(r, in.ExecutionARN)
	if err != nil {
		return nil, err
	}
	if x.Status == Running {
		x.end("ABORTED", Failure{in.Error, in.Cause})
	}
	return map[string]any{"stopDate": seconds(x.Stop)}, nil
}

func (s *Service) describeExecution(r *sim.Request, in input) (any, error) {
	x, err := s.run(r, in.ExecutionARN)
	if err != nil {
		return nil, err
	}
	return x.describe(seconds), nil
}

// listExecutions lists the newest first. Its token is the count of older ones.
func (s *Service) listExecutions(r *sim.Request, in input) (any, error) {
	m, err := s.machine(r, in.StateMachineARN)
	if err != nil {
		return nil, err
	}
	older, err := strconv.Atoi(cmp.Or(in.NextToken, strconv.Itoa(len(s.runs))))
	if err != nil || older < 0 || older > len(s.runs) {
		return nil, awsjson.Errorf("InvalidToken", "Invalid Token: '%s'", in.NextToken)
	}
	out, listed := map[string]any{}, []description{}
	for i, x := range slices.Backward(s.runs[:older]) {
		if x.machine != m || !x.kept() || cmp.Or(in.StatusFilter, x.Status) != x.Status {
			continue
		}
		if len(listed) == int(cmp.Or(in.MaxResults, 100)) {
			out["nextToken"] = strconv.Itoa(i + 1)
			break
		}
		d := x.describe(seconds)
		d.Input, d.Output, d.Error, d.Cause = "", "", "", ""
		listed = append(listed, d)
	}
	out["executions"] = listed
	return out, nil
}

func (m *machine) summary() map[string]any {
	return map[string]any{"stateMachineArn": m.arn, "name": m.name, "type": "STANDARD", "creationDate": seconds(m.created)}
}

func (s *Service) describeMachine(r *sim.Request, in input) (any, error) {
	m, err := s.machine(r, in.StateMachineARN)
	if err != nil {
		return nil, err
	}
	out := m.summary()
	out["status"], out["definition"] = "ACTIVE", strings.TrimSpace(m.text)
	return out, nil
}

func (s *Service) listMachines(r *sim.Request, _ input) (any, error) {
	listed := []map[string]any{}
	for _, m := range s.machines {
		if m.scope == r.Scope {
			listed = append(listed, m.summary())
		}
	}
	return map[string]any{"stateMachines": listed}, nil
}
