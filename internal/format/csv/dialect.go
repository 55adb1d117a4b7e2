package csv

import "bytes"

// noQuote is the quote of a dialect that has none. No field can start with it.
const noQuote = '\n'

// dialect is how text is cut into fields. A quote opens a field only if nothing but spaces come before it
// in that field; elsewhere it is text. Inside quotes, a quote is doubled or follows the escape.
type dialect struct{ separator, quote, escape byte }

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func trimSpaces(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

// inQuotes returns what is between the quotes of a well-formed field, and whether it has any.
func (d dialect) inQuotes(field []byte) ([]byte, bool) {
	start, end := 0, len(field)-1
	for start < end && field[start] == ' ' {
		start++
	}
	if start >= end || field[start] != d.quote {
		return field, false
	}
	for end > start+1 && field[end] == ' ' {
		end--
	}
	return field[start+1 : end], true
}

// hasEscapes reports whether the text between a field's quotes may differ from its value.
func (d dialect) hasEscapes(text []byte) bool {
	return bytes.IndexByte(text, d.quote) >= 0 || d.escape != d.quote && bytes.IndexByte(text, d.escape) >= 0
}

// appendUnescaped appends the value of the text between a field's quotes.
func (d dialect) appendUnescaped(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		if c := text[i]; i+1 < len(text) && (c == d.quote || c == d.escape) && (text[i+1] == d.quote || text[i+1] == c) {
			i++
		}
		dst = append(dst, text[i])
	}
	return dst
}

// cell returns a field's value without quotes or padding, but with its escapes.
func (d dialect) cell(field []byte) []byte {
	text, _ := d.inQuotes(field)
	return trimSpaces(text)
}

// state is where a place in the text stands with respect to quotes. [scanner] follows the same rules.
type state uint8

const (
	atFieldStart state = iota // after a separator or line break, and any spaces
	inPlainField
	inQuotedField
	afterQuote // which closed the field, unless another follows
	afterEscape
	stateCount
)

func (s state) quoted() bool { return s == inQuotedField || s == afterEscape }

// step returns the state after one more byte.
func (d dialect) step(s state, c byte) state {
	switch {
	case s == afterEscape:
		return inQuotedField
	case s == inQuotedField && c == d.quote:
		return afterQuote
	case s == inQuotedField && c == d.escape:
		return afterEscape
	case s == inQuotedField:
		return s
	case c == d.separator || isBreak(c), c == ' ' && s == atFieldStart:
		return atFieldStart
	case c == d.quote && s != inPlainField:
		return inQuotedField
	}
	return inPlainField
}

// advance returns the state after text.
func (d dialect) advance(s state, text []byte) state {
	for len(text) > 0 {
		if d.escape == d.quote && s != afterEscape {
			// Of a run without quotes, only the last byte that is not a space matters, and what follows it.
			run := bytes.IndexByte(text, d.quote)
			if run < 0 {
				run = len(text)
			}
			if last := len(bytes.TrimRight(text[:run], " ")) - 1; last >= 0 {
				s = d.step(d.step(s, text[0]), text[last])
			}
			if run > 0 && text[run-1] == ' ' {
				s = d.step(s, ' ')
			}
			if text = text[run:]; len(text) == 0 {
				break
			}
		}
		s, text = d.step(s, text[0]), text[1:]
	}
	return s
}

// transition gives the state after some text for each state before it.
type transition [stateCount]state

var unchanged = transition{atFieldStart, inPlainField, inQuotedField, afterQuote, afterEscape}

func always(s state) transition { return transition{s, s, s, s, s} }

// settled reports whether the state after the text is the same whatever came before.
func (t transition) settled() bool { return t == always(t[0]) }

// then returns the transition over t's text and then that of next.
func (t transition) then(next transition) transition {
	for i, s := range t {
		t[i] = next[s]
	}
	return t
}

// extend returns the transition over t's text and then some more. States that have met are followed once.
func (d dialect) extend(t transition, text []byte) transition {
	var next transition
	var done [stateCount]bool
	for _, s := range t {
		if !done[s] {
			next[s], done[s] = d.advance(s, text), true
		}
	}
	return t.then(next)
}
