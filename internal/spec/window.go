package spec

// Window is a weekly stretch of time in which disruptive steps may start.
type Window struct {
	Days     []string `json:"days,omitzero"`
	Start    string   `json:"start"`
	End      string   `json:"end"`
	TimeZone string   `json:"timeZone,omitzero"`
}

// Freeze is a run of dates, both ends included, on which no window opens.
type Freeze struct {
	From     string `json:"from"`
	To       string `json:"to,omitzero"`
	TimeZone string `json:"timeZone,omitzero"`
	Reason   string `json:"reason,omitzero"`
}
