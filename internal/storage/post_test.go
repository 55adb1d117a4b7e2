package storage

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// served is a client whose connections all lead to one function, so that the clock can be a false one.
type served struct {
	*Client
	mu       sync.Mutex
	arrivals []time.Duration
}

// newServed takes a function that is given the number of a request, and returns its status line and headers.
func newServed(t *testing.T, answer func(n int) string) *served {
	s, start := &served{Client: NewClient(Config{Backoff: time.Nanosecond})}, time.Now()
	t.Cleanup(s.Close)
	transport := s.web.client.Transport.(deadlineTransport).Transport
	transport.Proxy, transport.DialContext = nil, func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer func() { _ = far.Close() }()
			request, err := http.ReadRequest(bufio.NewReader(far))
			if err != nil {
				return
			}
			_, _ = io.Copy(io.Discard, request.Body)
			s.mu.Lock()
			s.arrivals = append(s.arrivals, time.Since(start).Round(time.Millisecond))
			n := len(s.arrivals)
			s.mu.Unlock()
			_, _ = fmt.Fprintf(far, "HTTP/1.1 %s\r\nConnection: close\r\n\r\n{}", answer(n))
		}()
		return near, nil
	}
	return s
}

func service(q Quota) Service {
	return Service{URL: "http://model.invalid/", Timeout: time.Hour, Attempts: 3, MaxBytes: 9, Quota: q, Reason: func([]byte) string { return "" }}
}

func (s *served) post(t *testing.T, to Service, units int) {
	if answer, err := s.Post(t.Context(), to, []byte("{}"), units); err != nil || string(answer) != "{}" {
		t.Errorf("got %q, %v", answer, err)
	}
}

func (s *served) expect(t *testing.T, seconds ...time.Duration) {
	t.Helper()
	for i := range seconds {
		seconds[i] *= time.Second
	}
	if !slices.Equal(s.arrivals, seconds) {
		t.Errorf("requests came at %v, want %v", s.arrivals, seconds)
	}
}

func succeed(int) string { return "200 OK" }

func TestRequestsKeepToAQuota(t *testing.T) {
	for q, step := range map[Quota]time.Duration{{}: 0, {Requests: 30}: 2, {Units: 600}: 10, {Requests: 2, Units: 600}: 30} {
		synctest.Test(t, func(t *testing.T) {
			s := newServed(t, succeed)
			var group sync.WaitGroup
			for range 4 {
				group.Go(func() { s.post(t, service(q), 100) })
			}
			group.Wait()
			s.expect(t, 0, step, 2*step, 3*step)
		})
	}
}

func TestAQuotaCountsWhatIsChargedAndSavesNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, limited := newServed(t, succeed), service(Quota{Units: 60})
		s.post(t, limited, 1)
		s.Charge(limited, 9)
		s.post(t, service(Quota{Name: "another", Units: 60}), 1)
		s.post(t, limited, 1)
		time.Sleep(90 * time.Second)
		s.post(t, limited, 5)
		s.post(t, limited, 1)
		s.expect(t, 0, 0, 10, 100, 105)
	})
}

func TestRetryAfterHoldsBackOtherRequestsToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServed(t, func(n int) string {
			if n == 1 {
				return "429 Too Many Requests\r\nRetry-After: 40"
			}
			return "200 OK"
		})
		var group sync.WaitGroup
		group.Go(func() { s.post(t, service(Quota{}), 0) })
		time.Sleep(time.Second)
		s.post(t, service(Quota{}), 0)
		group.Wait()
		s.expect(t, 0, 40, 40)
	})
}

func TestAnAnswerMayTakeAsLongAsItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServed(t, func(int) string { time.Sleep(5 * time.Minute); return "200 OK" })
		hasty := service(Quota{})
		hasty.Timeout = time.Minute
		if _, err := s.Post(t.Context(), hasty, nil, 0); err == nil || !strings.Contains(err.Error(), "stalled for 1m0s (tried 3 times)") {
			t.Errorf("got %v", err)
		}
		s.post(t, service(Quota{}), 0)
	})
}

func TestAWaitForAQuotaEndsWithTheQuery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, limited := newServed(t, succeed), service(Quota{Requests: 1})
		s.post(t, limited, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := s.Post(ctx, limited, nil, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		s.post(t, limited, 0)
		s.expect(t, 0, 60)
	})
}

func TestAnAnswerPastTheLimitIsRefused(t *testing.T) {
	small := service(Quota{})
	small.MaxBytes = 1
	if _, err := newServed(t, succeed).Post(t.Context(), small, nil, 0); err == nil || !strings.Contains(err.Error(), "limit of 1 bytes") {
		t.Errorf("got %v", err)
	}
}
