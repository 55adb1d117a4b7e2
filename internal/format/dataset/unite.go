package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// union is the columns of the files seen so far.
type union struct {
	text    bool // whether the types were inferred from text
	schema  types.Schema
	history [][]witness // by column: the files that changed its type
	naming  naming
	// With firstOnly, a file after the first adds only the wanted columns.
	firstOnly bool
	wanted    []string
}

// naming holds the paths of the first file that names its columns, and of the first that does not.
type naming struct{ named, numbered string }

func (n naming) with(path string, t format.Table) naming {
	if numberer, ok := t.(format.Numberer); ok && numberer.Numbered() {
		n.numbered = cmp.Or(n.numbered, path)
	} else if len(t.Schema()) > 0 {
		n.named = cmp.Or(n.named, path)
	}
	return n
}

// check refuses a mix, in which a row has likely been taken for a header, or a header for a row.
func (n naming) check() error {
	if n.named == "" || n.numbered == "" {
		return nil
	}
	return fmt.Errorf("%s seems to have a header but %s does not: set header to true or false, or give names if only some have one", n.named, n.numbered)
}

// witness is the type that a column has in one file.
type witness struct {
	path string
	typ  types.Type
}

// add widens the union by a file's columns. It returns the place in the file of each column so far, or -1.
func (u *union) add(path string, own types.Schema) ([]int, error) {
	places, closed := match(u.schema, own, true), u.firstOnly && len(u.schema) > 0
	for _, place := range unmatched(places, len(own)) {
		if closed && !slices.Contains(u.wanted, own[place].Name) {
			continue
		}
		u.schema = append(u.schema, types.Field{Name: own[place].Name, Type: types.Null})
		u.history, places = append(u.history, nil), append(places, place)
	}
	for column, place := range places {
		if place < 0 {
			continue
		}
		seen := witness{path, own[place].Type}
		united, ok := unite(u.schema[column].Type, seen.typ, u.text)
		if !ok {
			return nil, u.blame(column, seen)
		}
		if !united.Equal(u.schema[column].Type) {
			u.schema[column].Type, u.history[column] = united, append(u.history[column], seen)
		}
	}
	return places, nil
}

// blame returns the error that names an earlier file which a column's new type does not go with.
func (u *union) blame(column int, seen witness) error {
	var other witness
	for _, other = range u.history[column] {
		if _, ok := unite(other.typ, seen.typ, u.text); !ok {
			break
		}
	}
	field := types.Field{Name: u.schema[column].Name, Type: other.typ}
	return conflict(field, other.path, seen.typ, seen.path, "read the files apart, and cast before UNION ALL")
}

func conflict(field types.Field, path string, other types.Type, otherPath, remedy string) error {
	return fmt.Errorf("column %q is %s in %s but %s in %s: %s", field.Name, field.Type, path, other, otherPath, remedy)
}

// match returns, for each of the wanted fields, the place of its namesake in own, or -1. A name that repeats
// is matched in order. If anyCase is set, fields that are left over match in any case.
func match(wanted, own []types.Field, anyCase bool) []int {
	places := slices.Repeat([]int{-1}, len(wanted))
	pass := func(key func(string) string) {
		free := map[string][]int{}
		for _, place := range unmatched(places, len(own)) {
			name := key(own[place].Name)
			free[name] = append(free[name], place)
		}
		for i := 0; i < len(wanted) && len(free) > 0; i++ {
			if name := key(wanted[i].Name); places[i] < 0 && len(free[name]) > 0 {
				places[i], free[name] = free[name][0], free[name][1:]
			}
		}
	}
	if pass(func(name string) string { return name }); anyCase {
		pass(strings.ToLower)
	}
	return places
}

// unmatched returns the numbers below n that are not among places.
func unmatched(places []int, n int) (rest []int) {
	taken := make([]bool, n)
	for _, place := range places {
		if place >= 0 {
			taken[place] = true
		}
	}
	for place := range n {
		if !taken[place] {
			rest = append(rest, place)
		}
	}
	return rest
}

// unite returns a type that holds the values of two others. Where the types were inferred from text there always
// is one, as there would be within a single file: the text itself, or JSON if either is nested.
func unite(a, b types.Type, text bool) (united types.Type, ok bool) {
	switch {
	case b.Kind == types.KindNull, a.Equal(b):
		return a, true
	case a.Kind == types.KindNull:
		return b, true
	case text && (a.Equal(types.JSON) || b.Equal(types.JSON)):
		return types.JSON, true
	case a.HasMeaning() && b.HasMeaning():
	case a.IsNested() || b.IsNested():
		if united, ok = uniteNested(a.Storage(), b.Storage(), text); !ok && text {
			return types.JSON, true
		}
	default:
		united, ok = uniteScalars(a.Storage(), b.Storage())
	}
	if !ok && text {
		return types.String, true
	}
	return united, ok
}

// floatDigits is how many digits of any decimal survive in a DOUBLE.
const floatDigits = 15

// uniteScalars refuses what would change a value's meaning or round it. A 64-bit integer goes with a float,
// because writers so often turn one into the other, and each value is then checked as it is read.
func uniteScalars(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindString && b.Kind == types.KindBinary:
		return b, true
	case (a.Zone == "") != (b.Zone == ""), a.IsFloat() && b.Kind == types.KindDecimal && b.Precision > floatDigits:
		return a, false
	}
	return cast.Common(a, b)
}

func uniteNested(a, b types.Type, text bool) (types.Type, bool) {
	isList := func(t types.Type) bool { return t.Kind == types.KindList || t.Kind == types.KindFixedList }
	if a.Kind != b.Kind && (!isList(a) || !isList(b)) {
		return a, false
	}
	united := a
	united.Fields = slices.Clone(a.Fields)
	if a.Size != b.Size || a.Kind != b.Kind {
		united.Kind, united.Size = types.KindList, 0
	}
	places := []int{0}
	if a.Kind == types.KindStruct {
		places = match(a.Fields, b.Fields, false)
	}
	for i, place := range places {
		if place < 0 {
			continue
		}
		var ok bool
		if united.Fields[i].Type, ok = unite(a.Fields[i].Type, b.Fields[place].Type, text); !ok {
			return a, false
		}
	}
	for _, place := range unmatched(places, len(b.Fields)) {
		united.Fields = append(united.Fields, b.Fields[place])
	}
	return united, true
}

// textForNull returns t with text wherever inference saw no value.
func textForNull(t types.Type) types.Type {
	if t.Kind == types.KindNull {
		return types.String
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = textForNull(t.Fields[i].Type)
	}
	return t
}
