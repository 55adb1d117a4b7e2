package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// lowering builds the two aggregations. The second starts out with the original calls.
type lowering struct {
	env           *logical.Env
	first, second *logical.Aggregate
	tag           *expr.Expr // a key of the first; nil when rows are not repeated
}

// prepare returns the input of the first aggregation. It computes the keys, filters and arguments before
// rows are repeated, and an argument only where its filter passes.
func (l *lowering) prepare(input *logical.Node, keys []expr.Named, sets []callSet) *logical.Node {
	filters, arguments := stagedColumns{env: l.env}, stagedColumns{env: l.env}
	for _, key := range keys {
		l.second.Keys = append(l.second.Keys, expr.Named{Column: key.Column, Expr: l.groupBy(arguments.add(key.Column.Name, key.Expr))})
	}
	for _, set := range sets {
		for n, i := range set.places {
			if set.distinct && n > 0 {
				break // the others have the same inputs
			}
			call := &l.second.Calls[i]
			passes := filters.add("passes", inputsOf(*call)[0])
			call.Args = mapped(call.Args, func(arg *expr.Expr) *expr.Expr { return arguments.add("argument", onlyWhere(passes, arg)) })
			call.Filter = arguments.add("passes", passes)
		}
	}
	if len(filters.items) > 0 {
		input = project(input, append(mapped(input.Columns, expr.Column.Pass), where(filters.items, isComputed)...))
	}
	if slices.ContainsFunc(arguments.items, isComputed) {
		input = project(input, arguments.items)
	}
	if len(sets) == 1 {
		return input
	}
	tags := &logical.Values{Columns: []expr.Column{l.env.NewColumn("tag", types.Int32)}}
	for tag := range sets {
		tags.Rows = append(tags.Rows, []types.Value{types.IntValue(types.Int32, int64(tag))})
	}
	l.tag = l.groupBy(tags.Columns[0].Ref())
	return join(logical.InnerJoin, nil, input, logical.New(tags))
}

func (l *lowering) hasTag(tag int) *expr.Expr {
	if l.tag == nil {
		return expr.Bool(true)
	}
	return expr.Compare(types.Eq, l.tag, expr.Literal(types.IntValue(types.Int32, int64(tag))))
}

func (l *lowering) addDistinct(set callSet, tagged *expr.Expr) {
	model := l.second.Calls[set.places[0]]
	args := mapped(model.Args, func(arg *expr.Expr) *expr.Expr { return l.groupBy(onlyWhere(tagged, arg)) })
	counts := simplifyConnective(expr.And(tagged, l.groupBy(onlyWhere(tagged, model.Filter))))
	if isTruth(counts, true) {
		counts = nil
	}
	for _, i := range set.places {
		l.second.Calls[i].Args, l.second.Calls[i].Filter = args, counts
	}
}

func (l *lowering) addPlain(set callSet, tagged *expr.Expr) {
	for _, i := range set.places {
		call := l.second.Calls[i]
		partial := l.env.NewColumn(call.Column.Name, call.Column.Type)
		l.second.Calls[i] = expr.AggregateCall{Column: call.Column, Function: carrier, Args: []*expr.Expr{partial.Ref()}, Filter: tagged}
		call.Column, call.Filter = partial, simplifyConnective(expr.And(tagged, call.Filter))
		l.first.Calls = append(l.first.Calls, call)
	}
}

// groupBy makes e a key of the first aggregation, and returns what the second reads it as.
func (l *lowering) groupBy(e *expr.Expr) *expr.Expr {
	keys := stagedColumns{l.env, l.first.Keys}
	ref := keys.add("key", e)
	l.first.Keys = keys.items
	return ref
}

// onlyWhere returns e where condition is TRUE, and NULL elsewhere. A constant stays one, since a function may need that.
func onlyWhere(condition, e *expr.Expr) *expr.Expr {
	if isTruth(condition, true) || isLiteral(e) {
		return e
	}
	return expr.Case(condition, e, null(e.Type))
}

// stagedColumns collects the expressions that one node computes for the next.
type stagedColumns struct {
	env   *logical.Env
	items []expr.Named
}

// add returns what the next node reads in place of e.
func (s *stagedColumns) add(name string, e *expr.Expr) *expr.Expr {
	if isLiteral(e) {
		return e
	}
	at := slices.IndexFunc(s.items, func(item expr.Named) bool { return item.Expr.Equal(e) && !e.Volatile() })
	if at < 0 {
		column := expr.Column{ID: e.Column, Name: e.Name, Type: e.Type}
		if e.Op != expr.OpColumn {
			column = s.env.NewColumn(name, e.Type)
		}
		at, s.items = len(s.items), append(s.items, expr.Named{Column: column, Expr: e})
	}
	return s.items[at].Column.Ref()
}
