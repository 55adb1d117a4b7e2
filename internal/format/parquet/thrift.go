package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// Limits on metadata. Parquet's own structures nest 8 deep, and its long lists are of columns and row groups.
const (
	maxThriftDepth = 32
	maxThriftList  = 1 << 20
)

// thriftReader has the library decode Thrift that may be corrupt.
type thriftReader struct {
	bytes   thrift.BytesReader
	decoder *thrift.Decoder
}

// decode fills the struct that into points to, which borrows data, and returns how many bytes it took. The library
// allocates a list as soon as it reads its size and recurses as deep as its input does, so a cursor goes first.
func (r *thriftReader) decode(data []byte, into any) (int, error) {
	c := cursor{data: data}
	r.take(&c, thrift.STRUCT, into)
	return c.at, c.err
}

// take is decode for the value at a cursor.
func (r *thriftReader) take(c *cursor, kind thrift.Type, into any) {
	start := c.at
	if c.skip(kind, 0); c.err != nil {
		return
	}
	if r.decoder == nil {
		r.bytes = new(thrift.CompactProtocol).NewReaderFromBytes(nil)
		r.decoder = thrift.NewDecoder(r.bytes)
	}
	r.bytes.ResetBytes(c.data[start:c.at])
	if err := r.decoder.Decode(into); err != nil {
		c.fail(err)
	}
}

// cursor walks Thrift's compact protocol. After a failure it is at the end, where every struct and list is empty.
type cursor struct {
	data []byte
	at   int
	err  error
}

// field is a field's id and type. Readers skip one that has another type than they know.
type field struct {
	id   int16
	kind thrift.Type
}

func (c *cursor) fail(err error) {
	if c.at = len(c.data); c.err == nil {
		c.err = err
	}
}

func (c *cursor) byte() byte {
	if c.at == len(c.data) {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.at++
	return c.data[c.at-1]
}

func (c *cursor) uint() (value uint64) {
	for i, b := range c.data[c.at:] {
		if value |= uint64(b&0x7f) << (7 * i & 63); b < 0x80 {
			c.at += i + 1
			return value
		}
		if i == binary.MaxVarintLen64-1 {
			c.fail(errors.New("an integer has more than 64 bits"))
			break
		}
	}
	c.fail(io.ErrUnexpectedEOF)
	return 0
}

func (c *cursor) int() int64 {
	zigzag := c.uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (c *cursor) int32() int32 {
	value := c.int()
	if value != int64(int32(value)) {
		c.fail(errors.New("an integer has more than 32 bits"))
	}
	return int32(value)
}

func (c *cursor) bytes(n uint64) []byte {
	if n > uint64(len(c.data)-c.at) {
		c.fail(io.ErrUnexpectedEOF)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at : c.at]
}

// next moves f on to the next field of a struct, and reports false at the struct's end.
func (c *cursor) next(f *field) bool {
	header := c.byte()
	if f.id, f.kind = f.id+int16(header>>4), thrift.Type(header&15); header>>4 == 0 && header != 0 {
		f.id = int16(c.int())
	}
	return header != 0 && c.err == nil
}

// list starts a list, and returns the number and type of its items.
func (c *cursor) list() (int, thrift.Type) {
	header := c.byte()
	size := uint64(header >> 4)
	if size == 15 {
		size = c.uint()
	}
	switch {
	case size > uint64(len(c.data)-c.at):
		c.fail(io.ErrUnexpectedEOF)
	case size > maxThriftList:
		c.fail(fmt.Errorf("a list has more than %d items", maxThriftList))
	default:
		return int(size), thrift.Type(header & 15)
	}
	return 0, thrift.STOP
}

// structs is list for one of structs.
func (c *cursor) structs() int {
	size, kind := c.list()
	if size > 0 && kind != thrift.STRUCT {
		c.fail(fmt.Errorf("a list of structures holds %s", kind))
		return 0
	}
	return size
}

// skip steps over a field's value, which is within depth others.
func (c *cursor) skip(kind thrift.Type, depth int) {
	if depth == maxThriftDepth {
		c.fail(fmt.Errorf("structures nest more than %d deep", maxThriftDepth))
		return
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE: // the type is the value
	case thrift.I8:
		c.byte()
	case thrift.I16, thrift.I32, thrift.I64:
		c.uint()
	case thrift.DOUBLE:
		c.bytes(8)
	case thrift.BINARY:
		c.bytes(c.uint())
	case thrift.LIST:
		size, item := c.list()
		if item == thrift.TRUE || item == thrift.FALSE { // in a list it has a byte
			item = thrift.I8
		} else if size > 0 && (item == thrift.LIST || item == thrift.SET || item == thrift.MAP) {
			c.fail(errors.New("unexpected list of collections"))
		}
		for ; size > 0 && c.err == nil; size-- {
			c.skip(item, depth+1)
		}
	case thrift.STRUCT:
		for f := (field{}); c.skipScalars() && c.next(&f); {
			c.skip(f.kind, depth+1)
		}
	case thrift.SET, thrift.MAP:
		c.fail(errors.New("unexpected set or map"))
	default:
		c.fail(fmt.Errorf("unexpected type %d", kind))
	}
}

// skipScalars steps over the usual fields of a struct in one tight loop, and reports false if it has passed the end.
func (c *cursor) skipScalars() bool {
	data, at := c.data, c.at
	for ; at+1 < len(data); c.at = at {
		header, first := data[at], data[at+1]
		switch kind := thrift.Type(header & 15); {
		case header == 0:
			c.at++
			return false
		case header < 16:
			return true
		case kind == thrift.TRUE || kind == thrift.FALSE:
			at++
		case first < 0x80 && (kind == thrift.I32 || kind == thrift.I64):
			at += 2
		case first < 0x80 && kind == thrift.BINARY && at+2+int(first) <= len(data):
			at += 2 + int(first)
		default:
			return true
		}
	}
	return true
}
