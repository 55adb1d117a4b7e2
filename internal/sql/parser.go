package sql

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

type parser struct {
	stream
	next       int
	parameters parameters
	dialect    Dialect

	windows     windows
	windowCalls int // how many times OVER has been read
	laterals    int // how many times LATERAL has been read in this FROM

	tried     []string // what would have been accepted at next, from which to suggest a keyword
	bareAlias int      // the place after the last alias without AS, which may be a misspelt keyword

	depth   int // the level of the node being parsed
	deepest int // the level of its deepest descendant so far
}

// bailout carries an error from [fail] to [parse], which spares every rule from passing errors up.
type bailout struct{ err error }

func fail(pos unbound.Pos, format string, args ...any) { panic(bailout{pos.Errorf(format, args...)}) }

// parse applies a rule to the whole of text.
func parse[T any](text string, rule func(*parser) T, arguments ...Argument) (_ T, err error) {
	defer func() {
		r := recover()
		if b, ok := r.(bailout); ok {
			err = b.err
		} else if r != nil {
			panic(r)
		}
	}()
	p := &parser{stream: stream{lexer: newLexer(text)}}
	p.supply(arguments)
	result := rule(p)
	p.resolveWindows()
	if p.peek(0).kind != endToken {
		p.expected("the end of the text")
	}
	p.parameters.checkUsed()
	return result, nil
}

func (p *parser) peek(ahead int) *token { return p.token(p.next + ahead) }

func (p *parser) atSubquery() bool { return p.opensQuery(p.next) }

func (p *parser) pos() unbound.Pos { return p.peek(0).pos }

func (p *parser) advance() *token {
	t := p.peek(0)
	p.next++
	p.tried = p.tried[:0]
	return t
}

// sees reports whether the given keywords and symbols come next.
func (p *parser) sees(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// at is sees for what is valid here, and so worth suggesting.
func (p *parser) at(keys ...string) bool {
	p.tried = append(p.tried, keys[0])
	return p.sees(keys...)
}

// accept consumes all of keys or none.
func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		return false
	}
	for range keys {
		p.advance()
	}
	return true
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected(describeKey(key))
		}
	}
}

// clause consumes a phrase if its first word comes next, and then insists on the rest.
func (p *parser) clause(first string, rest ...string) bool {
	if !p.accept(first) {
		return false
	}
	p.expect(rest...)
	return true
}

// expected fails at the next token.
func (p *parser) expected(what string) {
	fail(p.pos(), "expected %s, found %s%s", what, p.peek(0).describe(), p.suggestion())
}

// suggestion looks for a misspelt keyword: the next word, or the one before if that passed for an alias.
func (p *parser) suggestion() string {
	if t := p.peek(0); p.atName() && t.kind == wordToken {
		if keyword, ok := unbound.Nearest(t.text, p.tried); ok && keyword != t.key {
			return "; did you mean " + keyword + "?"
		}
	}
	if p.bareAlias > 0 && p.bareAlias == p.next {
		alias := p.peek(-1)
		if keyword, ok := unbound.Nearest(alias.text, slices.Concat(p.tried, operatorWords)); ok && keyword != alias.key {
			return fmt.Sprintf("; did you mean %s instead of %s?", keyword, alias.describe())
		}
	}
	return ""
}

func (p *parser) unsupported(what string) { fail(p.pos(), "%s is not supported", what) }

// refuse fails if the phrase comes next.
func (p *parser) refuse(phrase ...string) {
	if p.sees(phrase...) {
		p.unsupported(strings.TrimSuffix(strings.Join(phrase, " "), " ("))
	}
}

// refuseAny fails if one of keys comes next, and names it after the prefix.
func (p *parser) refuseAny(prefix string, keys ...string) {
	if key := p.peek(0).key; slices.Contains(keys, key) {
		p.unsupported(prefix + key)
	}
}

// descend starts a child of the current node. Its result is for the matching ascend.
func (p *parser) descend() (outer int) {
	outer = p.deepest
	p.deepest = p.depth
	p.depth++
	p.sink()
	return outer
}

func (p *parser) ascend(outer int) {
	p.depth--
	p.deepest = max(p.deepest, outer)
}

// sink notes that all that was parsed since descend becomes the child of a new node, as in a left-deep chain.
func (p *parser) sink() {
	if p.deepest++; p.deepest > MaxDepth {
		failTooDeep(p.pos())
	}
}

func failTooDeep(pos unbound.Pos) {
	fail(pos, "the statement nests more than %d levels deep", MaxDepth)
}

// list parses one or more items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parenthesised parses something in parentheses.
func parenthesised[T any](p *parser, inner func() T) T {
	p.expect("(")
	result := inner()
	p.expect(")")
	return result
}

// tuple parses one or more items in parentheses.
func tuple[T any](p *parser, item func() T) []T {
	return parenthesised(p, func() []T { return list(p, item) })
}

// oneOrTuple parses items in parentheses, or one without.
func oneOrTuple[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return tuple(p, item)
	}
	return []T{item()}
}

// until parses any number of items and then closer. A comma may follow the last item.
func (p *parser) until(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") && !p.at(closer) {
			p.expected(`"," or ` + describeKey(closer))
		}
	}
}

func (p *parser) atName() bool { return p.peek(0).isName() }

func (p *parser) name() unbound.Name {
	if t := p.peek(0); t.kind == wordToken && reserved(t.key) {
		fail(t.pos, "expected a name, found the keyword %s; to use it as a name, put it in double quotes", t.key)
	}
	return p.label()
}

// label parses a name in a place where no keyword could be meant.
func (p *parser) label() unbound.Name {
	if kind := p.peek(0).kind; kind != wordToken && kind != quotedToken {
		p.expected("a name")
	}
	t := p.advance()
	return unbound.Name{Text: t.text, Exact: t.kind == quotedToken}
}

// labelOrString parses a label, or a string that stands for one.
func (p *parser) labelOrString() unbound.Name {
	if t := p.peek(0); t.kind == stringToken && t.text != "" {
		return unbound.Name{Text: p.advance().text, Exact: true}
	}
	return p.label()
}

// optionalNames parses a list of column names, if there is one.
func (p *parser) optionalNames() []unbound.Name {
	if !p.at("(") {
		return nil
	}
	return tuple(p, p.name)
}

// alias parses [AS] name, or returns the zero name.
func (p *parser) alias() unbound.Name {
	switch {
	case p.accept("AS"):
		return p.labelOrString()
	case p.atName():
		p.bareAlias = p.next + 1
		return p.name()
	}
	return unbound.Name{}
}

func (t *token) describe() string {
	switch t.kind {
	case endToken:
		return "the end of the text"
	case stringToken, hexToken:
		return "the string '" + clip(t.text) + "'"
	}
	return `"` + clip(t.text) + `"`
}

func describeKey(key string) string {
	if unicode.IsLetter(rune(key[0])) {
		return key
	}
	return `"` + key + `"`
}

// clip shortens text to what a message has room for.
func clip(text string) string {
	if short := fmt.Sprintf("%.40s", text); short != text {
		return short + "..."
	}
	return text
}
