package parquet

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// maxRowEntries limits the elements under one row, since a few bytes of levels can claim billions.
const maxRowEntries = 1 << 26

var (
	errTooFewRows = corrupt("the values end before the rows do")
	errBadLevels  = corrupt("the levels of a nested column contradict each other")
)

// shred is one leaf's part of a window of a nested column. A row may go on from one page to the next, so
// the values are copies.
type shred struct {
	repetitions, definitions []uint32
	values                   *vector.Vector // a row for each entry that is in the innermost list
	slots                    []uint32
	size                     int // in bytes
}

// advance passes the entries of some rows to consume, a part of a page at a time.
func (l *leafReader) advance(rows int, consume func(entries int) error) error {
	l.row += int64(rows)
	for rows > 0 || l.leaf.repetition > 0 {
		if l.left == 0 {
			if l.unseen == 0 || l.locations != nil && l.offset == l.end {
				break
			}
			if err := l.nextPage(); err != nil {
				return err
			}
		}
		if err := l.load(); err != nil {
			return err
		}
		limit := min(l.left, vector.BatchRows)
		entries, started, err := l.repetitions.scan(0, rows, limit)
		if err == nil && entries > 0 {
			err = consume(entries)
		}
		if rows -= started; err != nil || entries < limit {
			return err
		}
	}
	if rows > 0 {
		return errTooFewRows
	}
	return nil
}

// readShred fills the shred with the n rows from row on.
func (l *leafReader) readShred(row int64, n int) error {
	if err := l.seek(row); err != nil {
		return err
	}
	s := &l.shred
	s.repetitions, s.definitions = s.repetitions[:0], s.definitions[:0]
	s.values.Reset(0)
	s.size = 0
	return l.advance(n, l.appendEntries)
}

func (l *leafReader) appendEntries(n int) error {
	s := &l.shred
	first := len(s.definitions)
	if first > maxRowEntries {
		return fmt.Errorf("a row has more than %d elements", maxRowEntries)
	}
	s.repetitions, s.definitions = slices.Grow(s.repetitions, n)[:first+n], slices.Grow(s.definitions, n)[:first+n]
	repetitions, definitions := s.repetitions[first:], s.definitions[first:]
	l.left -= n
	if err := l.repetitions.read(repetitions); err != nil {
		return err
	}
	if err := l.definitions.read(definitions); err != nil {
		return err
	}
	if kernel.Max(repetitions) > l.leaf.repetition || s.repetitions[0] != 0 {
		return errBadLevels
	}
	slots := kernel.SelectConstant(scratch(&s.slots, n+kernel.Slack), types.Ge, definitions, l.leaf.exists)
	if len(slots) == n {
		slots = nil
	}
	if err := l.setDefined(definitions); err != nil {
		return err
	}
	if err := l.takeEntries(len(definitions), slots); err != nil {
		return err
	}
	s.size += 8*n + l.out.Size(0, l.out.Len)
	if err := l.account.Require(s.size); err != nil {
		return err
	}
	s.values.Append(l.out, 0, l.out.Len)
	return nil
}

// assembler builds the vector of one node of a nested column from the shreds of its leaves.
type assembler struct {
	node     *node
	shred    *shred // of the first leaf; any would do
	out      *vector.Vector
	children []*assembler
	vectors  []*vector.Vector // the children's
	unread   []*vector.Vector // those among them that are not wanted, and so are all NULL
	starts   []uint32         // the entry at which each row starts
	spans    []vector.Span
	nulls    []bool
}

// newAssembler takes the readers of the node's leaves.
func newAssembler(n *node, leaves []*leafReader) *assembler {
	a := &assembler{node: n, shred: &leaves[0].shred, out: &vector.Vector{Type: n.typ}}
	if n.isLeaf() {
		a.out = vector.New(n.typ)
		a.shred.values = a.out
	}
	for i, child := range n.children {
		if child == nil {
			a.vectors = append(a.vectors, vector.New(n.typ.Fields[i].Type))
			a.unread = append(a.unread, a.vectors[i])
			continue
		}
		built := newAssembler(child, leaves)
		a.children, a.vectors = append(a.children, built), append(a.vectors, built.out)
		leaves = leaves[len(child.leaves):]
	}
	a.vectors = a.vectors[:len(n.typ.Fields)] // a struct with no fields has a placeholder
	return a
}

// assemble builds out, which must come to have the given number of rows.
func (a *assembler) assemble(rows int) error {
	childRows := rows
	if !a.node.isLeaf() {
		a.out.Children = a.vectors
		a.findRows()
		if a.node.typ.Kind != types.KindStruct {
			childRows = a.findSpans()
		}
	}
	if a.out.Len != rows {
		return errBadLevels
	}
	if err := a.checkSizes(); err != nil {
		return err
	}
	for _, field := range a.unread {
		if field.Len != rows {
			field.Reset(rows)
			for row := range rows {
				field.SetNull(row)
			}
		}
	}
	for _, child := range a.children {
		if err := child.assemble(childRows); err != nil {
			return err
		}
	}
	return nil
}

// checkSizes holds a fixed-size list to its size, which only the stored schema gives.
func (a *assembler) checkSizes() error {
	if t := a.node.typ; t.Kind == types.KindFixedList {
		for row, span := range a.spans {
			if int32(span.Len) != t.Size && !a.nulls[row] {
				return corrupt("a list has %d elements, where the file's Arrow schema says %s", span.Len, t)
			}
		}
	}
	return nil
}

// findRows sets starts, and out's length and NULLs.
func (a *assembler) findRows() {
	at, repetitions := a.node.levels, a.shred.repetitions
	candidates := kernel.SelectConstant(scratch(&a.starts, len(repetitions)+kernel.Slack), types.Le, repetitions, at.repetition)
	starts, nulls := candidates[:0], a.nulls[:0]
	for _, entry := range candidates {
		if definition := a.shred.definitions[entry]; definition >= at.exists {
			starts, nulls = append(starts, entry), append(nulls, definition < at.definition)
		}
	}
	a.starts, a.nulls, a.out.Len, a.out.Nulls = starts, nulls, len(nulls), nil
	if slices.Contains(nulls, true) {
		a.out.Nulls = nulls
	}
}

// findSpans sets a list's elements, and returns how many rows its child has.
func (a *assembler) findSpans() int {
	repetitions, definitions, inside := a.shred.repetitions, a.shred.definitions, a.node.inList()
	item := a.children[0]
	allItems := item.node.isLeaf() && item.out.Len == len(repetitions) // no list is NULL or empty
	spans, items := scratch(&a.spans, len(a.starts)), uint32(0)
	for row, start := range a.starts {
		end := uint32(len(repetitions))
		if row+1 < len(a.starts) {
			end = a.starts[row+1]
		}
		length := end - start
		for entry := start; entry < end && !allItems; entry++ {
			if repetitions[entry] > inside.repetition || definitions[entry] < inside.exists {
				length--
			}
		}
		spans[row] = vector.Span{Start: items, Len: length}
		items += length
	}
	a.out.Data = vector.BytesOf(spans)
	return int(items)
}
