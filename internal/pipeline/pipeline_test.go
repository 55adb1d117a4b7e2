package pipeline

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"go.uber.org/goleak"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const rowsPerSplit = 20

// counting gives the numbers from first on, a row at a time, and calls before ahead of each split.
func counting(first, splits, workers int, before func(split int) error) Flow {
	source := NewSource(splits, func() ReadFunc {
		b := vector.NewBatch([]types.Type{types.Int64})
		return func(split int, push Push) error {
			err := before(split)
			for i := 0; i < rowsPerSplit && err == nil; i++ {
				b.Reset(1)
				vector.Values[int64](b.Columns[0])[0] = int64(first + split*rowsPerSplit + i)
				err = push(b)
			}
			return err
		}
	})
	return func(ctx context.Context, to Outlet) error { return to.Drain(ctx, source, workers) }
}

func dawdle(int) error {
	for range rand.IntN(20) {
		runtime.Gosched()
	}
	return nil
}

// newLink returns a link with so little memory that writers often wait. It must be empty when the test ends.
func newLink(t *testing.T) Link {
	account := memory.NewPool(1 << 10).Account("test")
	t.Cleanup(func() {
		if account.Used() != 0 {
			t.Errorf("%d bytes are still counted", account.Used())
		}
	})
	return Link{[]types.Type{types.Int64}, account}
}

// expectCounting returns a push that checks for 0, 1, 2 and so on, and counts in next.
func expectCounting(t *testing.T, next *int64) Push {
	return func(b *vector.Batch) error {
		for _, n := range vector.Values[int64](b.Columns[0]) {
			if n != *next {
				t.Errorf("got %d, want %d", n, *next)
			}
			*next = n + 1
		}
		return nil
	}
}

func TestOrderHoldsAcrossSourcesAndStages(t *testing.T) {
	link := newLink(t)
	slow := func(_ *Worker, next Push) (Stream, error) {
		return PushOnly(func(b *vector.Batch) error { return errors.Join(dawdle(0), next(b)) }), nil
	}
	first, second := link.Spread(counting(0, 30, 4, dawdle), 7).Through(slow), link.Gather(counting(30*rowsPerSplit, 20, 3, dawdle))
	both := Flow(func(ctx context.Context, to Outlet) error { return errors.Join(first(ctx, to), second(ctx, to)) })
	var next int64
	if err := link.InOrder(t.Context(), link.Spread(both, 2), expectCounting(t, &next)); err != nil || next != 50*rowsPerSplit {
		t.Errorf("got %d rows, %v", next, err)
	}
}

func TestStoppingEarlyStopsTheSource(t *testing.T) {
	const workers = 4
	var started atomic.Int64
	link := newLink(t)
	endless := counting(0, 1<<40, workers, func(int) error {
		started.Add(1)
		return nil
	})
	err := link.Gather(endless).Into(t.Context(), func(*Worker) (Stream, error) {
		return PushOnly(func(*vector.Batch) error { return ErrSplitDone }), nil
	})
	if err != nil || started.Load() > 3*workers {
		t.Errorf("%d splits were started, %v", started.Load(), err)
	}
}

func TestAFailureEndsEveryStage(t *testing.T) {
	for want, fail := range map[string]func(context.CancelFunc) error{
		"bad split":             func(context.CancelFunc) error { return errors.New("bad split") },
		"internal error: a bug": func(context.CancelFunc) error { panic("a bug") },
		"context canceled": func(cancel context.CancelFunc) error {
			cancel()
			return nil
		},
	} {
		for failing := range 10 {
			ctx, cancel := context.WithCancel(t.Context())
			link := newLink(t)
			source := counting(0, 1<<40, 4, func(split int) error {
				if split == failing {
					return fail(cancel)
				}
				return dawdle(split)
			})
			err := link.InOrder(ctx, link.Spread(source, 3), expectCounting(t, new(int64)))
			if cancel(); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v, want %s", err, want)
			}
		}
	}
}

// peakOf passes one batch through a queue, once for each of some splits, and returns the most that was counted.
func peakOf(t *testing.T, columns []types.Type, b *vector.Batch) int64 {
	const splits, workers = 8, 4
	pool, rows := memory.NewPool(64<<20), 0
	source := NewSource(splits, func() ReadFunc { return func(_ int, push Push) error { return push(b) } })
	flow := func(ctx context.Context, to Outlet) error { return to.Drain(ctx, source, workers) }
	err := Link{columns, pool.Account("test")}.InOrder(t.Context(), flow, func(b *vector.Batch) error {
		rows += b.Len
		return dawdle(0)
	})
	if err != nil || rows != splits*b.Len || pool.Used() != 0 {
		t.Errorf("got %d rows and %v, with %d bytes still counted", rows, err, pool.Used())
	}
	return pool.Peak()
}

func TestAQueueHoldsOneGiantRowAtATime(t *testing.T) {
	const size = 10 << 20
	columns := []types.Type{types.Binary}
	b := vector.NewBatch(columns)
	b.Reset(1)
	b.Columns[0].SetBytes(0, make([]byte, size))
	if peak := peakOf(t, columns, b); peak/size != 1 {
		t.Errorf("it held %d bytes", peak)
	}
}

func TestAQueueCountsItsColumns(t *testing.T) {
	columns := slices.Repeat([]types.Type{types.Int64}, 20000)
	b := vector.NewBatch(columns)
	b.Reset(1)
	if peak := peakOf(t, columns, b); peak < int64(len(columns)*int(unsafe.Sizeof(*b.Columns[0]))) {
		t.Errorf("it counted only %d bytes", peak)
	}
}
