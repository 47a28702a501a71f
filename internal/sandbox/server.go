package sandbox

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
)

// Endpoint is a base URL for clients that use the sandbox as their transport.
// No request to it touches a socket.
const Endpoint = "http://127.0.0.1"

// ServeHTTP serves eksward's API, the controls and the AWS services.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The sandbox takes any credentials, so a web page must not be able to reach it.
	switch site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin"); {
	case !isLoopback(r.Host):
		refuse(w, http.StatusForbidden, "the sandbox answers only to a loopback address or localhost: use the endpoint that it printed")
	case site == "cross-site" || site == "same-site" || (origin != "" && origin != "http://"+r.Host):
		refuse(w, http.StatusForbidden, "the sandbox refuses requests from other sites' pages")
	default:
		if handler := s.route(r); handler != nil {
			handler.ServeHTTP(w, r)
		} else {
			s.World.ServeHTTP(w, r)
		}
	}
}

// RoundTrip answers what ServeHTTP does, without a socket.
func (s *Sandbox) RoundTrip(r *http.Request) (*http.Response, error) {
	handler := s.route(r)
	if handler == nil {
		return s.World.RoundTrip(r)
	}
	inbound := r.Clone(r.Context())
	if inbound.Body == nil {
		inbound.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, inbound)
	_ = inbound.Body.Close() // the answer stands
	response := recorder.Result()
	response.Request = r
	return response, nil
}

// route is nil for a call to an AWS service.
func (s *Sandbox) route(r *http.Request) http.Handler {
	switch first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); first {
	case "v1":
		return s.Home
	case "_sandbox":
		return s.controls
	}
	return nil
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || (err == nil && address.IsLoopback())
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(append(encode(body), '\n')) // a client that hung up needs no answer
}

func refuse(w http.ResponseWriter, status int, message string) {
	respond(w, status, map[string]string{"message": message})
}
