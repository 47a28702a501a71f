package cli_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/eksward/eksward/internal/cli"
	"github.com/eksward/eksward/internal/sandbox"
)

func TestConsoleServesTheLinkThatItPrints(t *testing.T) {
	sb, err := sandbox.New(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer sb.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		exit <- cli.Run(ctx, []string{"console"}, cli.Environment{Stdout: stdout, Stderr: io.Discard}.OnSandbox(sb))
		_ = stdout.Close()
	}()
	link, _ := bufio.NewReader(printed).ReadString('\n')
	origin, key, _ := strings.Cut(strings.TrimSpace(link), "/#key=")
	if !strings.HasPrefix(origin, "http://127.0.0.1:") {
		t.Fatalf("the link is %q", link)
	}
	for bearer, want := range map[string]int{key: http.StatusOK, "": http.StatusUnauthorized} {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, origin+"/api/clusters", nil)
		request.Header.Set("Authorization", "Bearer "+bearer)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("got %s, want %d", response.Status, want)
		}
	}
	stop()
	if code := <-exit; code != 0 {
		t.Errorf("it exited %d", code)
	}
}

func TestConsoleListensOnlyOnLoopback(t *testing.T) {
	var stderr strings.Builder
	code := cli.Run(t.Context(), []string{"console", "--sandbox", "--listen", ":8080"}, cli.Environment{Stdout: io.Discard, Stderr: &stderr})
	if code != 1 || !strings.Contains(stderr.String(), "loopback") {
		t.Errorf("it exited %d with %q", code, stderr.String())
	}
}
