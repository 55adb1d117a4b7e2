package json

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The numbers of the buffers that views point into.
const (
	textBuffer = iota
	arenaBuffer
)

// decoder parses values into columns. Its methods work as a scanner's do.
type decoder struct {
	records
	account *memory.Account
	// arena holds the values that differ from their spelling. None is longer than that, so room for all
	// of the buffer's text is always enough.
	arena        []byte
	elementBytes int   // what the elements of the window's lists take
	outOfMemory  error // ends the scan, where any other failure only makes a record bad
}

// lead is the text from the end of one value, or the start of an object, up to the next value: such as
// `, "name": `. Records tend to repeat it byte for byte, and one comparison then stands in for skipping
// spaces, checking a key and looking it up.
type lead struct {
	field       *column // nil until there is something to predict
	length      int
	words, mask [leadWords]uint64
	rest        []byte // what does not fit in words
}

const leadWords = 3

func (l *lead) learn(field *column, data []byte, from, to int) {
	l.field, l.length = field, to-from
	for w := range leadWords {
		l.mask[w] = lowBytes(min(max(l.length-8*w, 0), 8))
		l.words[w] = wordAt(data, from+8*w) & l.mask[w]
	}
	l.rest = append(l.rest[:0], data[min(from+8*leadWords, to):to]...)
}

// lowBytes returns the mask of a word's first n bytes.
func lowBytes(n int) uint64 { return 1<<uint(8*n) - 1 }

// starts reports whether head starts with the lead's words.
func (l *lead) starts(head *[8 * leadWords]byte) bool {
	return (binary.LittleEndian.Uint64(head[:])&l.mask[0]^l.words[0])|
		(binary.LittleEndian.Uint64(head[8:])&l.mask[1]^l.words[1])|
		(binary.LittleEndian.Uint64(head[16:])&l.mask[2]^l.words[2]) == 0
}

// endsAt reports whether the rest of the lead is where it would be after a start at i.
func (l *lead) endsAt(data []byte, i int) bool {
	return len(l.rest) == 0 || i+l.length <= len(data) && string(data[i+8*leadWords:i+l.length]) == string(l.rest)
}

// value reads the value at i into a row of a column. It deals with what is usual for the column, and
// leaves all else to anyValue.
func (d *decoder) value(c *column, i, row int) int {
	data := d.data
	switch c.method {
	case readBigint:
		if p, end := plainNumber(data, i); end != failed && p.places == 0 && p.magnitudeFits(data) {
			if c.kept {
				elements[int64](c)[row] = signed(p.magnitude(data), p, i)
			}
			return end
		}
	case readDouble:
		if p, end := plainNumber(data, i); end != failed && (p.places > 0 || p.whole <= exactDigits) {
			if c.kept {
				elements[float64](c)[row] = signed(p.double(data), p, i)
			}
			return end
		}
	case readDecimal:
		p, end := plainNumber(data, i)
		if shift := int(c.typ.Scale) - p.places; end != failed && shift >= 0 && p.whole <= int(c.typ.Precision-c.typ.Scale) {
			set(c, row, signed(p.magnitude(data)*powersOfTen[shift], p, i))
			return end
		}
	case readText:
		if data[i] == '"' {
			return d.text(c, i, row)
		}
	case readDate:
		if quoted := (*[dateLen + 2]byte)(data[i : i+dateLen+2]); quoted[0] == '"' && quoted[dateLen+1] == '"' {
			if date, ok := parseDate((*[dateLen]byte)(quoted[1:])); ok {
				if c.kept {
					elements[int32](c)[row] = int32(date.Days())
				}
				return i + len(quoted)
			}
		}
	case readBool:
		if d.hasWord(i, "true") {
			set(c, row, true)
			return i + len("true")
		} else if d.hasWord(i, "false") {
			set(c, row, false)
			return i + len("false")
		}
	case readStruct:
		if data[i] == '{' {
			return d.object(c, i, row)
		}
	case readList, readMap:
		if data[i] == '[' && c.method == readList || data[i] == '{' && c.method == readMap {
			return d.list(c, i, row)
		}
	}
	return d.anyValue(c, i, row)
}

func (d *decoder) text(c *column, i, row int) int {
	end, escaped := d.stringEnd(i)
	switch {
	case end == failed:
		d.fault.key = c.path
	case !c.kept:
	case escaped:
		d.setMadeText(c, row, d.meaning(d.data[i+1:end-1], true))
	default:
		d.setText(c, row, i+1, end-1)
	}
	return end
}

// setText sets a row to a stretch of the buffer. It builds the view from whole words, which is much
// quicker than copying a short value into it.
func (d *decoder) setText(c *column, row, from, to int) {
	length, head, view := to-from, (*[16]byte)(d.data[from:from+16]), &elements[[2]uint64](c)[row]
	mask := &inlineMasks[min(length, vector.MaxInline+1)]
	view[0] = uint64(length) | wordAt(head[:], 0)<<32&mask[0]
	view[1] = wordAt(head[:], 4)&mask[1] | (textBuffer|uint64(from)<<32)&mask[2]
}

// inlineMasks has for each length of a value the bits of its view's two words that are text, and those of
// the second that are a reference. The last stands for all that are too long to inline.
var inlineMasks = func() (masks [vector.MaxInline + 2][3]uint64) {
	for length := range vector.MaxInline + 1 {
		masks[length] = [3]uint64{lowBytes(min(length, 4)) << 32, lowBytes(max(length-4, 0)), 0}
	}
	masks[vector.MaxInline+1] = [3]uint64{lowBytes(4) << 32, 0, lowBytes(8)}
	return masks
}()

// scratch returns the free part of the arena, which stays as it is until it is asked for again.
func (d *decoder) scratch() []byte {
	if cap(d.arena) < d.size { // so the buffer has grown, and the window is new
		d.account.Free(d.arena)
		d.arena = d.account.Alloc(d.size)[:0]
	}
	return d.arena[len(d.arena):]
}

// meaning returns the text that stands between a string's quotes, in scratch if it has escapes.
func (d *decoder) meaning(spelling []byte, escaped bool) []byte {
	if escaped {
		return appendUnescaped(d.scratch(), spelling)
	}
	return spelling
}

// setMadeText sets a row to a copy of text, which may be in scratch.
func (d *decoder) setMadeText(c *column, row int, text []byte) {
	if c.kept {
		d.scratch()
		set(c, row, vector.NewView(text, arenaBuffer, len(d.arena)))
		d.arena = append(d.arena, text...)
	}
}

// object reads the object at i into the fields of a struct.
func (d *decoder) object(c *column, i, row int) int {
	data, expected, found := d.data, &c.opening, 0
	c.objects++
	for {
		field := expected.field
		if field != nil && expected.starts((*[8 * leadWords]byte)(data[i:i+8*leadWords])) && expected.endsAt(data, i) {
			i += expected.length
		} else if field, i = d.nextField(c, i, expected); field == nil {
			break
		}
		if field.seenIn == c.objects && field.method != readIgnored {
			return d.duplicate(i, field.path)
		}
		if field.seenIn = c.objects; field.kept {
			found++
		}
		if i = d.value(field, i, row); i == failed {
			return failed
		}
		expected = &field.following
	}
	if found < len(c.keptFields) {
		for _, field := range c.keptFields {
			if field.seenIn != c.objects {
				field.setNull(row)
			}
		}
	}
	return i
}

// nextField parses a lead that was not expected, and expects it from now on. At the end of the object,
// or on failure, there is no field.
func (d *decoder) nextField(c *column, from int, expected *lead) (*column, int) {
	var i int
	var more bool
	if expected == &c.opening {
		i, more = d.firstItem(from)
	} else {
		i, more = d.nextItem(from, '}')
	}
	if !more {
		return nil, i
	}
	spelling, escaped, value := d.key(i)
	if value == failed {
		return nil, failed
	}
	name := d.meaning(spelling, escaped)
	field := c.byName[string(name)]
	if field == nil {
		if !c.given {
			return nil, d.reject(i, c.pathTo(string(name)), "the key is not in the inferred schema: "+inferenceRemedy)
		}
		field = c.ignore(name)
	}
	expected.learn(field, d.data, from, value)
	return field, value
}

// ignore returns a field that passes over the values of a key. It is remembered so that leads can be
// predicted, unless there seems to be no end to the keys.
func (c *column) ignore(name []byte) *column {
	const maxIgnored = 1000
	if len(c.byName) >= len(c.fields)+maxIgnored {
		return c.ignored
	}
	c.ignored = &column{method: readIgnored, depth: c.depth + 1}
	c.byName[string(name)] = c.ignored
	return c.ignored
}

// list reads an array into a list, or an object into a map.
func (d *decoder) list(c *column, start, row int) int {
	var keys map[string]struct{}
	if c.method == readMap {
		keys = c.emptyKeySet()
	}
	item, first, count, closer := c.fields[0], c.elements, 0, closerOf(d.data[start])
	i, more := d.firstItem(start)
	for ; more; count++ {
		if c.kept && !d.addElement(c) {
			return d.fail(i, d.outOfMemory.Error())
		}
		if keys != nil {
			i = d.entry(item, keys, i, first+count)
		} else {
			i = d.value(item, i, first+count)
		}
		if i == failed {
			return failed
		}
		i, more = d.nextItem(i, closer)
	}
	if i != failed && c.typ.Kind == types.KindFixedList && count != int(c.typ.Size) {
		return d.reject(start, c.path, fmt.Sprintf("an array of %d elements does not fit the type %s", count, c.typ))
	}
	set(c, row, vector.Span{Start: uint32(first), Len: uint32(count)})
	return i
}

// emptyKeySet reuses the last object's set, unless that is so large that clearing it for each of many
// small objects would be slow.
func (c *column) emptyKeySet() map[string]struct{} {
	const maxReused = 256
	if c.keys == nil || len(c.keys) > maxReused {
		c.keys = map[string]struct{}{}
	}
	clear(c.keys)
	return c.keys
}

// addElement makes room for one more element of a list, if memory allows.
func (d *decoder) addElement(list *column) bool {
	item := list.fields[0]
	if list.elements == item.capacity() {
		rows := 1 << bits.Len(uint(list.elements))
		if d.outOfMemory = d.account.Require(rows * item.rowBytes); d.outOfMemory != nil {
			return false
		}
		item.reserve(d.account, rows)
	}
	list.elements++
	d.elementBytes += item.rowBytes
	return true
}

// entry reads a key and its value into a row of a map's entries.
func (d *decoder) entry(entries *column, keys map[string]struct{}, i, row int) int {
	spelling, escaped, value := d.key(i)
	if value == failed {
		return failed
	}
	name, before := borrow(spelling), len(keys) // the set is cleared before the buffer is next used
	if escaped {
		name = string(d.meaning(spelling, true))
	}
	if keys[name] = struct{}{}; len(keys) == before {
		return d.duplicate(i, entries.pathTo(string(spelling)))
	}
	if d.value(entries.fields[0], i, row) == failed {
		return failed
	}
	return d.value(entries.fields[1], value, row)
}

func (d *decoder) duplicate(i int, path string) int {
	return d.reject(i, path, "the key appears twice in one object")
}

// reject fails because of what the value at a path is, and not how it is written.
func (d *decoder) reject(i int, path, reason string) int {
	d.fault = fault{at: i, key: path, reason: reason}
	return failed
}
