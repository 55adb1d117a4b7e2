package wire

import "context"

type noticesKey struct{}

// WithNotices returns a context whose notices go to send, which must be safe for concurrent use.
func WithNotices(ctx context.Context, send func(kind string, payload any)) context.Context {
	return context.WithValue(ctx, noticesKey{}, send)
}

// Notify hands payload, as JSON, to Python's handler for its kind, in the thread that made the call that ctx is
// of. It waits while that thread is not reading, and reports false if ctx is of no call.
func Notify(ctx context.Context, kind string, payload any) bool {
	send, ok := ctx.Value(noticesKey{}).(func(string, any))
	if ok {
		send(kind, payload)
	}
	return ok
}

// Error is an error for which Python raises an exception of its own kind. The message is that of the outermost
// error that wraps it.
type Error struct {
	Kind    string
	Payload any // goes as JSON
	Err     error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
