package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/bloom"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// bloomHeaderRoom holds the header of a filter whose length the footer leaves out.
const bloomHeaderRoom = 64

// mayContain returns a test that reads a chunk's Bloom filter when first used, or nil if it has none.
func (p *pruner) mayContain(leaf *node, c *chunk) func(types.Value) bool {
	if c.BloomOffset <= 0 {
		return nil
	}
	var filter bloom.SplitBlockFilter
	loaded := false
	return func(v types.Value) bool {
		stored, ok := leaf.storedForm(v)
		if ok && !loaded {
			filter, loaded = p.readBloom(c), true
		}
		return !ok || len(filter) == 0 || filter.Check(bloom.XXH64{}.Sum64(stored))
	}
}

// readBloom returns nothing for a filter that is damaged or of an unknown kind.
func (p *pruner) readBloom(c *chunk) bloom.SplitBlockFilter {
	at := storage.Range{Offset: c.BloomOffset, Length: int64(c.BloomLength)}
	if at.Length == 0 {
		at.Length = min(bloomHeaderRoom, p.table.Size-at.Offset)
	}
	data := p.read(at)
	var header spec.BloomFilterHeader
	n, err := p.thrift.decode(data, &header)
	_, isBare := header.Compression.Value.(*spec.BloomFilterUncompressed)
	if err != nil || !isBare || header.Algorithm.Value == nil || header.Hash.Value == nil || header.NumBytes%bloom.BlockSize != 0 {
		return nil
	}
	if data = data[n:]; c.BloomLength == 0 {
		data = p.read(storage.Range{Offset: at.Offset + int64(n), Length: int64(header.NumBytes)})
	}
	if len(data) != int(header.NumBytes) {
		return nil
	}
	filter := make(bloom.SplitBlockFilter, len(data)/bloom.BlockSize) // a copy, so that it is aligned
	copy(vector.BytesOf(filter), data)
	return filter
}

// storedForm returns the bytes that a writer hashed for a value, if all values equal to it have the same.
func (n *node) storedForm(v types.Value) ([]byte, bool) {
	switch {
	case n.accepts != nil, n.typ.IsFloat() && (v.Float() == 0 || isNaN(&v)):
	case n.typ.Layout() == types.LayoutView:
		return v.Bytes, true
	case n.physical == spec.Float:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v.Float()))), true
	case n.physical == spec.Int32, n.physical == spec.Int64, n.physical == spec.Double:
		return binary.LittleEndian.AppendUint64(nil, v.Bits.Lo)[:n.width], true
	case n.typ.Kind == types.KindDecimal && n.width > 0 && n.width <= 16:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(v.Bits.Hi)), v.Bits.Lo)[16-n.width:], true
	}
	return nil, false
}
