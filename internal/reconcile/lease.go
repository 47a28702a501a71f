package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/eksward/eksward/internal/store"
	"github.com/eksward/eksward/statemachine"
)

const (
	// startGrace is how long an execution has to start before the schedule asks after it.
	startGrace = time.Minute
	// leaseCheck is how long a silent execution is left alone. One that is well writes more often.
	leaseCheck = replanEvery + 2*time.Minute
	// maxRecoveries is how many executions may die without progress before the cluster blocks.
	maxRecoveries = 5
)

// LeaseLostError ends an execution that no longer holds its cluster. The state machine catches it by name.
type LeaseLostError struct{ Cluster string }

func (e *LeaseLostError) Error() string {
	return "the execution no longer holds the lease on " + e.Cluster
}

// RetryError is a failure that is likely to pass. The state machine retries it by name.
type RetryError struct{ Err error }

func (e *RetryError) Error() string { return e.Err.Error() }
func (e *RetryError) Unwrap() error { return e.Err }

// holds checks that the record is still under the lease.
func holds(r *store.Record, name, lease string) error {
	if !r.Live() || r.Lease == nil || r.Lease.ID != lease {
		return &LeaseLostError{name}
	}
	return nil
}

// wake gives the cluster a reason to be looked at, and an execution if it has none. update starts that.
func (s *Service) wake(r *store.Record, wait time.Duration) {
	r.Wake++
	if r.Lease == nil {
		r.Lease = &store.Lease{ID: s.shortID(), Wait: int(wait.Seconds()), CheckAt: s.now().Add(wait + startGrace)}
	}
}

// order is wake for what a person has asked: the status is out of date until a pass has seen it.
func (s *Service) order(r *store.Record) {
	r.Commands++
	r.Recoveries = 0
	s.wake(r, 0)
}

// executionName follows from the lease, so that starting twice starts once.
func executionName(r *store.Record) string { return r.Name[:min(len(r.Name), 67)] + "-" + r.Lease.ID }

// start starts the lease's execution, unless that has shown itself. A failure is
// left to the schedule, since the wake is already stored.
func (s *Service) start(ctx context.Context, r *store.Record) {
	if r.Lease == nil || r.Lease.Used {
		return
	}
	payload := statemachine.Payload{Cluster: r.Name, Lease: r.Lease.ID, Next: statemachine.NextApply}
	if r.Lease.Wait > 0 {
		payload.Next, payload.Wait = statemachine.NextPoll, r.Lease.Wait
	}
	input, err := json.Marshal(payload)
	if err == nil {
		_, err = s.states.StartExecution(ctx, &sfn.StartExecutionInput{
			StateMachineArn: &s.settings.StateMachineARN, Name: aws.String(executionName(r)), Input: aws.String(string(input)),
		})
	}
	if err != nil && !errors.As(err, new(*types.ExecutionAlreadyExists)) {
		s.logger(r).WarnContext(ctx, "the execution did not start; the schedule will start it", "error", err)
	}
}

// checkLease asks whether the lease's execution runs, and recovers the lease if not.
func (s *Service) checkLease(ctx context.Context, r *store.Record) error {
	arn := strings.Replace(s.settings.StateMachineARN, ":stateMachine:", ":execution:", 1) + ":" + executionName(r)
	out, err := s.states.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: &arn})
	switch {
	case errors.As(err, new(*types.ExecutionDoesNotExist)):
		return s.recoverLease(ctx, r.Name, r.Lease.ID, "never started")
	case err != nil:
		return fmt.Errorf("asking after the execution of %s: %w", r.Name, err)
	case out.Status != types.ExecutionStatusRunning:
		return s.recoverLease(ctx, r.Name, r.Lease.ID, "ended as "+string(out.Status))
	}
	lease := r.Lease.ID
	_, err = s.update(ctx, r.Name, func(r *store.Record, _ *store.Tx) error {
		if holds(r, r.Name, lease) != nil {
			return store.ErrUnchanged
		}
		r.Lease.CheckAt = s.now().Add(leaseCheck)
		return nil
	})
	return err
}

// recoverLease gives a cluster whose execution is gone a new one, with backoff.
func (s *Service) recoverLease(ctx context.Context, name, lease, how string) error {
	_, err := s.update(ctx, name, func(r *store.Record, tx *store.Tx) error {
		if holds(r, name, lease) != nil {
			return store.ErrUnchanged
		}
		tx.Log(store.Event{Type: eventRecovered, Message: fmt.Sprintf("the execution %s %s", executionName(r), how)})
		r.Lease = nil
		if r.Recoveries++; r.Recoveries < maxRecoveries {
			s.wake(r, time.Duration(r.Recoveries*r.Recoveries-1)*10*time.Second)
			return nil
		}
		r.Answered, r.CheckAt = r.Commands, time.Time{}
		s.setPhase(r, store.Blocked, fmt.Sprintf("%d executions in a row died without progress; the last one %s. See the functions' logs, then run %s",
			r.Recoveries, how, command("retry", name)))
		return nil
	})
	return err
}

// handOver passes the cluster to a new execution, whose history is empty.
func (s *Service) handOver(ctx context.Context, in statemachine.Payload) (statemachine.Payload, error) {
	_, err := s.update(ctx, in.Cluster, func(r *store.Record, _ *store.Tx) error {
		if err := holds(r, in.Cluster, in.Lease); err != nil {
			return err
		}
		r.Lease = nil
		s.wake(r, 0)
		return nil
	})
	in.Next = statemachine.NextDone
	return in, err
}
