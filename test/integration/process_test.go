//go:build integration

// Package integration runs the built binaries and the synthesized stack on
// engines that others wrote. `make integration` installs those and runs it.
package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// patience bounds every wait. It is far above what a busy machine needs.
const patience = 10 * time.Minute

// path joins parts to a folder that the Makefile names.
func path(t *testing.T, variable string, parts ...string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Fatalf("%s is not set: run `make integration`", variable)
	}
	return filepath.Join(append([]string{os.Getenv(variable)}, parts...)...)
}

func tool(t *testing.T, name string) string  { return path(t, "INTEGRATION_TOOLS", name) }
func built(t *testing.T, name string) string { return path(t, "INTEGRATION_BUILD", name) }

// shell runs programs with nothing of the user's environment but PATH, so that none finds real credentials.
type shell struct {
	*testing.T
	env []string
}

func newShell(t *testing.T) shell {
	return shell{t, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:9", "AWS_PAGER=",
	}}
}

func (s shell) with(variables ...string) shell {
	return shell{s.T, append(s.env[:len(s.env):len(s.env)], variables...)}
}

// command makes a process that ends, with its children, when ctx does or the test's process dies.
func (s shell) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = s.env, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (s shell) try(stdin, program string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	var out, errs bytes.Buffer
	cmd := s.command(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	err = cmd.Run()
	return strings.TrimSpace(out.String()), errs.String(), err
}

func (s shell) run(stdin, program string, args ...string) string {
	s.Helper()
	stdout, stderr, err := s.try(stdin, program, args...)
	if err != nil {
		s.Fatalf("%s %s: %v\n%s\n%s", filepath.Base(program), strings.Join(args, " "), err, stdout, stderr)
	}
	return stdout
}

func (s shell) eksward(stdin string, args ...string) string {
	s.Helper()
	return s.run(stdin, built(s.T, "eksward"), args...)
}

// server is a process that runs until the test ends.
type server struct {
	t      *testing.T
	exited chan struct{}
	mu     sync.Mutex
	output []byte
}

func (s shell) serve(name, program string, args ...string) *server {
	s.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	srv := &server{t: s.T, exited: make(chan struct{})}
	cmd := s.command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = srv, srv
	if err := cmd.Start(); err != nil {
		s.Fatalf("starting %s: %v", name, err)
	}
	go func() {
		_ = cmd.Wait() // it is killed in the end
		close(srv.exited)
	}()
	s.Cleanup(func() {
		cancel()
		<-srv.exited
		if output := srv.String(); s.Failed() {
			s.Logf("the end of %s's output:\n%s", name, output[max(len(output)-3000, 0):])
		}
	})
	return srv
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output = append(s.output, p...)
	return len(p), nil
}

func (s *server) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

func (s *server) until(what string, ready func() bool) {
	s.t.Helper()
	eventually(s.t, what, func() bool {
		select {
		case <-s.exited:
			s.t.Fatalf("the server exited before %s", what)
		default:
		}
		return ready()
	})
}

var printedURL = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)\n`)

// url waits for the server to print its address.
func (s *server) url() string {
	s.until("its address is printed", func() bool { return printedURL.MatchString(s.String()) })
	return printedURL.FindStringSubmatch(s.String())[1]
}

var takenPorts sync.Map

// freeAddress is for a program that cannot choose its own port. It stays below
// the range from which the kernel hands out ports, so nothing takes it meanwhile.
func freeAddress(t *testing.T) string {
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 20000+rand.IntN(12000))
		if _, taken := takenPorts.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) || t.Failed() {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// every calls fn until the test ends or fn fails.
func every(t *testing.T, pause time.Duration, fn func(context.Context) error) {
	ctx, stopped := t.Context(), make(chan struct{})
	go func() {
		defer close(stopped)
		for ; ctx.Err() == nil; time.Sleep(pause) {
			if err := fn(ctx); err != nil && ctx.Err() == nil {
				t.Error(err)
				return
			}
		}
	}()
	t.Cleanup(func() { <-stopped })
}

// check takes a call's results, and returns its value or ends the test: check(f())(t).
func check[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.2000s", err, text)
	}
	return value
}

func encode(t *testing.T, value any) string { return string(check(json.Marshal(value))(t)) }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
