package regex

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxGroups bounds the groups, over all matches, that are held for one text.
const maxGroups = 1 << 22

// findAll returns the bounds of the groups of each match.
func findAll(re *matcher, s string) ([][]int, error) {
	limit := maxGroups / (1 + re.NumSubexp())
	found := re.all(s, limit+1)
	if len(found) > limit {
		return nil, fmt.Errorf("the pattern matches one text more than the limit of %d times", limit)
	}
	return found, nil
}

// group returns one group of a match, and whether it took part.
func group(s string, match []int, n int64) (string, bool) {
	if n < 0 || n >= int64(len(match)/2) || match[2*n] < 0 {
		return "", false
	}
	return s[match[2*n]:match[2*n+1]], true
}

func count(re *matcher, r *function.Row) error {
	found, err := findAll(re, r.Text(0))
	if err != nil {
		return err
	}
	return function.Set(r, int64(len(found)))
}

// extractor binds a function of (text, pattern[, group][, flags]).
func extractor(run func(re *matcher, r *function.Row, n int64) error, result types.Type) function.Binder {
	text := types.String
	numbered := searcher(3, func(re *matcher, r *function.Row) error { return run(re, r, r.Int(2)) })
	whole := searcher(2, func(re *matcher, r *function.Row) error { return run(re, r, 0) })
	return function.Overload(whole.Forms(result, 2, text, text, text), numbered.Forms(result, 3, text, text, types.Int64, text))
}

func extract(re *matcher, r *function.Row, n int64) error {
	part, _ := group(r.Text(0), re.first(r.Text(0)), n)
	return r.SetText(part)
}

func extractAll(re *matcher, r *function.Row, n int64) error {
	found, err := findAll(re, r.Text(0))
	for i := 0; err == nil && i < len(found); i++ {
		if part, ok := group(r.Text(0), found[i], n); ok {
			err = r.AddText(part)
		} else {
			err = r.AddValue(types.NullValue(types.String))
		}
	}
	return err
}

func bindExtractNamed(args []function.Arg) (function.Bound, error) {
	text, texts := types.String, types.List(types.String)
	if len(args) < 3 || args[2].Constant == nil || !args[2].Type.Equal(texts) {
		return function.Bound{}, function.Mismatch("VARCHAR, VARCHAR, literal list of names[, VARCHAR]")
	}
	var fields []types.Field
	seen := map[string]bool{}
	for _, name := range args[2].Constant.Items {
		key := strings.ToLower(string(name.Bytes))
		if key == "" || seen[key] {
			return function.Bound{}, errors.New("the names of the groups must differ, and be neither empty nor NULL")
		}
		seen[key], fields = true, append(fields, types.Field{Name: string(name.Bytes), Type: text})
	}
	if len(fields) == 0 {
		return function.Bound{}, errors.New("the list of names is empty")
	}
	result := types.Struct(fields...)
	return searcher(3, func(re *matcher, r *function.Row) error {
		match, items, size := re.first(r.Text(0)), make([]types.Value, len(fields)), 0
		for i := range items {
			part, _ := group(r.Text(0), match, int64(i+1))
			if size += len(part); size > function.MaxValueBytes {
				return function.ErrValueSize
			}
			items[i] = types.StringValue(part)
		}
		return r.SetValue(types.Value{Type: result, Items: items})
	}).Forms(result, 3, text, text, texts, text)(args)
}

// split ignores an empty match at either end of the text, as PostgreSQL does.
func split(re *matcher, r *function.Row) error {
	s, start := r.Text(0), 0
	found, err := findAll(re, s)
	for i := 0; err == nil && i < len(found); i++ {
		if from, to := found[i][0], found[i][1]; to > 0 && from < len(s) {
			err, start = r.AddText(s[start:from]), to
		}
	}
	if err != nil {
		return err
	}
	return r.AddText(s[start:])
}

// replacement is groups of a match, with literal text around them.
type replacement struct {
	literals []string // one more than the groups
	groups   []int64
}

func parseReplacement(s string, groups int) (with replacement, err error) {
	var literal []byte
	for {
		before, after, found := strings.Cut(s, `\`)
		literal = append(literal, before...)
		switch {
		case !found:
			with.literals = append(with.literals, string(literal))
			return with, nil
		case strings.HasPrefix(after, `\`):
			literal = append(literal, '\\')
		case after == "" || after[0]-'0' > 9:
			return with, errors.New(`a backslash in a replacement must come before a digit; write \\ for one itself`)
		case int(after[0]-'0') > groups:
			return with, fmt.Errorf(`the replacement uses \%c, but the pattern has only %d groups`, after[0], groups)
		default:
			with.literals, with.groups = append(with.literals, string(literal)), append(with.groups, int64(after[0]-'0'))
			literal = literal[:0]
		}
		s = after[1:]
	}
}

// size returns the length of the replacement for a match.
func (with replacement) size(s string, match []int) int {
	size := len(with.literals[0])
	for i, n := range with.groups {
		part, _ := group(s, match, n)
		size += len(part) + len(with.literals[i+1])
	}
	return size
}

func (with replacement) apply(r *function.Row, found [][]int) error {
	s, start := r.Text(0), 0
	size := len(s)
	for _, match := range found {
		size += with.size(s, match) - (match[1] - match[0])
	}
	if size > function.MaxValueBytes {
		return function.ErrValueSize
	}
	dst := slices.Grow(r.Buffer(), size)
	for _, match := range found {
		dst, start = append(append(dst, s[start:match[0]]...), with.literals[0]...), match[1]
		for i, n := range with.groups {
			part, _ := group(s, match, n)
			dst = append(append(dst, part...), with.literals[i+1]...)
		}
	}
	return r.SetBytes(append(dst, s[start:]...))
}

func compileReplace(settings []string) (function.RowFunc, error) {
	re, err := compile(settings[0], strings.ReplaceAll(settings[2], "g", ""))
	if err != nil {
		return nil, err
	}
	with, err := parseReplacement(settings[1], re.NumSubexp())
	if !strings.Contains(settings[2], "g") {
		return func(r *function.Row) error { return with.apply(r, re.all(r.Text(0), 1)) }, err
	}
	return func(r *function.Row) error {
		found, err := findAll(re, r.Text(0))
		if err != nil {
			return err
		}
		return with.apply(r, found)
	}, err
}
