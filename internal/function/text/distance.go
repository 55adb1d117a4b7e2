package text

import (
	"context"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Distances returns the declarations of the measures between two texts.
func Distances() []function.Scalar {
	return []function.Scalar{
		{Name: "levenshtein", Aliases: []string{"editdist3", "levenshtein_distance"}, Bind: distance(types.Int64, (*pair).levenshtein),
			Doc: doc("levenshtein(a, b)", "The fewest insertions, deletions and replacements that make a into b.", "levenshtein('kitten', 'sitting')", "3")},
		{Name: "damerau_levenshtein", Aliases: []string{"damerau_levenshtein_distance"}, Bind: distance(types.Int64, (*pair).damerau),
			Doc: doc("damerau_levenshtein(a, b)", "The same, where swapping two neighbours is one edit too.", "damerau_levenshtein('ca', 'abc')", "2")},
		{Name: "hamming", Aliases: []string{"mismatches", "hamming_distance_str"}, Bind: distance(types.Int64, (*pair).hamming),
			Doc: doc("hamming(a, b)", "The number of places where two texts of one length differ.", "hamming('karolin', 'kathrin')", "3")},
		{Name: "jaro_similarity", Bind: distance(types.Float64, (*pair).jaro),
			Doc: doc("jaro_similarity(a, b)", "The Jaro similarity, from 0 to 1. It is 0 if either text is empty.", "round(jaro_similarity('martha', 'marhta'), 4)", "0.9444")},
		{Name: "jaro_winkler_similarity", Bind: distance(types.Float64, (*pair).jaroWinkler),
			Doc: doc("jaro_winkler_similarity(a, b)", "The Jaro similarity, raised for a common start if it is above 0.7.", "round(jaro_winkler_similarity('martha', 'marhta'), 4)", "0.9611")},
		{Name: "jaccard", Bind: distance(types.Float64, (*pair).jaccard),
			Doc: doc("jaccard(a, b)", "Of the distinct characters in either text, the share that is in both.", "jaccard('duck', 'luck')", "0.6")},
	}
}

// maxSteps bounds the product of two lengths, for a measure that compares every character with every
// other. It takes a few seconds to reach.
const maxSteps = 1 << 30

// pair is two texts as code points, and scratch space for measuring them.
type pair struct {
	a, b    []rune
	scratch []int32
}

func distance[T any](result types.Type, measure func(*pair) (T, error)) function.Binder {
	return function.Forms(function.Strict(func(ctx context.Context) function.Kernel {
		var a, b []rune
		var p pair
		return func(result *vector.Vector, args []*vector.Vector) error {
			return function.Fill(result, func(row int) (none T, err error) {
				if err := ctx.Err(); err != nil {
					return none, err
				}
				a, b = appendRunes(a[:0], function.TextAt(args[0], row)), appendRunes(b[:0], function.TextAt(args[1], row))
				p.a, p.b = a, b
				return measure(&p)
			})
		}
	}, result, types.String, types.String).FailsIf(true))
}

func appendRunes(dst []rune, s string) []rune {
	for _, c := range s {
		dst = append(dst, c)
	}
	return dst
}

func (p *pair) checkSize() error {
	if len(p.a)*len(p.b) > maxSteps {
		return fmt.Errorf("cannot compare %d characters with %d: their product passes the limit of %d; compare shorter parts", len(p.a), len(p.b), maxSteps)
	}
	return nil
}

// zeros returns n elements of scratch space.
func (p *pair) zeros(n int) []int32 {
	p.scratch = vector.Resize(p.scratch, n)
	clear(p.scratch)
	return p.scratch
}

func (p *pair) commonStart() (n int) {
	for n < min(len(p.a), len(p.b)) && p.a[n] == p.b[n] {
		n++
	}
	return n
}

// trim drops the common start and end, which need no edits, and makes b the shorter text.
func (p *pair) trim() error {
	start := p.commonStart()
	a, b := p.a[start:], p.b[start:]
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if p.a, p.b = a, b; len(a) < len(b) {
		p.a, p.b = b, a
	}
	return p.checkSize()
}

func (p *pair) levenshtein() (int64, error) {
	if err := p.trim(); err != nil || len(p.b) == 0 {
		return int64(len(p.a)), err
	}
	edits := p.zeros(len(p.b)) // from what has been seen of a to b[:j+1]
	for j := range edits {
		edits[j] = int32(j + 1)
	}
	for i, x := range p.a {
		diagonal, left := int32(i), int32(i+1)
		for j, y := range p.b {
			left = min(diagonal+differ(x, y), edits[j]+1, left+1)
			diagonal, edits[j] = edits[j], left
		}
	}
	return int64(edits[len(edits)-1]), nil
}

func differ(x, y rune) int32 {
	if x == y {
		return 0
	}
	return 1
}

// damerau allows edits between the two characters of a swap. That pays only when they are all insertions
// or all deletions, so three rows of the table suffice, with the best start of a swap in each direction.
func (p *pair) damerau() (int64, error) {
	if err := p.trim(); err != nil || len(p.b) == 0 {
		return int64(len(p.a)), err
	}
	const never = 1 << 30
	width := len(p.b) + 1
	table := p.zeros(4 * width)
	older, above, edits, downward := table[:width], table[width:][:width], table[2*width:][:width], table[3*width:]
	for j := range width {
		above[j], edits[j], downward[j] = never, int32(j), never
	}
	for i, x := range p.a {
		older, above, edits = above, edits, older
		edits[0] = int32(i + 1)
		across := int32(never)
		for j, y := range p.b {
			best := min(above[j]+differ(x, y), above[j+1]+1, edits[j]+1)
			if j > 0 && p.b[j-1] == x {
				best = min(best, downward[j]+int32(i))
			}
			if i > 0 && p.a[i-1] == y {
				best = min(best, across+int32(j))
			}
			if edits[j+1] = best; x == y {
				across, downward[j] = older[j]-int32(j), above[max(j-1, 0)]-int32(i)
			}
		}
	}
	return int64(edits[width-1]), nil
}

func (p *pair) hamming() (n int64, err error) {
	if len(p.a) != len(p.b) {
		return 0, fmt.Errorf("the texts must be equally long, but have %d and %d characters", len(p.a), len(p.b))
	}
	for i, x := range p.a {
		n += int64(differ(x, p.b[i]))
	}
	return n, nil
}

func (p *pair) jaro() (float64, error) {
	if err := p.checkSize(); err != nil {
		return 0, err
	}
	scratch, reach := p.zeros(len(p.a)+len(p.b)), max(max(len(p.a), len(p.b))/2-1, 0)
	taken, matched := scratch[:len(p.b)], scratch[len(p.b):][:0]
	for i, x := range p.a {
		for j := max(i-reach, 0); j < min(i+reach+1, len(p.b)); j++ {
			if p.b[j] == x && taken[j] == 0 {
				taken[j], matched = 1, append(matched, x)
				break
			}
		}
	}
	if len(matched) == 0 {
		return 0, nil
	}
	matches, misplaced := float64(len(matched)), int32(0)
	for j, y := range p.b {
		if taken[j] == 1 {
			misplaced, matched = misplaced+differ(y, matched[0]), matched[1:]
		}
	}
	return (matches/float64(len(p.a)) + matches/float64(len(p.b)) + (matches-float64(misplaced/2))/matches) / 3, nil
}

func (p *pair) jaroWinkler() (float64, error) {
	const threshold, weight, maxStart = 0.7, 0.1, 4
	similarity, err := p.jaro()
	if similarity > threshold {
		similarity += float64(weight * float64(min(p.commonStart(), maxStart)) * (1 - similarity))
	}
	return similarity, err
}

func (p *pair) jaccard() (float64, error) {
	slices.Sort(p.a)
	slices.Sort(p.b)
	a, b, both := slices.Compact(p.a), slices.Compact(p.b), 0
	for _, x := range a {
		if _, found := slices.BinarySearch(b, x); found {
			both++
		}
	}
	return float64(both) / float64(max(len(a)+len(b)-both, 1)), nil
}
