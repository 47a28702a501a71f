package sandbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

func serve(s *Sandbox, line, body string, headers ...string) string {
	method, path, _ := strings.Cut(line, " ")
	r, w := httptest.NewRequest(method, Endpoint+path, strings.NewReader(body)), httptest.NewRecorder()
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else {
			r.Header.Set(name, value)
		}
	}
	s.ServeHTTP(w, r)
	return strings.TrimSpace(fmt.Sprint(w.Code, " ", w.Body))
}

func TestControls(t *testing.T) {
	s := withFakes(t, nil)
	for _, c := range []struct{ line, body, want string }{
		{"GET /_sandbox/calls", "", "200 []"},
		{"GET /_sandbox/operations", "", "200 []"},
		{"GET /_sandbox/resources", "", "200 []"},
		{"GET /_sandbox/events", "", "200 []"},
		{"POST /_sandbox/advance", `{"seconds":600.5}`, `200 {"now":"2026-12-25T00:10:00.5Z"}`},
		{"POST /_sandbox/advance", `{"seconds":-1}`, "400"},
		{"POST /_sandbox/advance", `{"seconds":1e30}`, "400"},
		{"POST /_sandbox/advance", `{"minutes":1}`, "400"},
		{"POST /_sandbox/advance", `{"seconds":1} {}`, "400"},
		{"POST /_sandbox/advance", `{}`, "400"},
		{"GET /_sandbox/advance", "", "405"},
		{"GET /_sandbox/now", "", `200 {"now":"2026-12-25T00:10:00.5Z"}`},
		{"POST /_sandbox/faults", `{"kind":"flood"}`, `400 {"message":"unknown kind`},
		{"POST /_sandbox/faults", `{"kind":"error","service":"EKS"}`, `400 {"message":"unknown service`},
		{"POST /_sandbox/faults", `{"kind":"error","rate":2}`, "400"},
		{"POST /_sandbox/faults", `{"kind":"error","status":200}`, "400"},
		{"POST /_sandbox/faults", `{"kind":"miss-schedule"}`, "200"},
		{"POST /_sandbox/advance", `{"seconds":600}`, "200"},
		{"DELETE /_sandbox/faults?kind=miss-schedule", "", "204"},
		{"POST /_sandbox/advance", `{"seconds":300}`, "200"},
		{"GET /_sandbox/usage", "", `200 {"invocations":{"sync":3}`},
		{"POST /_sandbox/autoscale", `{"cluster":"a","nodeGroup":"b","desiredSize":1}`, "400"},
		{"GET /clusters", "", "403 Missing Authentication Token"},
	} {
		if got := serve(s, c.line, c.body); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s: got %s, want %s", c.line, c.body, got, c.want)
		}
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := withFakes(t, nil)
	for header, want := range map[string]string{
		"Host: sandbox.example": "403", "Host: 127.0.0.1.example:80": "403", "Origin: http://site.example": "403",
		"Origin: null": "403", "Sec-Fetch-Site: cross-site": "403", "Sec-Fetch-Site: same-site": "403",
		"Host: localhost:4566": "200", "Host: [::1]:4566": "200", "Origin: " + Endpoint: "200",
	} {
		if got := serve(s, "POST /_sandbox/advance", `{"seconds":1}`, header); got[:3] != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
	expect(t, s.Now().Sub(sim.Epoch), "3s")
}

func TestAPIGateway(t *testing.T) {
	s := withFakes(t, fakes{wiring.API: func(aws.Config) any {
		return func(e events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
			if e.RawPath == "/v1/bug" {
				panic("bug")
			}
			return events.APIGatewayV2HTTPResponse{StatusCode: http.StatusCreated, Body: fmt.Sprintln(
				e.RawPath, e.RawQueryString, e.Headers["if-match"], e.Body, e.IsBase64Encoded, e.RequestContext.Authorizer.IAM.UserARN,
			)}, nil
		}
	}})
	const ann = "arn:aws:iam::111122223333:user/ann"
	signature := "Authorization: AWS4-HMAC-SHA256 Credential=" + s.Issue(sim.Caller{Account: sim.Account, ARN: ann}) + "/20261225/us-east-1/execute-api/aws4_request"
	expect(t, serve(s, "PUT /v1/a?b=c", "{}", "Content-Type: application/json", "If-Match: 1", signature), "201 /v1/a b=c 1 {} false "+ann)
	expect(t, serve(s, "PUT /v1/a", "\xff\xfe"), "201 /v1/a   //4= true arn:aws:iam::111122223333:user/console")
	expect(t, serve(s, "PUT /v1/a", strings.Repeat("x", 5<<20)), `413 {"message":"Request Entity Too Large"}`)
	expect(t, serve(s, "GET /v1/a?"+strings.Repeat("x", maxHead), "")[:3], "431")

	resp, err := (&http.Client{Transport: s}).Get(Endpoint + "/v1/bug")
	check(t, err)
	body, err := io.ReadAll(resp.Body)
	check(t, err)
	check(t, resp.Body.Close())
	expect(t, fmt.Sprint(resp.StatusCode, len(s.Panics()), " ", string(body)), "500 1 {\"message\":\"Internal Server Error\"}\n")
}

func TestEveryFaultIsDocumented(t *testing.T) {
	var docs []byte
	for _, page := range []string{"sandbox.md", "sandbox-eks.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		check(t, err)
		docs = append(docs, text...)
	}
	for _, kind := range FaultKinds() {
		if !strings.Contains(string(docs), "`"+kind+"`") {
			t.Errorf("the docs lack the fault %s", kind)
		}
	}
}
