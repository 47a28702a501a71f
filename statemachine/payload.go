package statemachine

// Payload is the input and the output of every Task. It carries ids, never specs.
type Payload struct {
	// Cluster is the record's name.
	Cluster string `json:"cluster"`
	// Lease is the lease that the execution holds. Every write depends on it.
	Lease string `json:"lease"`
	// Next is the state to go to.
	Next string `json:"next"`
	// Wait is the number of seconds to wait before polling.
	Wait int `json:"wait"`
	// Tasks counts the Tasks run, so that the execution hands over before the history limit.
	Tasks int `json:"tasks"`
}

// The values of Payload.Next.
const (
	NextApply   = "apply"
	NextPoll    = "poll"
	NextCleanup = "cleanup"
	NextDone    = "done"
)
