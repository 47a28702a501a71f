package spec_test

import (
	"testing"
	"time"

	"github.com/eksward/eksward/internal/spec"
)

func TestNextWindow(t *testing.T) {
	weekly := func(day, start, end, zone string, freezes ...spec.Freeze) *spec.Policy {
		return &spec.Policy{MaintenanceWindows: []spec.Window{{Days: []string{day}, Start: start, End: end, TimeZone: zone}}, Freezes: freezes}
	}
	const newYork = "America/New_York"
	holidays := []spec.Freeze{{From: "2026-12-27"}, {From: "2026-12-24", To: "2026-12-26"}}
	for _, tc := range []struct {
		name       string
		policy     *spec.Policy
		now, opens string
	}{
		{"no policy", nil, "2026-12-25 00:00", "2026-12-25 00:00"},
		{"no windows", &spec.Policy{}, "2026-12-25 00:00", "2026-12-25 00:00"},
		{"freezes that touch", &spec.Policy{Freezes: holidays}, "2026-12-25 00:00", "2026-12-28 00:00"},
		{"before", weekly("Sat", "09:00", "13:00", "Europe/Berlin"), "2026-12-25 00:00", "2026-12-26 08:00"},
		{"at the start", weekly("Sat", "09:00", "13:00", ""), "2026-12-26 09:00", "2026-12-26 09:00"},
		{"at the end", weekly("Sat", "09:00", "13:00", ""), "2026-12-26 13:00", "2027-01-02 09:00"},
		{"after midnight", weekly("Sat", "22:00", "02:00", ""), "2026-12-27 01:00", "2026-12-27 01:00"},
		{"a whole day", weekly("Sat", "00:00", "24:00", ""), "2026-12-26 23:59", "2026-12-26 23:59"},
		{"frozen", weekly("Sat", "09:00", "13:00", "", holidays...), "2026-12-26 10:00", "2027-01-02 09:00"},
		{"frozen in the window's zone", weekly("Thu", "01:00", "03:00", "Asia/Tokyo", holidays...), "2026-12-23 16:30", "2026-12-30 16:00"},
		{"a skipped start", weekly("Sun", "02:30", "04:00", newYork), "2027-03-14 00:00", "2027-03-14 07:00"},
		{"a skipped window", weekly("Sun", "02:00", "03:00", newYork), "2027-03-08 00:00", "2027-03-21 06:00"},
		{"a repeated start", weekly("Sun", "01:30", "03:00", newYork), "2026-11-01 00:00", "2026-11-01 05:30"},
		{"the longer night", weekly("Sun", "01:30", "03:00", newYork), "2026-11-01 07:59", "2026-11-01 07:59"},
	} {
		const layout = "2006-01-02 15:04"
		now, err := time.Parse(layout, tc.now)
		opens, open := tc.policy.NextWindow(now)
		if err != nil || opens.Format(layout) != tc.opens || open != (tc.now == tc.opens) {
			t.Errorf("%s: got %v, %v, %v; want %s", tc.name, opens, open, err, tc.opens)
		}
	}
}
