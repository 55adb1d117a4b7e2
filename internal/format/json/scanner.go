package json

import (
	"fmt"
	"unicode/utf8"
)

// maxDepth is how deeply arrays and objects may nest within a record.
const maxDepth = 256

// failed is what a parsing method returns in place of a position, once it has set the scanner's fault.
const failed = -1

// Sets of bytes up to the space, as bit masks.
const (
	lineSpaces = 1<<' ' | 1<<'\t' | 1<<'\r'
	allSpaces  = lineSpaces | 1<<'\n'
)

// scanner knows JSON's grammar. Its methods take the position at which a token starts and return the
// position after it, or failed. They never test for the end of the text: a run of zero bytes follows it,
// which no token can hold, and which lets them load whole words.
type scanner struct {
	data   []byte // the text and the zeros after it
	size   int    // of the text
	spaces uint64 // what may stand between tokens
	lax    bool   // whether to pass over what is wrong inside a string
	fault  fault
}

// fault is what is wrong with a record, and where.
type fault struct {
	at     int
	key    string // the path to the value, if it is known
	reason string
}

func (s *scanner) fail(at int, reason string) int {
	s.fault = fault{at: at, reason: reason}
	return failed
}

// unexpected fails because what is at i is not what was wanted.
func (s *scanner) unexpected(i int, wanted string) int {
	found := "the end of the file"
	switch r, _ := utf8.DecodeRune(s.data[i:]); {
	case i >= s.size:
	case r == '\n':
		found = "the end of the line"
	default:
		found = fmt.Sprintf("%q", r)
	}
	return s.fail(i, "invalid JSON: expected "+wanted+" but found "+found)
}

func (s *scanner) isSpace(c byte) bool { return c <= ' ' && s.spaces>>c&1 != 0 }

func (s *scanner) skipSpace(i int) int {
	for s.isSpace(s.data[i]) {
		i++
	}
	return i
}

func (s *scanner) hasWord(i int, word string) bool { return string(s.data[i:i+len(word)]) == word }

// skip checks the value at i, which is inside depth arrays and objects.
func (s *scanner) skip(i, depth int) int {
	switch c := s.data[i]; {
	case c == '"':
		end, _ := s.stringEnd(i)
		return end
	case c == '{' || c == '[':
		return s.skipContainer(i, depth)
	case isDigit(c) || c == '-' && s.data[i+1] != 'I':
		return s.numberEnd(i)
	}
	for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
		if s.data[i] == word[0] && s.hasWord(i, word) {
			return i + len(word)
		}
	}
	return s.unexpected(i, "a value")
}

func (s *scanner) skipContainer(i, depth int) int {
	if depth >= maxDepth {
		return s.fail(i, fmt.Sprintf("arrays and objects are nested deeper than the limit of %d", maxDepth))
	}
	closer := closerOf(s.data[i])
	i, more := s.firstItem(i)
	for more {
		if closer == '}' {
			if _, _, i = s.key(i); i == failed {
				return failed
			}
		}
		if i = s.skip(i, depth+1); i == failed {
			return failed
		}
		i, more = s.nextItem(i, closer)
	}
	return i
}

// closerOf returns the bracket or brace that matches an opening one.
func closerOf(opener byte) byte { return opener + (']' - '[') }

// firstItem returns the position of the first item of the array or object at i. If there is none, it
// returns the position after the container and false.
func (s *scanner) firstItem(i int) (int, bool) {
	first := s.skipSpace(i + 1)
	if s.data[first] == closerOf(s.data[i]) {
		return first + 1, false
	}
	return first, true
}

// nextItem is like firstItem for the position at which an item ends. It may fail.
func (s *scanner) nextItem(i int, closer byte) (int, bool) {
	switch i = s.skipSpace(i); s.data[i] {
	case ',':
		return s.skipSpace(i + 1), true
	case closer:
		return i + 1, false
	}
	return s.unexpected(i, "',' or '"+string(rune(closer))+"'"), false
}

// key returns what stands between the quotes of the key at i, whether that has escapes, and the
// position of the key's value.
func (s *scanner) key(i int) (name []byte, escaped bool, value int) {
	if s.data[i] != '"' {
		return nil, false, s.unexpected(i, "a key in double quotes")
	}
	end, escaped := s.stringEnd(i)
	if end == failed {
		return nil, false, failed
	}
	colon := s.skipSpace(end)
	if s.data[colon] != ':' {
		return nil, false, s.unexpected(colon, "':'")
	}
	return s.data[i+1 : end-1], escaped, s.skipSpace(colon + 1)
}

// appendCompact appends a valid value without the spaces between its tokens.
func (s *scanner) appendCompact(dst []byte, i, end int) []byte {
	for i < end {
		next := i + 1
		if s.data[i] == '"' {
			next, _ = s.stringEnd(i)
		}
		dst = append(dst, s.data[i:next]...)
		i = s.skipSpace(next)
	}
	return dst
}
