package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

const (
	// maxAttempts is how many failures in a row end a request, by default.
	maxAttempts = 6
	// maxRetryAfter is the longest wait that a server can ask for. Hugging Face counts requests in windows this long.
	maxRetryAfter = 5 * time.Minute
)

// transientError is a failure that the next attempt may not have.
type transientError struct {
	error
	wait     time.Duration // the least that the server asked for
	advanced bool          // the attempt got far enough not to count
}

func (e *transientError) Unwrap() error { return e.error }

// retry calls attempt until it succeeds or fails for good, waiting twice as long after each failure.
func (c *Config) retry(ctx context.Context, attempt func() error) error {
	defer profile.During(ctx, profile.AwaitingStorage)()
	for failures := 0; ; failures++ {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		transient, ok := errors.AsType[*transientError](err)
		if !ok {
			return err
		}
		if transient.advanced {
			failures = 0
		}
		if failures+1 >= cmp.Or(c.Attempts, maxAttempts) {
			return fmt.Errorf("%w (tried %d times)", transient.error, failures+1)
		}
		if transient.wait > maxRetryAfter {
			return fmt.Errorf("%w: try again in %s", transient.error, transient.wait.Round(time.Second))
		}
		profile.MeterOf(ctx).Add(profile.Counters{Retries: 1})
		slog.DebugContext(ctx, "tailrace: retrying a request", "failures", failures+1, "error", Redact(err.Error()))
		backoff := c.Backoff << min(failures, maxAttempts)
		select {
		case <-time.After(transient.wait + backoff/2 + rand.N(backoff/2+1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// statusError is a server's refusal. It leaves out the server's own words, which may quote credentials.
type statusError struct {
	status int
	code   string // S3's name for the error
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status))
	if e.code != "" && e.code != strings.ReplaceAll(http.StatusText(e.status), " ", "") {
		text += " (" + e.code + ")"
	}
	return text
}

func (e *statusError) Is(target error) bool {
	switch target {
	case fs.ErrNotExist:
		return e.status == http.StatusNotFound && e.code != "NoSuchBucket"
	case fs.ErrPermission:
		return e.status == http.StatusUnauthorized || e.status == http.StatusForbidden
	}
	return false
}

func hasStatus(err error, status int) bool {
	refused, ok := errors.AsType[*statusError](err)
	return ok && refused.status == status
}

// refusal returns the error for a response that is not a success.
func refusal(response *http.Response, code string) error {
	status := response.StatusCode
	err := &statusError{status, code}
	if status >= 500 && status != http.StatusNotImplemented || status == http.StatusTooManyRequests ||
		status == http.StatusRequestTimeout || code == "RequestTimeout" || code == "ConditionalRequestConflict" {
		return &transientError{error: err, wait: retryAfter(response.Header.Get("Retry-After"))}
	}
	return err
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}
