package test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/eksward/eksward/test/iamcheck"
)

// grantsUsed collects what every scenario asks of IAM.
var grantsUsed iamcheck.Usage

func init() { onNewWorld = append(onNewWorld, auditCalls) }

// auditCalls fails a scenario in which a function makes a call that its role does not allow.
func auditCalls(w *world) {
	if _, timed := w.t.(*testing.B); timed {
		return
	}
	var audit *iamcheck.Audit
	w.Do(func() { audit = iamcheck.Watch(w.World, w.Home.Settings, &grantsUsed) })
	w.atEnd(func() {
		var denied []string
		w.Do(func() { denied = audit.Denied() })
		for _, call := range denied[:min(len(denied), 10)] {
			w.t.Errorf("IAM would deny a call (see infra/policy): %s", call)
		}
	})
}

// TestMain fails a full run if a function holds a right that no scenario used.
func TestMain(m *testing.M) {
	code := m.Run()
	partial := slices.ContainsFunc([]string{"test.run", "test.skip", "test.list", "test.fuzz"}, func(name string) bool {
		return flag.Lookup(name).Value.String() != ""
	})
	if code == 0 && !partial && !testing.Short() || os.Getenv("EKSWARD_TEST_GRANTS") != "" {
		for _, grant := range grantsUsed.Unused() {
			fmt.Printf("FAIL: no scenario uses this grant; test it, or remove it from infra/policy: %s\n", grant)
			code = 1
		}
	}
	os.Exit(code)
}
