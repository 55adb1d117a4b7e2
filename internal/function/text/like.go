package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// like is a compiled LIKE pattern: the segments that lie between its % signs. The first must begin the
// text and the last must end it. Each of the others is best matched as early as it can be, so matching
// never goes back to one.
type like struct {
	first, last  segment
	middle       []segment
	open         bool   // there is a %; otherwise first is the whole pattern
	minLen       int    // in bytes
	plain        bool   // there is no _
	longestInner []byte // the longest literal between two % signs
}

// segment is a run of literal text and _ signs.
type segment []piece

// piece is a gap of so many characters, and then a literal.
type piece struct {
	gap     int
	literal string
}

func compileLike(pattern, escape string, fold bool) (*like, error) {
	if count(escape) > 1 {
		return nil, fmt.Errorf("the escape of a LIKE pattern must be one character or none, not %.20q", escape)
	}
	l := &like{plain: true}
	segments, literal := []segment{{{}}}, []byte(nil)
	current := func() *piece { s := segments[len(segments)-1]; return &s[len(s)-1] }
	finishPiece := func() { current().literal, l.minLen, literal = string(literal), l.minLen+len(literal), literal[:0] }
	for pattern != "" {
		escaped := escape != "" && strings.HasPrefix(pattern, escape)
		if escaped {
			if pattern = pattern[len(escape):]; pattern == "" {
				return nil, errors.New("a LIKE pattern must not end with its escape character")
			}
		}
		character := pattern[:skip(pattern, 1)]
		pattern = pattern[len(character):]
		switch {
		case character == "%" && !escaped:
			finishPiece()
			segments = append(segments, segment{{}})
		case character == "_" && !escaped:
			if len(literal) > 0 {
				finishPiece()
				segments[len(segments)-1] = append(segments[len(segments)-1], piece{})
			}
			current().gap++
			l.minLen, l.plain = l.minLen+1, false
		case fold:
			literal = appendLower(literal, character)
		default:
			literal = append(literal, character...)
		}
	}
	finishPiece()
	if l.first, l.open = segments[0], len(segments) > 1; l.open {
		l.middle, l.last = segments[1:len(segments)-1], segments[len(segments)-1]
	}
	for _, p := range slices.Concat(l.middle...) {
		if len(p.literal) > len(l.longestInner) {
			l.longestInner = []byte(p.literal)
		}
	}
	return l, nil
}

func (l *like) matches(s string) bool {
	s, ok := l.first.cutPrefix(s)
	if !ok || !l.open {
		return ok && s == ""
	}
	s, ok = l.last.cutSuffix(s)
	for i := 0; ok && i < len(l.middle); i++ {
		s, ok = l.middle[i].cutThrough(s)
	}
	return ok
}

// cutGap removes n characters from the front of s.
func cutGap(s string, n int) (string, bool) {
	for ; n > 0 && s != ""; n-- {
		s = s[skip(s, 1):]
	}
	return s, n == 0
}

func (g segment) cutPrefix(s string) (string, bool) {
	ok := true
	for i := 0; ok && i < len(g); i++ {
		if s, ok = cutGap(s, g[i].gap); ok {
			s, ok = strings.CutPrefix(s, g[i].literal)
		}
	}
	return s, ok
}

func (g segment) cutSuffix(s string) (string, bool) {
	ok := true
	for i := len(g) - 1; ok && i >= 0; i-- {
		s, ok = strings.CutSuffix(s, g[i].literal)
		for n := g[i].gap; ok && n > 0; n-- {
			if ok = s != ""; ok {
				s = s[:lastCharacter(s)]
			}
		}
	}
	return s, ok
}

// cutThrough returns what follows the first match of g in s.
func (g segment) cutThrough(s string) (string, bool) {
	s, ok := cutGap(s, g[0].gap)
	for ok {
		at := strings.Index(s, g[0].literal)
		if at < 0 {
			break
		}
		if rest, ok := g[1:].cutPrefix(s[at+len(g[0].literal):]); ok {
			return rest, true
		}
		s = s[at+1:]
	}
	return "", false
}

// matchAll tests every element. A view's length and first bytes settle most rows of a pattern that
// begins with a literal, and plain patterns of the usual shapes skip the general matcher.
func (l *like) matchAll(out []bool, arg *vector.Vector) {
	views, buffers := vector.Values[vector.View](arg)[:len(out)], arg.Buffers
	var prefix, mask uint32
	head := l.first[0]
	for i := 0; head.gap == 0 && i < min(len(head.literal), 4); i++ {
		prefix, mask = prefix|uint32(head.literal[i])<<(8*i), mask|0xff<<(8*i)
	}
	matches, scout := l.matcher(), scout{word: l.longestInner, buffers: buffers}
	for i := range views {
		view := &views[i]
		out[i] = view.Prefix&mask == prefix && int(view.Len) >= l.minLen && !scout.rulesOut(view) && matches(asString(view.Bytes(buffers)))
	}
}

// matcher returns the quickest test for text of at least minLen bytes.
func (l *like) matcher() func(s string) bool {
	if !l.plain {
		return l.matches
	}
	prefix := l.first[0].literal
	if !l.open {
		return func(s string) bool { return s == prefix }
	}
	suffix := l.last[0].literal
	switch {
	case len(l.middle) == 0 && suffix == "":
		return func(s string) bool { return strings.HasPrefix(s, prefix) }
	case len(l.middle) == 0 && prefix == "":
		return func(s string) bool { return strings.HasSuffix(s, suffix) }
	case prefix != "" || suffix != "":
		return l.matches
	}
	return func(s string) bool {
		for _, g := range l.middle {
			at := strings.Index(s, g[0].literal)
			if at < 0 {
				return false
			}
			s = s[at+len(g[0].literal):]
		}
		return true
	}
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func bindLike(fold bool) function.Binder {
	compiler := function.Compiler{Settings: []int{1, 2}, Default: `\`, Compile: func(settings []string) (function.RowFunc, error) {
		l, err := compileLike(settings[0], settings[1], fold)
		return func(r *function.Row) error {
			s := r.Text(0)
			if fold {
				lowered := appendLower(r.Buffer(), s)
				r.Reuse(lowered)
				s = asString(lowered)
			}
			return function.Set(r, l.matches(s))
		}, err
	}}
	return func(args []function.Arg) (function.Bound, error) {
		bound, err := compiler.Forms(types.Bool, 2, types.String, types.String, types.String)(args)
		settings, known := compiler.Literals(args)
		if err != nil || !known || fold {
			return bound, err
		}
		l, err := compileLike(settings[0], settings[1], false)
		bound.NewKernel = function.Flat(func(result *vector.Vector, args []*vector.Vector) error {
			l.matchAll(vector.Values[bool](result), args[0])
			return nil
		})
		return bound.Rearranged(bound.Args, 0), err
	}
}
