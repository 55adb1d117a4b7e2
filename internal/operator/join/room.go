package join

import (
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/row"
)

// smallPart is the part of its room that a join spends on anything but a table.
const smallPart = 8

// room returns how many bytes the join may hold now: half of what it holds and what is free. So each join of a
// chain leaves room for those after it, and for whatever takes their result.
func (r *run) room() int {
	const least = 64 // a table this much smaller than the limit is never worth spilling
	return int(max((r.account.Used()+r.account.Room())/2, r.account.Limit()/least))
}

// free returns how large a table the join may load now, to join rows that are on disk. It has a floor, because
// with less the join would free little and take far longer.
func (r *run) free() int {
	const least = 16
	return max(r.room()-int(r.account.Used()), int(r.account.Limit()/least))
}

// indexSize returns the most that the index takes of so many rows in so many bytes.
func (r *run) indexSize(rows, size int) int {
	if r.isOrdered() {
		return row.OrderedIndexSize(rows, size)
	}
	return row.HashIndexSize(rows)
}

// fits reports whether there is room for a table of so many rows in so many bytes.
func (r *run) fits(rows, size, room int) bool {
	return size+r.indexSize(rows, size) <= room && !r.query.ForceSpill
}

func (r *run) newPartitions(layout *row.Layout, count, resident int) *row.Partitions {
	parts := row.NewPartitions(layout, r.account, count, resident)
	r.sizeBlocks(parts, r.room()/smallPart)
	return parts
}

// sizeBlocks keeps the blocks that workers are filling within so many bytes.
func (r *run) sizeBlocks(parts *row.Partitions, total int) {
	const smallest = 4 << 10
	size := 1 << (bits.Len(uint(max(total/(len(parts.All())*r.query.Threads), smallest))) - 1)
	first := smallest
	if r.query.ForceSpill { // then even a few rows make several blocks
		first = 1
	}
	parts.SetBlockSizes(first, size)
}

// widenBlocks is for when no table is in memory. Its room then goes to larger blocks, which are cheaper to spill.
func (r *run) widenBlocks(parts *row.Partitions) { r.sizeBlocks(parts, r.room()*2/3) }
