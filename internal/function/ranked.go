package function

import "github.com/tailrace-engine/tailrace/internal/vector"

// Ranker is an accumulator whose result may follow from a few places in the sorted values, as a quantile does.
type Ranker interface {
	// Ranked returns nil if it does not.
	Ranked() *Ranked
}

// Ranked makes an aggregate's results from the values of its first argument, in order and without NULLs.
type Ranked struct {
	// Places appends the places that are needed among n values. They are as many for any n.
	Places func(places []int, n int) []int
	// Finish writes the results of groups of so many values, given those at each one's places. Those of an
	// empty group are NULL.
	Finish func(result, found *vector.Vector, counts []int)
}
