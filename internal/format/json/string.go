package json

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format/textfile"
)

// Multiples of eachByte repeat a byte throughout a word.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// escapeMeanings has what each letter after a backslash stands for, other than u.
var escapeMeanings = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexValues has one more than the value of each hexadecimal digit.
var hexValues = [256]uint8{
	'0': 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	'A': 11, 12, 13, 14, 15, 16,
	'a': 11, 12, 13, 14, 15, 16,
}

// unitLen is the length of an escape such as \u00e9.
const unitLen = 6

func wordAt(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8 : i+8]) }

// stops sets the high bit of the first byte of a word that is a quote, a backslash or a control
// character. Later bytes may be marked wrongly.
func stops(w uint64) uint64 {
	// Flipping bit 1 turns the quote into 0x20 and keeps the control characters below that.
	return ((w ^ 0x02*eachByte - 0x21*eachByte) | (w ^ '\\'*eachByte - eachByte)) &^ w & highBits
}

// stringEnd checks the string whose opening quote is at start, and also reports whether it has escapes.
func (s *scanner) stringEnd(start int) (end int, escaped bool) {
	data := s.data
	for i := start + 1; ; i += 8 {
		w := wordAt(data, i)
		if marks := stops(w) | w&highBits; marks != 0 {
			if i += bits.TrailingZeros64(marks) / 8; data[i] == '"' {
				return i + 1, false
			}
			return s.unusualStringEnd(i)
		}
	}
}

// unusualStringEnd goes on from the first byte of a string that is not plain ASCII.
func (s *scanner) unusualStringEnd(from int) (end int, escaped bool) {
	for i := from; i != failed; {
		marks := stops(wordAt(s.data, i))
		if i += bits.TrailingZeros64(marks) / 8; marks == 0 {
			continue
		}
		switch c := s.data[i]; {
		case c == '"' && (s.lax || utf8.Valid(s.data[from:i])):
			return i + 1, escaped
		case c == '"':
			i = s.fail(from, textfile.ErrNotUTF8.Error())
		case c == '\\' && escapeMeanings[s.data[i+1]] != 0:
			i, escaped = i+2, true
		case c == '\\':
			i, escaped = s.escapeEnd(i), true
		case i >= s.size || c == '\n' || c == '\r':
			i = s.unexpected(i, "the quote that ends a string")
		case s.lax:
			i++
		default:
			i = s.fail(i, "invalid JSON: a string holds the control character "+strconv.QuoteRune(rune(c))+", which must be escaped")
		}
	}
	return failed, false
}

// escapeEnd checks an escape that is more than one letter.
func (s *scanner) escapeEnd(i int) int {
	if s.lax {
		return i + 1
	}
	if _, size := unicodeEscape(s.data[i:]); size > 0 {
		return i + size
	}
	if codeUnit(s.data[i:]) >= 0 {
		return s.fail(i, "the escape "+string(s.data[i:i+unitLen])+" is half of a surrogate pair, and so no character")
	}
	return s.unexpected(i+1, `an escape such as \n or \u00e9`)
}

// unicodeEscape returns the character that text starts by spelling as one code unit or as a surrogate
// pair, and the length of the spelling, which is 0 if there is no such character.
func unicodeEscape(text []byte) (r rune, size int) {
	switch r = codeUnit(text); {
	case r < 0:
		return 0, 0
	case !utf16.IsSurrogate(r):
		return r, unitLen
	}
	if r = utf16.DecodeRune(r, codeUnit(text[unitLen:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * unitLen
}

// codeUnit returns the value of the \u escape that text starts with, or a negative number.
func codeUnit(text []byte) rune {
	if len(text) < unitLen || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	digit := func(i int) rune { return rune(hexValues[text[i]]) - 1 }
	return digit(2)<<12 | digit(3)<<8 | digit(4)<<4 | digit(5)
}

// appendUnescaped appends the meaning of what stands between the quotes of a valid string, which is
// never longer than its spelling.
func appendUnescaped(dst, text []byte) []byte {
	n := len(dst)
	dst = slices.Grow(dst, len(text))[:n+len(text)]
	for i := 0; i < len(text); {
		if i+8 <= len(text) { // copy a word, and keep as much of it as is before any escape
			w := wordAt(text, i)
			binary.LittleEndian.PutUint64(dst[n:], w)
			length := bits.TrailingZeros64(stops(w)) / 8
			if i, n = i+length, n+length; length == 8 {
				continue
			}
		}
		switch {
		case text[i] != '\\':
			dst[n], n, i = text[i], n+1, i+1
		case text[i+1] != 'u':
			dst[n], n, i = escapeMeanings[text[i+1]], n+1, i+2
		default:
			r, size := unicodeEscape(text[i:])
			n, i = n+utf8.EncodeRune(dst[n:], r), i+size
		}
	}
	return dst[:n]
}
