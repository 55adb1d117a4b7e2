package parquet

import (
	"sort"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// maxUnseenPage is the largest page of text whose average value is taken to be typical, so that it need
// not be read unless a row of it is wanted. At worst the whole page lands in one window.
const maxUnseenPage = 4 * vector.BatchBytes

// isUnbounded reports whether a row of a leaf can be of any size.
func (n *node) isUnbounded() bool { return n.repetition > 0 || n.typ.Layout() == types.LayoutView }

// fit returns how many of the n rows from row on the leaf can give as one window: at least one, and only
// those that start in one page and within budget bytes. It reads the page only if its header leaves doubt.
func (l *leafReader) fit(row int64, n, budget int) (int, error) {
	if l.leaf.repetition == 0 {
		if err := l.locate(row); err != nil {
			return 0, err
		}
		n = min(n, int(l.row+int64(l.left)-row))
		if small, err := l.isSmall(n, budget); small || err != nil {
			return n, err
		}
	}
	if err := l.seek(row); err != nil {
		return 0, err
	}
	if l.left == 0 {
		return 0, errTooFewRows
	}
	entries, rows, err := l.repetitions.scan(0, n, min(l.left, budget/l.leaf.typ.Layout().Width()+1))
	if err != nil || l.leaf.typ.Layout() != types.LayoutView {
		return max(rows, 1), err
	}
	values, err := l.valuesWithin(min(entries, l.count-l.next), budget)
	if err != nil {
		return 0, err
	}
	if entries, _, err = l.definitions.scan(l.leaf.definition, values, entries); err != nil {
		return 0, err
	}
	_, rows, err = l.repetitions.scan(0, n, entries)
	return max(rows, 1), err
}

// isSmall reports whether n entries of the page can be a window without a look at their sizes.
func (l *leafReader) isSmall(n, budget int) (bool, error) {
	entries, encoding := l.page.data()
	switch d := &l.dictionary; {
	case !l.leaf.isUnbounded():
		return true, nil
	case l.leaf.width > 0:
		return n*l.leaf.width <= budget, nil
	case !l.coded:
		size := int(l.page.UncompressedSize)
		return encoding != spec.DeltaByteArray && size <= maxUnseenPage && n*size/entries <= budget, nil
	case !d.found || n*int(d.page.UncompressedSize) <= budget:
		return true, nil
	default:
		err := d.load(&l.pager)
		return n*d.longest <= budget, err
	}
}

// valuesWithin returns how many of the next n text or binary values start within budget bytes.
func (l *leafReader) valuesWithin(n, budget int) (int, error) {
	if n == 0 || l.coded && n*l.dictionary.longest <= budget {
		return n, nil
	}
	if !l.coded {
		first, _ := l.values.bounds(l.next)
		return sort.Search(n, func(i int) bool {
			start, _ := l.values.bounds(l.next + i)
			return start-first > budget
		}), nil
	}
	const step = 64 // codes to look ahead at a time, since a few values may spend the budget
	ahead, views := l.codes, vector.Values[vector.View](&l.dictionary.base)
	for done := 0; done < n; done += step {
		codes := scratch(&l.unpackedCodes, min(step, n-done))
		if err := ahead.read(codes); err != nil {
			return 0, err
		}
		if err := l.dictionary.check(codes); err != nil {
			return 0, err
		}
		for i, code := range codes {
			if budget -= int(views[code].Len); budget < 0 {
				return done + i + 1, nil
			}
		}
	}
	return n, nil
}
