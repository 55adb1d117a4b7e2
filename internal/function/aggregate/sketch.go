package aggregate

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func sketches() []function.Aggregate {
	return []function.Aggregate{
		{Name: "approx_count_distinct", Bind: unary(bindApproxDistinct),
			Doc: function.Describe("approx_count_distinct(x)", "The number of different values, from a HyperLogLog of 2 KiB. Its standard error is 2.3%.",
				"approx_count_distinct(x) FROM (VALUES (1), (2), (2), (NULL)) t(x)", "2")},
		{Name: "approx_quantile", Aliases: []string{"approx_percentile"}, Bind: bindApproxQuantile,
			Doc: function.Describe("approx_quantile(x, share)", "About the number that has this share of the values below it, as a DOUBLE, from a t-digest of 2 KiB.",
				"approx_quantile(x::DOUBLE, 0.5) FROM (VALUES (1), (2), (9)) t(x)", "2.0")},
	}
}

const registerBits = 11

// hyperLogLog holds, for each class of hashes, the longest run of zeros that one of them started with, plus one.
type hyperLogLog [1 << registerBits]uint8

func bindApproxDistinct(t types.Type) (function.BoundAggregate, error) {
	f := fold[hyperLogLog, int64]{merge: (*hyperLogLog).merge, result: (*hyperLogLog).estimate}
	bound := f.bind(types.Int64, t)
	bound.IgnoresRepeats = true
	bound.New = func(account *memory.Account) function.Accumulator {
		own, keys := f, row.NewKeys([]types.Type{t})
		own.adder = func(args []*vector.Vector) func(*hyperLogLog, int) {
			keys.Set(&vector.Batch{Len: args[0].Len, Columns: args})
			hashes := keys.Hash()
			return func(h *hyperLogLog, row int) {
				register := &h[hashes[row]>>(64-registerBits)]
				*register = max(*register, uint8(bits.LeadingZeros64(hashes[row]<<registerBits))+1)
			}
		}
		return own.bind(types.Int64, t).New(account)
	}
	return bound, nil
}

func (h *hyperLogLog) merge(o *hyperLogLog) {
	for i, run := range o {
		h[i] = max(h[i], run)
	}
}

// estimate uses the corrected harmonic mean of Ertl, "New cardinality estimation algorithms for HyperLogLog
// sketches" (2017), which needs no separate method for small counts.
func (h *hyperLogLog) estimate() (int64, bool) {
	const m = float64(len(h))
	var empty, sum float64
	for _, run := range h {
		if run == 0 {
			empty++
		} else {
			sum += math.Ldexp(1, -int(run))
		}
	}
	if empty == m {
		return 0, true
	}
	sum += empty
	for power, weight := empty/m, m; power > 0; weight *= 2 {
		power *= power
		sum += float64(power * weight)
	}
	return int64(math.Round(m * m / (2 * math.Ln2 * sum))), true
}

// digest is a merging t-digest: weighted means, which are small near the ends, where precision matters most.
type digest struct {
	count     int
	centroids [128]centroid
}

type centroid struct{ mean, weight float64 }

// Compressing leaves at most compression centroids, and usually about two thirds as many.
const compression = 96

func bindApproxQuantile(args []function.Arg) (function.BoundAggregate, error) {
	if !function.Match(args, types.Float64, types.Float64) {
		return function.BoundAggregate{}, function.Mismatch("(number, share)")
	}
	shares, err := sharesOf(args[1])
	return fold[digest, float64]{
		adder: func(args []*vector.Vector) func(*digest, int) {
			values := elements[float64](args[0])
			return func(d *digest, row int) { d.add(centroid{values[row], 1}) }
		},
		merge: func(d, other *digest) {
			for _, c := range other.centroids[:other.count] {
				d.add(c)
			}
		},
		result: func(d *digest) (float64, bool) { return d.quantile(shares[0]), d.count > 0 },
	}.bind(types.Float64, types.Float64, types.Float64), err
}

// add leaves out what is not finite, which has no mean with anything else.
func (d *digest) add(c centroid) {
	if math.IsNaN(c.mean) || math.IsInf(c.mean, 0) {
		return
	}
	if d.count == len(d.centroids) {
		d.compress()
	}
	d.centroids[d.count] = c
	d.count++
}

func (d *digest) sort() (sorted []centroid, total float64) {
	sorted = d.centroids[:d.count]
	slices.SortFunc(sorted, func(a, b centroid) int { return cmp.Compare(a.mean, b.mean) })
	for _, c := range sorted {
		total += c.weight
	}
	return sorted, total
}

// compress joins neighbours that together span at most one step of a scale that is finest at the ends.
func (d *digest) compress() {
	sorted, total := d.sort()
	reach := func(before float64) float64 {
		return total * (1 - math.Cos(min(math.Acos(1-2*before/total)+2*math.Pi/compression, math.Pi))) / 2
	}
	last, before := &sorted[0], 0.0
	d.count = 1
	for limit, i := reach(0), 1; i < len(sorted); i++ {
		if c := sorted[i]; before+last.weight+c.weight <= limit {
			last.weight += c.weight
			last.mean += (c.mean - last.mean) * c.weight / last.weight
		} else {
			before += last.weight
			limit, last = reach(before), &sorted[d.count]
			*last = c
			d.count++
		}
	}
}

// quantile interpolates between the middles of centroids.
func (d *digest) quantile(share float64) (value float64) {
	sorted, total := d.sort()
	wanted, before, lastMiddle := float64(share*(total-1))+0.5, 0.0, 0.0
	for i, c := range sorted {
		middle := before + float64(c.weight/2)
		if wanted <= middle && i > 0 {
			return value + (c.mean-value)*(wanted-lastMiddle)/(middle-lastMiddle)
		} else if wanted <= middle {
			return c.mean
		}
		value, before, lastMiddle = c.mean, before+c.weight, middle
	}
	return value
}
