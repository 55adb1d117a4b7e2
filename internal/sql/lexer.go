package sql

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a bare name
	quotedToken           // a name in double quotes
	stringToken
	hexToken // X'...'
	numberToken
	parameterToken // ?, $1 or $name
	symbolToken
)

type token struct {
	text                 string // as written, but without quotes
	key                  string // what the grammar matches: a word in upper case, a symbol, or else nothing
	pos                  unbound.Pos
	onward               string // the text from its start to the end
	closer               int    // of "(": the place of its ")", once that has been read
	kind                 tokenKind
	examined, holdsQuery bool // of "(": what [stream.opensQuery] has found
}

func (t *token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !reserved(t.key)
}

// longSymbols has each symbol before those that it starts with.
var longSymbols = []string{
	"!~~*", "!~~", "!~*", "~~~", "~~*", "~~", "~*", "<->", "<=>",
	"->>", "->", "::", ":=", "=>", "==", "<>", "!=", "<=", ">=", "||", "//", "**", "<<", ">>", "&&", "!~", "@>", "<@", "^@",
}

const shortSymbols = "()[]{},;.:+-*/%^=<>&|~!@#"

type lexer struct {
	rest string
	pos  unbound.Pos
}

func newLexer(text string) lexer {
	return lexer{strings.TrimPrefix(text, "\uFEFF"), unbound.Pos{Line: 1, Column: 1}}
}

// next returns the next token, which after the last is an endToken.
func (l *lexer) next() token {
	l.skipSpace()
	pos, onward := l.pos, l.rest
	t := l.token()
	t.pos, t.onward = pos, onward
	return t
}

// take consumes n bytes.
func (l *lexer) take(n int) string {
	taken := l.rest[:n]
	for i, r := range taken {
		if r == utf8.RuneError && !strings.HasPrefix(taken[i:], string(utf8.RuneError)) {
			fail(l.pos, "the text is not valid UTF-8")
		}
		l.pos.Column++
		if r == '\n' {
			l.pos = unbound.Pos{Line: l.pos.Line + 1, Column: 1}
		}
	}
	l.rest = l.rest[n:]
	return taken
}

func (l *lexer) takeWhile(wanted func(rune) bool) string {
	return l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, wanted)))
}

func (l *lexer) skipSpace() {
	for {
		l.takeWhile(unicode.IsSpace)
		switch {
		case strings.HasPrefix(l.rest, "--"):
			l.takeWhile(func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(l.rest, "/*"):
			l.skipBlockComment()
		default:
			return
		}
	}
}

// skipBlockComment skips a comment and, as the standard asks, those nested in it.
func (l *lexer) skipBlockComment() {
	depth := 0
	for i := 0; i+1 < len(l.rest); i++ {
		switch l.rest[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			l.take(i + 1)
			return
		}
	}
	fail(l.pos, "this comment has no closing */")
}

func (l *lexer) token() token {
	first, _ := utf8.DecodeRuneInString(l.rest)
	switch {
	case l.rest == "":
		return token{kind: endToken}
	case first == '\'':
		return token{kind: stringToken, text: l.quoted("string")}
	case first == '"':
		if strings.HasPrefix(l.rest, `""`) && !strings.HasPrefix(l.rest, `"""`) {
			fail(l.pos, "a quoted name cannot be empty; the empty string is written ''")
		}
		return token{kind: quotedToken, text: l.quoted("name")}
	case digitAt(l.rest, 0) || first == '.' && digitAt(l.rest, 1):
		return token{kind: numberToken, text: l.number()}
	case first == '_' || unicode.IsLetter(first):
		return l.word()
	case first == '?':
		return token{kind: parameterToken, text: l.take(1)}
	case first == '$':
		return l.dollar()
	}
	symbol := l.symbol()
	return token{kind: symbolToken, text: symbol, key: symbol}
}

func (l *lexer) word() token {
	pos := l.pos
	word := l.takeWhile(inWord)
	key := strings.Map(upperASCII, word)
	if strings.HasPrefix(l.rest, "'") {
		switch key {
		case "X":
			return token{kind: hexToken, text: l.quoted("string")}
		case "E", "B", "N":
			fail(pos, "strings written %s'...' are not supported", key)
		}
	}
	return token{kind: wordToken, text: word, key: key}
}

// dollar reads a parameter, or a string between two of the same $tag$.
func (l *lexer) dollar() token {
	pos := l.pos
	tag := l.take(1) + l.takeWhile(func(r rune) bool { return r != '$' && inWord(r) })
	if !strings.HasPrefix(l.rest, "$") {
		if tag == "$" {
			fail(pos, "expected a parameter's number or name after $")
		}
		return token{kind: parameterToken, text: tag}
	}
	tag += l.take(1)
	n := strings.Index(l.rest, tag)
	if n < 0 {
		fail(pos, "this string has no closing %s", clip(tag))
	}
	return token{kind: stringToken, text: l.take(n + len(tag))[:n]}
}

// quoted reads up to the closing quote. A doubled quote stands for itself.
func (l *lexer) quoted(what string) string {
	quote := l.rest[:1]
	for end := 1; ; end++ {
		n := strings.Index(l.rest[end:], quote)
		if n < 0 {
			fail(l.pos, "this %s has no closing %s", what, quote)
		}
		if end += n + 1; !strings.HasPrefix(l.rest[end:], quote) {
			return strings.ReplaceAll(l.take(end)[1:end-1], quote+quote, quote)
		}
	}
}

func (l *lexer) number() string {
	s, pos := l.rest, l.pos
	end := skipDigits(s, 0)
	if strings.HasPrefix(s[end:], ".") {
		end = skipDigits(s, end+1)
	}
	if end+1 < len(s) && (s[end] == 'e' || s[end] == 'E') {
		exponent := end + 1
		if s[exponent] == '+' || s[exponent] == '-' {
			exponent++
		}
		if digitAt(s, exponent) {
			end = skipDigits(s, exponent)
		}
	}
	number := l.take(end)
	if junk := l.takeWhile(inWord); junk != "" {
		fail(pos, "%s is neither a number nor a name", clip(number+junk))
	}
	return number
}

func (l *lexer) symbol() string {
	for _, symbol := range longSymbols {
		if strings.HasPrefix(l.rest, symbol) {
			return l.take(len(symbol))
		}
	}
	pos := l.pos
	r, size := utf8.DecodeRuneInString(l.rest)
	symbol := l.take(size)
	if r == '`' {
		fail(pos, "unexpected character %q; names are quoted with \"", r)
	} else if !strings.ContainsRune(shortSymbols, r) {
		fail(pos, "unexpected character %q", r)
	}
	return symbol
}

// skipDigits returns the end of the digits that start at i. Single underscores may separate them.
func skipDigits(s string, i int) int {
	for digitAt(s, i) {
		if i++; digitAt(s, i+1) && s[i] == '_' {
			i++
		}
	}
	return i
}

func digitAt(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// upperASCII leaves other letters alone, so that none of them can spell a keyword.
func upperASCII(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToUpper(r)
	}
	return r
}
