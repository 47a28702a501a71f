package reconcile

import (
	"context"
	"time"

	"github.com/eksward/eksward/internal/eksops"
	"github.com/eksward/eksward/internal/store"
	"github.com/eksward/eksward/statemachine"
)

// pollEvery is also the longest that a submission waits behind an operation in
// flight, since nothing can cut a Wait state short.
const pollEvery = 9 * time.Second

// Poll asks only about the operations in flight. It hands back when one has ended,
// the cluster was woken, or something is due. It writes nothing.
func (s *Service) Poll(ctx context.Context, in statemachine.Payload) (statemachine.Payload, error) {
	return s.task(ctx, in, func(r *store.Record) (next, error) {
		if r.Wake != r.Planned || !s.now().Before(r.ApplyAt) {
			return again(r), nil
		}
		client := s.pool.Client(s.owner(r), r.Target.RoleARN)
		for _, handle := range r.Polls {
			progress, err := client.Poll(ctx, handle)
			if class := eksops.Classify(err); class == eksops.Throttled || class == eksops.Transient {
				break
			}
			if err != nil || progress.State != eksops.Running {
				return again(r), nil
			}
		}
		return s.nextPoll(r), nil
	})
}

func (s *Service) nextPoll(r *store.Record) next {
	return next{statemachine.NextPoll, min(s.jitter(pollEvery), r.ApplyAt.Sub(s.now()))}
}
