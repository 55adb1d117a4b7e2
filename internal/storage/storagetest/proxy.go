// Package storagetest gives tests and benchmarks remote stores on the loopback interface: a real S3 server,
// and a proxy that makes any server slow or faulty.
//
//	bucket := storagetest.S3(t) // skips the test unless it runs under `make test-all`
//	bucket.Proxy.SetFaults(storagetest.Every(3, storagetest.Reset, storagetest.Unavailable))
//	client := storage.NewClient(bucket.Config) // reads and writes bucket.URL + "/key"
package storagetest

import (
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"time"
)

// Fault is a way for a request to go wrong.
type Fault int

// The faults. Those that strike in mid-body do so at the header if there is no body.
const (
	None        Fault = iota
	Unavailable       // 503, without reaching the server
	Throttled         // 429 with Retry-After, likewise
	Reset             // the connection closes, likewise
	LostReply         // the connection closes after the server has acted
	CutBody           // the connection closes in mid-body
	StallBody         // nothing follows the first half of the body
	Denied            // 403, which is not transient
)

// Transient returns the faults that a client should outlast.
func Transient() []Fault {
	return []Fault{Unavailable, Throttled, Reset, LostReply, CutBody, StallBody}
}

// Faults chooses the fault for each request. Calls do not overlap.
type Faults func(*http.Request) Fault

// Every gives every n'th request a fault, taking them in turn. So that none runs out of attempts by bad
// luck, it strikes the same request only once.
func Every(n int, faults ...Fault) Faults {
	requests, struck := 0, map[string]bool{}
	return func(r *http.Request) Fault {
		name := r.Method + r.RequestURI + r.Header.Get("Range")
		if requests++; requests%n != 0 || struck[name] {
			return None
		}
		struck[name] = true
		return faults[(len(struck)-1)%len(faults)]
	}
}

// Request is what a proxy records.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Fault  Fault
}

// Proxy stands in front of a handler.
type Proxy struct {
	URL string

	server *httptest.Server
	next   http.Handler

	mu       sync.Mutex
	delay    time.Duration
	faults   Faults
	requests []Request
}

// NewProxy starts a server that passes requests to next. The caller closes it.
func NewProxy(next http.Handler) *Proxy {
	p := &Proxy{next: next}
	p.server = httptest.NewServer(p)
	p.URL = p.server.URL
	return p
}

// Close stops the server.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// SetDelay adds a wait before each request.
func (p *Proxy) SetDelay(delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = delay
}

// SetFaults sets the faults, or ends them if it is given nil.
func (p *Proxy) SetFaults(faults Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = faults
}

// Requests returns those that came since the last call.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := slices.Clip(p.requests)
	p.requests = nil
	return requests
}

func (p *Proxy) record(r *http.Request) (delay time.Duration, fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.faults != nil {
		fault = p.faults(r)
	}
	p.requests = append(p.requests, Request{r.Method, r.URL, r.Header.Clone(), fault})
	return p.delay, fault
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	delay, fault := p.record(r)
	select {
	case <-time.After(delay):
	case <-r.Context().Done():
		return
	}
	switch fault {
	case None:
		p.next.ServeHTTP(w, r)
	case Unavailable, Throttled, Denied:
		_, _ = io.Copy(io.Discard, r.Body) // or the client may see a reset and not the status
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(map[Fault]int{Unavailable: 503, Throttled: 429, Denied: 403}[fault])
	case Reset:
		panic(http.ErrAbortHandler)
	default:
		p.breakReply(w, r, fault)
	}
}

func (p *Proxy) breakReply(w http.ResponseWriter, r *http.Request, fault Fault) {
	reply := httptest.NewRecorder()
	p.next.ServeHTTP(reply, r)
	if body := reply.Body.Bytes(); fault != LostReply && len(body) > 0 {
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, err := w.Write(body[:len(body)/2])
		if errors.Join(err, http.NewResponseController(w).Flush()) != nil {
			return
		}
	}
	if fault == StallBody {
		<-r.Context().Done()
	}
	panic(http.ErrAbortHandler)
}

// forward returns a handler that passes requests to another server. It keeps their Host, which S3 signs.
func forward(address string, transport http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address },
	}
}
