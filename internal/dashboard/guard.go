package dashboard

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// contentPolicy lets the page load only its own files. Trusted Types make it an error to turn any string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard decides who is answered.
type guard struct {
	token    string
	name     string // the host, as it was given
	loopback bool
}

// admit refuses what another site has a browser send.
func (g guard) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !g.knowsHost(r.Host):
			http.Error(w, "the dashboard does not answer to this host name: use its IP address, or start it with this name", http.StatusForbidden)
		case isFromElsewhere(r):
			http.Error(w, "the dashboard does not answer other origins", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// knowsHost keeps out a site that has pointed its own name at us. Any port will do, as a tunnel may change it.
func (g guard) knowsHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || !g.loopback
	}
	return strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, g.name)
}

// isFromElsewhere allows another site one thing: a link to the page, such as a notebook shows.
func isFromElsewhere(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	isLink := r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
	return site != "" && site != "same-origin" && site != "none" && !isLink
}

// authorize takes the token as a bearer's, or as a parameter for go tool pprof, which can set no header.
func (g guard) authorize(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !isBearer {
			token = r.URL.Query().Get("token")
		}
		if subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the token is missing or wrong: open the whole link that the dashboard gave when it started", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
