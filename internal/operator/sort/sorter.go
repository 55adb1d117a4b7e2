package sort

import (
	"bytes"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// sorter turns one worker's rows into runs.
type sorter struct {
	*state
	worker  *pipeline.Worker
	program *eval.Program // the keys, then the output
	pacer   *operator.Pacer
	keys    *row.SortKeys
	tester  *hint.Tester
	leaders *leaders // nil unless few rows of each partition are wanted

	rows                 *row.Table
	reserved             int // bytes charged ahead for sorting the rows
	ordinal              uint64
	kept                 int // rows left by the last dropUnwanted
	stored               vector.Batch
	lens                 vector.Vector
	narrower, contenders vector.Narrower

	lastKey []byte // of the last wanted row so far, once there are so many
	sel     []uint32
}

// ordinalBits is the part of a position that counts rows within a split.
const ordinalBits = 36

func (s *state) newSorter(w *pipeline.Worker) (pipeline.Stream, error) {
	exprs, orders := operator.SortKeys(s.Keys)
	result := &sorter{state: s, worker: w, keys: row.NewSortKeys(expr.TypesOf(exprs), orders), rows: s.newTable()}
	if result.keys.Leading = s.Together; s.cutoff != nil {
		result.tester = hint.NewTester(exprs[0].Type)
	}
	if s.Together > 0 && s.Top > 0 && s.Top <= mostLeaders {
		result.leaders = newLeaders(expr.TypesOf(exprs[:s.Together]), int(s.Top), s.account, w.Peers)
	}
	for _, column := range s.output {
		exprs = append(exprs, column.Ref())
	}
	var err error
	result.program, err = s.query.Compiler(w, s.input).Program(exprs...)
	result.pacer = operator.NewPacer(exprs)
	return result.pacer.Before(result), err
}

func (s *sorter) Push(b *vector.Batch) error {
	b, err := s.program.Run(b)
	if err != nil {
		return err
	}
	s.pacer.Note(b)
	if b = s.withinCutoff(b); b.Len == 0 {
		return nil
	}
	s.stored = vector.Batch{Len: b.Len, Columns: append(append(s.stored.Columns[:0], s.keys.Encode(b)), b.Columns[len(s.Keys):]...)}
	if s.cutoff != nil {
		s.stored.Columns = append(s.stored.Columns, b.Columns[0])
	} else if s.hasPartitions() {
		s.lens = vector.Vector{Type: types.Uint32, Len: b.Len, Data: vector.BytesOf(s.keys.LeadingLens)}
		s.stored.Columns = append(s.stored.Columns, &s.lens)
	}
	kept := &s.stored
	if s.leaders != nil {
		kept = s.contenders.Narrow(kept, s.leaders.selectContenders(b, kept.Columns[0], s.keys.LeadingLens))
	} else if s.lastKey != nil {
		kept = s.contenders.Narrow(kept, s.beforeLast(kept.Columns[0]))
	}
	for _, ref := range s.rows.Append(kept, nil) {
		*s.rows.Header(ref) = uint64(s.worker.Split)<<ordinalBits | s.ordinal
		s.ordinal++
	}
	// Waiting for twice what is wanted makes the cost of each sort a constant per row.
	if s.rows.Len()/2 >= s.wanted() || s.Top > 0 && s.rows.Len() >= max(4*s.kept, row.SplitRows) {
		if err := s.dropUnwanted(); err != nil {
			return err
		}
	}
	if s.reserve(s.rows.Len() * row.EntrySize); s.query.MustSpill(s.account, s.rows.Size()+s.reserved, 0) {
		return s.makeRoom()
	}
	return nil
}

// makeRoom spills the rows, unless dropping those that are not wanted frees a good share of them.
func (s *sorter) makeRoom() error {
	if s.rows.Len()-s.rows.Len()/4 > s.wanted() {
		return s.dropUnwanted()
	}
	return s.spill()
}

func (s *sorter) spill() error {
	defer s.rows.Release()
	entries, err := s.sorted()
	if err != nil {
		return err
	}
	defer entries.Release(s.account)
	return s.runs.Spill(s.worker.Context, s.rows, entries.Items)
}

func (s *sorter) reserve(size int) {
	s.account.Charge(size - s.reserved)
	s.reserved = size
}

func (s *sorter) withinCutoff(b *vector.Batch) *vector.Batch {
	if s.cutoff == nil || s.cutoff.Load() == nil {
		return b
	}
	return s.narrower.Narrow(b, s.tester.Select(s.cutoff.Load(), b.Columns[0]))
}

// beforeLast returns the rows that sort before the last wanted one. The cutoff lets through all that tie on the first key.
func (s *sorter) beforeLast(keys *vector.Vector) []uint32 {
	s.sel = s.sel[:0]
	for row := range keys.Len {
		if bytes.Compare(keys.Bytes(row), s.lastKey) < 0 {
			s.sel = append(s.sel, uint32(row))
		}
	}
	return s.sel
}

// sorted returns the wanted rows in order.
func (s *sorter) sorted() (memory.Array[row.Entry], error) {
	s.reserve(0)
	entries, err := s.rows.Sort(s.worker.Context)
	if len(entries.Items) >= s.wanted() {
		entries.Items = entries.Items[:s.wanted()]
		last := entries.Items[s.wanted()-1].Ref
		s.lastKey = append(s.lastKey[:0], s.rows.Bytes(last, 0)...)
		s.tighten(last)
	}
	if s.Top > 0 {
		entries.Items = s.topOfEach(entries.Items)
	}
	return entries, err
}

// topOfEach keeps, in place, the first rows of each partition and those that tie with them.
func (s *sorter) topOfEach(entries []row.Entry) []row.Entry {
	var partition, last []byte
	var rows int64
	return slices.DeleteFunc(entries, func(e row.Entry) bool {
		key := s.rows.Bytes(e.Ref, 0)
		if last == nil || !bytes.HasPrefix(key, partition) {
			partition, rows = s.partitionOf(s.rows, e.Ref), 0
		}
		if rows++; rows <= s.Top {
			last = key
		}
		return !bytes.Equal(key, last)
	})
}

// tighten makes the first key of the last wanted row the cutoff, unless another worker has a stricter one.
func (s *sorter) tighten(last row.Ref) {
	if s.cutoff == nil {
		return
	}
	key := s.Keys[0]
	v := vector.New(key.Expr.Type)
	s.rows.Gather(v, 1+len(s.output), []row.Ref{last})
	s.cutoff.Tighten(v.Value(0), key)
}

func (s *sorter) dropUnwanted() error {
	entries, err := s.sorted()
	if err != nil {
		return err
	}
	defer entries.Release(s.account)
	kept := s.newTable()
	_ = s.rows.InBatches(entries.Items, func(refs []row.Ref) error { // copying cannot fail
		kept.AppendRows(s.rows, refs)
		return nil
	})
	s.rows.Release()
	s.rows.Absorb(kept)
	s.kept = s.rows.Len()
	return nil
}

func (s *sorter) EndSplit() error {
	s.ordinal = 0
	return nil
}

func (s *sorter) Flush() error {
	if s.rows.Len() == 0 {
		return nil
	}
	// Beside much that is on disk, keeping these would save little and crowd whatever reads the result.
	if s.runs.Spilled() > 4*s.worker.Peers {
		return s.spill()
	}
	entries, err := s.sorted()
	if err == nil {
		s.runs.Keep(s.rows, entries)
	}
	return err
}

func (s *sorter) Close() {
	s.reserve(0)
	if s.rows.Release(); s.leaders != nil {
		s.leaders.release()
	}
}
