package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// function is a bootstrap binary, and as much of Lambda's runtime API as it needs.
type function struct {
	cmd    *exec.Cmd
	server *httptest.Server
	log    bytes.Buffer
	// ready is closed when the binary first asks for an event, and exited when it has ended.
	ready, exited chan struct{}
	events        chan []byte
	replies       chan reply
	invocations   int
}

type reply struct {
	body   []byte
	failed bool
}

const patience = 2 * time.Minute

// startFunction returns once the binary waits for its first event. It sees only the given environment.
func startFunction(path string, env []string) *function {
	f := &function{ready: make(chan struct{}), exited: make(chan struct{}), events: make(chan []byte), replies: make(chan reply, 1)}
	ready := sync.OnceFunc(func() { close(f.ready) })
	mux := http.NewServeMux()
	mux.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		ready()
		select {
		case event := <-f.events:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "bench")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(patience).UnixMilli(), 10))
			_, _ = w.Write(event) // invoke notices a binary that has gone
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/bench/{outcome}", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		f.replies <- reply{body, err != nil || r.PathValue("outcome") != "response"}
		w.WriteHeader(http.StatusAccepted)
	})
	f.server, f.cmd = httptest.NewServer(mux), exec.Command(path)
	f.cmd.Env = append([]string{"AWS_LAMBDA_RUNTIME_API=" + f.server.Listener.Addr().String()}, env...)
	f.cmd.Stdout, f.cmd.Stderr = &f.log, &f.log
	if err := f.cmd.Start(); err != nil {
		failf("%w: `make bench` builds the functions", err)
	}
	go func() {
		_ = f.cmd.Wait() // it only ever ends by being killed, or by failing
		close(f.exited)
	}()
	receive(f, f.ready)
	return f
}

// receive waits for the binary, and fails with its log if it ends or hangs.
func receive[T any](f *function, from <-chan T) (value T) {
	select {
	case value = <-from:
		return value
	case <-f.exited:
	case <-time.After(patience):
	}
	f.stop()
	failf("%s did not answer: %s", f.cmd.Path, f.log.String())
	return value
}

func (f *function) invoke(event []byte) []byte {
	f.invocations++
	select {
	case f.events <- event:
	case <-f.exited:
	}
	r := receive(f, f.replies)
	if r.failed {
		failf("%s failed: %s", f.cmd.Path, r.body)
	}
	return r.body
}

// peakMiB is the most memory that has been resident. The figure that wait gives
// will not do: on Linux it starts from the parent's.
func (f *function) peakMiB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.cmd.Process.Pid))
	if err != nil {
		failf("measuring memory needs Linux: %w", err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	must(fmt.Sscan(rest, &kiB))
	return kiB / 1024
}

// stop ends the binary, and gives the CPU time that it has used.
func (f *function) stop() time.Duration {
	_ = f.cmd.Process.Kill() // it may have ended already
	<-f.exited
	f.server.Close()
	return f.cmd.ProcessState.UserTime() + f.cmd.ProcessState.SystemTime()
}
