package pipeline

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func TestRecutKeepsOrderAndFillsBatches(t *testing.T) {
	const splits = 30
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		cut := Cut{Rows: 1 + random.IntN(70), Bytes: 1 + random.IntN(600)}
		full := min(cut.Rows, (cut.Bytes+7)/8)
		var next int64
		check := expectCounting(t, &next)
		link := newLink(t)
		flow := link.Recut(counting(0, splits, 3, dawdle), 1+random.IntN(4), func() Cut { return cut })
		err := link.InOrder(t.Context(), flow, func(b *vector.Batch) error {
			if want := min(full, splits*rowsPerSplit-int(next)); b.Len != want {
				t.Errorf("%+v gave a batch of %d rows, want %d", cut, b.Len, want)
			}
			return check(b)
		})
		if err != nil || next != splits*rowsPerSplit {
			t.Fatalf("%+v gave %d rows: %v", cut, next, err)
		}
	}
}

func TestRecutLosesPatienceAndReportsFailure(t *testing.T) {
	arrived, broken := make(chan struct{}, rowsPerSplit), errors.New("broken")
	stalled := counting(0, 2, 1, func(split int) error {
		if split == 0 {
			return nil
		}
		<-arrived // only a batch that is not full can end this wait
		return broken
	})
	link := newLink(t)
	flow := link.Recut(stalled, 2, func() Cut { return Cut{Rows: 1000, Bytes: 1 << 20, Patience: 1} })
	err := link.InOrder(t.Context(), flow, func(*vector.Batch) error {
		arrived <- struct{}{}
		return nil
	})
	if !errors.Is(err, broken) {
		t.Errorf("got %v, want the source's error", err)
	}
}

func TestRecutKeepsGiantRowsWholeAndOthersTogether(t *testing.T) {
	const giant, usual, usualRows = 5 << 20, 64 << 10, 70
	sizes := [][]int{{100}, {giant}, {giant + 1}, {200, 300}, slices.Repeat([]int{usual}, usualRows), slices.Repeat([]int{usual}, usualRows)}
	link := newLink(t)
	link.Columns = []types.Type{types.Binary}
	source := OneSplit(func(_ context.Context, push Push) (err error) {
		b := vector.NewBatch(link.Columns)
		for i := 0; i < len(sizes) && err == nil; i++ {
			b.Reset(len(sizes[i]))
			for row, size := range sizes[i] {
				b.Columns[0].SetBytes(row, bytes.Repeat([]byte{byte(size)}, size))
			}
			err = push(b)
		}
		return err
	})
	flow := link.Recut(func(ctx context.Context, to Outlet) error { return to.Drain(ctx, source, 1) }, 2,
		func() Cut { return Cut{Rows: 1000, Bytes: vector.BatchBytes, Patience: time.Hour} })
	var rows, got []int
	err := link.InOrder(t.Context(), flow, func(b *vector.Batch) error {
		rows = append(rows, b.Len)
		for row := range b.Len {
			value := b.Columns[0].Bytes(row)
			got = append(got, bytes.Count(value, []byte{byte(len(value))}))
		}
		return nil
	})
	if want := []int{1, 1, 1, 2 + 64, 64, 2*usualRows - 128}; err != nil || !slices.Equal(rows, want) || !slices.Equal(got, slices.Concat(sizes...)) {
		t.Errorf("got batches of %v rows, want %v; the rows have %v right bytes: %v", rows, want, got, err)
	}
}
