// Package builtin lists the families of functions that every session has.
package builtin

import (
	"sync"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/aggregate"
	"github.com/tailrace-engine/tailrace/internal/function/nested"
	"github.com/tailrace-engine/tailrace/internal/function/numeric"
	"github.com/tailrace-engine/tailrace/internal/function/temporal"
	"github.com/tailrace-engine/tailrace/internal/function/text"
)

// Registry returns the built-in functions.
func Registry() *function.Registry { return registry() }

var registry = sync.OnceValue(func() *function.Registry {
	// Families that share a name are tried in this order, which decides only where arguments are bare NULLs.
	scalars := function.Merge(numeric.Functions(), text.Functions(), temporal.Functions(), nested.Functions())
	return new(function.Registry).With(scalars, aggregate.Functions())
})
