package stream

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Explode repeats each row for every element of its lists, and adds a column of elements for each list.
// Lists advance together, and the shorter ones are padded with NULLs.
type Explode struct {
	Lists     []expr.Named
	KeepEmpty bool // a row with no elements gives one row of NULLs
}

func (e *Explode) String() string {
	if e.KeepEmpty {
		return "Explode " + expr.Join(expr.Exprs(e.Lists)) + " keeping empty lists"
	}
	return "Explode " + expr.Join(expr.Exprs(e.Lists))
}

// Added implements [operator.RowWise].
func (e *Explode) Added() []expr.Column { return expr.ColumnsOf(e.Lists) }

// Fanout implements [operator.RowWise].
func (e *Explode) Fanout() (rows float64, atLeastOne bool) {
	const usualLength = 4
	return usualLength, e.KeepEmpty
}

// MapExprs implements [operator.RowWise].
func (e *Explode) MapExprs(f func(*expr.Expr) *expr.Expr) operator.RowWise {
	return &Explode{expr.MapNamed(e.Lists, f), e.KeepEmpty}
}

// Flow implements [operator.Operator].
func (e *Explode) Flow(q *operator.Query, output []expr.Column, inputs []operator.Input) pipeline.Flow {
	carried := len(output) - len(e.Lists)
	return inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		program, err := q.Compiler(w, inputs[0].Columns).Program(expr.Exprs(e.Lists)...)
		x := &exploder{
			keepEmpty: e.KeepEmpty, maxRows: q.BatchRows, program: program, next: next,
			places: expr.Places(inputs[0].Columns, output[:carried]), lists: make([]list, len(e.Lists)),
		}
		for i, item := range e.Lists {
			x.lists[i].elements = vector.New(item.Column.Type)
		}
		return x, err
	})
}

type exploder struct {
	pipeline.Passive
	keepEmpty bool
	maxRows   int
	program   *eval.Program
	places    []int
	next      pipeline.Push

	lists           []list
	rows, ordinals  []uint32 // for each pending output row: its input row, and which element it takes
	carried, output vector.Batch
	narrower        vector.Narrower
}

func (x *exploder) Push(b *vector.Batch) error {
	lists, err := x.program.Run(b)
	if err != nil {
		return err
	}
	for i := range x.lists {
		x.lists[i].values = lists.Columns[i]
	}
	limit := vector.RowsWithin(x.maxRows, x.carried.Pick(b, x.places).MaxRowSize())
	for row := range b.Len {
		for ordinal := range x.length(row) {
			if x.rows, x.ordinals = append(x.rows, uint32(row)), append(x.ordinals, ordinal); len(x.rows) == limit {
				if err := x.emit(); err != nil {
					return err
				}
			}
		}
	}
	return x.emit()
}

// length returns how many rows an input row gives.
func (x *exploder) length(row int) (n uint32) {
	if x.keepEmpty {
		n = 1
	}
	for i := range x.lists {
		n = max(n, x.lists[i].span(row).Len)
	}
	return n
}

func (x *exploder) emit() error {
	x.output = vector.Batch{Len: len(x.rows), Columns: append(x.output.Columns[:0], x.narrower.Narrow(&x.carried, x.rows).Columns...)}
	for i := range x.lists {
		x.output.Columns = append(x.output.Columns, x.lists[i].pick(x.rows, x.ordinals))
	}
	x.rows, x.ordinals = x.rows[:0], x.ordinals[:0]
	return x.next(&x.output)
}

type list struct {
	values, elements *vector.Vector
	index, padded    []uint32
}

func (l *list) span(row int) vector.Span {
	if l.values.IsNull(row) {
		return vector.Span{}
	}
	v, row := l.values.Locate(row)
	return vector.Values[vector.Span](v)[row]
}

// pick returns the given element of each given row, or NULL where the list is too short.
func (l *list) pick(rows, ordinals []uint32) *vector.Vector {
	l.index, l.padded = vector.Resize(l.index, len(rows)), l.padded[:0]
	for i, row := range rows {
		if span := l.span(int(row)); ordinals[i] < span.Len {
			l.index[i] = span.Start + ordinals[i]
		} else {
			l.index[i], l.padded = 0, append(l.padded, uint32(i))
		}
	}
	if stored, _ := l.values.Locate(0); len(l.padded) < len(rows) {
		l.elements.Gather(stored.Children[0], l.index)
	} else {
		l.elements.Reset(len(rows))
	}
	for _, i := range l.padded {
		l.elements.SetNull(int(i))
	}
	return l.elements
}
