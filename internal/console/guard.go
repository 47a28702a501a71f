package console

import (
	"crypto/subtle"
	"net/http"
	"net/url"

	"github.com/eksward/eksward/internal/api/client"
)

// policy lets the page run only its own files and talk only to its own server.
// With no trusted type allowed, the browser refuses to parse any string as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

var headers = map[string]string{
	"Content-Security-Policy":      policy,
	"X-Frame-Options":              "DENY",
	"X-Content-Type-Options":       "nosniff",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"Cache-Control":                "no-store",
}

// guarded applies to every request. A foreign Host is a site that has pointed its
// own name at this computer. Any port will do, so that an SSH tunnel works.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		if !client.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			refuse(w, http.StatusForbidden, "the console answers only to a loopback address; open the link that eksward console printed")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// keyed applies to every request for data. The key comes in a header that the page
// sets. A cookie would also go to other users' servers on this computer's other ports.
func (c *Console) keyed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin"); {
		case site != "" && site != "same-origin", origin != "" && origin != "http://"+r.Host:
			refuse(w, http.StatusForbidden, "the console refuses requests from other sites' pages")
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+c.key)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "open the link that eksward console printed; each run has its own")
		default:
			next.ServeHTTP(w, r)
		}
	})
}
