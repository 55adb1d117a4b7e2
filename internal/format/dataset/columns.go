package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// addConstants adds the columns that come from paths, and returns the files with their values.
func (t *table) addConstants(source format.Source, views []view) ([]member, error) {
	h := findPartitions(source)
	t.stored, t.overridden = len(t.schema), map[int]bool{}
	if err := t.addKeys(h, views, source.Options.Schema("hive_types")); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	if len(t.schema) == 0 { // every file is empty, and a table needs a column
		t.schema = types.Schema{{Name: "column0", Type: types.String}}
	}
	if slices.ContainsFunc(views, view.isText) && !source.Options.Has(format.AsDaft) {
		t.schema = textForNull(types.Struct(t.schema...)).Fields
	}
	if err := t.addPath(source.Options); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	members := make([]member, len(source.Files))
	for i, file := range source.Files {
		members[i] = member{File: file, partition: h.ofFile[i]}
	}
	return members, nil
}

// addKeys gives each partition key a column. One that files store too keeps their type, and their values where
// they have it, unless it is among the given types.
func (t *table) addKeys(h *hive, views []view, given types.Schema) error {
	keys := make(types.Schema, len(h.keys))
	for i, key := range h.keys {
		keys[i].Name = key
	}
	givenPlaces := match(keys, given, true)
	if unknown := unmatched(givenPlaces, len(given)); len(unknown) > 0 {
		return fmt.Errorf("hive_types names %q, which is not a partition key of these files", given[unknown[0]].Name)
	}
	for i, column := range match(keys, t.schema, true) {
		if column < 0 {
			column, t.schema = len(t.schema), append(t.schema, keys[i])
		}
		switch field := &t.schema[column]; {
		case givenPlaces[i] >= 0:
			field.Type, t.overridden[column] = given[givenPlaces[i]].Type, true
		case field.Type.Kind == types.KindNull:
			field.Type = h.infer(keys[i].Name)
		}
		// Files that store a column need nothing from a directory that spells it in another way.
		err := h.assign(keys[i].Name, column, t.schema[column].Type)
		if err != nil && slices.ContainsFunc(views, func(v view) bool { return len(v.Schema()) > 0 && t.place(&v, column) < 0 }) {
			return err
		}
	}
	return nil
}

func (t *table) addPath(options format.Options) error {
	t.pathColumn = -1
	name := "filename"
	switch value, given := options["filename"]; {
	case !given, value.Type.Kind == types.KindBool && !value.Bool():
		return nil
	case value.Type.Kind == types.KindString && value.String() != "":
		name = value.String()
	case value.Type.Kind != types.KindBool:
		return fmt.Errorf("option filename takes true, false or the name of a column, not %s", value.Brief())
	}
	if slices.ContainsFunc(t.schema, func(f types.Field) bool { return strings.EqualFold(f.Name, name) }) {
		return fmt.Errorf("the files have a column %q already: give the path's column another name, as in filename = 'source'", name)
	}
	t.pathColumn, t.schema = len(t.schema), append(t.schema, types.Field{Name: name, Type: types.String})
	return nil
}

// view is an opened file, and where it keeps the table's columns.
type view struct {
	format.Table
	places []int // by column of the table: its place in the file, or -1; the last may be left off
}

func (v view) isText() bool {
	_, ok := v.Table.(format.Retyper)
	return ok
}

func (v *view) rows() (rows int64) {
	for split := range v.Splits() {
		rows += v.Rows(split)
	}
	return rows
}

// place returns where a file keeps a column, or -1 if the column is a constant there.
func (t *table) place(v *view, column int) int {
	if column >= len(v.places) || t.overridden[column] {
		return -1
	}
	place := v.places[column]
	if place < 0 || v.Schema()[place].Type.Kind == types.KindNull && t.schema[column].Type.Kind != types.KindNull {
		return -1
	}
	return place
}

// conform has a file of text parsed as the table's types. That keeps what a cast would lose, such as the
// spelling of 1.50 in a column that another file makes text.
func (t *table) conform(v *view) (err error) {
	text, ok := v.Table.(format.Retyper)
	if !ok {
		return nil
	}
	own, changed := slices.Clone(v.Schema()), false
	for column, place := range v.places {
		if place >= 0 && !t.overridden[column] && !own[place].Type.Equal(t.schema[column].Type) {
			own[place].Type, changed = t.schema[column].Type, true
		}
	}
	if changed {
		v.Table, err = text.WithSchema(own)
	}
	return err
}
