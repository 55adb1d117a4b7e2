package tailrace

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

func TestScalarSignatures(t *testing.T) {
	s := newSession(t, Options{})
	df := pets().In(s)
	strict := NewFunc("strict", func(owner int, name string) string { return strings.Repeat(name, owner/10) })
	expectTable(t, df.Select(strict.Call(Col("owner"), Col("name"))), "strict; Rex; TomTom; -; Bo")
	lenient := NewFunc("lenient", func(_ context.Context, owner *int, id int) (*int, error) {
		if owner == nil {
			return &id, nil
		}
		return nil, nil
	})
	expectTable(t, df.Select(lenient.Call(Col("owner"), Col("id")), lenient.Call(nil, nil).Alias("null")), "lenient null; - -; - -; 3 -; - -")
	pack := NewFunc("pack", func(items ...float64) []float64 { return items })
	expectTable(t, df.Limit(1).Select(pack.Call(), pack.Call(Col("id"), 0.5).Alias("two")), "pack two; [] [1 0.5]")

	check(t, s.RegisterFunc(strict))
	expect(t, s.SQL("SELECT STRICT(20, 'ab')"), "abab")
	namesake := NewFunc("strict", func() string { return "other" })
	expectTable(t, df.Limit(1).Select(namesake.Call(), Call("strict", 10, "x").Alias("registered")), "strict registered; other x")
	for _, name := range []string{"sum", "UPPER", "coalesce", ""} {
		if s.RegisterFunc(NewFunc(name, strings.ToLower)) == nil {
			t.Errorf("%q was registered", name)
		}
	}
}

func firstArgument(_ context.Context, args arrow.RecordBatch) (arrow.Array, error) {
	return args.Column(0), nil
}

func TestBatchFunctions(t *testing.T) {
	df := pets().In(newSession(t, Options{}))
	same := NewBatchFunc("same", Type("BIGINT"), firstArgument)
	expectTable(t, df.Select(same.Call(Col("owner")), same.Call(5, Col("id")).Alias("five")), "same five; 10 5; 20 5; - 5; 10 5")

	uuid := TypeOfArrow(extensions.NewUUIDType())
	labelled := df.Limit(1).Select(NewBatchFunc("id", uuid, firstArgument).Call([]byte("0123456789abcdef")))
	expect(t, labelled, []byte("0123456789abcdef"))
	if schema, err := labelled.Schema(t.Context()); err != nil || !schema[0].Type.Equal(uuid) {
		t.Errorf("got %v: %v", schema, err)
	}
}

func TestFaultyFunctionsFailTheQueryByName(t *testing.T) {
	df := numbers(newSession(t, Options{}), 10_000)
	batch := func(f func(arrow.Array) arrow.Array) *Func {
		return NewBatchFunc("faulty", Type("BIGINT"), func(_ context.Context, args arrow.RecordBatch) (arrow.Array, error) {
			return f(args.Column(0)), nil
		})
	}
	for want, f := range map[string]*Func{
		"integer divide by zero":       NewFunc("faulty", func(n int) int { return 1 / (n - 5000) }, Concurrency(4)),
		"called runtime.Goexit":        NewFunc("faulty", func(int) int { runtime.Goexit(); return 0 }),
		"128 does not fit":             NewFunc("faulty", func(n int8) int8 { return n }, Concurrency(1)),
		"is not UTF-8":                 NewFunc("faulty", func(int) string { return "\xff" }),
		"cannot read BIGINT into a Go": NewFunc("faulty", strings.ToUpper),
		"1 arguments do not suit":      NewFunc("faulty", strings.Repeat),
		"must return a value":          NewFunc("faulty", func(int) {}),
		"has no column type":           NewFunc("faulty", func(int) error { return nil }),
		"expected a Go function":       NewFunc("faulty", nil),
		"concurrency must be":          NewFunc("faulty", func(n int) int { return n }, Concurrency(0)),
		"panic: in a batch":            batch(func(arrow.Array) arrow.Array { panic("in a batch") }),
		"runtime.Goexit":               batch(func(arrow.Array) arrow.Array { runtime.Goexit(); return nil }),
		"neither an array":             batch(func(arrow.Array) arrow.Array { return nil }),
		"but returned 1":               batch(func(a arrow.Array) arrow.Array { return array.NewSlice(a, 0, 1) }),
		"return DATE, but returned BI": NewBatchFunc("faulty", Type("DATE"), firstArgument),
	} {
		expectError[any](t, df.Select(f.Call(Col("n"))), want)
		expectError[any](t, df.Filter(f.Call(Col("n")).IsNull()), "faulty")
	}
	missing := NewFunc("open", func(int) (int, error) { return 0, fs.ErrNotExist })
	if _, err := Collect[int](t.Context(), df.Select(missing.Call(Col("n")))); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

// tally counts the calls of an identity function, by argument.
type tally struct {
	mu    sync.Mutex
	calls map[int64]int
}

func (c *tally) note(n int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls[n]++
	return n
}

func TestAFunctionSeesOnlyTheRowsThatNeedIt(t *testing.T) {
	const rows = 10_000
	s := newSession(t, Options{Threads: 3})
	df, n, y := numbers(s, rows), Col("n"), Col("y")
	for name, c := range map[string]struct {
		plan  func(call Expr) DataFrame
		calls int
	}{
		"reused":   {func(f Expr) DataFrame { return df.WithColumn("y", f).Filter(y.Gt(5)).Select(y.Add(y), y.Mul(2)) }, rows},
		"between":  {func(f Expr) DataFrame { return df.Filter(f.Between(1, 5)) }, rows},
		"in":       {func(f Expr) DataFrame { return df.Filter(f.In(1, n.Add(1), 7)) }, rows},
		"sort key": {func(f Expr) DataFrame { return df.WithColumn("y", f).Sort("y").Limit(3) }, rows},
		"join key": {func(f Expr) DataFrame { return df.Join(numbers(s, 10), FullJoin, Key(f, "n")) }, rows},
		"grouped": {func(f Expr) DataFrame {
			return df.WithColumn("y", f).GroupBy(y.Mod(2)).Agg(y.Sum(), y.Count().Distinct())
		}, rows},
		"fan-out":  {func(f Expr) DataFrame { return df.Select(f).CrossJoin(FromSlice([]int{1, 2})) }, rows},
		"branch":   {func(f Expr) DataFrame { return df.Select(When(n.Mod(100).Eq(0), f).Otherwise(0)) }, rows / 100},
		"else":     {func(f Expr) DataFrame { return df.Select(When(n.Ge(0), 0).Otherwise(f)) }, 0},
		"coalesce": {func(f Expr) DataFrame { return df.Select(Coalesce(When(n.Ge(7), n).Otherwise(nil), f)) }, 7},
		"filter":   {func(f Expr) DataFrame { return df.WithColumn("y", f).Filter(n.Lt(9)) }, 9},
		"conjunct": {func(f Expr) DataFrame { return df.Filter(f.Ge(0).And(n.Lt(9))) }, 9},
		"limit":    {func(f Expr) DataFrame { return df.WithColumn("y", f).Offset(100).Limit(4) }, 4},
		"top":      {func(f Expr) DataFrame { return df.WithColumn("y", f).Sort(n.Desc()).Limit(4) }, 4},
		"unused":   {func(f Expr) DataFrame { return df.WithColumn("y", f).Select("n") }, 0},
	} {
		seen := &tally{calls: map[int64]int{}}
		collect[any](t, c.plan(NewFunc("note", seen.note).Call(n)))
		total := 0
		for _, calls := range seen.calls {
			total += calls
		}
		if len(seen.calls) != c.calls || total != c.calls {
			t.Errorf("%s: %d calls for %d rows, want %d", name, total, len(seen.calls), c.calls)
		}
	}
}

func TestAVolatileFunctionRunsForEveryRow(t *testing.T) {
	var calls atomic.Int64
	next := NewFunc("next", func(string) int64 { return calls.Add(1) }, Volatile())
	df := ReadParquet("examples/orders.parquet").In(newSession(t, Options{}))
	expect(t, df.Select(next.Call(Col("city")).Alias("a"), next.Call("constant").Alias("b")).Agg(Col("a").Add(Col("b")).Sum()), 600*601/2)
}

func TestAFunctionRunsOnlyAWindowAheadOfALimit(t *testing.T) {
	const threads, window = 2, 64 * 2048 // far less than the first splits, which are 2^28 rows each
	var calls atomic.Int64
	even := NewFunc("even", func(n int64) bool {
		calls.Add(1)
		return n%2 == 0
	})
	expect(t, numbers(newSession(t, Options{Threads: threads}), 1<<40).Filter(even.Call(Col("n"))).Limit(3), 0, 2, 4)
	if calls.Load() > window {
		t.Errorf("%d calls for three rows", calls.Load())
	}
}

// barrier lets calls return only once enough of them are running at the same time.
type barrier struct {
	parties int64
	running atomic.Int64
	open    chan struct{}
	once    sync.Once
}

func (b *barrier) wait(ctx context.Context) error {
	defer b.running.Add(-1)
	switch running := b.running.Add(1); {
	case running > b.parties:
		return errors.New("too many calls at once")
	case running == b.parties:
		b.once.Do(func() { close(b.open) })
	}
	select {
	case <-b.open:
		return nil
	case <-ctx.Done():
		return errors.New("the calls never overlapped")
	}
}

func TestCallsThatWaitOverlap(t *testing.T) {
	const parties = 8
	s := newSession(t, Options{Threads: 1})
	scalar := func(b *barrier) *Func {
		return NewFunc("wait", func(ctx context.Context, n int) (int, error) { return n, b.wait(ctx) }, Concurrency(parties))
	}
	batch := func(b *barrier) *Func {
		return NewBatchFunc("wait", Type("BIGINT"), func(ctx context.Context, args arrow.RecordBatch) (arrow.Array, error) {
			return args.Column(0), b.wait(ctx)
		}, Concurrency(parties))
	}
	for rows, define := range map[int64]func(*barrier) *Func{parties: scalar, 20_000: scalar, 100_000: batch} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second) // only turns a hang into a failure
		f := define(&barrier{parties: parties, open: make(chan struct{})})
		sums, err := Collect[int64](ctx, numbers(s, rows).Agg(f.Call(Col("n")).Sum()))
		if cancel(); err != nil || sums[0] != rows*(rows-1)/2 {
			t.Errorf("%d rows: got %d: %v", rows, sums, err)
		}
	}
}
