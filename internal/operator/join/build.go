package join

import (
	"math"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// table is the build side of a join.
type table struct {
	*Join
	query                *operator.Query
	account              *memory.Account
	probe, build, output []expr.Column

	keyTypes []types.Type
	stored   []*expr.Expr          // the keys, then the build columns that are needed and are not keys
	columnOf map[expr.ColumnID]int // where each needed build column is stored
	layout   *row.Layout

	mu         sync.Mutex
	keyed      *row.Table
	unkeyed    *row.Table // rows that cannot match for a NULL key, if the join gives them
	anyUnkeyed bool
	ranges     []intRange // of each key that is stored as an integer

	index   *row.Index // or, for inequalities:
	ordered *row.OrderedIndex
	filters []hint.Filter // by key
}

type intRange struct{ lowest, highest int64 }

func (j *Join) newTable(q *operator.Query, probe, build, output []expr.Column) *table {
	t := &table{Join: j, query: q, account: q.Pool.Account("join"), probe: probe, build: build, output: output, columnOf: map[expr.ColumnID]int{}}
	for i, key := range j.Keys {
		t.stored = append(t.stored, key.Build)
		if key.Build.Op == expr.OpColumn && row.IsOwnKey(key.Build.Type) {
			t.columnOf[key.Build.Column] = i
		}
	}
	t.keyTypes, t.ranges = expr.TypesOf(t.stored), emptyRanges(len(j.Keys))
	for _, column := range slices.Concat(output, j.pairColumns()) {
		if _, isStored := t.columnOf[column.ID]; !isStored && expr.IndexOf(build, column.ID) >= 0 {
			t.columnOf[column.ID], t.stored = len(t.stored), append(t.stored, column.Ref())
		}
	}
	t.layout = row.NewHeadedLayout(append(row.KeyTypes(t.keyTypes), expr.TypesOf(t.stored[len(j.Keys):])...))
	t.keyed, t.unkeyed = row.NewTable(t.layout, t.account), row.NewTable(t.layout, t.account)
	return t
}

// pairColumns returns the columns that are tested for each pair.
func (j *Join) pairColumns() []expr.Column {
	if j.Test == nil {
		return expr.Columns(j.Residual...)
	}
	return expr.Columns(append(slices.Clip(j.Residual), j.Test)...)
}

func emptyRanges(n int) []intRange {
	return slices.Repeat([]intRange{{math.MaxInt64, math.MinInt64}}, n)
}

func (t *table) release() {
	t.keyed.Release()
	t.unkeyed.Release()
	if t.index != nil {
		t.index.Release()
	}
	if t.ordered != nil {
		t.ordered.Release()
	}
	for _, filter := range t.filters {
		filter.Release()
	}
}

// builder collects one worker's build rows.
type builder struct {
	pipeline.Passive
	table          *table
	program        *eval.Program
	keys           *row.Keys
	keyed, unkeyed *row.Table
	anyUnkeyed     bool
	ranges         []intRange

	batch    vector.Batch
	nulls    []bool
	sel      []uint32
	narrower vector.Narrower
}

func (t *table) newBuilder(w *pipeline.Worker) (pipeline.Stream, error) {
	program, err := t.query.Compiler(w, t.build).Program(t.stored...)
	return &builder{
		table: t, program: program, keys: row.NewKeys(t.keyTypes), ranges: emptyRanges(len(t.Keys)),
		keyed: row.NewTable(t.layout, t.account), unkeyed: row.NewTable(t.layout, t.account),
	}, err
}

func (b *builder) Push(input *vector.Batch) error {
	values, err := b.program.Run(input)
	if err != nil {
		return err
	}
	b.keys.Set(values)
	keys := b.keys.Batch.Columns
	b.batch = vector.Batch{Len: values.Len, Columns: append(append(b.batch.Columns[:0], keys...), values.Columns[len(keys):]...)}
	for i, key := range keys {
		b.ranges[i].include(key)
	}
	if !b.table.findUnkeyed(&b.nulls, b.keys) {
		b.keyed.Append(&b.batch, nil)
		return b.table.account.Require(0)
	}
	b.anyUnkeyed = true
	if b.appendWhere(b.keyed, false); !b.table.FiltersBuild() {
		b.appendWhere(b.unkeyed, true)
	}
	return b.table.account.Require(0)
}

func (b *builder) appendWhere(rows *row.Table, null bool) {
	b.sel = kernel.SelectFlag(vector.Resize(b.sel, b.batch.Len+kernel.Slack), b.nulls, null)
	rows.Append(b.narrower.Narrow(&b.batch, b.sel), nil)
}

// findUnkeyed flags the rows that a NULL key keeps from matching, and reports whether there are any.
func (j *Join) findUnkeyed(flags *[]bool, keys *row.Keys) (found bool) {
	for i, key := range keys.Batch.Columns {
		if j.Keys[i].Comparison == types.NotDistinct || !slices.Contains(key.Nulls, true) {
			continue
		}
		if !found {
			*flags, found = append((*flags)[:0], key.Nulls...), true
			continue
		}
		for row, null := range key.Nulls {
			(*flags)[row] = (*flags)[row] || null
		}
	}
	return found
}

func (r *intRange) include(v *vector.Vector) {
	switch v.Type.Layout() {
	case types.LayoutInt32:
		includeValues(r, vector.Values[int32](v), v.Nulls)
	case types.LayoutInt64:
		includeValues(r, vector.Values[int64](v), v.Nulls)
	}
}

func includeValues[T int32 | int64](r *intRange, values []T, nulls []bool) {
	lowest, highest := r.lowest, r.highest
	for row, value := range values {
		if nulls == nil || !nulls[row] {
			lowest, highest = min(lowest, int64(value)), max(highest, int64(value))
		}
	}
	*r = intRange{lowest, highest}
}

func (b *builder) Flush() error {
	t := b.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keyed.Absorb(b.keyed)
	t.unkeyed.Absorb(b.unkeyed)
	t.anyUnkeyed = t.anyUnkeyed || b.anyUnkeyed
	for i, r := range b.ranges {
		t.ranges[i] = intRange{min(t.ranges[i].lowest, r.lowest), max(t.ranges[i].highest, r.highest)}
	}
	return nil
}

func (b *builder) Close() {
	b.keyed.Release()
	b.unkeyed.Release()
}
