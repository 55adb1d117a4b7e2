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

// spreadCodes and spreadValues consume so many values, and set out to the entries that have been placed.
func (l *leafReader) spreadCodes(values int) error {
	codes := scratch(&l.unpackedCodes, values+1) // NULLs at the end have the place after the last
	if err := l.codes.read(codes[:values]); err != nil {
		return err
	}
	if err := l.dictionary.check(codes[:values]); err != nil {
		return err
	}
	l.next += values
	index, nulls, null := scratch(&l.index, len(l.places)), vector.BytesOf(l.nulls), uint32(l.dictionary.count)
	for i, place := range l.places {
		index[i] = codes[place] ^ (codes[place]^null)&-uint32(nulls[i])
	}
	l.out.SetIndexed(&l.dictionary.base, index)
	return l.dictionary.addNull()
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
