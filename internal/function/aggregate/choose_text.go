package aggregate

import (
	"bytes"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// seenBit is set in the length of a group's view once it has a value. No value is that long.
	seenBit = vector.MaxValueLen + 1
	// Blocks of long values double between these sizes, so that few groups take little memory.
	minTextBlock, maxTextBlock = 1 << 10, 256 << 10
)

// textChooser chooses among text or binary values. A group's state is a view into blocks of the chooser's
// own, so results are not copied. Replaced values leave garbage there, which compact keeps in proportion.
type textChooser struct {
	states[vector.View]
	nonNull nonNull[vector.View]
	choice  choice

	blocks        [][]byte
	filled        int // bytes in use in the last block
	live, garbage int // bytes of long values, kept and replaced
}

func (c *textChooser) offer(groups []uint32, v *vector.Vector) {
	groups, views := c.nonNull.rows(groups, v)
	items := c.array.Items
	for row := range views {
		view, kept := &views[row], &items[groupOf(groups, row)]
		if kept.Len&seenBit != 0 {
			if c.choice == earliest {
				continue
			}
			order := kernel.ComparePrefixes(view, kept)
			if order == 0 {
				plain := unmarked(*kept)
				order = bytes.Compare(view.Bytes(v.Buffers), plain.Bytes(c.blocks))
			}
			if !c.choice.prefers(order) {
				continue
			}
		}
		c.replace(kept, view, v.Buffers)
	}
}

func unmarked(view vector.View) vector.View {
	view.Len &^= seenBit
	return view
}

// storedLen is how many bytes of a block a group's value takes.
func storedLen(view vector.View) int {
	if n := int(view.Len &^ seenBit); n > vector.MaxInline {
		return n
	}
	return 0
}

func (c *textChooser) replace(kept, view *vector.View, buffers [][]byte) {
	had, need := storedLen(*kept), storedLen(*view)
	next := *view
	switch {
	case need > had:
		next.Buffer, next.Offset = c.store(view.Bytes(buffers))
		c.garbage += had
	case need > 0:
		next.Buffer, next.Offset = kept.Buffer, kept.Offset
		copy(next.Bytes(c.blocks), view.Bytes(buffers))
		fallthrough
	default:
		c.garbage += had - need
	}
	next.Len |= seenBit
	*kept = next
	c.live += need - had
	// Compacting visits every group and copies every value, so it waits for garbage that pays for both.
	if c.garbage > c.live+4*len(c.array.Items)+minTextBlock {
		c.compact()
	}
}

// store copies a value to the end of the blocks.
func (c *textChooser) store(value []byte) (block, offset uint32) {
	size := 0
	if len(c.blocks) > 0 {
		size = len(c.blocks[len(c.blocks)-1])
	}
	if size-c.filled < len(value) {
		fresh := c.account.Alloc(max(len(value), minTextBlock, min(2*size, maxTextBlock)))
		c.blocks, c.filled = append(c.blocks, fresh[:cap(fresh)]), 0
	}
	block, offset = uint32(len(c.blocks)-1), uint32(c.filled)
	c.filled += copy(c.blocks[block][offset:], value)
	return block, offset
}

// compact moves the values that are kept to new blocks, and frees the old ones.
func (c *textChooser) compact() {
	old := c.blocks
	c.blocks, c.filled, c.live, c.garbage = nil, 0, 0, 0
	for i := range c.array.Items {
		if kept := &c.array.Items[i]; storedLen(*kept) > 0 {
			plain := unmarked(*kept)
			kept.Buffer, kept.Offset = c.store(plain.Bytes(old))
			c.live += int(plain.Len)
		}
	}
	for _, block := range old {
		c.account.Free(block)
	}
}

func (c *textChooser) Resize(groups int) {
	shrinks := groups < len(c.array.Items)
	c.states.Resize(groups)
	if shrinks {
		c.compact()
	}
}

func (c *textChooser) Release() { c.Resize(0) }

func (c *textChooser) Finalize(first int, result *vector.Vector) error {
	out := elements[vector.View](result)
	result.ShareBuffers(c.blocks)
	for row, kept := range c.window(first, result) {
		out[row] = unmarked(kept)
		if kept.Len&seenBit == 0 {
			result.SetNull(row)
		}
	}
	return nil
}
