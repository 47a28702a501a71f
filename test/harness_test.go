package test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eksward/eksward/internal/api/client"
	"github.com/eksward/eksward/internal/api/routes"
	"github.com/eksward/eksward/internal/reconcile"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/internal/spec"
	"github.com/eksward/eksward/internal/store"
)

// consoleUser is who the sandbox takes unknown credentials for.
const consoleUser = "arn:aws:iam::" + sim.Account + ":user/console"

// onNewWorld holds what is to be attached to every scenario's sandbox. Add to it in init.
var onNewWorld []func(*world)

// world is a sandbox with eksward on it, and a user.
type world struct {
	*sandbox.Sandbox
	t   testing.TB
	ctx context.Context
	api *client.Client
	// at is where the helpers look for clusters.
	at sim.Scope
	// log holds the functions' logs.
	log *bytes.Buffer
}

// newWorld starts a sandbox. The first option, if any, configures it.
func newWorld(t testing.TB, options ...sandbox.Options) *world {
	t.Helper()
	o := append(options, sandbox.Options{Seed: 1})[0]
	w := &world{t: t, ctx: context.Background(), log: &bytes.Buffer{}, at: sim.Scope{Account: sim.Account, Region: cmp.Or(o.Region, "us-east-1")}}
	if o.Log == nil {
		o.Log = w.log
	}
	w.Sandbox = must(sandbox.New(o))(t)
	w.api = w.clientFor(sim.Caller{})
	for _, attach := range onNewWorld {
		attach(w)
	}
	w.atEnd(func() {
		for _, p := range w.Panics() {
			t.Errorf("a handler panicked: %s", p)
		}
		if t.Failed() && os.Getenv("EKSWARD_TEST_LOG") != "" {
			t.Log("\n" + w.log.String())
		}
		w.Close()
	})
	return w
}

// atEnd is Cleanup, but lets go of the function. A test keeps its cleanups until its
// parent ends, which in a soak would hold thousands of sandboxes in memory.
func (w *world) atEnd(f func()) {
	w.t.Cleanup(func() {
		defer func() { f = nil }()
		f()
	})
}

// must unwraps a result: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// config signs as a caller; the zero one is the console user.
func (w *world) config(caller sim.Caller) (cfg aws.Config) {
	w.Do(func() { cfg = w.Config(w.at.Region, caller) })
	return cfg
}

func (w *world) clientFor(caller sim.Caller) *client.Client {
	return must(client.New(client.Options{
		Endpoint: sandbox.Endpoint, Region: w.at.Region, Credentials: w.config(caller).Credentials, Transport: w.Sandbox,
		Sleep: func(context.Context, time.Duration) error { return nil },
	}))(w.t)
}

// example reads a file of examples/.
func example(t testing.TB, name string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join("..", "examples", name)))(t))
}

// parse reads a whole document, or just a spec for the cluster shop.
func (w *world) parse(text string) spec.Document {
	w.t.Helper()
	if strings.Contains(text, "apiVersion: eks") || strings.Contains(text, "apiVersion: management") {
		return must(spec.Parse([]byte(text)))(w.t).Clusters[0]
	}
	doc, _, err := spec.ParseSubmission("shop", []byte(text))
	w.check(err)
	return doc
}

// submit sends a document through the API.
func (w *world) submit(text string) reconcile.Receipt {
	w.t.Helper()
	return must(w.api.Submit(w.ctx, w.parse(text), false, nil))(w.t)
}

// refused submits a document that must be refused, and checks that the refusal says the words.
func (w *world) refused(text string, words ...string) {
	w.t.Helper()
	_, err := w.api.Submit(w.ctx, w.parse(text), false, nil)
	if status := client.StatusOf(err); status < 400 || status > 499 {
		w.t.Fatalf("want a refusal, got %v", err)
	}
	w.says(err.Error(), words...)
}

func (w *world) says(text string, words ...string) {
	w.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.t.Errorf("want %q in: %s", word, text)
		}
	}
}

func (w *world) plan(text string) reconcile.Preview {
	w.t.Helper()
	return must(w.api.Plan(w.ctx, w.parse(text), false))(w.t)
}

// apply submits a document and runs until its cluster is Active.
func (w *world) apply(text string) store.Status {
	w.t.Helper()
	return w.await(w.submit(text).Name, store.Active)
}

// create is apply, with stand-ins for the subnets, roles and the like that the document names.
func (w *world) create(text string) store.Status {
	w.t.Helper()
	w.check(w.StandIn([]spec.Document{w.parse(text)}))
	return w.apply(text)
}

// put writes a desired item as a user's PutItem does.
func (w *world) put(name string, attributes map[string]types.AttributeValue) {
	w.t.Helper()
	attributes["pk"], attributes["sk"] = &types.AttributeValueMemberS{Value: "desired#" + name}, &types.AttributeValueMemberS{Value: "spec"}
	must(dynamodb.NewFromConfig(w.config(sim.Caller{})).PutItem(w.ctx, &dynamodb.PutItemInput{TableName: aws.String(sandbox.Name), Item: attributes}))(w.t)
}

// putDeletion asks for a deletion by PutItem.
func (w *world) putDeletion(name string) {
	w.t.Helper()
	w.put(name, map[string]types.AttributeValue{"delete": &types.AttributeValueMemberS{Value: name}})
}

// putSpec submits by PutItem, and lets the stream deliver it.
func (w *world) putSpec(name, text string) {
	w.t.Helper()
	w.put(name, map[string]types.AttributeValue{"spec": &types.AttributeValueMemberS{Value: text}})
	w.Advance(time.Second)
}

func (w *world) status(name string) store.Status {
	w.t.Helper()
	return must(w.api.Status(w.ctx, name))(w.t)
}

// command calls a route that needs only a name, such as routes.Pause.
func (w *world) command(route routes.Route, name string) reconcile.Receipt {
	w.t.Helper()
	return must(w.api.Command(w.ctx, route, name, nil))(w.t)
}

// approve consents to what waits, and runs until the cluster is Active.
func (w *world) approve(name string) store.Status {
	w.t.Helper()
	must(w.api.Approve(w.ctx, name, nil))(w.t)
	return w.await(name, store.Active)
}

// remove deletes a cluster and runs until it is Deleted.
func (w *world) remove(name string) store.Status {
	w.t.Helper()
	w.command(routes.Delete, name)
	return w.await(name, store.Deleted)
}

// settle runs until the cluster rests: Active, Blocked, Waiting or Deleted.
func (w *world) settle(name string) store.Status {
	w.t.Helper()
	for waited, step := time.Duration(0), time.Second; ; waited, step = waited+step, min(step*2, 2*time.Minute) {
		w.Advance(step)
		s := w.status(name)
		if s.Settled && (s.Phase == store.Active || s.Phase == store.Blocked || s.Phase == store.Waiting || s.Phase == store.Deleted) {
			return s
		}
		if waited > 72*time.Hour || waited > 3*time.Hour && len(w.Panics()) > 0 {
			w.t.Fatalf("%s does not come to rest\n%s", name, w.story(name))
		}
	}
}

// await is settle, and fails unless the cluster rests in the phase.
func (w *world) await(name string, phase store.Phase) store.Status {
	w.t.Helper()
	s := w.settle(name)
	if s.Phase != phase {
		w.t.Fatalf("want %s to be %s\n%s", name, phase, w.story(name))
	}
	return s
}

// until runs, a few seconds at a time, until something holds.
func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	for waited := time.Duration(0); !holds(); waited += 5 * time.Second {
		if w.Advance(5 * time.Second); waited > 6*time.Hour {
			w.t.Fatalf("it never came about that %s", what)
		}
	}
}

func (w *world) events(name string) []store.Event {
	w.t.Helper()
	return must(w.api.Events(w.ctx, name, 0))(w.t)
}

// story tells a cluster's state and its last events, for a failure's message.
func (w *world) story(name string) string {
	var out strings.Builder
	events := w.events(name)
	for _, e := range events[max(len(events)-25, 0):] {
		fmt.Fprintf(&out, "  %s r%d %s %s\n", e.Time.Format("02 15:04:05"), e.Revision, e.Type, store.Clip(e.Message, 400))
	}
	s := w.status(name)
	fmt.Fprintf(&out, "  now %s: %s, %s\n", s.Now.Format("02 15:04:05"), s.Phase, s.Message)
	for _, step := range s.Steps {
		if step.State != store.StepDone {
			fmt.Fprintf(&out, "  %s: %s\n", step.State, step.ID)
		}
	}
	return out.String()
}

func (w *world) fault(f sim.Fault) {
	w.t.Helper()
	w.check(w.AddFault(f))
}

// skip lets a long time pass cheaply: the schedule runs only at its end.
func (w *world) skip(d time.Duration) {
	w.t.Helper()
	w.fault(sim.Fault{Kind: sandbox.FaultMissSchedule})
	w.Advance(d)
	w.Do(func() { w.ClearFaults(sandbox.FaultMissSchedule) })
	w.Advance(15 * time.Minute)
}

func (w *world) clearFaults() { w.Do(func() { w.ClearFaults() }) }
