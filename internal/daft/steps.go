package daft

import (
	"slices"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// steps has a value of each kind of step, by its op.
var steps = map[string]step{
	"range": rangeStep{}, "read": readStep{}, "shard": shardStep{}, "write": writeStep{}, "sql": sqlStep{},
	"table": table{}, "stand_in": standIn{}, "unread": unread{},
	"select": selection{}, "with_columns": withColumns{}, "filter": filter{}, "drop": dropMissing{}, "distinct": distinctStep{},
	"sort": sortStep{}, "limit": limitStep{}, "repartition": repartition{}, "batches": batches{}, "sample": sampleStep{}, "shuffle": shuffleStep{},
	"aggregate": aggregateStep{}, "describe": describe{}, "summarize": summarize{}, "explode": explodeStep{}, "unpivot": unpivot{}, "pivot": pivot{},
	"join": joinStep{}, "join_asof": joinAsOf{}, "concat": concatStep{}, "set": setStep{},
	"transform": transformed{}, "map_groups": mapGroups{},
}

// table is rows that the server holds.
type table struct{ Held int64 }

func (t table) relation(b *builder) unbound.Relation { return b.held(t.Held).Table }

// standIn takes the place of a step that has been checked, so that checking the next one opens no file and
// costs the same however long the plan is.
type standIn struct{ Schema wire.Schema }

func (s standIn) relation(b *builder) unbound.Relation {
	relation, attachment := engine.AttachTable("input", inmemory.New(types.Schema(s.Schema), nil))
	b.attachments = append(b.attachments, attachment)
	return relation
}

// The functions below are shorthands for writing steps.

func columnOf(names ...string) term { return &unbound.Column{Path: slicefn.Map(names, exact)} }

func as(e term, name string) unbound.Item { return unbound.Item{Expr: e, Alias: exact(name)} }

// whole is every column but the given ones.
func whole(except ...string) []unbound.Item {
	star := &unbound.Star{Exclude: slicefn.Map(except, func(name string) *unbound.Column { return columnOf(name).(*unbound.Column) })}
	return []unbound.Item{{Expr: star}}
}

func where(input unbound.Relation, condition term) unbound.Relation {
	return knowing(input, func(columns types.Schema) (unbound.Relation, error) {
		kept := &unbound.Select{From: input, Where: condition}
		if len(columns) > 0 { // a star must stand for something
			kept.Items = whole()
		}
		return kept, nil
	})
}

func adding(input unbound.Relation, items ...unbound.Item) unbound.Relation {
	return &unbound.WithColumns{Input: input, Items: items}
}

// knowing returns what write makes of the columns of input.
func knowing(input unbound.Relation, write func(columns types.Schema) (unbound.Relation, error)) unbound.Relation {
	return &unbound.Deferred{Input: input, Write: write}
}

// knowingBoth is knowing for two inputs.
func knowingBoth(left, right unbound.Relation, write func(left, right types.Schema) (unbound.Relation, error)) unbound.Relation {
	return knowing(left, func(ours types.Schema) (unbound.Relation, error) {
		return knowing(right, func(theirs types.Schema) (unbound.Relation, error) { return write(ours, theirs) }), nil
	})
}

// sharing returns what write makes of an input that it reads more than once, but that must give the same rows each time.
func sharing(input unbound.Relation, write func(input unbound.Relation) unbound.Relation) unbound.Relation {
	name := exact("#shared")
	return &unbound.With{Tables: []*unbound.Alias{{Input: input, Name: name}}, Body: write(&unbound.Table{Name: name})}
}

// scratch returns a name for a column that only one step sees.
func scratch(role string, i int) string { return "#" + role + " " + strconv.Itoa(i) }

// placeOf returns the place of a column, or -1.
func placeOf(columns types.Schema, name string) int {
	return slices.IndexFunc(columns, func(f types.Field) bool { return f.Name == name })
}

func hasColumn(columns types.Schema, name string) bool { return placeOf(columns, name) >= 0 }
