package function

import "context"

// BadValue is a row for which a function failed and, as the user asked with on_error, gives NULL.
type BadValue struct {
	Function  string
	Arguments string // as text
	Reason    string
}

// BadValues is where a query's functions report such rows, so that none becomes NULL in silence. A path is that of
// a rejects file, or empty if the rows are only to be counted. It is safe for concurrent use.
type BadValues interface {
	// Expect has the rejects file written even if it stays empty.
	Expect(path string)
	// Null notes a row. An error fails the query.
	Null(row BadValue, path string) error
}

type badValuesKey struct{}

// WithBadValues returns the context of a query whose kernels report to the given place.
func WithBadValues(ctx context.Context, to BadValues) context.Context {
	return context.WithValue(ctx, badValuesKey{}, to)
}

// BadValuesOf returns where a kernel reports, given the context that it was made with. It is nil outside a query.
func BadValuesOf(ctx context.Context) BadValues {
	to, _ := ctx.Value(badValuesKey{}).(BadValues)
	return to
}
