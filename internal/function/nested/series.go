package nested

import (
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// series binds the lists of integers up to an end, or through it.
func series(inclusive bool) function.Binder {
	return function.Forms(function.Strict(function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
		spans, total := spansOf(result), 0
		for row := range spans {
			count := int(min(progressionOf(args, row).count(inclusive), function.MaxValueBytes))
			spans[row], total = vector.Span{Start: uint32(total), Len: uint32(count)}, total+count
			if err := function.CheckSize(8*count, 8*total); err != nil {
				return err
			}
		}
		result.Children[0].Reset(total)
		values := vector.Values[int64](result.Children[0])
		for row, span := range spans {
			p := progressionOf(args, row)
			for at := range each(span) {
				values[at], p.start = p.start, p.start+p.step
			}
		}
		return nil
	}), types.List(types.Int64), types.Int64, types.Int64, types.Int64).FailsIf(true).Optional(1)...)
}

type progression struct{ start, end, step int64 }

func progressionOf(args []*vector.Vector, row int) progression {
	at := func(arg int) int64 { return vector.Values[int64](args[arg])[row] }
	switch len(args) {
	case 1:
		return progression{0, at(0), 1}
	case 2:
		return progression{at(0), at(1), 1}
	}
	return progression{at(0), at(1), at(2)}
}

// count returns the number of values, or one less if that is 2⁶⁴.
func (p progression) count(inclusive bool) uint64 {
	distance, step := uint64(p.end-p.start), uint64(p.step)
	if p.step < 0 {
		distance, step = -distance, -step
	}
	if p.step == 0 || p.step > 0 && p.start > p.end || p.step < 0 && p.start < p.end || distance == 0 && !inclusive {
		return 0
	}
	if !inclusive {
		distance--
	}
	return max(distance/step+1, distance/step)
}
