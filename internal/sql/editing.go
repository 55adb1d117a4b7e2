package sql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Draft is what an editor can learn of text that is still being typed, and so may not parse.
type Draft struct {
	Names []string // bare and quoted
	Paths []string // the strings that stand where a table could
	// Unclosed is the string, quoted name or comment that the text ends in, from its opening mark.
	Unclosed string
	// Ended is whether the last statement has its semicolon, or there is none.
	Ended bool
	// Last is the last token, in upper case, if it is a word or a symbol.
	Last string
}

// ReadDraft takes text as far as its tokens.
func ReadDraft(text string) Draft {
	draft, l := Draft{Ended: true}, newLexer(strings.ToValidUTF8(text, "?"))
	for before := ""; ; {
		t, from, ok := l.tryNext()
		switch {
		case !ok && l.stoppedIn(from):
			draft.Unclosed, draft.Ended = from, false
			return draft
		case !ok: // a mistake, which the parser will report
			if l.rest == from {
				_, size := utf8.DecodeRuneInString(from)
				l.rest = from[size:]
			}
		case t.kind == endToken:
			return draft
		case t.isName():
			draft.Names = append(draft.Names, t.text)
		case t.kind == stringToken && (draft.Last == "FROM" || draft.Last == "JOIN" || draft.Last == "(" && strings.HasPrefix(before, "READ_")):
			draft.Paths = append(draft.Paths, t.text)
		}
		before, draft.Last, draft.Ended = draft.Last, t.key, t.key == ";"
	}
}

// tryNext is next, but for failing without a panic. It also returns the text from the start of the token or comment.
func (l *lexer) tryNext() (t token, from string, ok bool) {
	defer func() {
		if r := recover(); r != nil {
			if _, isBailout := r.(bailout); !isBailout {
				panic(r)
			}
			if from == "" {
				from = l.rest
			}
		}
	}()
	l.skipSpace()
	from = l.rest
	return l.token(), from, true
}

// stoppedIn reports whether the token or comment at from, which could not be read, only lacks its end.
func (l *lexer) stoppedIn(from string) bool {
	taken := from[:len(from)-len(l.rest)]
	switch {
	case strings.HasPrefix(from, `""`) && !strings.HasPrefix(from, `"""`):
		l.rest = from[len(`""`):]
		return false
	case from[0] == '$':
		return len(taken) > 1
	}
	return taken == "" && strings.ContainsAny(from[:1], `'"/`) || strings.EqualFold(taken, "x")
}

// Spell returns name as it must be written: in quotes, unless it is a plain word.
func Spell(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	if (first == '_' || unicode.IsLetter(first)) && strings.TrimFunc(name, inWord) == "" && !reserved(strings.Map(upperASCII, name)) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
