// Package unbound is a query as a front end writes it: names are not resolved, and nothing is typed.
//
// It is both the SQL parser's syntax tree and what DataFrame methods build, so one binder serves every
// front end. A SQL query block is one [Select], because its clauses share a scope. Each DataFrame step
// is a relation over the one before. Trees are immutable and may share subtrees.
package unbound

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Pos is a place in SQL text, counted from 1 in lines and characters. It is zero for what a DataFrame built.
type Pos struct{ Line, Column int }

// Position returns p, so that every node that embeds a Pos can be asked for it.
func (p Pos) Position() Pos { return p }

// Errorf returns an [Error] at p.
func (p Pos) Errorf(format string, args ...any) error { return &Error{p, fmt.Errorf(format, args...)} }

// Error is a mistake in a query.
type Error struct {
	Pos Pos
	Err error
}

func (e *Error) Error() string {
	if e.Pos == (Pos{}) {
		return e.Err.Error()
	}
	return fmt.Sprintf("line %d, column %d: %v", e.Pos.Line, e.Pos.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Name is an identifier.
type Name struct {
	Text  string
	Exact bool // it was quoted or came from a DataFrame, so its case must match
}

// Relation is a pointer to one of the structs below.
type Relation interface {
	Position() Pos
	relation()
}

type (
	// Table is a CTE, a view or a registered table.
	Table struct {
		Pos
		Name Name
	}
	// TableCall is a table function. FROM 'path' is the call read('path'), where the extension picks the format.
	TableCall struct {
		Pos
		Function string
		Args     []Expr
		Options  []Item // name = value
		// Ordinality adds a last column of that name, a BIGINT that numbers the rows from 1.
		Ordinality bool
	}
	// Source is a table that the front end has already resolved, such as rows in memory.
	Source struct {
		Pos
		Source format.Source
	}
	// Values is a table written out.
	Values struct {
		Pos
		Rows [][]Expr
	}
	// Alias names a relation, and renames its first columns.
	Alias struct {
		Pos
		Input   Relation
		Name    Name
		Columns []Name
	}
	// Select is a query block. Without From it reads one row with no columns.
	Select struct {
		Pos
		Distinct bool
		// DistinctOn keeps, of the rows that agree in it, the first by OrderBy. Its terms are resolved as
		// those of OrderBy are, and need not lead them. Distinct is then false.
		DistinctOn   []Expr
		Items        []Item
		From         Relation
		Where        Expr
		GroupBy      []Expr // with GroupingSets, the same key may be here more than once
		GroupingSets GroupingSets
		GroupByAll   bool // the keys are the items that read a column and hold no aggregate or window
		Having       Expr
		// Qualify filters rows after windows are computed and before DISTINCT. It may call window
		// functions, and use the aliases of Items where no column has the name.
		Qualify Expr
		OrderBy []SortKey
	}
	// Join combines two relations, on a condition, on the columns in Using, or on every pair.
	Join struct {
		Pos
		Kind        JoinKind
		Left, Right Relation
		On          Expr
		Using       []Name
		Natural     bool
		// Lateral lets Right read the columns of Left. It is set on every join that has LATERAL somewhere on its right.
		Lateral bool
		// AsOf makes an inner or left join take only the nearest match. On is then equalities and one
		// inequality, or else the last of Using stands for left >= right.
		AsOf bool
	}
	// SetOp combines the rows of two relations, matching their columns by position.
	SetOp struct {
		Pos
		Kind SetOpKind
		All  bool
		// ByName makes a union match columns by name. It has Left's and then Right's others, NULL where a side lacks one.
		ByName      bool
		Left, Right Relation
	}
	// With names relations for use in those after them and in Body.
	With struct {
		Pos
		Tables []*Alias
		Body   Relation
		// Recursive lets a table whose Input is a union read itself, on the right of that union. A table that
		// does not is an ordinary one.
		Recursive bool
	}
	// Sort orders a relation by expressions over its output.
	Sort struct {
		Pos
		Input Relation
		Keys  []SortKey
	}
	// Limit skips and keeps rows. Offset and Count are constant expressions, or nil.
	Limit struct {
		Pos
		Input         Relation
		Offset, Count Expr
	}
	// WithColumns replaces the columns that have the items' names, and adds the other items at the end.
	WithColumns struct {
		Pos
		Input Relation
		Items []Item
	}
	// Aggregate gives the keys and then the items for each group. Unlike GROUP BY, it never takes a key
	// for an ordinal or an alias.
	Aggregate struct {
		Pos
		Input        Relation
		Keys, Items  []Item
		GroupingSets GroupingSets
	}
	// EquiJoin is a DataFrame's join on pairs of keys, each resolved on its own side. Keys that are columns
	// of the same name come out as one column. Any other right column whose name is taken gets the prefix "right.".
	EquiJoin struct {
		Pos
		Kind                JoinKind
		Left, Right         Relation
		LeftKeys, RightKeys []Expr
		// AsOf makes an inner or left join take only the nearest match. The last pair of keys is then compared
		// by Nearest, an inequality, and both of its columns come out.
		AsOf    bool
		Nearest types.Comparison
		// Apart merges and renames nothing: the columns of both sides keep their names and their tables'.
		Apart bool
	}
	// Explode replaces list columns by their elements, a row for each. An empty or NULL list gives one NULL.
	Explode struct {
		Pos
		Input   Relation
		Columns []Name
	}
	// Repartition regroups rows into Count partitions, by the keys if there are any.
	Repartition struct {
		Pos
		Input Relation
		Keys  []Expr
		Count int
	}
	// Batches passes rows on in order, no more than Rows at a time.
	Batches struct {
		Pos
		Input Relation
		Rows  int
	}
	// Sample keeps rows chosen at random, in their order: exactly Size of them (or all, if there are fewer), or with
	// Percent each with a chance of Size in 100. Size and Seed are constants. The same input and Seed give the same
	// rows under any settings, and a nil Seed is drawn for each query. Columns keep their tables' names.
	Sample struct {
		Pos
		Input      Relation
		Size, Seed Expr
		Percent    bool
	}
	// Shuffle puts rows in a random order. Seed and the columns are as in [Sample].
	Shuffle struct {
		Pos
		Input Relation
		Seed  Expr
	}
	// Write puts a relation in files, and gives a row for each. It cannot be the input of anything.
	Write struct {
		Pos
		Input       Relation
		Path        string
		PartitionBy []Name
		Options     []Item // name = value
		Layout      format.Layout
	}
)

// Item is an output column, or several if it is a [Star]. Without an alias it is named after its expression.
type Item struct {
	Expr  Expr
	Alias Name
}

// SortKey is one term of an ordering. The front end has applied the default that NULL is largest.
// ORDER BY ALL, in a [Select] or a [Sort], is one key whose Expr is a [Star]: every output column, from the left.
type SortKey struct {
	Expr                   Expr
	Descending, NullsFirst bool
}

// JoinKind is a join as written. A cross join is an inner join with no condition.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// SetOpKind is a set operator.
type SetOpKind uint8

// The set operators.
const (
	Union SetOpKind = iota
	Intersect
	Except
)

func (*Table) relation()       {}
func (*TableCall) relation()   {}
func (*Source) relation()      {}
func (*Values) relation()      {}
func (*Alias) relation()       {}
func (*Select) relation()      {}
func (*Join) relation()        {}
func (*SetOp) relation()       {}
func (*With) relation()        {}
func (*Sort) relation()        {}
func (*Limit) relation()       {}
func (*WithColumns) relation() {}
func (*Aggregate) relation()   {}
func (*EquiJoin) relation()    {}
func (*Explode) relation()     {}
func (*Repartition) relation() {}
func (*Batches) relation()     {}
func (*Sample) relation()      {}
func (*Shuffle) relation()     {}
func (*Write) relation()       {}
