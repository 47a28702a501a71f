//go:build integration

package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// smoke runs `make smoke` with the CLI that is built already.
func (u user) smoke(stdin string, settings ...string) (output string, passed bool) {
	stdout, stderr, err := u.try(stdin, "make", append([]string{"-C", "../..", "-o", "build", "smoke", "VERSION=test", "SMOKE_CLI=" + built(u.T, "eksward")}, settings...)...)
	return stdout + stderr, err == nil
}

// called tells whether EKS has accepted an operation.
func (u user) called(operation string) bool {
	return slices.ContainsFunc(decode[[]sim.Call](u.T, u.control(http.MethodGet, "calls", "")), func(c sim.Call) bool {
		return c.Operation == operation && c.Error == ""
	})
}

func TestSmokeOnTheSandbox(t *testing.T) {
	t.Parallel()
	u := startSandbox(t, "600")
	for _, answer := range []string{"", "n\n"} {
		if output, passed := u.smoke(answer); passed || !strings.Contains(output, "USD") || u.called("CreateVpc") {
			t.Fatalf("after the answer %q it should have named the cost and made nothing:\n%s", answer, output)
		}
	}
	if output, passed := u.smoke("y\n"); !passed || !u.called("CreateNodegroup") || !u.called("UpdateNodegroupConfig") {
		t.Fatalf("it should have created and changed a cluster:\n%s", output)
	}
	equal(t, "what is left", u.resources(), nil)
}

func TestSmokeDeletesAfterAFailure(t *testing.T) {
	t.Parallel()
	u := startSandbox(t, "600")
	u.control(http.MethodPost, "faults", `{"kind":"error","service":"eks","operation":"CreateNodegroup","code":"InvalidParameterException"}`)
	if output, passed := u.smoke("", "YES=1"); passed || !u.called("CreateCluster") {
		t.Fatalf("it should have failed half-way:\n%s", output)
	}
	equal(t, "what is left", u.resources(), nil)
}
