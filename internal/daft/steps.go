package daft

import (
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// steps has a value of each kind of step, by its op.
var steps = map[string]step{
	"table": table{}, "stand_in": standIn{}, "select": selection{}, "filter": filter{},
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

type selection struct {
	Input ref
	Items []item
}

func (s selection) relation(b *builder) unbound.Relation {
	return &unbound.Select{From: b.frame(s.Input), Items: b.items(s.Items)}
}

type filter struct{ Input, Predicate ref }

func (f filter) relation(b *builder) unbound.Relation {
	return &unbound.Select{From: b.frame(f.Input), Where: b.expr(f.Predicate), Items: []unbound.Item{{Expr: &unbound.Star{}}}}
}
