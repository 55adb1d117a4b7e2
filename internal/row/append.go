package row

import (
	"cmp"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// writer is the state that a table needs only for adding rows.
type writer struct {
	open                  []openBlock // by partition
	firstBlock, mostBlock int         // or 0 for the usual sizes
	flat                  []*vector.Vector
	encoded               []*vector.Vector
	columns               []*vector.Vector
	refs                  []Ref
	long                  []int // for each row: the size of its long values, then where the next one goes
	buffer                []byte
}

// openBlock is the block that a partition's next rows go to.
type openBlock struct {
	block  *Block
	number int
	filled int // the size of the partition's blocks so far
}

// SetBlockSizes makes each partition's blocks start at one size, and double up to another.
func (t *Table) SetBlockSizes(first, most int) {
	t.writer.firstBlock, t.writer.mostBlock = first, min(most, maxBlock)
}

// Append adds the rows of a batch, and returns their addresses, which are valid until the next call.
// Unless partitions is nil it gives each row's partition, and no block mixes partitions.
func (t *Table) Append(b *vector.Batch, partitions []uint32) []Ref {
	w := &t.writer
	t.prepare(b)
	t.reserve(b.Len, partitions)
	for offset := t.layout.nullsAt; offset < t.layout.nullsAt+(len(w.columns)+7)/8; offset++ {
		fill(t.starts, w.refs, offset, byte(0))
	}
	for i, v := range w.columns {
		if c := t.layout.columns[i]; c.view {
			t.scatterViews(v, c.offset)
		} else {
			scatterElements(t.starts, w.refs, c, v)
		}
		if v.Nulls != nil {
			t.scatterNulls(i, v.Nulls[:b.Len])
		}
	}
	return w.refs
}

// prepare makes each column flat and not nested, and measures each row's long values.
func (t *Table) prepare(b *vector.Batch) {
	w := &t.writer
	for _, columnType := range t.layout.types[len(w.flat):] {
		w.flat, w.encoded = append(w.flat, vector.New(columnType)), append(w.encoded, vector.New(types.Binary))
	}
	w.columns, w.long = w.columns[:0], vector.Resize(w.long, b.Len)
	clear(w.long)
	for i, c := range t.layout.columns {
		v := w.flat[i].Flatten(b.Columns[i])
		if c.nested {
			w.buffer = encodeRows(w.encoded[i], v, w.buffer, func(dst []byte, row int) []byte { return appendValues(dst, v, row, 1) })
			v = w.encoded[i]
		}
		w.columns = append(w.columns, v)
		if c.view {
			for row, view := range vector.Values[vector.View](v) {
				if view.Len > vector.MaxInline && (v.Nulls == nil || !v.Nulls[row]) {
					w.long[row] += int(view.Len)
				}
			}
		}
	}
}

// encodeRows fills dst, a binary vector, with the encoding of each row of src that is not NULL.
func encodeRows(dst, src *vector.Vector, buffer []byte, encode func(dst []byte, row int) []byte) []byte {
	dst.Reset(src.Len)
	for row := range src.Len {
		if src.Nulls != nil && src.Nulls[row] {
			dst.SetNull(row)
			continue
		}
		buffer = encode(buffer[:0], row)
		dst.SetBytes(row, buffer)
	}
	return buffer
}

// reserve finds room for each row and its long values.
func (t *Table) reserve(n int, partitions []uint32) {
	w, width := &t.writer, t.layout.width
	w.refs = vector.Resize(w.refs, n)
	if partitions == nil && len(t.layout.views) == 0 {
		t.reserveInTurn(w.refs)
		return
	}
	if partitions == nil {
		partitions = vector.Zeros(n)
	}
	open, refs, longest := w.open, w.refs, 0
	for row, long := range w.long[:n] {
		partition := int(partitions[row])
		if partition >= len(open) || !open[partition].fits(width+long) {
			t.openBlock(partition, width+long)
			open = w.open
		}
		block := open[partition].block
		refs[row] = newRef(open[partition].number, block.front)
		block.front += width
		block.back -= long
		w.long[row], longest = block.back, max(longest, long)
	}
	t.rows += n
	t.maxRowSize = max(t.maxRowSize, width+longest)
}

// reserveInTurn is reserve for rows of one size and one partition.
func (t *Table) reserveInTurn(refs []Ref) {
	w, width := &t.writer, t.layout.width
	t.rows, t.maxRowSize = t.rows+len(refs), max(t.maxRowSize, width)
	for len(refs) > 0 {
		if len(w.open) == 0 || !w.open[0].fits(width) {
			t.openBlock(0, width)
		}
		block := w.open[0].block
		n, first := min(len(refs), (block.back-block.front)/width), newRef(w.open[0].number, block.front)
		for i := range refs[:n] {
			refs[i] = first + Ref(i*width)
		}
		block.front, refs = block.front+n*width, refs[n:]
	}
}

func (o openBlock) fits(size int) bool { return o.block != nil && o.block.back-o.block.front >= size }

func (t *Table) openBlock(partition, rowSize int) {
	w := &t.writer
	if missing := partition + 1 - len(w.open); missing > 0 {
		w.open = append(w.open, make([]openBlock, missing)...)
	}
	filled, size := w.open[partition].filled, cmp.Or(w.firstBlock, minBlock)
	for 2*size <= filled/blockShare && 2*size <= cmp.Or(w.mostBlock, maxBlock) {
		size *= 2
	}
	size = max(size, rowSize)
	block := &Block{data: t.account.Alloc(size), description: description{size: size, width: t.layout.width, back: size, partition: partition}}
	w.open[partition] = openBlock{block, t.Adopt(block), filled + size}
}

func scatterElements(s starts, refs []Ref, c column, v *vector.Vector) {
	switch c.width {
	case 1:
		scatter(s, refs, c.offset, vector.Values[uint8](v))
	case 2:
		scatter(s, refs, c.offset, vector.Values[uint16](v))
	case 4:
		scatter(s, refs, c.offset, vector.Values[uint32](v))
	case 8:
		scatter(s, refs, c.offset, vector.Values[uint64](v))
	default:
		scatter(s, refs, c.offset, vector.Values[wide](v))
	}
}

// wide is any element of 16 bytes.
type wide struct{ lo, hi uint64 }

func scatter[T any](s starts, refs []Ref, offset int, values []T) {
	values = values[:len(refs)]
	for i, ref := range refs {
		*(*T)(s.field(ref, offset)) = values[i]
	}
}

func fill[T any](s starts, refs []Ref, offset int, value T) {
	for _, ref := range refs {
		*(*T)(s.field(ref, offset)) = value
	}
}

func (t *Table) scatterViews(v *vector.Vector, offset int) {
	w, views := &t.writer, vector.Values[vector.View](v)
	for row, ref := range w.refs {
		stored := (*vector.View)(t.starts.field(ref, offset))
		*stored = views[row]
		if v.Nulls != nil && v.Nulls[row] {
			*stored = vector.View{}
		} else if stored.Len > vector.MaxInline {
			t.storeLong(row, stored, views[row].Bytes(v.Buffers))
		}
	}
}

// storeLong copies a long value of one of the rows being added to its block, and points stored at it.
func (t *Table) storeLong(row int, stored *vector.View, value []byte) {
	w := &t.writer
	stored.Buffer, stored.Offset = 0, uint32(w.long[row])
	w.long[row] += copy(t.buffers[w.refs[row].block()][stored.Offset:], value)
}

func (t *Table) scatterNulls(column int, nulls []bool) {
	offset, mask := t.layout.nullBit(column)
	refs, s, found := t.writer.refs, t.starts, false
	for row := range nullRows(nulls) {
		*(*byte)(s.field(refs[row], offset)) |= mask
		found = true
	}
	if found {
		t.nulls.add(column)
	}
}

// AppendRows adds copies of rows of src, which has the same layout, headers and all.
func (t *Table) AppendRows(src *Table, refs []Ref) {
	w, width := &t.writer, t.layout.width
	w.long = vector.Resize(w.long, len(refs))
	clear(w.long)
	for _, offset := range t.layout.views {
		for row, ref := range refs {
			if view := (*vector.View)(src.starts.field(ref, offset)); view.Len > vector.MaxInline {
				w.long[row] += int(view.Len)
			}
		}
	}
	t.reserve(len(refs), nil)
	for row, ref := range refs {
		copy(unsafe.Slice((*byte)(t.starts.field(w.refs[row], 0)), width), unsafe.Slice((*byte)(src.starts.field(ref, 0)), width))
	}
	for _, offset := range t.layout.views {
		for row, ref := range refs {
			if stored := (*vector.View)(t.starts.field(w.refs[row], offset)); stored.Len > vector.MaxInline {
				t.storeLong(row, stored, src.bytesAt(ref, offset))
			}
		}
	}
	t.nulls |= src.nulls
}
