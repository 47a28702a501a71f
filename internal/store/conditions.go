package store

import (
	"slices"
	"strings"
	"time"
)

// The statuses of a condition.
const (
	True    = "True"
	False   = "False"
	Unknown = "Unknown"
)

// Condition returns the condition of a type. One that was never set is Unknown.
func (s Status) Condition(kind string) Condition {
	for _, c := range s.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return Condition{Type: kind, Status: Unknown}
}

// SetCondition sets a condition. Its time moves only with its status.
func (s *Status) SetCondition(now time.Time, kind, status, reason, message string) {
	next := Condition{kind, status, reason, Clip(message, maxMessage), s.Revision, now.UTC().Truncate(time.Second)}
	i := slices.IndexFunc(s.Conditions, func(c Condition) bool { return c.Type == kind })
	if i < 0 {
		s.Conditions = append(s.Conditions, next)
		return
	}
	if s.Conditions[i].Status == status {
		next.LastTransitionTime = s.Conditions[i].LastTransitionTime
	}
	s.Conditions[i] = next
}

// maxMessage bounds a message that is stored.
const maxMessage = 4000

// Clip cuts a text to about n bytes.
func Clip(message string, n int) string {
	if len(message) <= n {
		return message
	}
	return strings.ToValidUTF8(message[:n], "") + "…"
}

func (s Status) summary() Summary {
	line := Summary{
		Name: s.Name, Phase: s.Phase, Message: Clip(s.Message, 300), Revision: s.Revision, AppliedRevision: s.AppliedRevision,
		Account: s.Account, Region: s.Region, Labels: s.Labels, Drift: len(s.Drift), ObservedAt: s.ObservedAt,
		Accepted: s.Condition(Accepted).Status, Healthy: s.Condition(Healthy).Status,
	}
	if s.Cluster != nil {
		line.Version, line.SupportEnds = s.Cluster.Version, s.Cluster.SupportEnds
	}
	return line
}
