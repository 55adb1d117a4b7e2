package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

// maxRefusalBytes is as much of a refusal as is read for the server's reason.
const maxRefusalBytes = 64 << 10

// Service is a URL that answers JSON with JSON, and how to ask it.
type Service struct {
	URL      string
	Key      string // a bearer token, in place of the client's
	Header   http.Header
	Timeout  time.Duration // how long one attempt may stall
	Attempts int
	MaxBytes int // of an answer
	Quota    Quota
	// Reason returns the server's own words from the body of a refusal.
	Reason func(body []byte) string
}

// Refused is an answer of a [Service] that is not a success.
type Refused struct {
	Status int
	Reason string // without the key
}

func (r *Refused) Error() string {
	return strings.TrimSuffix((&statusError{status: r.Status}).Error()+": "+r.Reason, ": ")
}

// Post sends a request that is thought to cost so many units of the quota, and returns the answer. It retries what
// may pass. A Retry-After also holds back the client's other requests under that quota.
func (c *Client) Post(ctx context.Context, s Service, body []byte, units int) (answer []byte, err error) {
	// An answer may take far longer to start than a file does. Rows go to the server that was named, or nowhere.
	client := &http.Client{
		Transport:     deadlineTransport{c.web.client.Transport.(deadlineTransport).Transport, s.Timeout},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	s.Key = cmp.Or(s.Key, c.config.BearerToken)
	if strings.ContainsFunc(s.Key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, ErrBadKey
	}
	config, pacer := Config{Attempts: s.Attempts, Backoff: c.config.Backoff}, c.web.pacerOf(s)
	err = config.retry(ctx, func() error {
		if err := pacer.wait(ctx, units); err != nil {
			return err
		}
		answer, err = s.attempt(ctx, client, body)
		if transient, ok := errors.AsType[*transientError](err); ok && transient.wait <= maxRetryAfter {
			pacer.hold(transient.wait)
		}
		return err
	})
	return answer, err
}

// ErrBadKey is the error for a key that no header can hold.
var ErrBadKey = errors.New("the key has a line break, or another character that is not printable ASCII")

// Charge counts more units against the quota, for a request that cost more than was thought.
func (c *Client) Charge(s Service, units int) { c.web.pacerOf(s).charge(units) }

func (s Service) attempt(ctx context.Context, client *http.Client, body []byte) ([]byte, error) {
	request, err := resource{s.URL, s.Key}.request(ctx, http.MethodPost, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, s.Header)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, s.refused(response)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, int64(s.MaxBytes)+1))
	if len(answer) > s.MaxBytes {
		return nil, fmt.Errorf("the answer is larger than the limit of %d bytes", s.MaxBytes)
	}
	return answer, err
}

func (s Service) refused(response *http.Response) error {
	refused := &Refused{Status: response.StatusCode}
	// A server that rejects a key may quote a part of it, which could not be recognised.
	if refused.Status != http.StatusUnauthorized {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes))
		if refused.Reason = s.Reason(body); s.Key != "" {
			refused.Reason = strings.ReplaceAll(refused.Reason, s.Key, "[key]")
		}
		refused.Reason = fmt.Sprintf("%.500s", refused.Reason)
	}
	if transient, ok := errors.AsType[*transientError](refusal(response, "")); ok {
		return &transientError{error: refused, wait: transient.wait}
	}
	return refused
}
