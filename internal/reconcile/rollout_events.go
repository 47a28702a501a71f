package reconcile

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/store"
)

// The types of event that only a rollout's log has.
const (
	eventWaveStarted = "WaveStarted"
	eventWavePassed  = "WavePassed"
	eventHalted      = "Halted"
	eventCompleted   = "Completed"
)

var rolloutDetailTypes = map[string]string{
	eventHalted: "Rollout Halted", eventNeeded: "Rollout Approval Needed", eventCompleted: "Rollout Completed",
}

const (
	maxRolloutEvents = 100
	// maxRolloutOutbox is what one PutEvents takes.
	maxRolloutOutbox = 10
)

// RolloutDetail is the detail of a rollout's published event.
type RolloutDetail struct {
	// Version is this schema's.
	Version    int               `json:"version"`
	Deployment string            `json:"deployment"`
	Rollout    string            `json:"rollout"`
	Labels     map[string]string `json:"labels,omitzero"`
	store.RolloutEvent
}

// note adds a line to a rollout's log, and queues it if it is of a type that is published.
func (s *Service) note(r *store.Rollout, kind, actor, message string) {
	e := store.RolloutEvent{Seq: 1, Time: s.now(), Type: kind, Wave: r.Waves[r.At].Name, Actor: actor, Message: store.Clip(message, 1000)}
	if n := len(r.Events); n > 0 {
		e.Seq = r.Events[n-1].Seq + 1
	}
	r.Events = append(r.Events[max(len(r.Events)-maxRolloutEvents+1, 0):], e)
	if rolloutDetailTypes[kind] != "" {
		r.Outbox = append(r.Outbox[max(len(r.Outbox)-maxRolloutOutbox+1, 0):], e)
	}
}

// publishRollout empties the outbox. What fails stays for the schedule, so an event is published at least once.
func (s *Service) publishRollout(ctx context.Context, r *store.Rollout) error {
	if len(r.Outbox) == 0 {
		return nil
	}
	var entries []types.PutEventsRequestEntry
	for _, e := range r.Outbox {
		detail, _ := json.Marshal(RolloutDetail{1, s.settings.Name, r.Name, r.Labels, e}) // plain values
		entries = append(entries, types.PutEventsRequestEntry{
			Source: aws.String(wiring.EventSource), DetailType: aws.String(rolloutDetailTypes[e.Type]), Detail: aws.String(string(detail)), Time: aws.Time(e.Time),
		})
		level := slog.LevelInfo
		if e.Type == eventHalted {
			level = slog.LevelWarn
		}
		s.log.Log(ctx, level, e.Message, "rollout", r.Name, "event", e.Type)
	}
	out, err := s.bus.PutEvents(ctx, &eventbridge.PutEventsInput{Entries: entries})
	if err != nil || out.FailedEntryCount > 0 {
		s.log.WarnContext(ctx, "events were not published; they will be tried again", "rollout", r.Name, "error", err)
		return nil
	}
	r.Outbox = nil
	return s.store.PutRollout(ctx, r)
}
