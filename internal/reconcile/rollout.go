package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

// requestFor is how long into a request a rollout is still advanced. The schedule does the rest.
const requestFor = 20 * time.Second

// Rollouts lists the rollouts by name.
func (s *Service) Rollouts(ctx context.Context) ([]store.RolloutSummary, error) {
	return s.store.Rollouts(ctx)
}

// Rollout reads a rollout's status.
func (s *Service) Rollout(ctx context.Context, name string) (store.RolloutStatus, error) {
	r, err := s.readRollout(ctx, name)
	if err != nil {
		return store.RolloutStatus{}, err
	}
	r.Now = s.now()
	return r.RolloutStatus, nil
}

func (s *Service) readRollout(ctx context.Context, name string) (*store.Rollout, error) {
	r, err := s.store.Rollout(ctx, name)
	if err == nil && r == nil {
		return nil, refusef(NotFound, "there is no rollout named %q. Run `eksward rollout status` to see those there are", name)
	}
	return r, err
}

// StartRollout fixes a rollout's clusters and releases, and begins its first wave.
func (s *Service) StartRollout(ctx context.Context, doc spec.Rollout, actor string) (store.RolloutStatus, error) {
	return s.commandRollout(ctx, doc.Metadata.Name, func() error {
		v, err := s.surveyRollout(ctx, doc)
		if err != nil {
			return err
		}
		r := v.rollout
		r.Phase, r.Message, r.Author, r.Started = store.RolloutRunning, "starting", actor, s.now()
		s.note(r, eventCommand, actor, fmt.Sprintf("started, with %d cluster(s)", len(v.records)))
		err = s.store.AddRollout(ctx, r, v.replaced, v.roster)
		if errors.Is(err, store.ErrRolloutTooLarge) {
			return refusef(Invalid, "the rollout is too large to store. Split it by label")
		}
		return err
	})
}

// ApproveRollout lets the wave that waits start. Naming the wave keeps a repeated request from approving the next.
func (s *Service) ApproveRollout(ctx context.Context, name, actor, wave string) (store.RolloutStatus, error) {
	return s.editRollout(ctx, name, func(r *store.Rollout) error {
		w := &r.Waves[r.At]
		switch {
		case r.Phase != store.RolloutApproval:
			return refusef(Conflict, "no wave of %s waits for approval: the rollout is %s. See %s", name, r.Phase, command("rollout status", name))
		case wave != w.Name:
			return refusef(Conflict, "the wave of %s that waits for approval is %s, not %.100q", name, w.Name, wave)
		}
		w.ApprovedBy, r.Phase = actor, store.RolloutRunning
		s.note(r, eventApproved, actor, "approved the wave "+w.Name)
		return nil
	})
}

// PauseRollout keeps further clusters from being changed.
func (s *Service) PauseRollout(ctx context.Context, name, actor string) (store.RolloutStatus, error) {
	return s.editRollout(ctx, name, func(r *store.Rollout) error {
		if r.Phase != store.RolloutHalted { // which stops as much, and says why
			r.Phase, r.Message = store.RolloutPaused, "paused; the clusters that have begun go on. Run "+command("rollout resume", name)
		}
		s.note(r, eventCommand, actor, "paused")
		return nil
	})
}

// ResumeRollout goes on after a pause or a halt, without the clusters in skip.
// Each failed cluster is looked at afresh, and halts the rollout again unless it is well.
func (s *Service) ResumeRollout(ctx context.Context, name, actor string, skip []string) (store.RolloutStatus, error) {
	return s.editRollout(ctx, name, func(r *store.Rollout) error {
		members := r.Members()
		for _, cluster := range skip {
			i := slices.IndexFunc(members, func(m *store.Member) bool { return m.Name == cluster })
			if i < 0 {
				return refusef(Invalid, "%.100q is not a cluster of %s. See %s", cluster, name, command("rollout status", name))
			}
			members[i].State, members[i].Message = store.MemberSkipped, "skipped by "+actor
		}
		if !r.Phase.Moving() {
			for _, m := range members {
				m.Asked = false
			}
		}
		r.Phase, r.Message = store.RolloutRunning, "resuming"
		message := "resumed"
		if len(skip) > 0 {
			message += " without " + strings.Join(skip, ", ")
		}
		s.note(r, eventCommand, actor, message)
		return nil
	})
}

// AbortRollout ends a rollout and frees its clusters. The revisions that it has made stay.
func (s *Service) AbortRollout(ctx context.Context, name, actor string) (store.RolloutStatus, error) {
	return s.editRollout(ctx, name, func(r *store.Rollout) error {
		r.Phase, r.Ended = store.RolloutAborted, s.now()
		r.Message = "aborted; the clusters that have begun keep their new revisions, and the rest stay as they are"
		for _, m := range r.Members() {
			switch m.State {
			case store.MemberPending:
				m.Message = ""
			case store.MemberChanging:
				m.Message = "goes on by itself; see " + command("status", m.Name)
			default:
			}
		}
		s.note(r, eventCommand, actor, "aborted")
		return nil
	})
}

// editRollout changes a rollout that is not finished.
func (s *Service) editRollout(ctx context.Context, name string, edit func(*store.Rollout) error) (store.RolloutStatus, error) {
	return s.commandRollout(ctx, name, func() error {
		r, err := s.readRollout(ctx, name)
		if err != nil {
			return err
		}
		if r.Phase.Finished() {
			return refusef(Conflict, "the rollout %s is %s. Start a new one with `eksward rollout start`", name, strings.ToLower(string(r.Phase)))
		}
		if err := edit(r); err != nil {
			return err
		}
		return s.store.PutRollout(ctx, r)
	})
}

// commandRollout makes a write, again if others get in first, and then advances the rollout.
func (s *Service) commandRollout(ctx context.Context, name string, write func() error) (store.RolloutStatus, error) {
	// A tick writes the rollout with each cluster that it changes, and an abort must get in between.
	const attempts = 50
	until := s.now().Add(requestFor)
	err := write()
	for n := 1; lostRace(err); n++ {
		if n == attempts || s.now().After(until) {
			return store.RolloutStatus{}, refusef(Conflict, "the rollout %s is busy, and nothing was changed. Try again", name)
		}
		err = write()
	}
	if err != nil {
		return store.RolloutStatus{}, err
	}
	s.advanceRollout(ctx, name, until)
	return s.Rollout(ctx, name)
}

func lostRace(err error) bool {
	return errors.Is(err, store.ErrRolloutMoved) || errors.Is(err, store.ErrContended)
}
