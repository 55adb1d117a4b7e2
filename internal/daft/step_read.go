package daft

import (
	"slices"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

type rangeStep struct{ Start, End, Step int64 }

func (r rangeStep) relation(*builder) unbound.Relation {
	numbers := &unbound.TableCall{Function: "range", Args: slicefn.Map([]int64{r.Start, r.End, r.Step}, bigint)}
	return &unbound.Alias{Input: numbers, Columns: []unbound.Name{exact("id")}}
}

type readStep struct {
	Format  string
	Paths   []string
	Profile int
	Options settings
	// Types are those of some columns, or with Only of all. One that no file has is NULL.
	Types wire.Schema
	Only  bool
	// Checked is the columns that Python was told of, which hold even if the files have changed since.
	Checked     wire.Schema
	SkipCorrupt bool
	Int96       *types.Unit
	RowGroups   []int // of the one Parquet file; nil for all
	// Shard deals out the files in turn to so many ranks, and reads those of one.
	Shard struct{ Rank, Ranks int }
}

func (r readStep) relation(b *builder) unbound.Relation {
	if r.Shard.Ranks > 0 && !r.Only { // a shard's own files might suggest other types
		r.Types = r.Checked
	}
	files, err := r.open(b.Env)
	if b.fail(err); err != nil {
		return nil
	}
	return knowing(files.relation, func(found types.Schema) (unbound.Relation, error) {
		named, stored := types.Schema{}, len(files.stored)
		if files.stored == nil {
			if stored = len(found); r.Options["filename"] != nil {
				stored--
			}
		}
		for i, f := range found {
			named = append(named, types.Field{Name: r.nameOf(f, i, stored), Type: f.Type})
		}
		return &unbound.Select{From: files.relation, Items: slicefn.Map(r.columns(named, stored), func(f types.Field) unbound.Item {
			i := placeOf(named, f.Name)
			if i < 0 {
				return as(null(f.Type), f.Name)
			}
			if r.Format == "mcap" && f.Name == "data" {
				return as(fn("daft.repr", columnOf(f.Name)), f.Name)
			}
			value := conversion{}.of(columnOf(found[i].Name), found[i].Type, f.Type)
			if r.Format == "csv" && i < stored && f.Type.Kind == types.KindString { // for Daft, an empty field of text is not NULL
				value = fn("coalesce", value, varchar(""))
			}
			return as(value, f.Name)
		})}, nil
	})
}

// nameOf returns Daft's name for the i'th column of a table whose files store the first so many.
func (r readStep) nameOf(f types.Field, i, stored int) string {
	switch {
	case r.Format == "csv" && r.Options["header"] == false && !r.Only && i < stored:
		return "column_" + strconv.Itoa(i+1)
	case r.Format == "lines" && i == 0:
		return "text"
	}
	return f.Name
}

// columns returns those to give, of a table that has the found ones.
func (r readStep) columns(found types.Schema, stored int) types.Schema {
	if r.Checked != nil {
		return types.Schema(r.Checked)
	}
	given := types.Schema(r.Types)
	lacking := func(of, in types.Schema) types.Schema {
		return slices.DeleteFunc(slices.Clone(of), func(f types.Field) bool { return hasColumn(in, f.Name) })
	}
	if r.Only {
		return slices.Concat(given, lacking(found[stored:], given))
	}
	found = slices.Clone(found)
	for _, f := range given {
		if i := placeOf(found, f.Name); i >= 0 {
			found[i].Type = f.Type
		}
	}
	return slices.Concat(found, lacking(given, found))
}
