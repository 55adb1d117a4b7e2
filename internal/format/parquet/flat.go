package parquet

import (
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Picking codes one by one beats unpacking them all when at most one in sparseRatio is wanted.
const sparseRatio = 16

// absent is the place of a NULL among a window's values.
const absent = ^uint32(0)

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
	definitions := scratch(&l.unpackedLevels, n)
	if err := l.definitions.read(definitions); err != nil {
		return nil, err
	}
	return l.out, l.takeEntries(definitions, sel)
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

// takeEntries consumes the values of entries that may be NULL, and sets out to the entries in sel, or to all.
func (l *leafReader) takeEntries(definitions, sel []uint32) error {
	if kernel.Max(definitions) > l.leaf.definition {
		return corrupt("a definition level is above its column's highest")
	}
	places := scratch(&l.places, len(definitions)+kernel.Slack)[:len(definitions)]
	if len(kernel.SelectConstant(places, types.Lt, definitions, l.leaf.definition)) == 0 {
		return l.take(len(definitions), sel)
	}
	values := placeValues(places, definitions, l.leaf.definition)
	if sel != nil {
		selected := scratch(&l.selectedPlaces, len(sel))
		kernel.Gather(selected, places, sel)
		places = selected
	}
	if l.coded {
		return l.spreadCodes(values, places)
	}
	return l.spreadValues(values, places)
}

// placeValues gives each entry the number of its value, or absent, and returns how many values there are.
func placeValues(places, definitions []uint32, defined uint32) int {
	places = places[:len(definitions)]
	next := uint32(0)
	for i, definition := range definitions {
		null := uint32(int32(definition-defined) >> 31)
		places[i] = next | null
		next += 1 + null
	}
	return int(next)
}

func (l *leafReader) spreadCodes(values int, places []uint32) error {
	codes := scratch(&l.unpackedCodes, values+1) // absent+1 wraps around to the first
	if err := l.codes.read(codes[1:]); err != nil {
		return err
	}
	if err := l.dictionary.check(codes[1:]); err != nil {
		return err
	}
	l.next += values
	codes[0] = uint32(l.dictionary.count)
	index := scratch(&l.index, len(places))
	for i, place := range places {
		index[i] = codes[place+1]
	}
	l.out.SetIndexed(&l.dictionary.base, index)
	return l.dictionary.addNull()
}

func (l *leafReader) spreadValues(values int, places []uint32) error {
	nulls := scratch(&l.nulls, len(places))
	for i, place := range places {
		nulls[i] = place == absent
		places[i] = place &^ uint32(int32(place)>>31) // a NULL takes the first value
	}
	if values == 0 {
		l.out.Reset(len(places))
		clear(l.out.Data)
	} else if err := l.take(values, places); err != nil {
		return err
	}
	if l.leaf.typ.Layout() == types.LayoutView { // the first value may be large, and costly to work on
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
