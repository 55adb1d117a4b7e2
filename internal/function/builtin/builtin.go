// Package builtin lists the families of functions that every session has.
package builtin

//go:generate go run ./reference ../../../docs/functions.md

import (
	"sync"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/aggregate"
	"github.com/tailrace-engine/tailrace/internal/function/nested"
	"github.com/tailrace-engine/tailrace/internal/function/numeric"
	"github.com/tailrace-engine/tailrace/internal/function/temporal"
	"github.com/tailrace-engine/tailrace/internal/function/text"
)

// Family is one section of the function reference.
type Family struct {
	Title      string
	Notes      string // what holds for the whole family, in Markdown
	Scalars    []function.Scalar
	Aggregates []function.Aggregate
}

// Families returns the declarations. Those that share a name are tried in this order, which decides only
// where arguments are bare NULLs.
func Families() []Family {
	return []Family{
		{Title: "Numbers", Scalars: numeric.Functions()},
		{Title: "Text", Scalars: text.Functions()},
		{Title: "Dates and times", Scalars: temporal.Functions()},
		{Title: "Lists, structs and maps", Scalars: nested.Functions()},
		{Title: "Aggregates", Aggregates: aggregate.Functions()},
	}
}

// Registry returns the built-in functions.
func Registry() *function.Registry { return registry() }

var registry = sync.OnceValue(func() *function.Registry {
	var scalars [][]function.Scalar
	var aggregates []function.Aggregate
	for _, family := range Families() {
		scalars, aggregates = append(scalars, family.Scalars), append(aggregates, family.Aggregates...)
	}
	return new(function.Registry).With(function.Merge(scalars...), aggregates)
})

// Entry is what the reference says of one declaration.
type Entry struct {
	Name    string
	Aliases []string
	function.Doc
}

// Entries returns an entry for each of the family's declarations.
func (f Family) Entries() []Entry {
	var entries []Entry
	for _, s := range f.Scalars {
		entries = append(entries, Entry{s.Name, s.Aliases, s.Doc})
	}
	for _, a := range f.Aggregates {
		entries = append(entries, Entry{a.Name, a.Aliases, a.Doc})
	}
	return entries
}
