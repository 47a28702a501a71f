package eventsim

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"quamina.net/go/quamina"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Delivery is how long an event takes to reach a target, before it is varied.
const Delivery = 3 * time.Second

// Envelope is an event as a target gets it.
type Envelope struct {
	Version    string          `json:"version"`
	ID         string          `json:"id"`
	DetailType string          `json:"detail-type"`
	Source     string          `json:"source"`
	Account    string          `json:"account"`
	Time       time.Time       `json:"time"`
	Region     string          `json:"region"`
	Resources  []string        `json:"resources"`
	Detail     json.RawMessage `json:"detail"`
}

// Pattern is an event pattern. Lambda's stream filters have the same syntax.
type Pattern struct{ matcher *quamina.Quamina }

// Compile reads a pattern. Suffix, numeric and $or are not simulated.
func Compile(text string) (Pattern, error) {
	matcher, err := quamina.New()
	if err == nil {
		err = matcher.AddPattern(true, text)
	}
	if err != nil {
		return Pattern{}, fmt.Errorf("event pattern %s: %w", text, err)
	}
	return Pattern{matcher}, nil
}

// Matches tells whether a JSON object fits the pattern.
func (p Pattern) Matches(event []byte) bool {
	matches, err := p.matcher.MatchesForEvent(event)
	return err == nil && len(matches) > 0
}

// route is a deployment's rule: on one bus with a target, or on every other bus to forward to it.
type route struct {
	Pattern
	text   string
	bus    sim.Scope
	target func(json.RawMessage)
}

// Subscribe adds a rule of a deployment to a default bus.
func (s *Service) Subscribe(bus sim.Scope, pattern string, target func(event json.RawMessage)) error {
	p, err := Compile(pattern)
	if err == nil {
		s.subscriptions = append(s.subscriptions, route{p, pattern, bus, target})
	}
	return err
}

// Forward adds a rule to every other account and region, whose target is the hub's bus.
func (s *Service) Forward(pattern string, hub sim.Scope) error {
	p, err := Compile(pattern)
	known := slices.ContainsFunc(s.forwards, func(r route) bool { return r.text == pattern && r.bus == hub })
	if err == nil && !known {
		s.forwards = append(s.forwards, route{p, pattern, hub, nil})
	}
	return err
}

// Wrap gives an event its id and time.
func (s *Service) Wrap(e sim.Event) (Envelope, error) {
	detail, err := json.Marshal(e.Detail)
	return Envelope{
		"0", s.w.UUID(), e.DetailType, e.Source, e.Account, s.w.Now().Truncate(time.Second), e.Region,
		append([]string{}, e.Resources...), detail,
	}, err
}

func (s *Service) emit(e sim.Event) {
	s.put(e, sim.Target{Service: s.Name(), Operation: e.DetailType, Account: e.Account, Region: e.Region})
}

// put places an event on its bus. Faults select it by at, and by any part of its text.
func (s *Service) put(e sim.Event, at sim.Target) Envelope {
	envelope, err := s.Wrap(e)
	if err != nil {
		panic(fmt.Sprintf("a simulated service raised an event that is not JSON: %v", err))
	}
	raw, _ := json.Marshal(envelope) // the detail is valid JSON
	at.Resource = string(raw)
	s.deliver(e.Scope, raw, at)
	var reached []sim.Scope
	for _, f := range s.forwards {
		// A forwarded event reaches the hub's targets, and is never forwarded again.
		if f.bus != e.Scope && !slices.Contains(reached, f.bus) && f.Matches(raw) {
			reached = append(reached, f.bus)
			s.usage.Forwarded++
			s.deliver(f.bus, raw, at)
		}
	}
	return envelope
}

func (s *Service) deliver(bus sim.Scope, raw json.RawMessage, at sim.Target) {
	for _, rule := range s.subscriptions {
		if rule.bus != bus || !rule.Matches(raw) {
			continue
		}
		if _, lost := s.w.Strike(FaultLose, at); lost {
			continue
		}
		delay := time.Duration(float64(Delivery) * (0.85 + 0.3*s.latency.Float64())).Round(time.Millisecond)
		if f, ok := s.w.Strike(FaultDelay, at); ok {
			delay += f.Duration(time.Minute)
		}
		s.w.After(delay, func() { rule.target(raw) })
		if f, ok := s.w.Strike(FaultDouble, at); ok {
			s.w.After(delay+f.Duration(Delivery), func() { rule.target(raw) })
		}
	}
}
