package routes

import "net/http"

const rollout = "/v1/rollouts/{name}"

// The routes of rollouts.
var (
	Rollouts = add("rollouts", http.MethodGet, "/v1/rollouts", Viewer, "List rollouts")
	Rollout  = add("rollout", http.MethodGet, rollout, Viewer, "Get a rollout with its waves and clusters")

	PlanRollout   = add("plan-rollout", http.MethodPost, rollout+"/plan", Submitter, "Preview a rollout, writing nothing")
	StartRollout  = add("start-rollout", http.MethodPost, rollout+"/start", Submitter, "Start a rollout")
	PauseRollout  = add("pause-rollout", http.MethodPost, rollout+"/pause", Submitter, "Change no more clusters for now")
	ResumeRollout = add("resume-rollout", http.MethodPost, rollout+"/resume", Submitter, "Go on after a pause or a halt")
	AbortRollout  = add("abort-rollout", http.MethodPost, rollout+"/abort", Submitter, "End a rollout and free its clusters")

	ApproveRollout = add("approve-rollout", http.MethodPost, rollout+"/approve", Approver, "Let the wave that waits start")
)
