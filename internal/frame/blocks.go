package frame

import (
	"slices"
	"sort"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// blocks cover a frame's rows once, in order. None is empty.
type blocks []block

// block is some rows of a frame. Its parts lie side by side, and are shared between frames.
type block struct {
	offset, rows int64
	parts        []part
}

// part is neighbouring columns of an origin, from some row of a split on.
type part struct {
	origin       *Origin
	split        int
	from         int64
	first, width int
	casts        []types.Type // that each column goes through, in order
}

func (all blocks) rows() int64 {
	if len(all) == 0 {
		return 0
	}
	return all[len(all)-1].offset + all[len(all)-1].rows
}

// with appends a block, unless it would be empty.
func (all blocks) with(rows int64, parts []part) blocks {
	if rows == 0 {
		return all
	}
	return append(all, block{all.rows(), rows, parts})
}

// from returns the block's parts from one of the frame's rows on.
func (b block) from(row int64) []part {
	if row == b.offset {
		return b.parts
	}
	parts := slices.Clone(b.parts)
	for i := range parts {
		parts[i].from += row - b.offset
	}
	return parts
}

// at returns the block that has a row.
func (all blocks) at(row int64) int {
	return sort.Search(len(all), func(i int) bool { return all[i].offset+all[i].rows > row })
}

// slice returns the rows [from, to).
func (all blocks) slice(from, to int64) (cut blocks) {
	for _, b := range all[all.at(from):] {
		if b.offset >= to {
			break
		}
		first := max(from, b.offset)
		cut = cut.with(min(to, b.offset+b.rows)-first, b.from(first))
	}
	return cut
}

// span is the columns [from, to), and a type to cast them to unless that is nil.
type span struct {
	from, to int
	cast     *types.Type
}

// pick returns the columns in spans.
func (all blocks) pick(spans ...span) (picked blocks) {
	for _, b := range all {
		var parts []part
		for _, s := range spans {
			parts = b.appendSpan(parts, s)
		}
		picked = picked.with(b.rows, parts)
	}
	return picked
}

func (b block) appendSpan(parts []part, s span) []part {
	at := 0
	for _, p := range b.parts {
		from, to := max(s.from-at, 0), min(s.to-at, p.width)
		if at += p.width; from >= to {
			continue
		}
		if p.first, p.width = p.first+from, to-from; s.cast != nil {
			p.casts = append(slices.Clip(p.casts), *s.cast)
		}
		parts = append(parts, p)
	}
	return parts
}

// retype casts the columns whose types differ between two schemas of one length.
func (all blocks) retype(from, to types.Schema) blocks {
	var spans []span
	for i := range to {
		if !from[i].Type.Equal(to[i].Type) {
			spans = append(spans, span{i, i + 1, &to[i].Type})
		} else {
			spans = extend(spans, i)
		}
	}
	return all.pick(spans...)
}

// extend adds a column to spans, as it is.
func extend(spans []span, column int) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].to == column && spans[last].cast == nil {
		spans[last].to++
		return spans
	}
	return append(spans, span{from: column, to: column + 1})
}

// stack returns the rows of each list in turn.
func stack(lists ...blocks) (stacked blocks) {
	for _, b := range slices.Concat(lists...) {
		stacked = stacked.with(b.rows, b.parts)
	}
	return stacked
}

// beside returns the columns of two lists of as many rows. A block ends wherever one of either does.
func beside(left, right blocks) (joined blocks) {
	for len(left) > 0 {
		l, r, row := left[0], right[0], joined.rows()
		end := min(l.offset+l.rows, r.offset+r.rows)
		joined = joined.with(end-row, slices.Concat(l.from(row), r.from(row)))
		if end == l.offset+l.rows {
			left = left[1:]
		}
		if end == r.offset+r.rows {
			right = right[1:]
		}
	}
	return joined
}

// locate returns the part that has one of the frame's columns, and the column's place in the origin.
func (b block) locate(column int) (*part, int) {
	i := 0
	for ; column >= b.parts[i].width; i++ {
		column -= b.parts[i].width
	}
	return &b.parts[i], b.parts[i].first + column
}

// position is a row of an origin.
type position struct {
	origin *Origin
	split  int
	from   int64
}

// need is what a block takes of one origin, from one position on.
type need struct {
	position
	columns []int // places in the origin, each once
	takers  []taker
}

// taker is one of a request's columns.
type taker struct {
	requested, column int // its places in the request and in the origin
	casts             []types.Type
}

// needs groups some of the block's columns by where they come from.
func (b block) needs(columns []int) (needs []need) {
	for i, column := range columns {
		p, place := b.locate(column)
		at := position{p.origin, p.split, p.from}
		n := slices.IndexFunc(needs, func(n need) bool { return n.position == at })
		if n < 0 {
			n, needs = len(needs), append(needs, need{position: at})
		}
		needs[n].columns, needs[n].takers = append(needs[n].columns, place), append(needs[n].takers, taker{i, place, p.casts})
	}
	for i := range needs {
		slices.Sort(needs[i].columns)
		needs[i].columns = slices.Compact(needs[i].columns)
	}
	return needs
}
