package join

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// buildReader brings one worker's build rows into their stored form, and passes on those that can match.
type buildReader struct {
	pipeline.Passive
	run     *run
	next    pipeline.Push
	program *eval.Program
	keys    *row.Keys

	keyedRows  int
	anyUnkeyed bool
	ranges     []intRange

	batch    vector.Batch
	nulls    []bool
	sel      []uint32
	narrower vector.Narrower
}

func (r *run) newBuildReader(w *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
	program, err := r.query.Compiler(w, r.build.Columns).Program(r.build.stored...)
	keys := row.NewKeys(expr.TypesOf(r.build.stored[:len(r.Keys)]))
	return &buildReader{run: r, next: next, program: program, keys: keys, ranges: emptyRanges(len(r.Keys))}, err
}

func (b *buildReader) Push(input *vector.Batch) error {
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
	keyed := &b.batch
	if b.run.findUnkeyed(&b.nulls, b.keys) {
		if b.anyUnkeyed = true; !b.run.FiltersBuild() {
			if err := b.run.keepUnkeyed(b.where(true)); err != nil {
				return err
			}
		}
		keyed = b.where(false)
	}
	b.keyedRows += keyed.Len
	return b.next(keyed)
}

func (b *buildReader) where(unkeyed bool) *vector.Batch {
	b.sel = kernel.SelectFlag(vector.Resize(b.sel, b.batch.Len+kernel.Slack), b.nulls, unkeyed)
	return b.narrower.Narrow(&b.batch, b.sel)
}

func (b *buildReader) Flush() error {
	r := b.run
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keyedRows, r.anyUnkeyed = r.keyedRows+b.keyedRows, r.anyUnkeyed || b.anyUnkeyed
	for i, own := range b.ranges {
		r.ranges[i] = intRange{min(r.ranges[i].lowest, own.lowest), max(r.ranges[i].highest, own.highest)}
	}
	return nil
}

// keepUnkeyed sets rows aside until the end. Nothing searches them, so they get little of the memory.
func (r *run) keepUnkeyed(b *vector.Batch) error {
	if err := r.unkeyed.Write(b, nil); err != nil {
		return err
	}
	if _, _, size := r.unkeyed.Resident(); size > r.room()/smallPart || r.query.ForceSpill {
		return r.unkeyed.Evict(0)
	}
	return nil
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

type intRange struct{ lowest, highest int64 }

func emptyRanges(n int) []intRange {
	return slices.Repeat([]intRange{{math.MaxInt64, math.MinInt64}}, n)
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
