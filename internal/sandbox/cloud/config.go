package cloud

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Endpoint is the base URL of a Config's clients. Nothing ever connects to it.
const Endpoint = "http://127.0.0.1:1"

// Config configures SDK clients that call the cloud in process, as the caller.
// The zero Caller is a person at the console. For any other, Config issues a
// key, so it must not run beside anything else that uses the world.
//
// Clients retry as the SDK does, but wait in simulated time and have no retry quota.
func (c *Cloud) Config(region string, caller sim.Caller) aws.Config {
	keys := aws.Credentials{AccessKeyID: "sandbox", SecretAccessKey: "sandbox", Source: "sandbox"}
	if caller != (sim.Caller{}) {
		if caller.Account == "" {
			caller.Account = sim.Account
		}
		keys.AccessKeyID = c.World.Issue(caller)
	}
	return aws.Config{
		Region:       region,
		BaseEndpoint: aws.String(Endpoint),
		Credentials:  aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil }),
		HTTPClient:   transport{c},
		Retryer: func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.RateLimiter = ratelimit.None
				// The SDK sleeps in real time, so the transport does the waiting.
				o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
			})
		},
	}
}

type transport struct{ *Cloud }

// Do implements aws.HTTPClient.
func (t transport) Do(req *http.Request) (*http.Response, error) {
	if failures := attempt(req) - 1; failures > 0 {
		t.World.Sleep(req.Context(), t.backoff(failures))
	}
	return t.World.RoundTrip(req)
}

// attempt reads the SDK's count from a header such as "attempt=2; max=3".
func attempt(req *http.Request) int {
	_, rest, _ := strings.Cut(req.Header.Get("Amz-Sdk-Request"), "attempt=")
	count, _, _ := strings.Cut(rest, ";")
	n, _ := strconv.Atoi(count) // without a count there is no wait
	return n
}

// backoff is a random part of 2^failures seconds, and at most the SDK's limit.
func (c *Cloud) backoff(failures int) time.Duration {
	c.jitterMu.Lock()
	defer c.jitterMu.Unlock()
	ceiling := time.Second << min(failures, 5)
	return min(time.Duration(c.jitter.Float64()*float64(ceiling)), retry.DefaultMaxBackoff).Round(time.Millisecond)
}
