package jsondoc

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
)

// path leads from a value to values inside it.
type path []step

// step picks among the members of an object or the elements of an array.
type step struct {
	key               string
	index             int64 // from the end if negative
	inObject, inArray bool
	wildcard          bool
}

// maxSteps bounds the passes over a document, of which each step makes one.
const maxSteps = 1000

// parsePath reads a JSONPath, a JSON pointer, or else one key. The empty path is the whole document.
func parsePath(text string) (p path, err error) {
	switch {
	case text == "":
		return nil, nil
	case text[0] == '/':
		p = parsePointer(text)
	case text[0] == '$':
		for rest := text[1:]; rest != "" && len(p) <= maxSteps; {
			s, after, ok := cutStep(rest)
			if !ok {
				return nil, fmt.Errorf(`malformed JSON path %s; after $ come steps such as .key, ."key", .*, [0], [-1] and [*]`, function.Brief(text))
			}
			p, rest = append(p, s), after
		}
	default:
		p = path{{key: text, inObject: true}}
	}
	if len(p) > maxSteps {
		return nil, fmt.Errorf("the JSON path has more than the limit of %d steps", maxSteps)
	}
	return p, nil
}

// parsePointer follows RFC 6901.
func parsePointer(text string) (p path) {
	for _, token := range strings.SplitN(text[1:], "/", maxSteps+1) {
		index, err := strconv.ParseInt(token, 10, 64)
		isIndex := err == nil && index >= 0 && strconv.FormatInt(index, 10) == token
		key := strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
		p = append(p, step{key: key, index: index, inObject: true, inArray: isIndex})
	}
	return p
}

func cutStep(text string) (s step, rest string, ok bool) {
	for _, quotes := range [...][2]string{{`."`, `"`}, {`["`, `"]`}, {`['`, `']`}} {
		if quoted, found := strings.CutPrefix(text, quotes[0]); found {
			s.key, rest, s.inObject = strings.Cut(quoted, quotes[1])
			return s, rest, s.inObject
		}
	}
	switch text[0] {
	case '.':
		end := len(text)
		if at := strings.IndexAny(text[1:], ".["); at >= 0 {
			end = 1 + at
		}
		key := text[1:end]
		return step{key: key, inObject: true, wildcard: key == "*"}, text[end:], key != "" && key != "**"
	case '[':
		inside, rest, closed := strings.Cut(text[1:], "]")
		index, err := strconv.ParseInt(strings.Replace(inside, "#-", "-", 1), 10, 64)
		return step{index: index, inArray: true, wildcard: inside == "*"}, rest, closed && (err == nil || inside == "*")
	}
	return s, "", false
}

func (p path) hasWildcard() bool {
	for _, s := range p {
		if s.wildcard {
			return true
		}
	}
	return false
}

// visit calls f for each value that p leads to, until that fails.
func (p path) visit(value gjson.Result, f func(gjson.Result) error) (err error) {
	if len(p) == 0 {
		return f(value)
	}
	s, isArray := p[0], value.IsArray()
	if applies := isArray && s.inArray || value.IsObject() && s.inObject; !applies {
		return nil
	}
	if isArray && s.index < 0 {
		s.index += length(value)
	}
	value.ForEach(func(key, item gjson.Result) bool {
		isPicked := s.wildcard || isArray && s.index == 0 || !isArray && key.Str == s.key
		if s.index--; isPicked {
			err = p[1:].visit(item, f)
		}
		return err == nil && (s.wildcard || !isPicked)
	})
	return err
}

// find returns the value that a path without wildcards leads to, which may not exist.
func (p path) find(value gjson.Result) (found gjson.Result) {
	_ = p.visit(value, func(item gjson.Result) error { found = item; return nil })
	return found
}

// length returns the number of elements of an array, and 0 for any other value.
func length(value gjson.Result) (n int64) {
	if value.IsArray() {
		value.ForEach(func(_, _ gjson.Result) bool { n++; return true })
	}
	return n
}
