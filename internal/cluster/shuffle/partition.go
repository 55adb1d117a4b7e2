package shuffle

import (
	"bytes"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Partitioner returns the partition of each row, given its keys. It is for one goroutine, and reuses its result.
type Partitioner func(keys *vector.Batch) []uint32

// NewPartitioner returns a partitioner of an output. Those of one task share a count of its rows.
func NewPartitioner(o task.Output, rows *atomic.Int64) Partitioner {
	exprs, orders := operator.SortKeys(o.Keys)
	var partitions []uint32
	each := func(n int, partitionOf func(row int) int) []uint32 {
		partitions = vector.Resize(partitions, n)
		for row := range partitions {
			partitions[row] = uint32(partitionOf(row))
		}
		return partitions
	}
	switch o.Kind {
	case task.Hash:
		hasher := row.NewKeys(expr.TypesOf(exprs))
		return func(keys *vector.Batch) []uint32 {
			hasher.Set(keys)
			partitions = hasher.Partition(partitions, o.Partitions, o.Level)
			return partitions
		}
	case task.Range:
		encoder := row.NewSortKeys(expr.TypesOf(exprs), orders)
		return func(keys *vector.Batch) []uint32 {
			encoded := encoder.Encode(keys)
			return each(keys.Len, func(row int) int {
				key := encoded.Bytes(row)
				return sort.Search(len(o.Bounds), func(i int) bool { return bytes.Compare(key, o.Bounds[i]) < 0 })
			})
		}
	}
	return func(keys *vector.Batch) []uint32 {
		first := int(rows.Add(int64(keys.Len))) - keys.Len
		switch {
		case o.Kind == task.Even:
			return each(keys.Len, func(row int) int { return (first + row) % o.Partitions })
		case o.Fine:
			return each(keys.Len, func(row int) int { return fineRun(first + row) })
		}
		return each(keys.Len, func(row int) int { return (first + row) / runRows })
	}
}

// runRows is how many rows are in each partition of a file that only keeps them.
const runRows = 32 << 10

// fineRun returns the run of a row where their lengths start at one, and double every so often.
func fineRun(row int) (run int) {
	const runsOfEachLength = 32
	length := 1
	for ; length < runRows && row >= runsOfEachLength*length; length *= 2 {
		row, run = row-runsOfEachLength*length, run+runsOfEachLength
	}
	return run + row/length
}

// Sampler keeps the sort keys of evenly spaced rows: all, or else between one and two times as many as are wanted.
type Sampler struct {
	Keys [][]byte
	Rows int64

	wanted       int
	stride, next int64
	encoder      *row.SortKeys
	sel          []uint32
	narrower     vector.Narrower
}

// maxSampleKey is enough of a key to cut by. Any bytes make a bound that keeps equal keys together.
const maxSampleKey = 256

// NewSampler returns the sampler of an output.
func NewSampler(o task.Output) *Sampler {
	exprs, orders := operator.SortKeys(o.Keys)
	return &Sampler{wanted: o.Partitions, stride: 1, encoder: row.NewSortKeys(expr.TypesOf(exprs), orders)}
}

// Add takes the keys of the next rows.
func (s *Sampler) Add(keys *vector.Batch) {
	first := s.Rows
	s.Rows, s.sel = s.Rows+int64(keys.Len), s.sel[:0]
	for s.Rows > 2*int64(s.wanted)*s.stride {
		s.thin()
	}
	for ; s.next < s.Rows; s.next += s.stride {
		s.sel = append(s.sel, uint32(s.next-first))
	}
	if len(s.sel) == 0 {
		return
	}
	encoded := s.encoder.Encode(s.narrower.Narrow(keys, s.sel))
	for row := range encoded.Len {
		key := encoded.Bytes(row)
		s.Keys = append(s.Keys, slices.Clone(key[:min(len(key), maxSampleKey)]))
	}
}

// thin drops every other key.
func (s *Sampler) thin() {
	kept := (len(s.Keys) + 1) / 2
	for i := range kept {
		s.Keys[i] = s.Keys[2*i]
	}
	s.Keys, s.stride = s.Keys[:kept], 2*s.stride
	s.next = int64(kept) * s.stride
}

// Bounds returns the keys that cut sampled rows into at most so many ranges of about equal size.
func Bounds(samples []task.Result, ranges int) (bounds [][]byte) {
	type weighed struct {
		key  []byte
		rows float64
	}
	var keys []weighed
	var total, passed float64
	for _, sample := range samples {
		for _, key := range sample.Keys {
			keys = append(keys, weighed{key, float64(sample.Rows) / float64(len(sample.Keys))})
		}
		total += float64(sample.Rows)
	}
	slices.SortFunc(keys, func(a, b weighed) int { return bytes.Compare(a.key, b.key) })
	for _, k := range keys {
		if passed >= total*float64(len(bounds)+1)/float64(ranges) && len(bounds) < ranges-1 {
			bounds = append(bounds, k.key)
		}
		passed += k.rows
	}
	return slices.CompactFunc(bounds, bytes.Equal)
}
