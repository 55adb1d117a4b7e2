package row

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

// indexed is a table of random keys.
type indexed struct {
	table *Table
	keys  *Keys
	refs  []Ref
	rows  [][]types.Value
}

func newIndexed(t *testing.T, columns []types.Type, b *vector.Batch) *indexed {
	x := &indexed{table: NewTable(NewHeadedLayout(KeyTypes(columns)), newAccount(t)), keys: NewKeys(columns), rows: vectortest.Rows(b)}
	t.Cleanup(x.table.Release)
	x.keys.Set(b)
	x.refs = slices.Clone(x.table.Append(&x.keys.Batch, nil))
	return x
}

type finder interface {
	Seek()
	Done() bool
	Next(limit int) ([]uint32, []Ref)
}

// find returns the numbers of the rows that c finds for each row of b.
func (x *indexed) find(r *rand.Rand, c finder, b *vector.Batch) [][]int {
	found := make([][]int, b.Len)
	x.keys.Set(b)
	for c.Seek(); !c.Done(); {
		rows, refs := c.Next(1 + r.IntN(20))
		for i, row := range rows {
			found[row] = append(found[row], slices.Index(x.refs, refs[i]))
		}
	}
	return found
}

func (x *indexed) matching(key []types.Value, comparisons []types.Comparison) (matches []int) {
	for number, row := range x.rows {
		holds := true
		for i, c := range comparisons {
			holds = holds && c.Holds(key[i].Compare(row[i]))
		}
		if holds {
			matches = append(matches, number)
		}
	}
	return matches
}

func (x *indexed) check(t *testing.T, r *rand.Rand, c finder, b *vector.Batch, comparisons ...types.Comparison) {
	t.Helper()
	keys := vectortest.Rows(b)
	for i, got := range x.find(r, c, b) {
		if want := x.matching(keys[i], comparisons); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("%v under %v matches rows %v, want %v", keys[i], comparisons, got, want)
		}
	}
}

func TestHashIndexFindsEqualKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		columns := someTypes(r, 2)
		build, _ := vectortest.Batch(r, columns, 1+r.IntN(100))
		probe, _ := vectortest.Batch(r, columns, 50)
		x := newIndexed(t, columns, build)
		index := NewHashIndex(x.table)
		cursor := index.NewCursor(x.keys)
		cursor.Insert(x.refs)
		x.check(t, r, cursor, probe, types.Eq, types.Eq)
		index.Release()
	}
}

func smallIntegers(r *rand.Rand, columns []types.Type, n int, lowest, span int64) *vector.Batch {
	b := vector.NewBatch(columns)
	b.Reset(n)
	for _, v := range b.Columns {
		for row := range n {
			v.SetValue(row, types.IntValue(v.Type, lowest+r.Int64N(span)))
		}
	}
	return b
}

func TestDenseIndexFindsEqualKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, columns := range [][]types.Type{{types.Int32}, {types.Int64}} {
		x := newIndexed(t, columns, smallIntegers(r, columns, 300, -100, 400))
		set := NewIntSet(-100, 299, 300, x.table.account)
		set.Add(x.keys.Batch.Columns[0])
		index := NewDenseIndex(x.table, set)
		cursor := index.NewCursor(x.keys)
		cursor.Insert(x.refs)
		x.check(t, r, cursor, smallIntegers(r, columns, 500, -200, 700), types.Eq)
		index.Release()
		set.Release()
	}
}

func TestOrderedIndexFindsRanges(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		comparisons := []types.Comparison{types.Eq, types.Lt + types.Comparison(r.IntN(4)), types.Lt + types.Comparison(r.IntN(4))}[r.IntN(2) : 2+r.IntN(2)]
		columns := slices.Repeat([]types.Type{types.Int64}, len(comparisons))
		span := 2 + r.Int64N(30)
		x, probe := newIndexed(t, columns, smallIntegers(r, columns, r.IntN(70), -1, span)), smallIntegers(r, columns, 30, -2, span+2)
		index, err := NewOrderedIndex(t.Context(), x.table, comparisons)
		if err != nil {
			t.Fatal(err)
		}
		x.check(t, r, index.NewCursor(x.keys, false), probe, comparisons...)

		last, keys := len(comparisons)-1, vectortest.Rows(probe)
		for i, got := range x.find(r, index.NewCursor(x.keys, true), probe) {
			all := x.matching(keys[i], comparisons)
			if len(got) != min(len(all), 1) || len(got) == 1 && !slices.Contains(all, got[0]) {
				t.Fatalf("%v under %v: got rows %v, want one of %v", keys[i], comparisons, got, all)
			}
			distance := func(row int) int64 {
				return max(keys[i][last].Int()-x.rows[row][last].Int(), x.rows[row][last].Int()-keys[i][last].Int())
			}
			if !index.hasSecond() && slices.ContainsFunc(all, func(row int) bool { return distance(row) < distance(got[0]) }) {
				t.Fatalf("%v under %v: row %v is not the nearest", keys[i], comparisons, x.rows[got[0]])
			}
		}
		index.Release()
	}
}
