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

// newPartitions sizes the blocks so that those which workers are filling take a small part of the room.
func (r *run) newPartitions(layout *row.Layout, count, resident int) *row.Partitions {
	const smallest, largest = 4 << 10, 256 << 10
	size := min(max(r.room()/(smallPart*count*r.query.Threads), smallest), largest)
	size = 1 << (bits.Len(uint(size)) - 1)
	first := size
	if r.query.ForceSpill { // then even a few rows make several blocks
		first = 1
	}
	return row.NewPartitions(layout, r.account, count, resident, first, size)
}
