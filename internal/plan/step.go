package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/eksward/eksward/internal/spec"
)

// Impact says what a step disturbs.
type Impact string

// The impacts. A destructive step needs consent.
const (
	InPlace     Impact = "in-place"
	RollsNodes  Impact = "rolls-nodes"
	Destructive Impact = "destructive"
)

// Step is one thing to do, or to wait for.
type Step struct {
	// ID is the same on every pass. It is stepID(Action, Resource) unless the planner gives one.
	ID string `json:"id"`
	// Action is a verb and a kind, such as create-nodegroup.
	Action string `json:"action"`
	// Resource is a kind and a name, such as nodegroup/apps.
	Resource string   `json:"resource"`
	Impact   Impact   `json:"impact"`
	Changes  []Change `json:"changes"`
	// Note says what the step disturbs.
	Note string `json:"note,omitzero"`
	// Lane holds one operation at a time. It is Resource unless the planner gives one.
	Lane string `json:"lane"`
	// After lists the steps that must end first. Ids that are not in the plan are dropped.
	After []string `json:"after,omitzero"`
	// Approval is what consent to a destructive step names. It follows from the id,
	// the changes and Subject; steps that share a consent are given the same one.
	Approval string `json:"approval,omitzero"`
	// Hold keeps the step from starting.
	Hold *Hold `json:"hold,omitzero"`
	// Foreign marks the wait for something that somebody else began.
	Foreign bool `json:"foreign,omitzero"`
	// Actor is who that was, if an event has said.
	Actor string `json:"actor,omitzero"`

	// Call carries the step out. It may be incomplete while After is not empty.
	Call Call `json:"-"`
	// Await, in place of Call, follows something that is already under way.
	Await *Handle `json:"-"`
	// Once marks a call that has no idempotency token and that a stray handler
	// might still make: every delete, and creates that AWS does not key by name.
	Once bool `json:"-"`
	// Subject tells this incarnation of the resource from a later one of the same name.
	Subject string `json:"-"`
	// Sets holds the fields that count as applied when the step succeeds. A blank value removes.
	Sets spec.Fields `json:"-"`
	// Marks are noted in Memory.Marks when the step succeeds. A blank value removes.
	Marks map[string]string `json:"-"`
	// Makes lists what the call creates under a name known beforehand; Removes what it deletes.
	Makes, Removes []Item `json:"-"`
	// Windowed steps start only inside a maintenance window.
	Windowed bool `json:"-"`
	// Rolls counts the step against policy.maxParallelRolls.
	Rolls bool `json:"-"`
	// NeedsIdle waits until the control plane has no operation in flight.
	NeedsIdle bool `json:"-"`
	// Cures names a step whose wreck this one clears away. It is held while that failure stands.
	Cures string `json:"-"`
}

// Call is the parameters of a step: a struct that eksops knows how to carry out.
type Call interface{ call() }

// isCall is embedded in every Call.
type isCall struct{}

func (isCall) call() {}

// Record is a step that only changes what eksward remembers.
type Record struct{ isCall }

// Change is one value's part in a step. From and To are JSON, and absent where there is no value.
type Change struct {
	Path spec.Path       `json:"path"`
	From json.RawMessage `json:"from,omitzero"`
	To   json.RawMessage `json:"to,omitzero"`
}

// HoldKind says what a held step waits for.
type HoldKind string

// The kinds of hold.
const (
	ForApproval HoldKind = "approval"
	ForWindow   HoldKind = "window"
	Blocked     HoldKind = "blocked"
)

// Hold is why a step does not start.
type Hold struct {
	Kind   HoldKind `json:"kind"`
	Reason string   `json:"reason"`
	// Next is what to do about it.
	Next string `json:"next,omitzero"`
	// Until is when to look again, if time alone may lift the hold.
	Until time.Time `json:"until,omitzero"`
}

// Handle is something under way in AWS that can be polled.
type Handle struct {
	// Kind says what is awaited. Each kind of resource defines its own.
	Kind string `json:"kind"`
	// Name is the node group, add-on or other resource; blank for the cluster.
	Name string `json:"name,omitzero"`
	// ID is the update's id, or the resource's.
	ID string `json:"id,omitzero"`
}

// Item is a resource in a record's inventory.
type Item struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// Refusal is a reason why the spec, or a part of it, cannot be carried out.
type Refusal struct {
	Path    spec.Path `json:"path,omitzero"`
	Message string    `json:"message"`
	// Invalid means that the spec is at fault, so a submission that brings this about is rejected.
	Invalid bool `json:"invalid,omitzero"`
}

func (r Refusal) String() string {
	if r.Path == "" {
		return r.Message
	}
	return string(r.Path) + ": " + r.Message
}

func stepID(action, resource string) string { return action + " " + resource }

// Digest is a short hash of values that encode as JSON.
func Digest(values ...any) string {
	sum := sha256.Sum256([]byte(spec.Encode(values)))
	return hex.EncodeToString(sum[:10])
}

// change describes a value's move. A nil stands for no value.
func change(path spec.Path, from, to any) Change {
	encode := func(value any) json.RawMessage {
		if value == nil {
			return nil
		}
		return raw(spec.Encode(value))
	}
	return Change{Path: path, From: encode(from), To: encode(to)}
}

// Between describes the move between two values of spec.Fields.
func Between(path spec.Path, from, to string) Change {
	show := func(value string) json.RawMessage {
		if value == spec.Present {
			return json.RawMessage(`"present"`)
		}
		return raw(value)
	}
	return Change{Path: path, From: show(from), To: show(to)}
}

// maxShown keeps user data and the like from swelling a plan or a status.
const maxShown = 400

// raw is a value of spec.Fields as a plan shows it.
func raw(text string) json.RawMessage {
	switch {
	case text == "" || text == "null":
		return nil
	case len(text) > maxShown:
		return json.RawMessage(spec.Encode("(" + byteCount(len(text)) + ", digest " + Digest(text)[:8] + ")"))
	}
	return json.RawMessage(text)
}

func byteCount(n int) string { return spec.Encode(n) + " bytes" }
