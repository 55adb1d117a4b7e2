// Package dialect has the kernels that Python needs where Daft means something else than SQL does.
//
// Their names start with "daft.", which keeps them out of SQL and its reference. Only package daft calls them,
// and it has cast their arguments already.
package dialect

import (
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
)

const prefix = "daft."

// Has reports whether a name is of the kind that these functions have.
func Has(name string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) }

// kernels has a family's binders, by their names without the prefix.
type kernels map[string]function.Binder

// Functions returns the declarations.
func Functions() []function.Scalar {
	var scalars []function.Scalar
	for _, family := range []kernels{floats(), texts(), conversions(), lists(), nested(), digitsAndBytes(), hashes()} {
		for _, name := range slices.Sorted(maps.Keys(family)) {
			scalars = append(scalars, function.Scalar{Name: prefix + name, Bind: family[name]})
		}
	}
	return scalars
}
