package text

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Limits on the text that one call makes. Like running out of memory, passing them is not what
// [function.Properties.CanFail] speaks of, except where a small argument can ask for any size.
const (
	maxValueBytes = 256 << 20
	maxBatchBytes = 2 << 30
)

var (
	errValueSize = fmt.Errorf("the result would be longer than the limit of %d MiB", maxValueBytes>>20)
	errBatchSize = fmt.Errorf("the results for one batch of rows would pass the limit of %d GiB", maxBatchBytes>>30)
)

// row is the arguments of one call.
type row struct {
	args  []*vector.Vector
	index int
}

func (r row) text(arg int) string { return function.TextAt(r.args[arg], r.index) }

func (r row) integer(arg int) int64 {
	return vector.Values[int64](r.args[arg])[function.Element(r.args[arg], r.index)]
}

// built makes a strict call of a function that appends its result to dst, and reports whether it kept to
// the limit on size.
func built(build func(dst []byte, r row) ([]byte, bool), args ...types.Type) function.Bound {
	return function.Strict(func(context.Context) function.Kernel {
		var value []byte
		return func(result *vector.Vector, args []*vector.Vector) error {
			total := 0
			for i := range result.Len {
				var ok bool
				if value, ok = build(value[:0], row{args, i}); !ok {
					return errValueSize
				}
				if total += len(value); total > maxBatchBytes {
					return errBatchSize
				}
				result.SetBytes(i, value)
			}
			return nil
		}
	}, types.String, args...)
}

// bindJoin binds ||, which makes text of any operands that are not nested, unless they are binary.
func bindJoin(args []function.Arg) (function.Bound, error) {
	if len(args) != 2 || args[0].Type.IsNested() || args[1].Type.IsNested() {
		return function.Bound{}, function.Mismatch("VARCHAR, VARCHAR", "BLOB, BLOB")
	}
	t := types.String
	if function.Match(args, types.Binary, types.Binary) && !function.Match(args, t, t) {
		t = types.Binary
	}
	return built(concat).Typed(t, t, t), nil
}

func bindConcat(args []function.Arg) (function.Bound, error) {
	if len(args) == 0 {
		return function.Bound{}, function.Mismatch("value, ...")
	}
	bound := built(concat, slices.Repeat([]types.Type{types.String}, len(args))...)
	bound.Strict = false
	return bound, nil
}

func concat(dst []byte, r row) ([]byte, bool) {
	for i, arg := range r.args {
		if arg.IsNull(r.index) {
			continue
		}
		part := r.text(i)
		if len(dst)+len(part) > maxValueBytes {
			return nil, false
		}
		dst = append(dst, part...)
	}
	return dst, true
}

func lower(dst []byte, r row) ([]byte, bool) { return appendLower(dst, r.text(0)), true }

func upper(dst []byte, r row) ([]byte, bool) {
	return appendCase(dst, r.text(0), 'a', unicode.ToUpper), true
}

func appendLower(dst []byte, s string) []byte { return appendCase(dst, s, 'A', unicode.ToLower) }

// appendCase flips the case of the ASCII letters from first on, and maps other characters.
func appendCase(dst []byte, s string, first byte, mapping func(rune) rune) []byte {
	const eachByte = topBits >> 7
	for ; len(s) >= 8 && word(s)&topBits == 0; s = s[8:] { // adding 128-x to an ASCII byte sets its top bit from x on
		w := word(s)
		letters := (w + eachByte*uint64(128-first)) &^ (w + eachByte*uint64(128-26-first)) & topBits
		dst = binary.LittleEndian.AppendUint64(dst, w^letters>>2)
	}
	for i := 0; i < len(s); i++ {
		b := s[i]
		if b-first < 26 {
			b ^= 'a' - 'A'
		} else if b >= utf8.RuneSelf {
			if r, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
				dst, i = utf8.AppendRune(dst, mapping(r)), i+size-1
				continue
			}
		}
		dst = append(dst, b)
	}
	return dst
}

func reverse(dst []byte, r row) ([]byte, bool) {
	for s := r.text(0); s != ""; {
		at := lastCharacter(s)
		dst, s = append(dst, s[at:]...), s[:at]
	}
	return dst, true
}

func replace(dst []byte, r row) ([]byte, bool) {
	s, old, with := r.text(0), r.text(1), r.text(2)
	for old != "" {
		before, after, found := strings.Cut(s, old)
		if !found {
			break
		}
		if len(dst)+len(s)+len(with)-len(old) > maxValueBytes {
			return nil, false
		}
		dst, s = append(append(dst, before...), with...), after
	}
	return append(dst, s...), true
}

func repeat(dst []byte, r row) ([]byte, bool) { return appendRepeated(dst, r.text(0), r.integer(1)) }

func appendRepeated(dst []byte, s string, times int64) ([]byte, bool) {
	if s == "" || times <= 0 {
		return dst, true
	}
	if times > int64((maxValueBytes-len(dst))/len(s)) {
		return nil, false
	}
	start, size := len(dst), int(times)*len(s)
	dst = append(slices.Grow(dst, size), s...)
	for done := len(s); done < size; done *= 2 {
		dst = append(dst, dst[start:][:min(done, size-done)]...)
	}
	return dst, true
}

// bindPad binds lpad or rpad, which fill text to a length, or cut it down to that.
func bindPad(before bool) function.Binder {
	pad := func(dst []byte, r row) ([]byte, bool) {
		s, size, fill := r.text(0), max(r.integer(1), 0), " "
		if len(r.args) == 3 {
			fill = r.text(2)
		}
		missing, perFill := size-count(s), count(fill)
		if missing <= 0 || perFill == 0 {
			return append(dst, s[:skip(s, size)]...), true
		}
		if !before {
			dst, s = append(dst, s...), ""
		}
		dst, ok := appendRepeated(dst, fill, missing/perFill)
		return append(append(dst, fill[:skip(fill, missing%perFill)]...), s...), ok
	}
	text, integer := types.String, types.Int64
	return func(args []function.Arg) (function.Bound, error) {
		bound, err := function.Forms(built(pad, text, integer), built(pad, text, integer, text))(args)
		return bound.FailsIf(err == nil && (args[1].Constant == nil || args[1].Constant.Int() > maxValueBytes/utf8.UTFMax)), err
	}
}
