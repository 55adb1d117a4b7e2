package optimize

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// lowering builds the two aggregations. The second starts out with the original calls.
type lowering struct {
	env           *logical.Env
	first, second *logical.Aggregate
	expand        *logical.Expand // repeats the rows; nil if there is only one set of calls
	tag           *expr.Expr      // a key of the first, if rows are repeated
}

// prepare computes the keys, filters and arguments before rows are repeated, and an argument only where
// its filter passes.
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
			call.Args = slicefn.Map(call.Args, func(arg *expr.Expr) *expr.Expr { return arguments.add("argument", onlyWhere(passes, arg)) })
			call.Filter = arguments.add("passes", passes)
		}
	}
	if len(filters.items) > 0 {
		input = project(input, append(slicefn.Map(input.Columns, expr.Column.Pass), where(filters.items, isComputed)...))
	}
	if slices.ContainsFunc(arguments.items, isComputed) {
		input = project(input, arguments.items)
	}
	if len(sets) == 1 {
		return input
	}
	l.expand = &logical.Expand{Projections: make([][]*expr.Expr, len(sets))}
	for _, item := range arguments.items {
		l.addColumn(item.Column, func(int) *expr.Expr { return item.Column.Ref() })
	}
	l.tag = l.groupBy(l.addColumn(l.env.NewColumn("tag", types.Int32), tagLiteral))
	return input
}

// addColumn gives the repeated rows a column, with a value for each tag.
func (l *lowering) addColumn(column expr.Column, value func(tag int) *expr.Expr) *expr.Expr {
	l.expand.Columns = append(l.expand.Columns, column)
	for tag, exprs := range l.expand.Projections {
		l.expand.Projections[tag] = append(exprs, value(tag))
	}
	return column.Ref()
}

// groupUnder groups by e in the rows of one tag only. A constant stays one, since a function may need that.
func (l *lowering) groupUnder(own int, e *expr.Expr) *expr.Expr {
	if l.expand == nil || isLiteral(e) {
		return l.groupBy(e)
	}
	return l.groupBy(l.addColumn(l.env.NewColumn("key", e.Type), func(tag int) *expr.Expr {
		if tag != own {
			return null(e.Type)
		}
		return e
	}))
}

func tagLiteral(tag int) *expr.Expr { return expr.Literal(types.IntValue(types.Int32, int64(tag))) }

func (l *lowering) hasTag(tag int) *expr.Expr {
	if l.tag == nil {
		return expr.Bool(true)
	}
	return expr.Compare(types.Eq, l.tag, tagLiteral(tag))
}

func (l *lowering) addDistinct(set callSet, tag int) {
	model := l.second.Calls[set.places[0]]
	args := slicefn.Map(model.Args, func(arg *expr.Expr) *expr.Expr { return l.groupUnder(tag, arg) })
	counts := simplifyConnective(expr.And(l.hasTag(tag), l.groupUnder(tag, model.Filter)))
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
