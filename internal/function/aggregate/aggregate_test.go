package aggregate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func bind(name string, argTypes ...types.Type) (function.BoundAggregate, error) {
	var args []function.Arg
	for _, t := range argTypes {
		args = append(args, function.Arg{Type: t})
	}
	return new(function.Registry).With(nil, Functions()).Aggregate(name).Bind(args)
}

// run is an aggregate call whose accumulators share an account, which must be empty when the test ends.
type run struct {
	function.BoundAggregate
	t       testing.TB
	account *memory.Account
}

func start(t testing.TB, name string, argTypes ...types.Type) run {
	call, err := bind(name, argTypes...)
	if err != nil {
		t.Fatal(err)
	}
	account := memory.NewPool(1 << 30).Account(name)
	t.Cleanup(func() {
		if account.Used() != 0 {
			t.Errorf("%s%v still holds %d bytes", name, argTypes, account.Used())
		}
	})
	return run{call, t, account}
}

func (r run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r run) accumulator(groups int) function.Accumulator {
	a := r.New(r.account)
	r.t.Cleanup(a.Release)
	a.Resize(groups)
	return a
}

func (r run) update(a function.Accumulator, groups []uint32, values ...types.Value) {
	var args []*vector.Vector
	for _, t := range r.Args {
		v := vector.FromValues(t, values...)
		for row, value := range values {
			if width := t.Layout().Width(); value.Null && t.Layout() < types.LayoutView {
				v.Data[row*width] = 1 // what is under a NULL must not matter
			}
		}
		args = append(args, v)
	}
	r.must(a.Update(groups, len(values), args))
	for _, arg := range args { // arguments are only borrowed
		clear(arg.Data)
		for _, buffer := range arg.Buffers {
			clear(buffer)
		}
	}
}

// merge adds the states of the groups [first, end) of src to the same groups of dst.
func (r run) merge(dst, src function.Accumulator, first, end int) {
	state := vector.NewBatch(r.State)
	state.Reset(end - first)
	r.must(src.Export(first, state.Columns))
	var groups []uint32
	if end > 1 {
		groups = vector.Sequence(first, end)
	}
	r.must(dst.Merge(groups, state.Columns))
}

func (r run) result(a function.Accumulator, group int) (types.Value, error) {
	out := vector.New(r.Result)
	out.Reset(1)
	if err := a.Finalize(group, out); err != nil {
		return types.Value{}, err
	}
	return out.Value(0), nil
}

// scatter feeds the values to an accumulator in batches of random sizes, some directly and others by way of
// exported states. It keeps their order.
func (r run) scatter(random *rand.Rand, groupCount int, groups []uint32, values []types.Value) function.Accumulator {
	final, partial := r.accumulator(1), r.accumulator(0)
	final.Resize(groupCount)
	for len(values) > 0 {
		n := min(len(values), []int{0, 1, random.IntN(50), random.IntN(2049), 3000}[random.IntN(5)])
		batchGroups := groups[:n]
		if groupCount == 1 && random.IntN(2) == 0 {
			batchGroups = nil
		}
		if random.IntN(2) == 0 {
			r.update(final, batchGroups, values[:n]...)
		} else {
			partial.Resize(groupCount)
			r.update(partial, batchGroups, values[:n]...)
			cut := random.IntN(groupCount)
			r.merge(final, partial, 0, cut)
			r.merge(final, partial, cut, groupCount)
			partial.Resize(0)
		}
		groups, values = groups[n:], values[n:]
	}
	return final
}

func TestAgainstReference(t *testing.T) {
	for _, name := range []string{"count", "sum", "avg", "min", "max", "any_value", "bool_and", "bool_or"} {
		for i, column := range columns() {
			if _, err := bind(name, column.Type); err != nil {
				continue
			}
			t.Run(fmt.Sprint(name, " ", column.Type), func(t *testing.T) {
				random := rand.New(rand.NewPCG(1, uint64(i)))
				for _, groupCount := range []int{1, 4, 300} {
					for _, nullShare := range []float64{0, 0.4, 1} {
						checkRandomRows(t, random, name, column, groupCount, nullShare)
					}
				}
			})
		}
	}
}

func checkRandomRows(t *testing.T, random *rand.Rand, name string, column column, groupCount int, nullShare float64) {
	rows := 100 + random.IntN(1500)
	groups, values, byGroup := make([]uint32, rows), make([]types.Value, rows), make([][]types.Value, groupCount)
	for row := range rows {
		group := random.IntN(max(groupCount-1, 1)) // the last of several groups stays empty
		groups[row], values[row] = uint32(group), types.NullValue(column.Type)
		if random.Float64() >= nullShare {
			values[row] = column.random(random)
			byGroup[group] = append(byGroup[group], values[row])
		}
	}
	r := start(t, name, column.Type)
	a := r.scatter(random, groupCount, groups, values)
	for group, values := range byGroup {
		want, fits := reference(name, r.Result, values)
		got, err := r.result(a, group)
		if (err == nil) != fits || fits && !agree(name, got, want) {
			t.Fatalf("group %d of %d: got %v, %v; want %v, which fits: %t", group, groupCount, got, err, want, fits)
		}
	}
}

func agree(name string, got, want types.Value) bool {
	if name == "avg" && want.Type.IsFloat() && !got.Null && !want.Null &&
		math.Abs(got.Float()-want.Float()) < 1e-15*math.Abs(want.Float()) {
		return true
	}
	return got.Identical(want) || want.Type.IsFloat() && got.Compare(want) == 0
}

func TestCountOfRows(t *testing.T) {
	r := start(t, "count")
	a, rows := r.accumulator(2), make([]types.Value, 3)
	r.update(a, []uint32{1, 0, 1}, rows...)
	r.update(a, nil, rows...)
	for group, want := range []int64{4, 2} {
		if got, err := r.result(a, group); err != nil || got.Int() != want {
			t.Errorf("group %d: got %v, %v; want %d", group, got, err, want)
		}
	}
}

func TestFullLanesAtTheirLimits(t *testing.T) {
	for _, argType := range []types.Type{types.Int64, types.Decimal(38, 0)} {
		for _, n := range []int64{signedBias - 1, signedBias, -signedBias, -signedBias - 1, 1 << countShift, -1 << countShift} {
			r, values := start(t, "sum", argType), make([]types.Value, laneRows)
			for row := range values {
				values[row] = types.IntValue(argType, n)
			}
			a := r.accumulator(1)
			r.update(a, make([]uint32, laneRows), values...)
			want, _ := reference("sum", r.Result, values)
			if got, err := r.result(a, 0); err != nil || !got.Identical(want) {
				t.Errorf("%s, %d: got %v, %v; want %v", argType, n, got, err, want)
			}
		}
	}
}

func TestDecimalSumChecksOnlyItsResult(t *testing.T) {
	wide := types.Decimal(38, 0)
	nines := strings.Repeat("9", 38)
	wraps := strings.Repeat("85070591730234615865843651857942052864 ", 4) // 2¹²⁸ in all
	for terms, want := range map[string]string{
		strings.Repeat(nines+" ", 9) + strings.Repeat(" -"+nines, 8): nines,
		"-" + nines + " -1 1": "-" + nines,
		nines + " 1":          "",
		"-" + nines + " -1":   "",
		wraps:                 "",
	} {
		var values []types.Value
		for term := range strings.FieldsSeq(terms) {
			values = append(values, fromBig(wide, parseBig(term)))
		}
		r, random := start(t, "sum", wide), rand.New(rand.NewPCG(1, 2))
		for range 20 {
			random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			got, err := r.result(r.scatter(random, 1, make([]uint32, len(values)), values), 0)
			if (err != nil) != (want == "") || err == nil && got.Bits.Big().String() != want {
				t.Fatalf("sum of %s: got %v, %v; want %q", terms, got, err, want)
			}
		}
	}
}

func TestIntervals(t *testing.T) {
	const hour = types.NanosPerDay / 24
	for _, c := range []struct {
		name   string
		values []types.Duration
		want   *types.Duration
	}{
		{"avg", []types.Duration{{Months: 1}, {Days: 1}}, &types.Duration{Days: 15, Nanos: 12 * hour}},
		{"avg", []types.Duration{{Months: -3}, {}}, &types.Duration{Months: -1, Days: -15}},
		{"avg", []types.Duration{{Months: math.MaxInt32}, {Months: math.MaxInt32}}, &types.Duration{Months: math.MaxInt32}},
		{"sum", []types.Duration{{Nanos: 1e5 * 24 * hour}, {Nanos: 1e5*24*hour + 1}}, &types.Duration{Days: 2e5, Nanos: 1}},
		{"sum", []types.Duration{{Months: math.MaxInt32}, {Months: 1}}, nil},
		{"sum", []types.Duration{{Days: math.MinInt32}, {Days: -1}}, nil},
	} {
		r := start(t, c.name, types.Interval)
		a := r.accumulator(1)
		for _, d := range c.values {
			r.update(a, nil, types.IntervalValue(d))
		}
		if got, err := r.result(a, 0); (err != nil) != (c.want == nil) || err == nil && got.Duration() != *c.want {
			t.Errorf("%s of %v: got %v, %v; want %v", c.name, c.values, got.Duration(), err, c.want)
		}
	}
}

func TestReplacedValuesAreNotHeld(t *testing.T) {
	list := types.List(types.String)
	for _, wrap := range []func(types.Value) types.Value{
		func(v types.Value) types.Value { return v },
		func(v types.Value) types.Value { return types.Value{Type: list, Items: []types.Value{v}} },
	} {
		const rounds = 3000
		text := func(n int) types.Value { return wrap(types.StringValue(strings.Repeat("z", n))) }
		r := start(t, "max", text(0).Type)
		a := r.accumulator(3)
		r.update(a, []uint32{0}, text(20))
		for n := range rounds {
			r.update(a, []uint32{1, 2}, text(n), text(n+1))
			if used := r.account.Used(); used < int64(2*n) || used > 16*rounds {
				t.Fatalf("%d bytes are counted for two values of %d", used, n)
			}
		}
		a.Resize(2)
		for group, n := range []int{20, rounds - 1} {
			if got, err := r.result(a, group); err != nil || !got.Identical(text(n)) {
				t.Errorf("group %d: got %v, %v", group, got, err)
			}
		}
		if a.Resize(0); r.account.Used() != 0 {
			t.Errorf("%d bytes are held for no groups", r.account.Used())
		}
	}
}

func TestBareNull(t *testing.T) {
	// These are DuckDB's answers, and all the others are NULL. So is its count_if, where ours is a count like any other.
	wants := map[string]string{"count": "0", "count_if": "0", "approx_count_distinct": "0", "list": "[NULL]"}
	for _, f := range Functions() {
		if _, err := bind(f.Name, types.Null); err != nil && !slices.ContainsFunc(basics(), func(b function.Aggregate) bool { return b.Name == f.Name }) {
			continue // it takes more arguments
		}
		r := start(t, f.Name, types.Null)
		if again, err := bind(f.Name, r.Args...); err != nil || !again.Args[0].Equal(r.Args[0]) || !again.Result.Equal(r.Result) {
			t.Errorf("%s binds differently the second time: %v", f.Name, err)
		}
		a := r.accumulator(1)
		r.update(a, nil, types.NullValue(r.Args[0]))
		if got, err := r.result(a, 0); err != nil || got.Null != (wants[f.Name] == "") || !got.Null && got.String() != wants[f.Name] {
			t.Errorf("%s(NULL) = %v, %v", f.Name, got, err)
		}
	}
}

func TestBind(t *testing.T) {
	for _, c := range []struct {
		name string
		args []types.Type
		want string
	}{
		{"count", nil, "BIGINT"},
		{"sum", []types.Type{types.Bool}, "DECIMAL(38,0)"},
		{"sum", []types.Type{types.Uint8}, "DECIMAL(38,0)"},
		{"sum", []types.Type{types.Decimal(15, 2)}, "DECIMAL(38,2)"},
		{"sum", []types.Type{types.Decimal(30, 4)}, "DECIMAL(38,4)"},
		{"sum", []types.Type{types.Float32}, "DOUBLE"},
		{"avg", []types.Type{types.Decimal(30, 4)}, "DOUBLE"},
		{"avg", []types.Type{types.Interval}, "INTERVAL"},
		{"min", []types.Type{types.List(types.Date)}, "DATE[]"},
		{"bool_or", []types.Type{types.Bool}, "BOOLEAN"},
		{"count", []types.Type{types.Bool, types.Bool}, "takes 1 argument or *, not 2 arguments"},
		{"max", nil, "takes 1 argument, not 0"},
		{"sum", []types.Type{types.Date}, "takes numbers, intervals or booleans, not DATE"},
		{"avg", []types.Type{types.String}, "takes numbers or intervals, not VARCHAR"},
		{"bool_and", []types.Type{types.Int32}, "takes booleans, not INTEGER"},
	} {
		call, err := bind(c.name, c.args...)
		got := call.Result.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s%v: got %s, want %s", c.name, c.args, got, c.want)
		}
	}
}

func BenchmarkUpdate(b *testing.B) {
	const batches = 64 // too many for the branch predictor to learn, or for L2 to hold their states
	for _, name := range []string{"count", "sum", "avg", "max"} {
		for _, argType := range []types.Type{types.Int64, types.Decimal(38, 4), types.Float64} {
			for _, groupCount := range []int{0, 4, 1000, 1_500_000} {
				b.Run(fmt.Sprint(name, "/", argType, "/", groupCount), func(b *testing.B) {
					r, arg, groups := start(b, name, argType), vector.New(argType), make([][]uint32, batches)
					a, args := r.accumulator(max(groupCount, 1)), []*vector.Vector{arg}
					arg.Reset(vector.BatchRows)
					for row := range arg.Len {
						arg.SetValue(row, types.IntValue(argType, rand.Int64N(1e9)))
					}
					for i := range min(groupCount, 1) * batches * arg.Len {
						groups[i%batches] = append(groups[i%batches], uint32(rand.IntN(groupCount)))
					}
					for i := 0; b.Loop(); i++ {
						_ = a.Update(groups[i%batches], arg.Len, args)
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*arg.Len), "ns/row")
				})
			}
		}
	}
}
