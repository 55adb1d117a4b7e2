// Package builtin lists the families of functions that every session has.
package builtin

//go:generate go run ./reference ../../../docs/functions.md

import (
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/aggregate"
	"github.com/tailrace-engine/tailrace/internal/function/av"
	"github.com/tailrace-engine/tailrace/internal/function/codec"
	"github.com/tailrace-engine/tailrace/internal/function/dialect"
	"github.com/tailrace-engine/tailrace/internal/function/digest"
	"github.com/tailrace-engine/tailrace/internal/function/image"
	"github.com/tailrace-engine/tailrace/internal/function/jsondoc"
	"github.com/tailrace-engine/tailrace/internal/function/model"
	"github.com/tailrace-engine/tailrace/internal/function/nested"
	"github.com/tailrace-engine/tailrace/internal/function/numeric"
	"github.com/tailrace-engine/tailrace/internal/function/regex"
	"github.com/tailrace-engine/tailrace/internal/function/temporal"
	"github.com/tailrace-engine/tailrace/internal/function/text"
	"github.com/tailrace-engine/tailrace/internal/function/tokens"
	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/function/uuids"
	"github.com/tailrace-engine/tailrace/internal/function/weburl"
	"github.com/tailrace-engine/tailrace/internal/function/window"
)

// Family is one section of the function reference.
type Family struct {
	Title      string
	Notes      string // what holds for the whole family, in Markdown
	Scalars    []function.Scalar
	Aggregates []function.Aggregate
	Others     []Entry // the functions that are not in the registry
}

// Families returns the declarations. Those that share a name are tried in this order, which decides only
// where arguments are bare NULLs.
func Families() []Family {
	return []Family{
		{Title: "Numbers", Scalars: numeric.Functions(),
			Notes: "Integers and decimals are exact, and overflow is an error. So are dividing by zero and leaving a function's domain."},
		{Title: "Bits", Scalars: numeric.Bits()},
		{Title: "Vectors", Scalars: numeric.Vectors(),
			Notes: "These take two lists of numbers, equally long and without NULLs, and give a DOUBLE."},
		{Title: "Text", Scalars: text.Functions(),
			Notes: "Positions count characters from 1, and a character is a Unicode code point. No function makes a value of more than 256 MiB."},
		{Title: "Regular expressions", Scalars: regex.Functions(),
			Notes: "Patterns have [RE2's syntax](https://pkg.go.dev/regexp/syntax). The flags are `i` to ignore case, `c` to heed it, " +
				"`m` for `^` and `$` to match at every line, `s` for `.` to match a line feed, and `l` to take the pattern literally."},
		{Title: "Distances between texts", Scalars: text.Distances(),
			Notes: "These count characters, not bytes. The edit and Jaro measures refuse two texts whose lengths multiply to more than 2³⁰."},
		{Title: "JSON", Scalars: jsondoc.Functions(),
			Notes: "A document is JSON or VARCHAR, and a malformed one is an error. A path is a JSONPath such as `$.a[0]`, a pointer such as `/a/0`, " +
				"one key, or an index from 0. A path that leads nowhere gives NULL. A list of paths, or a literal path with `*`, gives a list. " +
				"Any type can be cast to JSON and from it."},
		{Title: "URLs", Scalars: weburl.Functions()},
		{Title: "Files", Scalars: transfer.Functions(), Notes: "[Downloads, uploads and files](transfer.md) has the options. A path will do for a file."},
		{Title: "Audio and video", Scalars: av.Functions(), Notes: "These need ffmpeg. [Audio and video](audio-and-video.md) has the options."},
		{Title: "Models", Scalars: model.Functions(), Notes: "These ask an OpenAI-compatible endpoint. [Models](models.md) has the options."},
		{Title: "Tokens", Scalars: tokens.Functions(), Notes: "[Models](models.md#tokens) has the vocabularies and the options."},
		{Title: "Hashes", Scalars: digest.Functions(),
			Notes: "Data is text or a BLOB. Every hash is the same on every machine and in every version."},
		{Title: "Encodings and compression", Scalars: codec.Functions(), Notes: "Data is text or a BLOB."},
		{Title: "UUIDs", Scalars: uuids.Functions(),
			Notes: "The type UUID is Arrow's and Parquet's. It can be cast to and from text, and a BLOB of 16 bytes."},
		{Title: "Images", Scalars: image.Functions(),
			Notes: "An image has the fields `data`, `height`, `width` and `mode`. Modes, formats and options are constants. See [Images](images.md)."},
		{Title: "Dates and times", Scalars: temporal.Functions()},
		{Title: "Lists, structs and maps", Scalars: nested.Functions()},
		{Title: "Lambdas", Others: entriesOf(nested.LambdaFunctions()),
			Notes: "A lambda is written `lambda x: x + 1` or `x -> x + 1`, and in Go with `tailrace.Lambda`. It may read columns and hold other lambdas. " +
				"A last parameter `i` is the element's position from 1. No subquery, aggregate, window function or unnest may read a parameter."},
		{Title: "Aggregates", Aggregates: aggregate.Functions()},
		{Title: "Windows", Others: windowEntries(), Notes: "These need `OVER`. Any aggregate may have it too."},
	}
}

func windowEntries() []Entry {
	var entries []Entry
	for _, f := range window.Functions() {
		entries = append(entries, Entry{Name: f.Name, Doc: f.Doc})
	}
	return entries
}

// Registry returns the built-in functions.
func Registry() *function.Registry { return registry }

// Preload makes the registry in the background, so that a short query can open its files meanwhile.
func Preload() { go registry.Scalar("") }

var registry = function.NewRegistry(func() ([]function.Scalar, []function.Aggregate) {
	scalars := [][]function.Scalar{dialect.Functions(), image.Unlisted(), transfer.Unlisted()}
	var aggregates []function.Aggregate
	for _, family := range Families() {
		scalars, aggregates = append(scalars, family.Scalars), append(aggregates, family.Aggregates...)
	}
	return function.Merge(scalars...), aggregates
})

// Entry is what the reference says of one declaration.
type Entry struct {
	Name    string
	Aliases []string
	function.Doc
}

// Entries returns an entry for each of the family's declarations.
func (f Family) Entries() []Entry {
	entries := append(entriesOf(f.Scalars), f.Others...)
	for _, a := range f.Aggregates {
		entries = append(entries, Entry{a.Name, a.Aliases, a.Doc})
	}
	return entries
}

func entriesOf(scalars []function.Scalar) []Entry {
	var entries []Entry
	for _, s := range scalars {
		entries = append(entries, Entry{s.Name, s.Aliases, s.Doc})
	}
	return entries
}
