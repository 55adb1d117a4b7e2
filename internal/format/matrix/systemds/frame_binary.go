package systemds

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A frame's block has for its key the number of its first row, from 1. Its value is its rows, its columns and whether
// it is plain. Each column then has its type, its name and attributes unless the block is plain, and an array.
const (
	frameKeyBytes = 8
	blockRows     = 1000 // of those that are written, as SystemDS has them

	// A split is as many blocks as stay within these.
	splitRows  = 1 << 17
	splitBytes = 16 << 20
)

// binaryFrame is a table that knows where its blocks are, and reads each when a column of it is asked for.
type binaryFrame struct {
	storage    *storage.Client
	schema     types.Schema
	attributes []Attributes
	splits     []frameSplit
}

type frameSplit struct {
	blocks      []frameBlock
	rows, bytes int64
}

type frameBlock struct {
	record
	first int64
	rows  int
}

func (s *source) openBinaryFrame() (*binaryFrame, error) {
	t := &binaryFrame{storage: s.env.Storage}
	var blocks []frameBlock
	err := s.eachRecord(frameClass, frameKeyBytes, func(q *sequence, key *decoder, at record) error {
		b := frameBlock{record: at, first: key.int64()}
		if b.rows = key.int32(); b.rows < 0 || at.size < 4 {
			return damaged("a block has no number of rows")
		}
		if blocks = append(blocks, b); b.first != 1 || b.rows == 0 && t.schema != nil {
			return nil
		}
		if err := s.env.Pool.Account("reading a frame").Require(int(at.size)); err != nil {
			return err
		}
		data, err := q.read(at.offset, at.size)
		t.schema, t.attributes = nil, nil
		return cmp.Or(err, eachColumn(data, t.describe))
	})
	if err != nil {
		return nil, err
	}
	return t, s.named(t.arrange(blocks, &s.sidecar))
}

func (t *binaryFrame) describe(_ int, field types.Field, attributes Attributes) *vector.Vector {
	t.schema, t.attributes = append(t.schema, field), append(t.attributes, attributes)
	return nil
}

// arrange puts the blocks in order, and into splits.
func (t *binaryFrame) arrange(blocks []frameBlock, c *sidecar) error {
	blocks = slices.DeleteFunc(blocks, func(b frameBlock) bool { return b.rows == 0 })
	slices.SortFunc(blocks, func(a, b frameBlock) int { return cmp.Compare(a.first, b.first) })
	var rows int64
	for _, b := range blocks {
		if b.first != rows+1 {
			return damaged("a block should begin at row %d, but the next begins at row %d", rows+1, b.first)
		}
		if last := len(t.splits) - 1; last < 0 || t.splits[last].rows >= splitRows || t.splits[last].bytes >= splitBytes {
			t.splits = append(t.splits, frameSplit{})
		}
		last := &t.splits[len(t.splits)-1]
		last.blocks, last.rows, last.bytes, rows = append(last.blocks, b), last.rows+int64(b.rows), last.bytes+b.size, rows+int64(b.rows)
	}
	if t.schema == nil {
		return damaged("it has no first block")
	}
	return cmp.Or(agree("rows", c.Rows, rows), agree("columns", c.Columns, int64(len(t.schema))))
}

// eachColumn decodes a block. For each column, target returns the vector to fill with it, or nil to pass over it.
func eachColumn(data []byte, target func(column int, field types.Field, attributes Attributes) *vector.Vector) error {
	d := &decoder{data: data}
	rows, columns, isPlain := d.int32(), d.int32(), d.int8() != 0
	if rows < 0 || columns < 1 || columns > min(len(data), matrix.MaxTableColumns) {
		return damaged("a block is %d by %d, and the limit is %d columns", rows, columns, matrix.MaxTableColumns)
	}
	for i := 0; i < columns && d.err == nil; i++ {
		kind, name, attributes := d.int8(), "", noAttributes
		if !isPlain {
			name, attributes = string(d.utf(nil)), Attributes{d.int64(), string(d.utf(nil))}
		}
		place := max(kind, -kind) - 1
		if place < 0 || place >= len(valueTypes) {
			return cmp.Or(d.err, damaged("column %d has the unknown type %d", i+1, kind))
		}
		v := target(i, types.Field{Name: cmp.Or(name, matrix.ColumnName(i)), Type: valueTypes[place].is}, attributes)
		if kind > 0 && rows > 0 {
			d.array(v, rows, 0)
		} else if v != nil {
			v.Reset(0)
			padWithNulls(v, rows)
		}
	}
	return d.end()
}

func (t *binaryFrame) Schema() types.Schema { return t.schema }
func (t *binaryFrame) Splits() int          { return len(t.splits) }
func (t *binaryFrame) Exact() bool          { return true }
func (t *binaryFrame) Rows(split int) int64 { return t.splits[split].rows }

func (t *binaryFrame) Stats(split, _ int) format.Stats {
	return format.Stats{Nulls: -1, Bytes: t.splits[split].bytes / int64(len(t.schema))}
}

func (t *binaryFrame) NewReader(request format.Request) format.Reader {
	r := &frameReader{table: t, request: request, columns: make([]*frameColumn, len(t.schema))}
	for _, column := range request.Columns {
		r.columns[column] = &frameColumn{decoded: vector.New(types.Null), window: vector.New(t.schema[column].Type)}
	}
	return r
}

type frameReader struct {
	table   *binaryFrame
	request format.Request
	columns []*frameColumn // by place in the table; nil if not requested

	blocks   []frameBlock // the rest of the split, from the one that holds the window
	from, to int          // the window, as rows of that block
	loaded   bool
	file     *sequence
	index    []uint32
}

type frameColumn struct {
	decoded *vector.Vector // in the block's own type
	values  *vector.Vector // in the table's
	window  *vector.Vector
}

func (r *frameReader) Seek(split int) error {
	r.blocks, r.to, r.loaded = r.table.splits[split].blocks, 0, false
	return nil
}

func (r *frameReader) Next(maxRows int) (int, error) {
	if r.to == r.blocks[0].rows {
		if len(r.blocks) == 1 {
			return 0, r.verify()
		}
		r.blocks, r.to, r.loaded = r.blocks[1:], 0, false
	}
	b := r.blocks[0]
	r.from, r.to = r.to, min(b.rows, r.to+vector.RowsWithin(maxRows, int(b.size)/b.rows))
	return r.to - r.from, nil
}

func (r *frameReader) verify() error {
	if r.file == nil {
		return nil
	}
	if err := r.file.reader.Verify(); err != nil {
		return fmt.Errorf("%s: %w", r.file.Path, err)
	}
	return nil
}

func (r *frameReader) Column(i int, sel []uint32) (*vector.Vector, error) {
	if b := r.blocks[0]; !r.loaded {
		if err := r.load(b); err != nil {
			return nil, cmp.Or(r.verify(), fmt.Errorf("%s: byte %d: %w", b.file.Path, b.offset, err))
		}
		r.loaded = true
	}
	if sel == nil {
		sel = vector.Sequence(0, r.to-r.from)
	}
	r.index = r.index[:0]
	for _, row := range sel {
		r.index = append(r.index, row+uint32(r.from))
	}
	c := r.columns[r.request.Columns[i]]
	c.window.Gather(c.values, r.index)
	return c.window, nil
}

func (r *frameReader) load(b frameBlock) error {
	const cellBytes = 17 // the widest element, and its NULL flag
	if err := r.request.Account.Require(int(2*b.size) + cellBytes*b.rows*len(r.request.Columns)); err != nil {
		return err
	}
	if r.file == nil || r.file.Path != b.file.Path {
		r.Close()
		reader, err := r.table.storage.Open(r.request.Context, *b.file)
		if err != nil {
			return err
		}
		r.file = &sequence{File: *b.file, reader: reader}
	}
	data, err := r.file.read(b.offset, b.size)
	if shape := (decoder{data: data}); err == nil && (shape.int32() != b.rows || shape.int32() != len(r.columns)) {
		return damaged("a block has other columns than the first")
	}
	if err = cmp.Or(err, eachColumn(data, r.target)); err != nil {
		return err
	}
	for _, i := range r.request.Columns {
		if err := r.columns[i].conform(); err != nil {
			return fmt.Errorf("column %q: %w", r.table.schema[i].Name, err)
		}
	}
	return nil
}

func (r *frameReader) target(column int, field types.Field, _ Attributes) *vector.Vector {
	c := r.columns[column]
	if c == nil {
		return nil
	}
	c.decoded.Type = field.Type
	return c.decoded
}

// conform gives the block's values the type that the first block has.
func (c *frameColumn) conform() error {
	if c.values = c.decoded; c.decoded.Type.Equal(c.window.Type) {
		return nil
	}
	caster, err := cast.NewCaster(c.decoded.Type, c.window.Type)
	if err == nil && !cast.Lossless(c.decoded.Type, c.window.Type) && c.window.Type.Kind != types.KindString {
		err = fmt.Errorf("it is %s here, but %s in the first block", c.decoded.Type, c.window.Type)
	}
	if err == nil {
		c.values, _, err = caster.Cast(c.decoded)
	}
	return err
}

func (r *frameReader) Close() {
	if r.file != nil {
		_ = r.file.reader.Close() // it was only read
		r.file = nil
	}
}

var errEmptyText = errors.New("SystemDS takes empty text for NULL in this format: make it NULL with nullif(column, ''), or write CSV")

// beginBlocks gathers rows into blocks, each of which has the names.
func (w *frameWriter) beginBlocks() (write func(*vector.Batch) error, end func() error) {
	q, pending := newSequenceWriter(w.Writer, frameKeyClass, frameClass), &vector.Batch{}
	for _, field := range w.schema {
		pending.Columns = append(pending.Columns, vector.New(field.Type))
	}
	var record []byte
	flush := func() (err error) {
		if record, err = w.appendBlock(appendInt64(record[:0], w.Rows+1), pending); err != nil {
			return err
		}
		w.Rows += int64(pending.Len)
		pending.Reset(0)
		return q.add(record, frameKeyBytes)
	}
	write = func(b *vector.Batch) (err error) {
		for from := 0; from < b.Len && err == nil; {
			to := min(b.Len, from+blockRows-pending.Len)
			pending.Append(b, from, to)
			if from = to; pending.Len == blockRows || pending.Size(0, pending.Len) >= splitBytes {
				err = flush()
			}
		}
		return err
	}
	return write, func() error {
		if pending.Len == 0 && w.Rows > 0 {
			return nil
		}
		return flush()
	}
}

func (w *frameWriter) appendBlock(dst []byte, b *vector.Batch) (_ []byte, err error) {
	dst = append(appendInt32(appendInt32(dst, b.Len), len(b.Columns)), 0)
	for i, column := range b.Columns {
		dst, err = appendUTF(append(dst, byte(w.kinds[i]+1)), []byte(w.schema[i].Name))
		if err == nil {
			dst, err = appendUTF(appendInt64(dst, w.attributes[i].Distinct), []byte(w.attributes[i].Missing))
		}
		row := 0
		if err == nil && b.Len > 0 {
			dst, row, err = appendArray(dst, valueTypes[w.kinds[i]].tag, column)
		}
		if err != nil {
			return nil, w.failAt(row, i, err)
		}
	}
	return dst, nil
}
