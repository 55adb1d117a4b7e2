package row

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

// newAccount returns an account that must be empty when the test ends.
func newAccount(t *testing.T) *memory.Account {
	account := memory.NewPool(1 << 30).Account("test")
	t.Cleanup(func() {
		if account.Used() != 0 {
			t.Errorf("%d bytes were not freed", account.Used())
		}
	})
	return account
}

func someTypes(r *rand.Rand, n int) (columns []types.Type) {
	for range n {
		columns = append(columns, vectortest.Types[r.IntN(len(vectortest.Types))])
	}
	return columns
}

func compareRows(a, b []types.Value) int { return slices.CompareFunc(a, b, types.Value.Compare) }

func identical(a, b []types.Value) bool { return slices.EqualFunc(a, b, types.Value.Identical) }

func TestStoreKeepsEachPartitionInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	columns := slices.Repeat(vectortest.Types, 4) // more than a columnSet has bits
	store := NewStore(columns, newAccount(t))
	defer store.Release()
	want, table := map[int][][]types.Value{}, store.NewTable()
	for i := range 12 {
		b, rows := vectortest.Batch(r, columns, 1+r.IntN(100))
		partitions := make([]uint32, b.Len)
		for j, row := range rows {
			partitions[j] = uint32(r.IntN(3))
			want[int(partitions[j])] = append(want[int(partitions[j])], row)
		}
		if table.Append(b, partitions); i%2 == 1 {
			store.Add(table, 0)
		}
		if i%5 == 4 {
			if err := store.Spill(); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, consume := range []bool{false, true} {
		reader := store.NewReader(50, consume)
		for partition, rows := range want {
			var got [][]types.Value
			err := reader.Read(partition, func(b *vector.Batch) error {
				got = append(got, vectortest.Rows(b)...)
				return nil
			})
			if err != nil || !slices.EqualFunc(got, rows, identical) {
				t.Fatalf("partition %d differs (%d rows, want %d): %v", partition, len(got), len(rows), err)
			}
		}
	}
}

func (o Order) compare(a, b types.Value) int {
	if (a.Null || b.Null) && o.NullsFirst || !a.Null && !b.Null && o.Descending {
		return b.Compare(a)
	}
	return a.Compare(b)
}

func TestSortKeysCompareAsValuesDo(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		columns := someTypes(r, 2)
		orders := []Order{{r.IntN(2) == 0, r.IntN(2) == 0}, {r.IntN(2) == 0, r.IntN(2) == 0}}
		b, rows := vectortest.Batch(r, columns, 30)
		keys := NewSortKeys(columns, orders).Encode(b)
		for i, x := range rows {
			for j, y := range rows {
				want := cmp.Or(orders[0].compare(x[0], y[0]), orders[1].compare(x[1], y[1]))
				if got := bytes.Compare(keys.Bytes(i), keys.Bytes(j)); got != want || want != 0 && bytes.HasPrefix(keys.Bytes(i), keys.Bytes(j)) {
					t.Fatalf("%v and %v in %v: keys compare as %d, want %d", x, y, orders, got, want)
				}
			}
		}
	}
}

func TestSortIsStable(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 40 {
		columns := someTypes(r, 3)
		table, encoder := NewTable(NewHeadedLayout([]types.Type{types.Binary}), newAccount(t)), NewSortKeys(columns, make([]Order, 3))
		var rows [][]types.Value
		for range 5 {
			b, more := vectortest.Batch(r, columns, 1+r.IntN(300))
			for i, ref := range table.Append(&vector.Batch{Len: b.Len, Columns: []*vector.Vector{encoder.Encode(b)}}, nil) {
				*table.Header(ref) = uint64(len(rows) + i)
			}
			rows = append(rows, more...)
		}
		want := slices.Clone(vector.Sequence(0, len(rows)))
		slices.SortStableFunc(want, func(a, b uint32) int { return compareRows(rows[a], rows[b]) })
		entries, _ := table.Sort(t.Context())
		if !slices.EqualFunc(entries.Items, want, func(e Entry, row uint32) bool { return *table.Header(e.Ref) == uint64(row) }) ||
			!slices.IsSortedFunc(entries.Items, table.Compare) {
			t.Fatalf("%v: rows are out of order", columns)
		}
		entries.Release(table.account)
		table.Release()
	}
}

func TestGroupsAreTheDistinctKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 60 {
		columns := someTypes(r, 1+r.IntN(2))
		groups, keys := NewGroups(columns, newAccount(t)), NewKeys(columns)
		firsts, partitionOf := map[uint32][]types.Value{}, map[uint32]uint32{}
		for range 4 {
			b, rows := vectortest.Batch(r, columns, 1+r.IntN(200))
			keys.Set(b)
			partitions := keys.Partition(nil, 1000, 0)
			for i, group := range groups.Find(b) {
				if firsts[group] == nil {
					firsts[group], partitionOf[group] = rows[i], partitions[i]
				}
				if compareRows(firsts[group], rows[i]) != 0 || partitionOf[group] != partitions[i] {
					t.Fatalf("%v is in the group of %v, and partitions %d and %d", rows[i], firsts[group], partitions[i], partitionOf[group])
				}
			}
		}
		stored := vector.NewBatch(columns)
		stored.Len = groups.Len()
		groups.Gather(stored.Columns, 0, stored.Len)
		rows := vectortest.Rows(stored)
		for group, row := range rows {
			if compareRows(row, firsts[uint32(group)]) != 0 || slices.ContainsFunc(rows[:group], func(o []types.Value) bool { return compareRows(o, row) == 0 }) {
				t.Fatalf("group %d has the key %v, want %v and no other group with it", group, row, firsts[uint32(group)])
			}
		}
		groups.Release()
	}
}

// A million keys make some share the 32 bits of hash that a slot keeps.
func TestGroupsTellCollidingKeysApart(t *testing.T) {
	groups, b := NewGroups([]types.Type{types.Int64}, newAccount(t)), vector.NewBatch([]types.Type{types.Int64})
	defer groups.Release()
	const n = 1 << 20
	r := rand.New(rand.NewPCG(5, 5))
	for first := 0; first < n; first += vector.BatchRows {
		b.Reset(vector.BatchRows)
		for i := range b.Len {
			vector.Values[int64](b.Columns[0])[i] = r.Int64()<<20 | int64(first+i)
		}
		if added := slices.Clone(groups.Find(b)); !slices.Equal(added, groups.Find(b)) {
			t.Fatal("keys changed their groups")
		}
	}
	if groups.Len() != n {
		t.Errorf("%d groups, want %d", groups.Len(), n)
	}
}

func TestChangesAreWhereNeighboursDiffer(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 200 {
		columns := someTypes(r, 1+r.IntN(2))
		changes, narrower := NewChanges(columns), new(vector.Narrower)
		b, rows := vectortest.Batch(r, columns, 3)
		var last []types.Value
		for range 4 {
			picks := make([]uint32, 1+r.IntN(20))
			for i := range picks {
				picks[i] = r.Uint32N(3)
			}
			for i, changed := range changes.Find(narrower.Narrow(b, picks)) {
				row := rows[picks[i]]
				if want := last == nil || compareRows(last, row) != 0; changed != want {
					t.Fatalf("from %v to %v: got %t, want %t", last, row, changed, want)
				}
				last = row
			}
		}
	}
}

func TestADictionaryHasEachRowAtItsIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 40 {
		columns := slices.DeleteFunc(append(someTypes(r, r.IntN(4)), types.String), types.Type.IsNested)
		table := NewTable(NewHeadedLayout(columns), newAccount(t))
		b, rows := vectortest.Batch(r, columns, 1+r.IntN(2000))
		refs := table.Append(b, nil)
		dictionary := NewDictionary(table)
		for i, place := range dictionary.Index(nil, refs) {
			for column, want := range rows[i] {
				if got := dictionary.Column(column).Value(int(place)); compareRows([]types.Value{got}, []types.Value{want}) != 0 {
					t.Fatalf("row %d, column %d: got %v, want %v", i, column, got, want)
				}
			}
		}
		dictionary.Release()
		table.Release()
	}
}

func TestAnIntSetRulesOutOnlyRangesWithNoMember(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for _, lowest := range []int64{math.MinInt64 + 300, -500, 0, math.MaxInt64 - 2000} {
		set, members := NewIntSet(lowest, lowest+1000, 3, newAccount(t)), []int64{lowest, lowest + 500, lowest + 1000}
		set.Add(&vector.Vector{Type: types.Int64, Len: len(members), Data: vector.BytesOf(members)})
		for range 1000 {
			lo := lowest - 200 + r.Int64N(1400)
			hi := lo + r.Int64N(300)
			within := func(margin int64) bool {
				return slices.ContainsFunc(members, func(m int64) bool { return lo-margin <= m && m <= hi+margin })
			}
			if got := set.HasAny(lo, hi); !got && within(0) || got && !within(63) {
				t.Fatalf("%d to %d among %v: got %t", lo, hi, members, got)
			}
		}
		if !set.HasAny(math.MinInt64, math.MaxInt64) {
			t.Errorf("no member of %v is an integer", members)
		}
		set.Release()
	}
}
