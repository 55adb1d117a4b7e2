package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// minProgress is how many bytes a request must move to have its deadline renewed. A deadline for the whole
// request could not suit both a slow line and a large file, and one that any byte renewed would let a trickle last for ever.
const minProgress = 16 << 10

// maxIdle is enough for a download with many connections to reuse them, and keeps a column of many hosts from using up descriptors.
const maxIdle = 512

// newTransport returns a pool of connections. It speaks HTTP/1.1, so that parallel requests get a connection each
// and a retry does not land on one that has stalled.
func newTransport() *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}, Protocols: &protocols,
		DialContext: (&net.Dialer{Timeout: defaultTimeout}).DialContext, TLSHandshakeTimeout: defaultTimeout,
		MaxIdleConns: maxIdle, MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: time.Minute,
		DisableCompression: true, // ranges count the bytes as they are stored
	}
}

// deadlineTransport ends requests that stall, and marks the failures of the network as transient.
type deadlineTransport struct {
	*http.Transport
	timeout time.Duration
}

func (t deadlineTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	w := &watchdog{timeout: t.timeout, meter: profile.MeterOf(request.Context())}
	w.meter.Add(profile.Counters{Requests: 1})
	w.ctx, w.cancel = context.WithCancelCause(request.Context())
	w.timer = time.AfterFunc(t.timeout, func() { w.cancel(fmt.Errorf("the request stalled for %s", t.timeout)) })
	request = request.WithContext(w.ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = requestBody{request.Body, w}
	}
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		defer w.stop()
		return nil, w.explain(err)
	}
	response.Body = responseBody{response.Body, w}
	// The error that net/http would give quotes the address, which may be signed.
	if _, err := url.Parse(response.Header.Get("Location")); err != nil && response.StatusCode/100 == 3 {
		return nil, errors.Join(errors.New("the server redirects to something that is not a URL"), response.Body.Close())
	}
	return response, nil
}

// watchdog cancels one request when its deadline passes.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timeout time.Duration
	timer   *time.Timer
	meter   *profile.Meter
	moved   atomic.Int64 // since the deadline was renewed
}

func (w *watchdog) advance(n int) {
	if w.moved.Add(int64(n)) >= minProgress {
		w.moved.Store(0)
		w.timer.Reset(w.timeout)
	}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func (w *watchdog) explain(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		err = cause
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case untrusted || notTLS || lookup != nil && lookup.IsNotFound:
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errCutShort // a reader must not take it for the end of the file
	}
	return &transientError{error: err}
}

var errCutShort = errors.New("the connection closed before the response ended")

type requestBody struct {
	io.ReadCloser
	*watchdog
}

func (b requestBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.advance(n)
	return n, err
}

type responseBody requestBody

func (b responseBody) Read(p []byte) (int, error) {
	n, err := requestBody(b).Read(p)
	b.meter.Add(profile.Counters{BytesRead: int64(n)})
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b responseBody) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

// withoutURL drops the URL that net/http puts in its errors, and redacts any other.
func withoutURL(err error) error {
	if transient, ok := errors.AsType[*transientError](err); ok {
		return transient
	}
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		err = urlError.Err
	}
	return errors.New(Redact(err.Error()))
}
