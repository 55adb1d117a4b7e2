package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unicode/utf8"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// lengthSize is the size of the length before each PLAIN byte array.
const lengthSize = 4

var errTooFewValues = corrupt("a page has fewer values than its header says")

// plain gives random access to the PLAIN values of a page.
type plain struct {
	*workspace
	leaf    *node
	data    []byte   // with capacity for the padding
	offsets []uint32 // of each byte array's length, and of the end
	buffers [1][]byte

	countDigits  bool // of decimals, on whose precision arithmetic relies to rule out overflow
	offsetBuffer buffer
}

// reset checks that data holds count values, and finds them.
func (p *plain) reset(data []byte, count int) error {
	p.data = data
	if count > len(data)/max(p.leaf.width, 1) {
		return errTooFewValues
	}
	if p.leaf.accepts != nil && !p.leaf.accepts(data[:count*p.leaf.width]) {
		if p.leaf.anyUnit {
			return fmt.Errorf(`a timestamp does not fit %s: pass coerce_int96_timestamp_unit="us"`, p.leaf.typ)
		}
		return fmt.Errorf("a value does not fit %s, the type that the file's Arrow schema gives it", p.leaf.typ)
	}
	if p.leaf.width > 0 {
		return nil
	}
	block, err := p.offsetBuffer.reserve(p.account, 4*(count+1))
	if err != nil {
		return err
	}
	p.offsets = elements[uint32](block)
	if !findByteArrays(p.offsets, data) {
		return errTooFewValues
	}
	return nil
}

// checkText checks the values at index if they are few, and otherwise all n. It brings them into cache for their readers.
func (p *plain) checkText(first, n int, index []uint32) error {
	valid := true
	if index != nil && len(index)*sparseRatio <= n {
		for _, at := range index {
			start, end := p.bounds(first + int(at))
			valid = valid && utf8.Valid(p.data[start:end])
		}
	} else {
		valid = kernel.ValidUTF8(p.data[p.offsets[first]:p.offsets[first+n]])
	}
	if !valid {
		return errors.New("the text is not valid UTF-8")
	}
	return nil
}

// findByteArrays fills offsets, and reports whether the values are all within data. It overwrites their
// lengths with zeros, so that a stretch of values is valid UTF-8 exactly if each value is.
func findByteArrays(offsets []uint32, data []byte) bool {
	const ahead = 2048 // each length leads to the next, so only a load that waits for none can hide their cache misses
	at, last, touched := 0, len(offsets)-1, byte(0)
	for i := range offsets[:last] {
		if at+lengthSize > len(data) {
			return false
		}
		length := data[at : at+lengthSize : at+lengthSize]
		offsets[i], touched = uint32(at), touched+data[min(at+ahead, len(data)-1)]
		at += lengthSize + int(binary.LittleEndian.Uint32(length))
		binary.LittleEndian.PutUint32(length, 0)
	}
	runtime.KeepAlive(touched)
	offsets[last] = uint32(at)
	return at <= len(data)
}

// bounds returns where a value starts and ends in data.
func (p *plain) bounds(i int) (start, end int) {
	if width := p.leaf.width; width > 0 {
		return i * width, (i + 1) * width
	}
	return int(p.offsets[i]) + lengthSize, int(p.offsets[i+1])
}

// decode makes out a flat vector of the n values from first on, or of those among them at index if that
// is not nil. The vector may borrow the page.
func (p *plain) decode(out *vector.Vector, first, n int, index []uint32) error {
	rows, width := n, p.leaf.width
	if index != nil {
		rows = len(index)
	}
	out.Reset(rows)
	if index == nil && p.leaf.isVerbatim() && isAligned(p.data[first*width:], width) {
		out.Data = p.data[first*width : (first+n)*width]
		return p.checkDigits(out)
	}
	return p.decodeTo(out, first, n, index)
}

func (p *plain) checkDigits(out *vector.Vector) error {
	if !p.countDigits {
		return nil
	}
	isTooLong := func(value types.Int128) bool { return !value.HasDigits(int(out.Type.Precision)) }
	var found bool
	if out.Type.Layout() == types.LayoutInt128 {
		found = slices.ContainsFunc(vector.Values[types.Int128](out), isTooLong)
	} else {
		limit := int64(types.Pow10(int(out.Type.Precision)).Lo)
		found = slices.ContainsFunc(vector.Values[int64](out), func(value int64) bool { return value >= limit || value <= -limit })
	}
	if found {
		return corrupt("a value is too large for %s", out.Type)
	}
	return nil
}

// isVerbatim reports whether a leaf's PLAIN values are a vector's elements as they are.
func (n *node) isVerbatim() bool {
	return n.convert == nil && !n.isBytes() && n.typ.Kind != types.KindNull
}

func (n *node) isBytes() bool {
	return n.physical == spec.ByteArray || n.physical == spec.FixedLenByteArray
}

// decodeTo is decode for a vector that has its elements already.
func (p *plain) decodeTo(out *vector.Vector, first, n int, index []uint32) error {
	leaf := p.leaf
	switch {
	case leaf.typ.Kind == types.KindNull:
		for row := range out.Len {
			out.SetNull(row)
		}
	case leaf.convert != nil:
		stored := p.data[first*leaf.width : (first+n)*leaf.width]
		if index != nil {
			stored = gather(scratch(&p.gathered, len(index)*leaf.width+padding)[:len(index)*leaf.width], stored, index, leaf.width)
		}
		leaf.convert(out.Data, stored)
	case leaf.isVerbatim() && index == nil:
		copy(out.Data, p.data[first*leaf.width:(first+n)*leaf.width])
	case leaf.isVerbatim():
		gather(out.Data, p.data[first*leaf.width:(first+n)*leaf.width], index, leaf.width)
	case leaf.typ.Kind == types.KindDecimal:
		if err := p.decimals(out, first, index); err != nil {
			return err
		}
	default:
		if leaf.typ.Kind == types.KindString && leaf.width == 0 {
			if err := p.checkText(first, n, index); err != nil {
				return err
			}
		}
		p.buffers[0] = p.data
		out.ShareBuffers(p.buffers[:])
		p.views(elements[[2]uint64](out.Data), first, index)
	}
	return p.checkDigits(out)
}

func gather(dst, src []byte, index []uint32, width int) []byte {
	switch width {
	case 1:
		kernel.Gather(dst, src, index)
	case 4:
		kernel.Gather(elements[uint32](dst), elements[uint32](src), index)
	case 8:
		kernel.Gather(elements[uint64](dst), elements[uint64](src), index)
	default:
		for i, at := range index {
			copy(dst[i*width:][:width], src[int(at)*width:])
		}
	}
	return dst
}

func (p *plain) decimals(out *vector.Vector, first int, index []uint32) error {
	wide, narrow := vector.Values[types.Int128](out), vector.Values[int64](out)
	isWide := out.Type.Layout() == types.LayoutInt128
	for row := range out.Len {
		at := row
		if index != nil {
			at = int(index[row])
		}
		start, end := p.bounds(first + at)
		switch value, ok := fromBigEndian(p.data[start:end]); {
		case ok && isWide:
			wide[row] = value
		case ok && value.IsInt64():
			narrow[row] = int64(value.Lo)
		default:
			return corrupt("a value is too large for %s", out.Type)
		}
	}
	return nil
}

func (p *plain) views(views [][2]uint64, first int, index []uint32) {
	data := p.data[:len(p.data)+padding]
	if index == nil && p.leaf.width == 0 {
		start := p.offsets[first]
		for i, end := range p.offsets[first+1:][:len(views)] {
			views[i][0], views[i][1] = vector.ViewWords(data, uint64(start)+lengthSize, uint64(end-start-lengthSize))
			start = end
		}
		return
	}
	for i := range views {
		at := i
		if index != nil {
			at = int(index[i])
		}
		start, end := p.bounds(first + at)
		views[i][0], views[i][1] = vector.ViewWords(data, uint64(start), uint64(end-start))
	}
}
