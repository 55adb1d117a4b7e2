package row

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// keyedTable returns rows whose headers are their places in keys, which gets their keys.
func keyedTable(r *rand.Rand, runs *Runs, keys *[][]byte, n int, prefix string) *Table {
	table, v := NewTable(runs.layout, runs.account), vector.New(types.Binary)
	v.Reset(n)
	for i := range n {
		key := append([]byte(prefix), byte(r.IntN(20)), byte(r.IntN(50)))
		v.SetBytes(i, key)
		*keys = append(*keys, key)
	}
	for i, ref := range table.Append(&vector.Batch{Len: n, Columns: []*vector.Vector{v}}, nil) {
		*table.Header(ref) = uint64(len(*keys) - n + i)
	}
	return table
}

func TestMergeIsAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 40 {
		runs, prefix := NewRuns(NewHeadedLayout([]types.Type{types.Binary}), newAccount(t)), strings.Repeat("x", []int{0, 20, maxFence - 1, maxFence}[round%4])
		if runs.Eager = round%5 > 0; round%3 == 0 {
			runs.Leading = func(t *Table, ref Ref) []byte { return t.Bytes(ref, 0)[:len(prefix)+1] }
		}
		var keys [][]byte
		for range 1 + r.IntN(20) {
			table := keyedTable(r, runs, &keys, 1+r.IntN(300), prefix)
			entries, err := table.Sort(t.Context())
			if r.IntN(4) == 0 {
				runs.Keep(table, entries)
			} else if err = errors.Join(err, runs.Spill(t.Context(), table, entries.Items)); err != nil {
				t.Fatal(err)
			} else {
				entries.Release(runs.account)
				table.Release()
			}
		}
		want := slices.Clone(vector.Sequence(0, len(keys)))
		slices.SortStableFunc(want, func(a, b uint32) int { return bytes.Compare(keys[a], keys[b]) })
		if runs.Offset = r.IntN(len(keys)); round%7 == 0 {
			runs.End = runs.Offset + 1 + r.IntN(len(keys))
		}
		merge, err := runs.Merge(t.Context(), serially)
		if err != nil {
			t.Fatal(err)
		}
		splits, splitOf, reader := make([][]uint32, merge.Splits()), map[string]int{}, merge.NewReader()
		for _, split := range r.Perm(len(splits)) {
			err = cmp.Or(err, reader.Read(split, func(refs []Ref) error {
				for _, ref := range refs {
					if splits[split] = append(splits[split], uint32(*reader.Table.Header(ref))); runs.Leading == nil {
						continue
					}
					leading := string(runs.Leading(reader.Table, ref))
					if other, seen := splitOf[leading]; seen && other != split {
						return errors.New("a partition is in two splits")
					}
					splitOf[leading] = split
				}
				return nil
			}))
		}
		if runs.Release(); err != nil || !slices.Equal(slices.Concat(splits...), want[runs.Offset:min(runs.End, len(want))]) {
			t.Fatalf("round %d: the rows are out of order, or: %v", round, err)
		}
	}
}

func TestSortNoticesCancellation(t *testing.T) {
	runs := NewRuns(NewHeadedLayout([]types.Type{types.Binary}), newAccount(t))
	table := keyedTable(rand.New(rand.NewPCG(5, 6)), runs, new([][]byte), 2000, "")
	defer table.Release()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if entries, err := table.Sort(ctx); !errors.Is(err, context.Canceled) || len(entries.Items) > 0 {
		t.Errorf("got %d entries and %v", len(entries.Items), err)
	}
}

func TestSpilledBlocksAreCountedAndKeepLittleOfTheirKeys(t *testing.T) {
	const rows, keyBytes = 2000, 200
	runs := NewRuns(NewHeadedLayout([]types.Type{types.Binary}), newAccount(t))
	defer runs.Release()
	table, keys := NewTable(runs.layout, runs.account), vector.New(types.Binary)
	keys.Reset(rows)
	for i := range rows {
		keys.SetBytes(i, fmt.Appendf(nil, "%04d%*s", i, keyBytes-4, ""))
	}
	table.Append(&vector.Batch{Len: rows, Columns: []*vector.Vector{keys}}, nil)
	entries, err := table.Sort(t.Context())
	err = errors.Join(err, runs.Spill(t.Context(), table, entries.Items))
	entries.Release(runs.account)
	if table.Release(); err != nil || len(runs.spilled[0]) < 2 || runs.account.Used() == 0 {
		t.Fatalf("got %v, with %d bytes counted", err, runs.account.Used())
	}
	for _, block := range runs.spilled[0][1:] {
		if len(block.first.key) > 4 {
			t.Errorf("a block keeps %q", block.first.key)
		}
	}
}
