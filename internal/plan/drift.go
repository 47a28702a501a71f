package plan

import (
	"encoding/json"
	"time"

	"github.com/eksward/eksward/internal/spec"
)

// Drift is a managed value that somebody changed outside eksward.
type Drift struct {
	Path     spec.Path       `json:"path"`
	Desired  json.RawMessage `json:"desired"`
	Observed json.RawMessage `json:"observed"`
	// Actor is UnknownActor if no event named one.
	Actor string    `json:"actor"`
	Time  time.Time `json:"time"`
	// Policy is what is done about it, and Note why that is not what the spec asks.
	Policy spec.DriftPolicy `json:"policy"`
	Note   string           `json:"note,omitzero"`
}

// UnknownActor stands for whoever made a change that no event reported.
const UnknownActor = "unknown"

// Suspect is a difference that has been seen.
type Suspect struct {
	Value     string    `json:"value"` // the observed value's fingerprint
	Since     time.Time `json:"since"`
	Actor     string    `json:"actor,omitzero"`
	Confirmed bool      `json:"confirmed,omitzero"`
	Reverting bool      `json:"reverting,omitzero"`
	Fought    bool      `json:"fought,omitzero"`
}
