package ekssim

import (
	"encoding/json"
	"strconv"
	"time"
)

const (
	statusCreating     = "CREATING"
	statusActive       = "ACTIVE"
	statusUpdating     = "UPDATING"
	statusDeleting     = "DELETING"
	statusDegraded     = "DEGRADED"
	statusFailed       = "FAILED"
	statusCreateFailed = "CREATE_FAILED"
	statusUpdateFailed = "UPDATE_FAILED"
	statusDeleteFailed = "DELETE_FAILED"
)

// statusLag is how long Describe takes to show UPDATING or DELETING.
const statusLag = 5 * time.Second

// record is a resource, with enough of its past to answer late. Its maps,
// slices and pointers are replaced and never edited, so a plain copy is a snapshot.
type record[T any] struct {
	now       T
	before    *T // nil until the first change: before that it did not exist
	changedAt time.Time
	lagUntil  time.Time
}

func newRecord[T any](s *Service, value T) record[T] {
	return record[T]{now: value, changedAt: s.w.Now()}
}

func (r *record[T]) change(s *Service, edit func(*T)) {
	before := r.now
	r.before, r.changedAt, r.lagUntil = &before, s.w.Now(), time.Time{}
	edit(&r.now)
}

// changeLate makes a change that Describe does not show at once.
func (r *record[T]) changeLate(s *Service, edit func(*T)) {
	r.change(s, edit)
	r.lagUntil = s.w.Now().Add(statusLag)
}

// read is what Describe sees. A stale read of something new finds nothing.
func (r *record[T]) read(s *Service, c *call) *T {
	if s.w.Now().Before(r.lagUntil) {
		return r.before
	}
	if f, ok := s.w.Strike(FaultStaleRead, c.Target()); ok && s.w.Now().Sub(r.changedAt) < f.Duration(10*time.Second) {
		return r.before
	}
	return &r.now
}

// describe answers a Describe call, or fails with missing.
func describe[T any](s *Service, c *call, field string, value *T, missing func(*call) error) (any, error) {
	if value == nil {
		return nil, missing(c)
	}
	if _, ok := s.w.Strike(FaultExtraField, c.Target()); !ok {
		return object{field: value}, nil
	}
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	body = append(body[:len(body)-1], `,"futureConfig":{"enabled":true,"modes":["NEW"]}}`...)
	return object{field: json.RawMessage(body)}, nil
}

// Time is a time that travels as seconds since 1970.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(t.UnixMilli())/1000, 'f', 3, 64), nil
}

func (s *Service) now() Time { return Time{s.w.Now()} }

// Health lists what is wrong with a resource.
type Health struct {
	Issues []Issue `json:"issues"`
}

// Issue is one thing that is wrong.
type Issue struct {
	Code        string   `json:"code"`
	Message     string   `json:"message"`
	ResourceIDs []string `json:"resourceIds"`
}

func health(issue *Issue) Health {
	if issue == nil {
		return Health{Issues: []Issue{}}
	}
	return Health{Issues: []Issue{*issue}}
}

// Switch is a block that is on or off.
type Switch struct {
	Enabled bool `json:"enabled"`
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// firstError runs checks in order and stops at the first that fails.
func firstError(checks ...func() error) error {
	for _, check := range checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}
