package function

import (
	"context"
	"time"
)

type startKey struct{}

// WithStartTime returns the context of a query that starts at the given time.
func WithStartTime(ctx context.Context, start time.Time) context.Context {
	return context.WithValue(ctx, startKey{}, start)
}

// StartTime returns when the query with this context started. Outside a query it is the present.
func StartTime(ctx context.Context) time.Time {
	if start, ok := ctx.Value(startKey{}).(time.Time); ok {
		return start
	}
	return time.Now()
}
