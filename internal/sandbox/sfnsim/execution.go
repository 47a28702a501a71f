package sfnsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

const (
	maxHistory = 25_000
	maxPayload = 256 << 10
	maxRun     = 365 * 24 * time.Hour
	// nameKept is how long a closed execution stays readable, and its name taken.
	nameKept = 90 * 24 * time.Hour
	// invokeLatency is the time from scheduling a Task to its handler's start.
	invokeLatency = 50 * time.Millisecond

	errRuntime   = "States.Runtime"
	errDataLimit = "States.DataLimitExceeded"
	errTimeout   = "States.Timeout"
)

// Running is the status of an execution that has not ended.
const Running = "RUNNING"

// Execution is what is known about one run of a state machine.
type Execution struct {
	ARN, Name, StateMachineARN string
	Status, Input, Output      string
	Failure
	Start, Stop time.Time
	// Events is the length of the history.
	Events int
}

type run struct {
	Execution
	s        *Service
	machine  *machine
	deadline time.Time
}

// after runs fn later, unless the execution ends or runs out of time first.
func (x *run) after(d time.Duration, fn func()) {
	if left := x.deadline.Sub(x.s.w.Now()); d > left {
		d, fn = left, func() { x.end("TIMED_OUT", Failure{Error: errTimeout}) }
	}
	x.s.w.After(d, func() {
		if x.Status == Running {
			fn()
		}
	})
}

// log adds events to the history, whose last place is kept for the execution's end.
func (x *run) log(events int) (alive bool) {
	if x.Events += events; x.Events >= maxHistory {
		x.Events = maxHistory - 1
		x.fail(Failure{errRuntime, fmt.Sprintf("The execution reached the maximum number of history events (%d).", maxHistory)})
	}
	return x.Status == Running
}

func (x *run) enter(name string, data json.RawMessage) {
	x.s.usage.Transitions++
	if !x.log(1) {
		return
	}
	switch s := x.machine.States[name]; s.Type {
	case "Task":
		x.attempt(s, data, make([]int, len(s.Retry)))
	case "Choice":
		x.choose(s, data)
	case "Wait":
		x.wait(s, data)
	case "Pass":
		result := s.Result
		if result == nil {
			result = data
		}
		x.leave(s.Next, s.ResultPath.put(data, result))
	case "Succeed":
		x.leave("", data)
	case "Fail":
		x.fail(Failure{s.Error, s.Cause})
	}
}

// leave ends a state. A blank next ends the execution.
func (x *run) leave(next string, output json.RawMessage) {
	switch {
	case output == nil:
		x.fail(Failure{"States.ResultPathMatchFailure", "The ResultPath cannot be applied to the state's input."})
	case len(output) > maxPayload:
		x.fail(tooLarge)
	case !x.log(1):
	case next == "":
		x.Output = string(output)
		x.end("SUCCEEDED", Failure{})
	default:
		x.enter(next, output)
	}
}

var tooLarge = Failure{errDataLimit, "The state returned a result with a size exceeding the maximum number of bytes service limit."}

func (x *run) choose(s *state, data json.RawMessage) {
	for _, c := range s.Choices {
		if matched, failure := c.matches(data); failure != nil {
			x.fail(*failure)
			return
		} else if matched {
			x.leave(c.Next, data)
			return
		}
	}
	if s.Default == "" {
		x.fail(Failure{"States.NoChoiceMatched", "No choice matched, and the state has no Default."})
		return
	}
	x.leave(s.Default, data)
}

func (x *run) wait(s *state, data json.RawMessage) {
	seconds := s.Seconds
	if seconds == nil && json.Unmarshal(s.SecondsPath.get(data), &seconds) != nil {
		seconds = nil
	}
	if seconds == nil || *seconds < 0 || *seconds > 99_999_999 {
		x.fail(Failure{errRuntime, fmt.Sprintf("The path '%s' does not reference a whole number of seconds.", s.SecondsPath)})
		return
	}
	x.after(time.Duration(*seconds)*time.Second, func() { x.leave(s.Next, data) })
}

// attempt runs a Task once. Retries counts the uses of each of its retriers.
func (x *run) attempt(s *state, data json.RawMessage, retries []int) {
	settled := false
	settle := func(result json.RawMessage, failure *Failure) {
		if settled || x.Status != Running {
			return
		}
		settled = true
		if len(result) > maxPayload {
			failure = &tooLarge
		}
		switch {
		case !x.log(1):
		case failure != nil:
			x.handle(s, data, retries, *failure)
		default:
			x.leave(s.Next, s.ResultPath.put(data, result))
		}
	}
	x.after(invokeLatency, func() {
		if !x.log(2) { // scheduled, and started
			return
		}
		if function := x.s.functions[s.Resource]; function != nil {
			function(data, settle)
		} else {
			settle(nil, &Failure{"Lambda.ResourceNotFoundException", "Function not found: " + s.Resource})
		}
		if !settled {
			timeout := cmp.Or(time.Duration(s.TimeoutSeconds)*time.Second, maxRun)
			x.s.w.After(min(timeout, x.deadline.Sub(x.s.w.Now())), func() { settle(nil, &Failure{Error: errTimeout}) })
		}
	})
}

// handle retries a failed Task, or catches its failure.
func (x *run) handle(s *state, data json.RawMessage, retries []int, f Failure) {
	if !x.s.w.Now().Before(x.deadline) {
		x.end("TIMED_OUT", Failure{Error: errTimeout})
		return
	}
	// Only the first retrier that matches counts, even when it is used up.
	if i := slices.IndexFunc(s.Retry, func(r retrier) bool { return f.in(r.ErrorEquals) }); i >= 0 {
		if r := s.Retry[i]; retries[i] < *cmp.Or(r.MaxAttempts, new(3)) {
			seconds := cmp.Or(r.IntervalSeconds, 1) * math.Pow(cmp.Or(r.BackoffRate, 2), float64(retries[i]))
			seconds = min(seconds, cmp.Or(r.MaxDelaySeconds, maxRun.Seconds()))
			if r.JitterStrategy == "FULL" {
				seconds *= x.s.jitter.Float64()
			}
			retries[i]++
			x.s.usage.Transitions++
			x.after(time.Duration(seconds*1000)*time.Millisecond, func() { x.attempt(s, data, retries) })
			return
		}
	}
	for _, c := range s.Catch {
		if f.in(c.ErrorEquals) {
			output, _ := json.Marshal(f) // two strings
			x.leave(c.Next, c.ResultPath.put(data, output))
			return
		}
	}
	x.fail(f)
}

func (f Failure) in(names []string) bool {
	wild := slices.Contains(names, "States.ALL") || (slices.Contains(names, "States.TaskFailed") && f.Error != errTimeout)
	return slices.Contains(names, f.Error) || (wild && f.Error != errDataLimit && f.Error != errRuntime)
}

func (x *run) fail(f Failure) { x.end("FAILED", f) }

func (x *run) end(status string, f Failure) {
	x.Status, x.Failure, x.Stop = status, f, x.s.w.Now()
	x.Events++
	x.s.usage.Transitions++
	x.s.usage.LongestHistory = max(x.s.usage.LongestHistory, x.Events)
	x.announce()
}

func (x *run) announce() {
	detail := x.describe(func(t time.Time) any { return t.UnixMilli() })
	x.s.w.Emit(sim.Event{
		Scope: x.machine.scope, Source: "aws.states", DetailType: "Step Functions Execution Status Change",
		Resources: []string{x.ARN}, Detail: detail,
	})
}

// description is an execution on the wire. The API and events spell times differently.
type description struct {
	ARN             string `json:"executionArn"`
	StateMachineARN string `json:"stateMachineArn"`
	Name            string `json:"name"`
	Status          string `json:"status"`
	Start           any    `json:"startDate"`
	Stop            any    `json:"stopDate,omitzero"`
	Input           string `json:"input,omitzero"`
	Output          string `json:"output,omitzero"`
	Error           string `json:"error,omitzero"`
	Cause           string `json:"cause,omitzero"`
}

func (x *run) describe(date func(time.Time) any) description {
	d := description{x.ARN, x.StateMachineARN, x.Name, x.Status, date(x.Start), nil, x.Input, x.Output, x.Error, x.Cause}
	if x.Status != Running {
		d.Stop = date(x.Stop)
	}
	return d
}
