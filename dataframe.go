package tailrace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// DataFrame is a plan for a table. It is immutable: each method returns a new one, and any may run many
// times, from many goroutines. Column names are case-sensitive.
//
// Rows keep their order through every step but Sort, which is stable, Shuffle, and joins, aggregates, windows,
// Distinct, set operations other than UnionAll, and Repartition, which promise none.
//
// Where a method takes columns as ...any, each is a column's name or an [Expr].
type DataFrame struct {
	session  *Session // nil until it belongs to one
	relation unbound.Relation
	baggage
}

// baggage is what a plan or an expression carries beside its tree.
type baggage struct {
	attachments []*engine.Attachment
	required    *Session // that of its subqueries, if they belong to one
	err         error    // the first mistake made in building it
}

func (b *baggage) add(other baggage) {
	b.fail(other.err)
	b.require(other.required)
	for _, attachment := range other.attachments {
		if !slices.Contains(b.attachments, attachment) {
			b.attachments = append(slices.Clip(b.attachments), attachment)
		}
	}
}

func (b *baggage) require(s *Session) { b.required = b.same(b.required, s) }

// same returns whichever of two sessions is not nil. It is a mistake if they differ.
func (b *baggage) same(x, y *Session) *Session {
	if x != nil && y != nil && x != y {
		b.fail(errors.New("a DataFrame of one session cannot be used in another: build every part in the same one"))
	}
	return cmp.Or(x, y)
}

func (b *baggage) fail(err error) { b.err = cmp.Or(b.err, err) }

func failed(err error) DataFrame { return DataFrame{baggage: baggage{err: err}} }

var errZeroDataFrame = errors.New("the DataFrame is the zero value: start from a source, such as ReadParquet")

// input returns the relation that the next step reads. Like every method that is only for building a step, it
// changes the caller's copy of the DataFrame.
func (df *DataFrame) input() unbound.Relation {
	if df.relation == nil {
		df.fail(errZeroDataFrame)
	}
	return df.relation
}

// combine returns the relation of a step's second input.
func (df *DataFrame) combine(other DataFrame) unbound.Relation {
	relation := other.input()
	df.add(other.baggage)
	df.adopt(other.session)
	return relation
}

func (df *DataFrame) adopt(s *Session) { df.session = df.same(df.session, s) }

// then finishes a step. Its receiver is a pointer so that it sees what building the argument added.
func (df *DataFrame) then(relation unbound.Relation) DataFrame {
	df.adopt(df.required)
	df.relation = relation
	return *df
}

// In returns df as a DataFrame of the session s, which will run it and whatever it is combined with. One that
// already belongs to a session, as the result of SQL does, cannot move to another.
func (df DataFrame) In(s *Session) DataFrame {
	df.adopt(s)
	return df.then(df.input())
}

// As gives the table a name, so that Col(name, column) can tell the sides of [DataFrame.JoinOn] apart.
func (df DataFrame) As(name string) DataFrame {
	return df.then(&unbound.Alias{Input: df.input(), Name: exact(name)})
}

// Select keeps or computes the given columns.
func (df DataFrame) Select(columns ...any) DataFrame {
	if len(columns) == 0 {
		df.fail(errors.New("nothing to select: give at least one column"))
	}
	block := &unbound.Select{From: df.input(), Items: df.items(columns)}
	if filter, ok := block.From.(*unbound.Select); ok && len(filter.Items) == 1 && filter.Items[0] == everyColumn[0] && !filter.Distinct {
		block.From, block.Where = filter.From, filter.Where // one block, so that the names of tables stay in scope
	}
	return df.then(block)
}

var everyColumn = []unbound.Item{{Expr: &unbound.Star{}}}

// WithColumn replaces the column of that name, or adds it at the end. The value is an [Expr] or a constant.
func (df DataFrame) WithColumn(name string, value any) DataFrame {
	return df.then(&unbound.WithColumns{Input: df.input(), Items: df.items([]any{operand(value).Alias(name)})})
}

// Filter keeps the rows for which condition is true, and so not those for which it is NULL.
func (df DataFrame) Filter(condition Expr) DataFrame {
	return df.then(&unbound.Select{Items: everyColumn, From: df.input(), Where: df.use(condition)})
}

// Sort orders the rows. Each key is a [SortKey], or a column to sort in ascending order.
func (df DataFrame) Sort(keys ...any) DataFrame {
	if len(keys) == 0 {
		df.fail(errors.New("nothing to sort by: give at least one key"))
	}
	return df.then(&unbound.Sort{Input: df.input(), Keys: df.sortKeys(keys)})
}

func (b *baggage) sortKeys(keys []any) []unbound.SortKey {
	var terms []unbound.SortKey
	for _, given := range keys {
		key, ok := given.(SortKey)
		if !ok {
			key = column(given).Asc()
		}
		terms = append(terms, unbound.SortKey{Expr: b.use(key.expr), Descending: key.descending, NullsFirst: key.nullsFirst})
	}
	return terms
}

// Offset skips the first n rows.
func (df DataFrame) Offset(n int64) DataFrame {
	return df.then(&unbound.Limit{Input: df.input(), Offset: &unbound.Literal{Value: types.IntValue(types.Int64, n)}})
}

// Limit keeps the first n rows, and reads no more input than it needs for them.
func (df DataFrame) Limit(n int64) DataFrame {
	return df.then(&unbound.Limit{Input: df.input(), Count: &unbound.Literal{Value: types.IntValue(types.Int64, n)}})
}

// Distinct keeps one of each set of equal rows. NULLs count as equal.
func (df DataFrame) Distinct() DataFrame {
	return df.then(&unbound.Select{Distinct: true, Items: everyColumn, From: df.input()})
}

// Explode replaces list columns by their elements, with a row for each. Several lists advance together. An empty
// or NULL list gives one row, with NULL.
func (df DataFrame) Explode(column string, more ...string) DataFrame {
	return df.then(&unbound.Explode{Input: df.input(), Columns: exactAll(column, more)})
}

// Repartition regroups the rows into n partitions, by the hash of the keys or evenly if there are none. With
// an n of 0 the engine chooses.
func (df DataFrame) Repartition(n int, keys ...any) DataFrame {
	if n < 0 {
		df.fail(fmt.Errorf("the number of partitions cannot be negative, but is %d", n))
	}
	return df.then(&unbound.Repartition{Input: df.input(), Keys: df.exprs(keys), Count: n})
}

func (b *baggage) exprs(columns []any) []unbound.Expr {
	var nodes []unbound.Expr
	for _, c := range columns {
		nodes = append(nodes, b.use(column(c)))
	}
	return nodes
}

func (b *baggage) item(e Expr) unbound.Item {
	item := unbound.Item{Expr: b.use(e)}
	if e.alias != "" {
		item.Alias = exact(e.alias)
	}
	return item
}

func (b *baggage) items(columns []any) []unbound.Item {
	items := make([]unbound.Item, len(columns))
	for i, c := range columns {
		items[i] = b.item(column(c))
	}
	return items
}

// column returns the expression for an argument in which a string is a column's name.
func column(c any) Expr {
	switch c := c.(type) {
	case string:
		return Col(c)
	case Expr:
		return c
	}
	return Expr{baggage: baggage{err: fmt.Errorf("expected a column's name or an Expr, but got %T", c)}}
}

func exact(name string) unbound.Name { return unbound.Name{Text: name, Exact: true} }

func exactAll(first string, rest []string) []unbound.Name {
	names := []unbound.Name{exact(first)}
	for _, name := range rest {
		names = append(names, exact(name))
	}
	return names
}
