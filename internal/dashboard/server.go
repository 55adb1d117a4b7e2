// Package dashboard serves a web page that shows queries, and the routes for Prometheus and pprof.
//
// All that it shows is profiles: those of a [profile.Registry], and saved ones that someone has opened. The page is
// the files under page/, embedded as they are. It polls for JSON, so the server keeps nothing for a viewer, and a
// dashboard that nobody watches costs nothing.
//
// The page's own files are public, and every other route needs the token. The URL carries it in the fragment,
// which a browser sends nowhere. There is no cookie, since every server on a host would be sent it.
package dashboard

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

//go:embed page
var page embed.FS

// DefaultAddress is a free port on loopback.
const DefaultAddress = "127.0.0.1:0"

// tokenVariable names a token that stays the same, as a scraper needs.
const (
	tokenVariable = "TAILRACE_DASHBOARD_TOKEN"
	shortestToken = 16
)

// Server is a running dashboard.
type Server struct {
	url     string
	queries *profile.Registry
	saved   shelf
	http    *http.Server
	served  chan struct{}
}

// Start serves the queries of a registry at host:port until Close. An empty host is loopback, and port 0 a free one.
func Start(queries *profile.Registry, address string) (*Server, error) {
	host, port, err := net.SplitHostPort(cmp.Or(address, DefaultAddress))
	if err != nil {
		return nil, fmt.Errorf("the dashboard's address must be HOST:PORT, such as 127.0.0.1:3238, but is %q", address)
	}
	token := cmp.Or(os.Getenv(tokenVariable), rand.Text())
	if len(token) < shortestToken {
		return nil, fmt.Errorf("%s must have at least %d characters", tokenVariable, shortestToken)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("cannot start the dashboard: %w", err)
	}
	bound := *listener.Addr().(*net.TCPAddr)
	g := guard{token: token, name: host, loopback: bound.IP.IsLoopback()}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	s := &Server{url: "http://" + bound.String() + "/#token=" + url.QueryEscape(token), queries: queries, served: make(chan struct{})}
	s.http = &http.Server{Handler: g.admit(s.routes(g)), ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // it tries again after all but Close
	}()
	return s, nil
}

// Serve is [Start] for a dashboard that lasts as long as ctx. It returns the URL.
func Serve(ctx context.Context, queries *profile.Registry, address string) (string, error) {
	s, err := Start(queries, address)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, s.Close)
	return s.url, nil
}

// URL returns the page's address, with the token.
func (s *Server) URL() string { return s.url }

// Close stops serving, and drops the connections.
func (s *Server) Close() {
	_ = s.http.Close() // nothing is lost with a listener
	<-s.served
}

func (s *Server) routes(g guard) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "index.html") })
	mux.HandleFunc("GET /page/{file}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, r.PathValue("file")) })
	for pattern, handler := range s.guardedRoutes() {
		mux.Handle(pattern, g.authorize(handler))
	}
	return mux
}

// guardedRoutes returns the routes that need the token.
func (s *Server) guardedRoutes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /api/queries":               s.list,
		"POST /api/queries":              s.upload,
		"GET /api/queries/{key}":         s.withProfile((*profile.Profile).Write),
		"GET /api/queries/{key}/trace":   s.withProfile(writeTrace),
		"POST /api/queries/{key}/cancel": s.cancel,
		"GET /metrics":                   s.metrics,
		"GET /debug/pprof/profile":       cpuProfile,
		"GET /debug/pprof/{name}":        namedProfile,
	}
}

// mediaTypes are not left to the system, as Windows' registry often has a wrong one for scripts.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	content, err := fs.ReadFile(page, "page/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	_, _ = w.Write(content) // the viewer has gone
}
