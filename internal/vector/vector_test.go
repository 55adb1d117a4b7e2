package vector_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

func expect(t *testing.T, v *vector.Vector, want []types.Value) {
	t.Helper()
	if v.Len != len(want) {
		t.Fatalf("%s: %d rows, want %d", v.Type, v.Len, len(want))
	}
	for row, value := range want {
		if got := v.Value(row); !got.Identical(value) {
			t.Fatalf("%s: row %d is %v, want %v", v.Type, row, got, value)
		}
	}
}

func TestCopiesOutliveTheirSource(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, columnType := range vectortest.Types {
		copied, scratch := vector.New(columnType), vector.New(columnType)
		for range 10 {
			copied.Reset(0)
			var want []types.Value
			for range 8 {
				v, values := vectortest.Vector(r, columnType, 1+r.IntN(40))
				scratch.Reset(0) // overwrites what the last Append read
				scratch.Append(v, 0, v.Len)
				from := r.IntN(v.Len)
				copied.Append(scratch, from, v.Len)
				want = append(want, values[from:]...)
			}
			expect(t, copied, want)
		}
	}
}

func TestNarrowingComposes(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var narrowers [3]vector.Narrower
	for range 50 {
		b, rows := vectortest.Batch(r, vectortest.Types, 30)
		for i := range narrowers {
			sel, picked := make([]uint32, 1+r.IntN(40)), [][]types.Value(nil)
			for j := range sel {
				sel[j] = uint32(r.IntN(b.Len))
				picked = append(picked, rows[sel[j]])
			}
			b, rows = narrowers[i].Narrow(b, sel), picked
		}
		for i, v := range b.Columns {
			var want []types.Value
			for _, row := range rows {
				want = append(want, row[i])
			}
			expect(t, v, want)
			expect(t, vector.New(v.Type).Flatten(v), want)
		}
	}
}

func TestSizeCountsEveryRepeatOfALongValue(t *testing.T) {
	long := types.Value{Type: types.Binary, Bytes: make([]byte, 1<<20)}
	listType := types.List(types.Binary)
	v := vector.New(listType)
	v.SetIndexed(vector.FromValues(listType, types.Value{Type: listType, Items: slices.Repeat([]types.Value{long}, 2)}), vector.Zeros(3))
	if size, largest := v.Size(0, 3), v.MaxRowSize(); size>>20 != 6 || largest>>20 != 2 {
		t.Errorf("three rows of 2 MiB measure %d bytes, and the largest %d", size, largest)
	}
}

func TestRoomForAGiantValueIsKeptOnlyWhileItIsUsed(t *testing.T) {
	v, giant := vector.New(types.Binary), make([]byte, 5<<20)
	room := func(value []byte) []byte {
		v.Reset(1)
		v.SetBytes(0, value)
		return v.Buffers[0]
	}
	if first := room(giant); &room(giant)[0] != &first[0] {
		t.Error("a second giant value did not get the room of the first")
	}
	if room(giant[:100]); len(room(giant[:100])) > 1<<20 {
		t.Error("small values keep the room of a giant one")
	}
}

func TestOnlyAGivenValueIsShared(t *testing.T) {
	copyOf := func(src *vector.Vector) *vector.Vector {
		v := vector.New(types.Binary)
		v.Append(src, 0, 1)
		return v
	}
	v, giant := vector.New(types.Binary), bytes.Repeat([]byte("weir"), 1<<19)
	isShared := func(copied *vector.Vector) bool {
		if !bytes.Equal(copied.Bytes(0), v.Bytes(0)) {
			t.Fatal("the copy differs")
		}
		return &copied.Bytes(0)[0] == &v.Bytes(0)[0]
	}
	v.Reset(1)
	v.SetBytes(0, giant)
	before := isShared(copyOf(v))
	v.Give()
	given := isShared(copyOf(copyOf(v)))
	v.SetBytes(0, giant)
	if other := isShared(copyOf(v)); before || !given || other {
		t.Errorf("shared before it was given: %v; after: %v; another value in its place: %v", before, given, other)
	}
}
