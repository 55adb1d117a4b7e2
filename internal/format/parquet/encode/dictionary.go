package encode

import (
	"bytes"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Limits on a dictionary. Its codes are 16 bits, and readers hold all of it while they read its chunk.
const (
	maxEntries         = math.MaxUint16
	maxDictionaryBytes = 4 << 20
)

// seed keeps any input from being made to collide. Codes go by first appearance, so it never shows in a file.
var seed = rand.Uint64()

// dictionary numbers the distinct PLAIN values of a chunk.
type dictionary struct {
	account *memory.Account
	width   int
	count   int
	values  memory.Array[byte]   // as in its page
	offsets memory.Array[uint32] // of each byte array, and of the end
	slots   memory.Array[uint16] // a hash table of codes plus one, at most a quarter full
}

func (d *dictionary) release() {
	d.values.Release(d.account)
	d.offsets.Release(d.account)
	d.slots.Release(d.account)
	d.count = 0
}

// entry returns the PLAIN form of a code's value.
func (d *dictionary) entry(code int) []byte {
	if d.width > 0 {
		return d.values.Items[code*d.width:][:d.width]
	}
	return d.values.Items[d.offsets.Items[code]:d.offsets.Items[code+1]]
}

// encode sets the codes of as many PLAIN values. It reports false if the dictionary would grow past its limits.
func (d *dictionary) encode(codes []uint16, plain []byte) bool {
	if len(d.slots.Items) == 0 {
		d.rehash()
	}
	switch d.width {
	case 4:
		return encodeWords(d, codes, elements[uint32](plain))
	case 8:
		return encodeWords(d, codes, elements[uint64](plain))
	}
	for i := range codes {
		_, size := cut(plain, d.width)
		code, ok := d.find(plain[:size])
		if !ok {
			return false
		}
		codes[i], plain = code, plain[size:]
	}
	return true
}

func encodeWords[T uint32 | uint64](d *dictionary, codes []uint16, words []T) bool {
	slots, entries, codes := d.slots.Items, elements[T](d.values.Items), codes[:len(words)]
	for i, word := range words {
		at := int(kernel.Mix(seed, uint64(word))) & (len(slots) - 1)
		for slots[at] != 0 && entries[slots[at]-1] != word {
			at = (at + 1) & (len(slots) - 1)
		}
		if codes[i] = slots[at] - 1; slots[at] == 0 {
			var ok bool
			if codes[i], ok = d.add(at, vector.BytesOf(words[i:i+1])); !ok {
				return false
			}
			slots, entries = d.slots.Items, elements[T](d.values.Items)
		}
	}
	return true
}

func (d *dictionary) find(value []byte) (uint16, bool) {
	slots := d.slots.Items
	at := int(d.hash(value)) & (len(slots) - 1)
	for ; slots[at] != 0; at = (at + 1) & (len(slots) - 1) {
		if bytes.Equal(d.entry(int(slots[at]-1)), value) {
			return slots[at] - 1, true
		}
	}
	return d.add(at, value)
}

func (d *dictionary) hash(value []byte) uint64 {
	switch d.width {
	case 4:
		return kernel.Mix(seed, uint64(elements[uint32](value)[0]))
	case 8:
		return kernel.Mix(seed, elements[uint64](value)[0])
	}
	return xxh3.HashSeed(value, seed)
}

func (d *dictionary) add(slot int, value []byte) (uint16, bool) {
	if d.count == maxEntries || len(d.values.Items)+len(value) > maxDictionaryBytes {
		return 0, false
	}
	copy(extend(&d.values, d.account, len(value)), value)
	d.count++
	if d.width == 0 {
		d.offsets.Resize(d.account, d.count+1)
		d.offsets.Items[d.count] = uint32(len(d.values.Items))
	}
	if d.slots.Items[slot] = uint16(d.count); 4*d.count > len(d.slots.Items) {
		d.rehash()
	}
	return uint16(d.count - 1), true
}

func (d *dictionary) rehash() {
	const firstSize = 512
	size := max(firstSize, 4*len(d.slots.Items))
	d.slots.Release(d.account)
	d.slots.Resize(d.account, size)
	for code := range d.count {
		at := int(d.hash(d.entry(code))) & (size - 1)
		for d.slots.Items[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		d.slots.Items[at] = uint16(code + 1)
	}
}

// plainSize returns the size of the values that codes stand for.
func (d *dictionary) plainSize(codes []uint16) int {
	size := len(codes) * d.width
	if d.width == 0 {
		offsets := d.offsets.Items
		for _, code := range codes {
			size += int(offsets[int(code)+1] - offsets[code])
		}
	}
	return size
}

// decode appends the values that codes stand for.
func (d *dictionary) decode(plain *memory.Array[byte], codes []uint16) {
	dst := extend(plain, d.account, d.plainSize(codes))
	switch d.width {
	case 4:
		decodeWords(elements[uint32](dst), elements[uint32](d.values.Items), codes)
	case 8:
		decodeWords(elements[uint64](dst), elements[uint64](d.values.Items), codes)
	default:
		for _, code := range codes {
			dst = dst[copy(dst, d.entry(int(code))):]
		}
	}
}

func decodeWords[T any](dst, entries []T, codes []uint16) {
	for i, code := range codes {
		dst[i] = entries[code]
	}
}

// extend adds n items to an array, and returns them, with capacity for the slack.
func extend[T any](a *memory.Array[T], account *memory.Account, n int) []T {
	first := len(a.Items)
	if first+n+slack > cap(a.Items) {
		a.Resize(account, first+n+slack)
	}
	a.Items = a.Items[:first+n]
	return a.Items[first:]
}
