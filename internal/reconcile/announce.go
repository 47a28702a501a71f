package reconcile

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/store"
)

// The types of event in a cluster's log.
const (
	eventAccepted  = "Accepted"
	eventRejected  = "Rejected"
	eventPhase     = "PhaseChanged"
	eventBlocked   = "Blocked"
	eventStarted   = "StepStarted"
	eventSucceeded = "StepSucceeded"
	eventFailed    = "StepFailed"
	eventNeeded    = "ApprovalNeeded"
	eventApproved  = "Approved"
	eventDrift     = "Drift"
	eventAdopted   = "Adopted"
	eventOverruled = "Overruled"
	eventForeign   = "OutsideChange"
	eventCommand   = "Command"
	eventRecovered = "LeaseRecovered"
	eventWarning   = "Warning"
)

// detailTypes gives the events that are published their names on the bus.
var detailTypes = map[string]string{
	eventPhase: "Cluster Phase Changed", eventBlocked: "Cluster Blocked", eventDrift: "Cluster Drift Detected",
	eventNeeded: "Cluster Approval Needed", eventApproved: "Cluster Approval Granted",
	eventFailed: "Cluster Step Failed", eventRejected: "Cluster Submission Rejected",
}

// metricNames gives the events that are counted their metrics.
var metricNames = map[string]string{
	eventBlocked: "ClustersBlocked", eventFailed: "StepsFailed", eventDrift: "DriftFound",
	eventRecovered: "LeasesRecovered", eventRejected: "SubmissionsRejected",
}

// maxOutbox bounds what waits to be published while the bus is down. The oldest goes first.
const maxOutbox = 50

// Detail is the detail of a published event.
type Detail struct {
	// Version is this schema's.
	Version     int               `json:"version"`
	Deployment  string            `json:"deployment"`
	Cluster     string            `json:"cluster"`
	ClusterName string            `json:"clusterName,omitzero"`
	Account     string            `json:"account,omitzero"`
	Region      string            `json:"region,omitzero"`
	Labels      map[string]string `json:"labels,omitzero"`
	store.Event
}

// announce logs a change of phase, and queues what is to be published, in the write that causes it.
func (s *Service) announce(r *store.Record, tx *store.Tx, was store.Phase) {
	if phase := r.Status.Phase; phase != was {
		tx.Log(store.Event{Type: eventPhase, Message: string(phase) + ": " + r.Status.Message, Phase: phase, PreviousPhase: was})
		if phase == store.Blocked && r.ID != "" {
			tx.Log(store.Event{Type: eventBlocked, Message: r.Status.Message})
		}
	}
	for _, e := range tx.Logged() {
		if detailTypes[e.Type] != "" {
			e.Phase = r.Status.Phase
			r.Outbox = append(r.Outbox, e)
		}
	}
	r.Outbox = r.Outbox[max(len(r.Outbox)-maxOutbox, 0):]
}

// publish empties the outbox. What fails stays for the next write or the schedule,
// so an event is published at least once.
func (s *Service) publish(ctx context.Context, r *store.Record) {
	var sent []store.Event
	for batch := range slices.Chunk(r.Outbox, 10) {
		out, err := s.bus.PutEvents(ctx, &eventbridge.PutEventsInput{Entries: s.entries(r, batch)})
		if err != nil || out.FailedEntryCount > 0 {
			s.logger(r).WarnContext(ctx, "events were not published; they will be tried again", "error", err)
			break
		}
		sent = append(sent, batch...)
	}
	if len(sent) == 0 {
		return
	}
	_, err := s.store.Update(ctx, r.Name, func(r *store.Record, _ *store.Tx) error {
		before := len(r.Outbox)
		if r.Outbox = slices.DeleteFunc(r.Outbox, func(e store.Event) bool { return slices.Contains(sent, e) }); len(r.Outbox) == before {
			return store.ErrUnchanged
		}
		return nil
	})
	if err != nil {
		s.logger(r).WarnContext(ctx, "published events stay in the outbox, and may be published again", "error", err)
	}
}

func (s *Service) entries(r *store.Record, events []store.Event) []types.PutEventsRequestEntry {
	entries := make([]types.PutEventsRequestEntry, len(events))
	for i, e := range events {
		detail, _ := json.Marshal(Detail{1, s.settings.Name, r.Name, r.Target.Cluster, r.Target.Account, r.Target.Region, r.Status.Labels, e}) // plain values
		entries[i] = types.PutEventsRequestEntry{
			Source: aws.String(wiring.EventSource), DetailType: aws.String(detailTypes[e.Type]), Detail: aws.String(string(detail)), Time: aws.Time(e.Time),
		}
		if r.ID != "" {
			entries[i].Resources = []string{r.Target.ARN()}
		}
	}
	return entries
}

func (s *Service) logger(r *store.Record) *slog.Logger {
	execution := ""
	if r.Lease != nil {
		execution = executionName(r)
	}
	return s.log.With("cluster", r.Name, "revision", r.Status.Revision, "execution", execution)
}

// report writes stored events to the function's log, and counts them.
func (s *Service) report(ctx context.Context, r *store.Record, events []store.Event) {
	for _, e := range events {
		level := slog.LevelInfo
		switch e.Type {
		case eventFailed:
			level = slog.LevelError
		case eventBlocked, eventRecovered, eventRejected:
			level = slog.LevelWarn
		}
		s.logger(r).Log(ctx, level, e.Message, "event", e.Type, "resource", e.Resource, "actor", e.Actor)
		if name := metricNames[e.Type]; name != "" {
			s.count(name, r.Name, e.Time)
		}
	}
}

// count writes a metric in CloudWatch's embedded format. The cluster is no dimension, as each would be billed.
func (s *Service) count(name, cluster string, at time.Time) {
	directive := map[string]any{
		"Namespace": "eksward", "Dimensions": [][]string{{"Deployment"}}, "Metrics": []map[string]string{{"Name": name, "Unit": "Count"}},
	}
	line := map[string]any{
		"_aws":       map[string]any{"Timestamp": at.UnixMilli(), "CloudWatchMetrics": []any{directive}},
		"Deployment": s.settings.Name, "cluster": cluster, name: 1,
	}
	_ = json.NewEncoder(s.metrics).Encode(line) // a lost metric must not fail the work
}
