package text

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const topBits = 0x8080808080808080

type chars interface{ string | []byte }

// word returns the first eight bytes of s, which the compiler loads at once.
func word[S chars](s S) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// continuations counts the bytes of w that do not begin a character.
func continuations(w uint64) int { return bits.OnesCount64(w &^ (w << 1) & topBits) }

// count returns the number of characters in s.
func count[S chars](s S) int64 {
	n, whole := len(s), s
	for ; len(s) >= 8; s = s[8:] {
		n -= continuations(word(s))
	}
	if len(whole) >= 8 { // the last word overlaps what has been counted
		return int64(n - continuations(word(whole[len(whole)-8:])>>(64-8*len(s))))
	}
	for i := range len(s) {
		n -= continuations(uint64(s[i]))
	}
	return int64(n)
}

// skip returns the number of bytes in the first n characters of s, or in all if it has fewer.
func skip[S chars](s S, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	at := 0
	for ; n > 8 && at+8 < len(s) && word(s[at:])&topBits == 0; n -= 8 {
		at += 8
	}
	for ; n > 0 && at < len(s); n-- {
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
	}
	return at
}

// characters yields each character of s.
func characters(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := s; rest != ""; {
			size := skip(rest, 1)
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// firstCode binds a function that gives the code point of the first character, or ifEmpty.
func firstCode(ifEmpty int64) function.Binder {
	return function.Forms(function.Pure1(func(s string) int64 {
		for _, code := range s {
			return int64(code)
		}
		return ifEmpty
	}))
}

func fromCode(code int64) (string, error) {
	if code != int64(rune(code)) || !utf8.ValidRune(rune(code)) {
		return "", fmt.Errorf("%d is not the code point of a character", code)
	}
	return string(rune(code)), nil
}

// lastCharacter returns where the last character of s begins. There must be one.
func lastCharacter(s string) int {
	at := len(s) - 1
	for at > 0 && !utf8.RuneStart(s[at]) {
		at--
	}
	return at
}

func length(result *vector.Vector, args []*vector.Vector) error {
	views, buffers := vector.Values[vector.View](args[0]), args[0].Buffers
	out := vector.Values[int64](result)[:len(views)]
	for i := range views {
		if view := &views[i]; view.Len > vector.MaxInline {
			out[i] = count(view.Bytes(buffers))
		} else { // the three words are the value, padded with zeros
			out[i] = int64(int(view.Len) - continuations(uint64(view.Prefix)) - continuations(uint64(view.Buffer)|uint64(view.Offset)<<32))
		}
	}
	return nil
}

func octetLength(result *vector.Vector, args []*vector.Vector) error {
	out := vector.Values[int64](result)
	for i, view := range vector.Values[vector.View](args[0]) {
		out[i] = int64(view.Len)
	}
	return nil
}

func bindSubstring(args []function.Arg) (function.Bound, error) {
	text, integer := types.String, types.Int64
	call := function.Strict(function.Flat(substring), text, text, integer)
	bound, err := function.Forms(call, call.Typed(text, text, integer, integer))(args)
	if err == nil && len(args) == 3 {
		bound.CanFail = args[2].Constant == nil || args[2].Constant.Int() < 0
	}
	return bound, err
}

// substring gives the characters whose positions are in [from, from+count), which may begin before the text.
// Its results point into the argument's buffers.
func substring(result *vector.Vector, args []*vector.Vector) error {
	views, buffers := vector.Values[vector.View](args[0]), args[0].Buffers
	out, from := vector.Values[vector.View](result)[:len(views)], vector.Values[int64](args[1])[:len(views)]
	var counts []int64
	if len(args) == 3 {
		counts = vector.Values[int64](args[2])
	}
	result.ShareBuffers(buffers)
	for i := range views {
		view, n := &views[i], int64(math.MaxInt64)
		if counts != nil {
			if n = counts[i]; n < 0 {
				return errors.New("a substring's length must not be negative")
			}
			if from[i] < 1 {
				n = max(n+from[i], 1) - 1
			}
		}
		if first := uint64(from[i] - 1); first < 4 && uint64(n) <= 4-first && view.Prefix&(topBits>>32) == 0 {
			size := min(uint32(n), view.Len-min(view.Len, uint32(first))) // all within a prefix that is ASCII
			out[i] = vector.View{Len: size, Prefix: view.Prefix >> (8 * first) & (1<<(8*size) - 1)}
			continue
		}
		value := view.Bytes(buffers)
		start := skip(value, max(from[i], 1)-1)
		value = value[start:]
		out[i] = vector.NewView(value[:skip(value, n)], int(view.Buffer), int(view.Offset)+start)
	}
	return nil
}
