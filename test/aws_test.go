package test

import (
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

// given is the start of a spec on the user's own subnets and role, which is
// quicker to simulate than a generated network. Use it with create.
const given = `
subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0aaaaaaaaaaaaaaa2]
serviceRole: cluster-role
`

// eks, ec2 and iam act as a person in the console.
func (w *world) eks() *eks.Client { return eks.NewFromConfig(w.config(w.person())) }
func (w *world) ec2() *ec2.Client { return ec2.NewFromConfig(w.config(w.person())) }
func (w *world) iam() *iam.Client { return iam.NewFromConfig(w.config(w.person())) }

func (w *world) person() sim.Caller {
	if w.at.Account == sim.Account {
		return sim.Caller{}
	}
	return sim.Caller{Account: w.at.Account, ARN: "arn:aws:iam::" + w.at.Account + ":user/console"}
}

func (w *world) now() time.Time { return w.Advance(0) }

// find is a cluster as it truly is in EKS, if it exists.
func (w *world) find(name string) (c ekssim.ClusterState, ok bool) {
	w.Do(func() { c, ok = w.EKS.State(w.at, name) })
	return c, ok
}

func (w *world) cluster(name string) ekssim.ClusterState {
	w.t.Helper()
	c, ok := w.find(name)
	if !ok {
		w.t.Fatalf("EKS has no cluster %s", name)
	}
	return c
}

// group finds a node group by its name in EKS.
func (w *world) group(cluster, name string) ekssim.Nodegroup {
	w.t.Helper()
	for _, g := range w.cluster(cluster).Nodegroups {
		if g.Name == name {
			return g
		}
	}
	w.t.Fatalf("%s has no node group %s, only %v", cluster, name, w.groupNames(cluster))
	return ekssim.Nodegroup{}
}

func (w *world) groupNames(cluster string) (names []string) {
	for _, g := range w.cluster(cluster).Nodegroups {
		names = append(names, g.Name)
	}
	return names
}

// template is the launch template version that a group runs.
func (w *world) template(g ekssim.Nodegroup) (t ec2sim.LaunchTemplate) {
	w.t.Helper()
	var err error
	w.Do(func() { t, err = w.EC2.LaunchTemplate(w.at, g.LaunchTemplate.ID, "", g.LaunchTemplate.Version) })
	w.check(err)
	return t
}

// logTypes lists the log types that are on, sorted.
func (w *world) logTypes(cluster string) (on []string) {
	for _, setup := range w.cluster(cluster).Logging.ClusterLogging {
		if setup.Enabled {
			on = append(on, setup.Types...)
		}
	}
	slices.Sort(on)
	return on
}

// autoscale resizes a group as an autoscaler does.
func (w *world) autoscale(cluster, group string, size int) {
	w.t.Helper()
	var err error
	w.Do(func() { err = w.EKS.SetDesiredSize(w.at, cluster, group, size) })
	w.check(err)
}

// calls is the call log. Its length marks a point in a scenario.
func (w *world) calls() (all []sim.Call) {
	w.Do(func() { all = w.Calls() })
	return all
}

func (w *world) mark() int { return len(w.calls()) }

// writes lists eksward's writes to the managed accounts since a mark, refused ones included.
func (w *world) writes(since int) (found []sim.Call) {
	for _, c := range w.calls()[since:] {
		own := c.Service == "dynamodb" || c.Service == "sfn" || c.Service == "sts" || c.Operation == "PutEvents"
		if c.Caller == "eksward" && c.Write && !own {
			found = append(found, c)
		}
	}
	return found
}

// count counts eksward's successful calls of an operation since a mark.
func (w *world) count(since int, operation string) (n int) {
	for _, c := range w.calls()[since:] {
		if c.Caller == "eksward" && c.Operation == operation && c.Error == "" {
			n++
		}
	}
	return n
}

// wantCalls checks how often each operation succeeded since a mark.
func (w *world) wantCalls(since int, want map[string]int) {
	w.t.Helper()
	for operation, n := range want {
		if got := w.count(since, operation); got != n {
			w.t.Errorf("%s succeeded %d times, want %d", operation, got, n)
		}
	}
}

func (w *world) wantNoWrites(since int) {
	w.t.Helper()
	for _, c := range w.writes(since) {
		w.t.Errorf("unwanted write: %s %s %s %s", c.Service, c.Operation, c.Resource, c.Error)
	}
}

// resources lists what exists in the managed accounts, as "type id".
func (w *world) resources() (all []string) {
	w.Do(func() {
		for _, r := range w.Resources() {
			all = append(all, r.Type+" "+r.ID)
		}
	})
	return all
}

func (w *world) operations() (all []sim.Operation) {
	w.Do(func() { all = w.Operations() })
	return all
}

// executions counts the executions that were ever started.
func (w *world) executions() (n int) {
	w.Do(func() { n = len(w.SFN.Executions()) })
	return n
}

// version quotes a Kubernetes version for a spec.
func version(v string) string { return "\nkubernetesVersion: " + strconv.Quote(v) + "\n" }
