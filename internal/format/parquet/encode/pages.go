package encode

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// sealedChunk is the finished pages of a chunk, and what the footer and the page index will say of them.
// Its offsets count from its own start until it is written.
type sealedChunk struct {
	leaf   *leaf
	noRoom bool // the leaf could not hold a value, so the chunk is of no use

	blocks    [][]byte // of the pages
	meta      chunkMeta
	rows      int64
	locations []spec.PageLocation
	summaries []summary
	index     []byte // the encoded column index, if it can have one
}

// summary is the statistics of a page.
type summary struct {
	least, most bound
	nulls, nans int64
	empty       bool // it has no values
}

func (l *leaf) summarize(p page, plain []byte, nans int64) summary {
	s := summary{nulls: int64(p.entries - p.values), nans: nans, empty: p.values == 0}
	if !s.empty && l.order != nil {
		s.least, s.most = l.order.bounds(plain)
	}
	return s
}

func (l *leaf) isFloat() bool { return l.physical() == spec.Float || l.physical() == spec.Double }

func countNaNs(l *leaf, plain []byte) int64 {
	switch l.physical() {
	case spec.Float:
		return countNaNsOf(elements[float32](plain))
	case spec.Double:
		return countNaNsOf(elements[float64](plain))
	}
	return 0
}

func countNaNsOf[T types.Float](values []T) (n int64) {
	for _, value := range values {
		if math.IsNaN(float64(value)) {
			n++
		}
	}
	return n
}

func (c *sealedChunk) addDictionaryPage(w *chunk, count int, body []byte) error {
	dictionary := spec.DictionaryPageHeader{NumValues: int32(count), Encoding: spec.Plain}
	err := c.addPage(w, pageHeader{Type: spec.DictionaryPage, Dictionary: thrift.New(dictionary)}, body)
	c.meta.DataOffset, c.meta.Statistics.Distinct = c.meta.CompressedSize, int64(count)
	return err
}

func (c *sealedChunk) addDataPage(w *chunk, p page, encoding spec.Encoding, body []byte, s summary) error {
	at := c.meta.CompressedSize
	err := c.addPage(w, pageHeader{Type: spec.DataPage, Data: dataHeader{int32(p.entries), encoding, spec.RLE, spec.RLE}}, body)
	c.locations = append(c.locations, spec.PageLocation{Offset: at, CompressedPageSize: int32(c.meta.CompressedSize - at), FirstRowIndex: c.rows})
	c.summaries, c.rows = append(c.summaries, s), c.rows+int64(p.rows)
	if c.meta.Entries += int64(p.entries); c.leaf.width == 0 {
		c.meta.Sizes.UnencodedByteArrayDataBytes += int64(p.plainSize - lengthSize*p.values)
	}
	return err
}

// maxPageSize leaves room, within the format's limit, for a page to grow when it is compressed.
const maxPageSize = math.MaxInt32 / 4 * 3

func (c *sealedChunk) addPage(w *chunk, header pageHeader, body []byte) error {
	if len(body) > maxPageSize {
		return fmt.Errorf("a row of %d bytes is more than a Parquet page can hold", len(body))
	}
	room := w.account.Alloc(compressedBound(len(body)))
	defer func() { w.account.Free(room) }()
	stored, err := compress(w.leaf.codec, room, body)
	if err != nil {
		return err
	}
	header.UncompressedSize, header.CompressedSize = int32(len(body)), int32(len(stored))
	header.Checksum = int32(crc32.ChecksumIEEE(stored))
	head, err := marshal(&header)
	if err != nil {
		return err
	}
	if len(stored) > max(largePage, len(room)/2) && &stored[0] == &room[0] {
		c.blocks, room = append(c.blocks, append(w.account.Alloc(len(head))[:0], head...), room[:len(stored)]), nil
	} else {
		c.blocks = append(c.blocks, append(append(w.account.Alloc(len(head) + len(stored))[:0], head...), stored...))
	}
	c.meta.Codec = w.leaf.codec
	c.meta.UncompressedSize += int64(len(head) + len(body))
	c.meta.CompressedSize += int64(len(head) + len(stored))
	return nil
}

func (c *sealedChunk) release(account *memory.Account) {
	for _, block := range c.blocks {
		account.Free(block)
	}
	c.blocks = nil
}

// describe completes the metadata, once all pages are there.
func (c *sealedChunk) describe() (err error) {
	m, pages := &c.meta, int32(len(c.locations))
	m.Type, m.Path, m.Encodings = c.leaf.physical(), c.leaf.path, []spec.Encoding{spec.Plain, spec.RLE}
	m.PageEncodings = []spec.PageEncodingStats{{PageType: spec.DataPage, Encoding: spec.Plain, Count: pages}}
	if m.DataOffset > 0 {
		m.Encodings = append(m.Encodings, spec.RLEDictionary)
		m.PageEncodings = []spec.PageEncodingStats{
			{PageType: spec.DictionaryPage, Encoding: spec.Plain, Count: 1},
			{PageType: spec.DataPage, Encoding: spec.RLEDictionary, Count: pages},
		}
	}
	var nulls, nans int64
	for _, s := range c.summaries {
		nulls, nans = nulls+s.nulls, nans+s.nans
	}
	if m.Statistics.Nulls = thrift.New(nulls); c.leaf.isFloat() {
		m.Statistics.NaNs = thrift.New(nans)
	}
	if c.leaf.order != nil && !slices.ContainsFunc(c.summaries, func(s summary) bool { return !s.empty && s.most.value == nil }) {
		c.setBounds()
		c.index, err = marshal(c.columnIndex())
	}
	c.summaries = nil
	return err
}

func (c *sealedChunk) setBounds() {
	var least, most bound
	for _, s := range c.summaries {
		if !s.empty && (least.value == nil || c.leaf.order.compare(s.least.value, least.value) < 0) {
			least = s.least
		}
		if !s.empty && (most.value == nil || c.leaf.order.compare(s.most.value, most.value) > 0) {
			most = s.most
		}
	}
	if stats := &c.meta.Statistics; least.value != nil {
		stats.Min, stats.MinExact, stats.Max, stats.MaxExact = least.value, thrift.New(!least.shortened), most.value, thrift.New(!most.shortened)
	}
}

func (c *sealedChunk) columnIndex() *columnIndex {
	index := &columnIndex{Order: spec.Unordered}
	for _, s := range c.summaries {
		index.NullPages, index.Nulls = append(index.NullPages, s.empty), append(index.Nulls, s.nulls)
		index.Min, index.Max = append(index.Min, s.least.value), append(index.Max, s.most.value)
	}
	if c.leaf.isFloat() { // a chunk with a NaN has no index
		index.NaNs = make([]int64, len(c.summaries))
	}
	return index
}
