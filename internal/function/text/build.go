package text

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// built makes a strict call of a function that gives text.
func built(build function.RowFunc, args ...types.Type) function.Bound {
	return function.ByRow(build, types.String, args...)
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

func bindConcatWith(args []function.Arg) (function.Bound, error) {
	if len(args) < 2 || slices.ContainsFunc(args, func(arg function.Arg) bool { return arg.Type.IsNested() }) {
		return function.Bound{}, function.Mismatch("separator, value that is not nested, ...")
	}
	bound, err := bindConcat(args)
	bound.NewKernel = built(func(r *function.Row) error {
		if r.IsNull(0) {
			return r.SetNull()
		}
		return join(r, 1, r.Text(0))
	}).NewKernel
	return bound, err
}

func concat(r *function.Row) error { return join(r, 0, "") }

// join puts together the arguments from first on that are not NULL.
func join(r *function.Row, first int, separator string) error {
	dst, before := r.Buffer(), ""
	for i := first; i < r.Count(); i++ {
		if r.IsNull(i) {
			continue
		}
		part := r.Text(i)
		if len(dst)+len(before)+len(part) > function.MaxValueBytes {
			return function.ErrValueSize
		}
		dst, before = append(append(dst, before...), part...), separator
	}
	return r.SetBytes(dst)
}

func lower(r *function.Row) error { return r.SetBytes(appendLower(r.Buffer(), r.Text(0))) }

func upper(r *function.Row) error { return r.SetBytes(appendUpper(r.Buffer(), r.Text(0))) }

func appendUpper(dst []byte, s string) []byte { return appendCase(dst, s, 'a', unicode.ToUpper) }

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

func reverse(r *function.Row) error {
	dst := r.Buffer()
	for s := r.Text(0); s != ""; {
		at := lastCharacter(s)
		dst, s = append(dst, s[at:]...), s[:at]
	}
	return r.SetBytes(dst)
}

func replace(r *function.Row) error {
	dst, s, old, with := r.Buffer(), r.Text(0), r.Text(1), r.Text(2)
	if mayPass := len(s)*len(with) > function.MaxValueBytes; mayPass && old != "" &&
		len(s)+strings.Count(s, old)*(len(with)-len(old)) > function.MaxValueBytes {
		return function.ErrValueSize
	}
	for old != "" {
		before, after, found := strings.Cut(s, old)
		if !found {
			break
		}
		dst, s = append(append(dst, before...), with...), after
	}
	return r.SetBytes(append(dst, s...))
}

func repeat(r *function.Row) error { return setRepeated(r, r.Text(0), r.Int(1)) }

func space(r *function.Row) error { return setRepeated(r, " ", r.Int(0)) }

func setRepeated(r *function.Row, s string, times int64) error {
	dst, ok := appendRepeated(r.Buffer(), s, times)
	if !ok {
		return function.ErrValueSize
	}
	return r.SetBytes(dst)
}

// appendRepeated reports whether it kept to the limit on size.
func appendRepeated(dst []byte, s string, times int64) ([]byte, bool) {
	if s == "" || times <= 0 {
		return dst, true
	}
	if times > int64((function.MaxValueBytes-len(dst))/len(s)) {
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
	pad := func(r *function.Row) error {
		dst, s, size, fill := r.Buffer(), r.Text(0), max(r.Int(1), 0), " "
		if r.Count() == 3 {
			fill = r.Text(2)
		}
		missing, perFill := size-count(s), count(fill)
		if missing <= 0 || perFill == 0 {
			return r.SetText(s[:skip(s, size)])
		}
		if !before {
			dst, s = append(dst, s...), ""
		}
		dst, ok := appendRepeated(dst, fill, missing/perFill)
		if !ok {
			return function.ErrValueSize
		}
		return r.SetBytes(append(append(dst, fill[:skip(fill, missing%perFill)]...), s...))
	}
	text, integer := types.String, types.Int64
	return func(args []function.Arg) (function.Bound, error) {
		bound, err := function.Forms(built(pad, text, integer), built(pad, text, integer, text))(args)
		return bound.FailsIf(err == nil && (args[1].Constant == nil || args[1].Constant.Int() > function.MaxValueBytes/utf8.UTFMax)), err
	}
}

func overlay(r *function.Row) error {
	s, with, from := r.Text(0), r.Text(1), r.Int(2)
	length := r.IntOr(3, count(with))
	if from < 1 || length < 0 {
		return errors.New("an overlay's position must be positive, and its length must not be negative")
	}
	start := skip(s, from-1)
	end := start + skip(s[start:], length)
	return r.SetBytes(append(append(append(r.Buffer(), s[:start]...), with...), s[end:]...))
}

func compileTranslation(settings []string) (function.RowFunc, error) {
	mapping, to := map[string]string{}, settings[1]
	for from := range characters(settings[0]) {
		size := skip(to, 1)
		if _, seen := mapping[from]; !seen {
			mapping[from] = to[:size]
		}
		to = to[size:]
	}
	return func(r *function.Row) error {
		dst := r.Buffer()
		for c := range characters(r.Text(0)) {
			if mapped, ok := mapping[c]; ok {
				c = mapped
			}
			if dst = append(dst, c...); len(dst) > function.MaxValueBytes {
				return function.ErrValueSize
			}
		}
		return r.SetBytes(dst)
	}, nil
}
