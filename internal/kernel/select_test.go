package kernel

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var comparisons = []types.Comparison{types.Eq, types.Ne, types.Lt, types.Le, types.Gt, types.Ge}

// edges returns the integers next to zero and to each boundary of sign or width.
func edges[T types.Integer]() []T {
	var all []T
	for _, boundary := range []uint64{0, 1 << (8*sizeOf[T]() - 1), 1 << (4 * sizeOf[T]())} {
		all = append(all, T(boundary-1), T(boundary), T(boundary+1))
	}
	return all
}

func floatEdges[T types.Float](smallest, largest T) []T {
	nan, inf := math.NaN(), math.Inf(1)
	return []T{T(nan), T(-nan), T(inf), T(-inf), 0, T(math.Copysign(0, -1)), smallest, -smallest, largest, -largest, 1, 1.5}
}

// order is PostgreSQL's order of numbers.
func order[T types.Number](a, b T) int {
	if aNaN, bNaN := math.IsNaN(float64(a)), math.IsNaN(float64(b)); aNaN || bNaN {
		return bit(aNaN) - bit(bNaN)
	}
	return cmp.Compare(a, b)
}

func TestSelectNumbers(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *rand.Rand){
		"int8": testIntegers[int8], "int16": testIntegers[int16], "int32": testIntegers[int32], "int64": testIntegers[int64],
		"uint8": testIntegers[uint8], "uint16": testIntegers[uint16], "uint32": testIntegers[uint32], "uint64": testIntegers[uint64],
		"float32": func(t *testing.T, r *rand.Rand) {
			testComparisons(t, r, floatEdges[float32](math.SmallestNonzeroFloat32, math.MaxFloat32))
		},
		"float64": func(t *testing.T, r *rand.Rand) {
			testComparisons(t, r, floatEdges(math.SmallestNonzeroFloat64, math.MaxFloat64))
		},
	} {
		t.Run(name, func(t *testing.T) { eachWay(t, test) })
	}
}

func testIntegers[T types.Integer](t *testing.T, r *rand.Rand) {
	testComparisons(t, r, edges[T]())
	next := oneOf(r, edges[T]())
	for _, n := range lengths() {
		values := generate(t, n, next)
		for range 10 {
			lo, hi := next(), next()
			checkSelection(t, []T{lo, hi}, n,
				func(sel []uint32) []uint32 { return SelectRange(sel, values, lo, hi) },
				func(row int) bool { return lo <= values[row] && values[row] <= hi })
		}
	}
}

func testComparisons[T types.Number](t *testing.T, r *rand.Rand, pool []T) {
	for _, n := range lengths() {
		a, b := generate(t, n, oneOf(r, pool)), generate(t, n, oneOf(r, pool))
		for _, c := range comparisons {
			checkSelection(t, c, n,
				func(sel []uint32) []uint32 { return SelectPair(sel, c, a, b) },
				func(row int) bool { return c.Holds(order(a[row], b[row])) })
			constants := pool
			if n < 100 {
				constants = []T{oneOf(r, pool)()}
			}
			for _, constant := range constants {
				checkSelection(t, fmt.Sprint(c, constant), n,
					func(sel []uint32) []uint32 { return SelectConstant(sel, c, a, constant) },
					func(row int) bool { return c.Holds(order(a[row], constant)) })
			}
		}
	}
}

func TestSelectFlagAndLookup(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		flip := oneOf(r, []bool{false, true})
		for _, n := range lengths() {
			flags := generate(t, n, flip)
			for _, want := range []bool{false, true} {
				checkSelection(t, want, n,
					func(sel []uint32) []uint32 { return SelectFlag(sel, flags, want) },
					func(row int) bool { return flags[row] == want })
			}
			for _, size := range []uint32{1, 3, 33, 256, 257, 259, 5000} {
				table, codes := generate(t, int(size), flip), generate(t, n, func() uint32 { return r.Uint32N(size) })
				checkSelection(t, size, n,
					func(sel []uint32) []uint32 { return SelectLookup(sel, codes, table) },
					func(row int) bool { return table[codes[row]] })
			}
		}
	})
}

func TestSelectLookupRefusesCodeOutsideTable(t *testing.T) {
	eachWay(t, func(t *testing.T, _ *rand.Rand) {
		for _, size := range []int{0, 5, 300} {
			for _, code := range []uint32{uint32(size), math.MaxUint32} {
				func() {
					defer func() {
						if recover() == nil {
							t.Errorf("code %d passed in a table of %d", code, size)
						}
					}()
					SelectLookup(make([]uint32, 16+Slack), []uint32{11: code, 15: 0}, fenced[bool](t, size))
				}()
			}
		}
	})
}

func TestSelectBitmap(t *testing.T) {
	eachWay(t, testBitmap[int32])
	eachWay(t, testBitmap[int64])
}

func testBitmap[T int32 | int64](t *testing.T, r *rand.Rand) {
	for _, n := range lengths() {
		for _, base := range edges[T]() {
			bitmap := generate(t, r.IntN(12), r.Uint64)
			values := generate(t, n, func() T {
				return oneOf(r, []T{base, base, oneOf(r, edges[T]())()})() + T(r.IntN(64*len(bitmap)+100)-20)
			})
			checkSelection(t, base, n,
				func(sel []uint32) []uint32 { return SelectBitmap(sel, values, base, bitmap) },
				func(row int) bool {
					offset := uint64(values[row]) - uint64(base)
					return values[row] >= base && offset/64 < uint64(len(bitmap)) && bitmap[offset/64]>>(offset%64)&1 == 1
				})
		}
	}
}

// valuePools has values that are hard to tell apart, for each layout.
func valuePools() [][]types.Value {
	var texts, decimals, intervals []types.Value
	for _, s := range []string{"", "\x00", "a", "a\x00", "b", "\xff", "abcd", "abcde", "abcdf", "abdc", "abcdefghijkl", "abcdefghijkm",
		"abcdefghijklm", "abcdefghijkln", "bbcdefghijklm", strings.Repeat("a", 99), strings.Repeat("a", 98) + "b"} {
		texts = append(texts, types.StringValue(s))
	}
	for _, hi := range []int64{math.MinInt64, -1, 0, 1, math.MaxInt64} {
		for _, lo := range []uint64{0, 1, 1 << 63, math.MaxUint64} {
			decimals = append(decimals, types.Value{Type: types.Decimal(38, 2), Bits: types.Int128{Lo: lo, Hi: hi}})
		}
	}
	for _, d := range []types.Duration{{}, {Months: 1}, {Days: 30}, {Days: 29, Nanos: types.NanosPerDay}, {Nanos: -1}, {Days: 31}} {
		intervals = append(intervals, types.IntervalValue(d))
	}
	pools := [][]types.Value{texts, decimals, intervals, {types.BoolValue(false), types.BoolValue(true)}}
	for _, t := range []types.Type{types.Int8, types.Int16, types.Date, types.Decimal(18, 2)} {
		pools = append(pools, []types.Value{types.IntValue(t, -1), types.IntValue(t, 0), types.IntValue(t, 1)})
	}
	for _, t := range []types.Type{types.Uint8, types.Uint16, types.Uint32, types.Uint64} {
		pools = append(pools, []types.Value{types.UintValue(t, 1), types.UintValue(t, 1<<(8*t.Layout().Width()-1))})
	}
	for _, t := range []types.Type{types.Float32, types.Float64} {
		pools = append(pools, []types.Value{types.FloatValue(t, -1), types.FloatValue(t, -2), types.FloatValue(t, math.NaN())})
	}
	return pools
}

func TestSelector(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rand.Rand) {
		for _, pool := range valuePools() {
			random := func(n int) *vector.Vector {
				v := vector.New(pool[0].Type)
				v.Reset(n)
				for row := range n {
					v.SetValue(row, oneOf(r, pool)())
				}
				return v
			}
			for _, n := range []int{0, 1, 300} {
				a, operands := random(n), []*vector.Vector{random(n)}
				for _, value := range pool {
					operands = append(operands, vector.NewConstant(value))
				}
				for _, b := range operands {
					for _, c := range comparisons {
						checkSelection(t, fmt.Sprint(a.Type, c), n,
							func(sel []uint32) []uint32 { return Selector(a.Type, c)(sel, a, b) },
							func(row int) bool { return c.Holds(a.Value(row).Compare(b.Value(row))) })
					}
				}
			}
		}
	})
}
