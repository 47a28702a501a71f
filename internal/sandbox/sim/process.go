package sim

import (
	"context"
	"iter"
	"time"
)

// A process is a coroutine: code that can sleep in simulated time, or be killed
// in the middle of a call, as a Lambda invocation can.
type process struct {
	yield  func(struct{}) bool
	resume func() (struct{}, bool)
	stop   func()
	dead   bool
}

type processKey struct{}

// killed unwinds a process. Only Go recovers it.
type killed struct{}

// Go runs fn at once as a process, until it ends or sleeps. When it is over,
// done is told whether it was killed. Requests made with fn's context skip the
// lock, so fn must make them from its own goroutine.
func (w *World) Go(fn func(ctx context.Context), done func(wasKilled bool)) {
	p := &process{}
	p.resume, p.stop = iter.Pull(func(yield func(struct{}) bool) {
		p.yield = yield
		defer func() {
			if r := recover(); r != nil && r != (killed{}) {
				panic(r)
			}
		}()
		fn(context.WithValue(context.Background(), processKey{}, p))
	})
	step := p.resume
	p.resume = func() (struct{}, bool) {
		_, asleep := step()
		if !asleep {
			delete(w.processes, p)
			done(p.dead)
		}
		return struct{}{}, asleep
	}
	w.processes[p] = struct{}{}
	p.resume()
}

// Sleep lets d pass for the process that ctx belongs to. Other callers do not wait.
func (w *World) Sleep(ctx context.Context, d time.Duration) {
	p := processOf(ctx)
	if p == nil || p.yield == nil || p.dead || d <= 0 {
		return
	}
	w.After(d, func() { p.resume() })
	if !p.yield(struct{}{}) {
		p.kill()
	}
}

// Inside takes the lock and runs fn with a context whose requests skip it. Time
// stands still meanwhile.
func (w *World) Inside(ctx context.Context, fn func(ctx context.Context)) {
	w.Do(func() { fn(context.WithValue(ctx, processKey{}, &process{})) })
}

// Close takes the lock, ends the processes that are asleep and drops all timers.
func (w *World) Close() {
	w.Do(func() {
		for p := range w.processes {
			p.stop()
		}
		clear(w.processes)
		w.queue = nil
	})
}

// IsKill tells whether a recovered value is the end of a killed process, which
// whoever recovered it must raise again.
func IsKill(recovered any) bool { return recovered == (killed{}) }

func processOf(ctx context.Context) *process {
	p, _ := ctx.Value(processKey{}).(*process)
	return p
}

func (p *process) kill() {
	p.dead = true
	panic(killed{})
}
