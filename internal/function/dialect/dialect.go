// Package dialect has the kernels that Python needs where Daft means something else than SQL does.
//
// Their names start with "daft.", which keeps them out of SQL and its reference. Only package daft calls them,
// and it has cast their arguments already.
package dialect

import (
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
)

// kernels has a family's binders, by their names without the prefix.
type kernels map[string]function.Binder

// Functions returns the declarations.
func Functions() []function.Scalar {
	var scalars []function.Scalar
	for _, family := range []kernels{floats(), texts(), conversions(), lists(), digitsAndBytes(), hashes()} {
		for _, name := range slices.Sorted(maps.Keys(family)) {
			scalars = append(scalars, function.Scalar{Name: "daft." + name, Bind: family[name]})
		}
	}
	return scalars
}
