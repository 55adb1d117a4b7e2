package transform

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// node is a value in lenient JSON. Numbers and bare words are text, as strings are: their use says what they mean.
type node struct {
	at    int  // its offset in the text
	opens byte // '{', '[', or 0 for text
	text  string
	key   string // its name, if it is within an object
	items []node
}

// specError is a mistake at an offset in a spec's text.
type specError struct {
	at     int
	reason string
}

func (e *specError) Error() string { return e.reason }

func (n node) errorf(reason string, args ...any) error {
	return &specError{n.at, fmt.Sprintf(reason, args...)}
}

const maxNesting = 16 // a spec needs three

// lenientReader reads JSON as people write it: with bare words, single quotes, comments and trailing commas.
// A key whose value is null counts as not given.
type lenientReader struct {
	text string
	at   int
}

func parseLenient(text string) (node, error) {
	r := &lenientReader{text: text}
	root, err := r.value(0)
	if r.skip(); err == nil && r.at < len(text) {
		err = r.expected("the end")
	}
	return root, err
}

func (r *lenientReader) expected(what string) error {
	found := "the end"
	if next, size := utf8.DecodeRuneInString(r.text[r.at:]); size > 0 {
		found = fmt.Sprintf("%q", next)
	}
	return &specError{r.at, "expected " + what + ", but found " + found}
}

// skip moves past space and comments.
func (r *lenientReader) skip() {
	for {
		rest := strings.TrimLeft(r.text[r.at:], " \t\r\n\ufeff\u00a0")
		r.at = len(r.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "#"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[2:], "*/")
		default:
			return
		}
		r.at = len(r.text) - len(rest)
	}
}

func (r *lenientReader) accept(symbol byte) bool {
	if r.skip(); r.at == len(r.text) || r.text[r.at] != symbol {
		return false
	}
	r.at++
	return true
}

func (r *lenientReader) value(depth int) (n node, err error) {
	r.skip()
	switch n.at = r.at; {
	case depth > maxNesting:
		return n, n.errorf("it is nested more than %d deep", maxNesting)
	case r.accept('{'):
		return r.members(n, '{', '}', depth)
	case r.accept('['):
		return r.members(n, '[', ']', depth)
	}
	n.text, err = r.word()
	return n, err
}

func (r *lenientReader) members(n node, opens, closes byte, depth int) (_ node, err error) {
	for n.opens = opens; !r.accept(closes); {
		var key string
		if opens == '{' {
			if key, err = r.word(); err != nil {
				return n, err
			} else if !r.accept(':') {
				return n, r.expected("':'")
			}
		}
		item, err := r.value(depth + 1)
		if err != nil {
			return n, err
		}
		if isNull := item.text == "null" && r.text[item.at] == 'n'; opens == '[' || !isNull {
			item.key = key
			n.items = append(n.items, item)
		}
		if r.accept(closes) {
			break
		} else if !r.accept(',') {
			return n, r.expected(fmt.Sprintf("',' or '%c'", closes))
		}
	}
	return n, nil
}

// word reads a quoted string, or bare text up to the next symbol or the end of its line.
func (r *lenientReader) word() (string, error) {
	if r.accept('"') || r.accept('\'') {
		return r.quoted(r.text[r.at-1])
	}
	start := r.at
	for r.at < len(r.text) && strings.IndexByte("{}[],:\"#\r\n", r.text[r.at]) < 0 &&
		!strings.HasPrefix(r.text[r.at:], "//") && !strings.HasPrefix(r.text[r.at:], "/*") {
		r.at++
	}
	if r.at == start {
		return "", r.expected("a name or a value")
	}
	return strings.TrimSpace(r.text[start:r.at]), nil
}

// quoted respells a string as strict JSON, and leaves its escapes to the library.
func (r *lenientReader) quoted(quote byte) (text string, err error) {
	start, strict := r.at-1, []byte{'"'}
	for ; r.at < len(r.text) && r.text[r.at] != quote; r.at++ {
		switch b := r.text[r.at]; {
		case b == '"':
			strict = append(strict, `\"`...)
		case b == '\\' && r.at+1 < len(r.text):
			if r.at++; r.text[r.at] != '\'' {
				strict = append(strict, b)
			}
			fallthrough
		default:
			strict = append(strict, r.text[r.at])
		}
	}
	if !r.accept(quote) || json.Unmarshal(append(strict, '"'), &text) != nil {
		return "", &specError{start, "this string is not closed on its line, or has an unknown escape"}
	}
	return text, nil
}
