package parquet

import (
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Picking codes one by one beats unpacking them all when at most one in sparseRatio is wanted.
const sparseRatio = 16

// read returns the rows in sel, or all, of the n from row on of a column that is a leaf itself.
func (l *leafReader) read(row int64, n int, sel []uint32) (*vector.Vector, error) {
	if err := l.seek(row); err != nil {
		return nil, err
	}
	l.row += int64(n)
	l.left -= n
	if len(sel) == n {
		sel = nil
	}
	if l.definitions.skipIfAll(l.leaf.definition, n) {
		return l.out, l.take(n, sel)
	}
	if err := l.readDefined(n); err != nil {
		return nil, err
	}
	return l.out, l.takeEntries(n, sel)
}

// takeEntries consumes the values of the n entries whose defined bits are set up, and sets out to the entries in sel, or to all.
func (l *leafReader) takeEntries(n int, sel []uint32) error {
	if width := l.leaf.typ.Layout().Width(); sel == nil && (l.coded || width == 4 || width == 8) {
		return l.spreadAll(n, l.countDefined())
	}
	switch values := l.placeEntries(n, sel); {
	case values == n:
		return l.take(n, sel)
	case l.coded:
		return l.spreadCodes(values)
	default:
		return l.spreadValues(values)
	}
}

// take consumes n values, and sets out to those in sel, or to all.
func (l *leafReader) take(n int, sel []uint32) error {
	first := l.next
	l.next += n
	if !l.coded {
		return l.values.decode(l.out, first, n, sel)
	}
	var err error
	switch {
	case sel == nil:
		err = l.codes.read(scratch(&l.index, n))
	case len(sel)*sparseRatio <= n:
		err = l.codes.pick(scratch(&l.index, len(sel)), sel, n)
	default:
		codes := scratch(&l.unpackedCodes, n)
		err = l.codes.read(codes)
		kernel.Gather(scratch(&l.index, len(sel)), codes, sel)
	}
	if err != nil {
		return err
	}
	l.out.SetIndexed(&l.dictionary.base, l.index)
	return l.dictionary.check(l.index)
}

func (d *dictionary) check(codes []uint32) error {
	if len(codes) > 0 && int(kernel.Max(codes)) >= d.count {
		return corrupt("a code is beyond its dictionary of %d values", d.count)
	}
	return nil
}

// spreadAll consumes so many values, and sets out to all of the n entries. It needs no places.
func (l *leafReader) spreadAll(n, values int) error {
	if values == n {
		return l.take(n, nil)
	}
	nulls, defined := scratch(&l.nulls, n), vector.BytesOf(l.defined)
	if l.coded {
		codes, err := l.takeCodes(values, n)
		kernel.Spread(scratch(&l.index, n), nulls, codes[:values], defined, uint32(l.dictionary.count))
		l.out.SetIndexed(&l.dictionary.base, l.index)
		return err
	}
	l.out.Reset(n) // so that it need not grow when a later window has more values
	if err := l.take(values, nil); err != nil {
		return err
	}
	width := l.leaf.typ.Layout().Width()
	data := vector.BytesOf(scratch(&l.spread, (n*width+7)/8))[:n*width]
	if width == 4 {
		kernel.Spread(elements[uint32](data), nulls, vector.Values[uint32](l.out), defined, 0)
	} else {
		kernel.Spread(elements[uint64](data), nulls, vector.Values[uint64](l.out), defined, 0)
	}
	l.out.Len, l.out.Data, l.out.Nulls = n, data, nulls
	return nil
}

// spreadCodes and spreadValues consume so many values, and set out to the entries that have been placed.
func (l *leafReader) spreadCodes(values int) error {
	codes, err := l.takeCodes(values, values+1) // NULLs at the end have the place after the last
	if err != nil {
		return err
	}
	index, nulls, null := scratch(&l.index, len(l.places)), vector.BytesOf(l.nulls), uint32(l.dictionary.count)
	for i, place := range l.places {
		index[i] = codes[place] ^ (codes[place]^null)&-uint32(nulls[i])
	}
	l.out.SetIndexed(&l.dictionary.base, index)
	return nil
}

// takeCodes consumes so many values, and returns their codes in scratch memory with more room. It gives NULL a code too.
func (l *leafReader) takeCodes(values, room int) ([]uint32, error) {
	codes := scratch(&l.unpackedCodes, room)
	if err := l.codes.read(codes[:values]); err != nil {
		return codes, err
	}
	if err := l.dictionary.check(codes[:values]); err != nil {
		return codes, err
	}
	l.next += values
	return codes, l.dictionary.addNull()
}

func (l *leafReader) spreadValues(values int) error {
	places, nulls := l.places, l.nulls
	for i := len(places) - 1; i >= 0 && int(places[i]) == values; i-- {
		places[i] = 0 // any other NULL takes the next value
	}
	if values == 0 {
		l.out.Reset(len(places))
		clear(l.out.Data)
	} else if err := l.take(values, places); err != nil {
		return err
	}
	if l.leaf.typ.Layout() == types.LayoutView { // that value may be large, and costly to work on
		views := vector.Values[vector.View](l.out)
		for i, null := range nulls {
			if null {
				views[i] = vector.View{}
			}
		}
	}
	if l.out.Nulls == nil {
		l.out.Nulls = nulls
	}
	return nil
}
