package sql

import "slices"

// stream is the tokens of a text. It lexes no further than the parser has looked, so a text that goes wrong
// early costs little however long it is.
type stream struct {
	lexer  lexer
	tokens []token // once the text is used up, the last is an endToken
	open   []int   // the places of the "(" that are not yet closed
}

func (s *stream) ended() bool { return len(s.tokens) > 0 && s.tokens[len(s.tokens)-1].kind == endToken }

// token returns the i'th token, or the endToken if there are fewer.
func (s *stream) token(i int) *token {
	for i >= len(s.tokens) && !s.ended() {
		s.lexOne()
	}
	return &s.tokens[min(i, len(s.tokens)-1)]
}

func (s *stream) lexOne() {
	t, place := s.lexer.next(), len(s.tokens)
	if last := len(s.open) - 1; t.key == ")" && last >= 0 {
		s.tokens[s.open[last]].closer, s.open = place, s.open[:last]
	} else if t.key == "(" {
		if s.open = append(s.open, place); len(s.open) > MaxDepth {
			failTooDeep(t.pos)
		}
	}
	s.tokens = append(s.tokens, t)
}

// closer returns the place of the ")" that matches the "(" at i, or of the endToken if none does.
func (s *stream) closer(i int) int {
	for s.tokens[i].closer == 0 {
		if s.ended() {
			return len(s.tokens) - 1
		}
		s.lexOne()
	}
	return s.tokens[i].closer
}

// opensQuery reports whether the i'th token is a "(" around a query, and not around an expression or a join.
func (s *stream) opensQuery(i int) bool {
	if s.token(i).key != "(" {
		return false
	}
	if !s.tokens[i].examined {
		holds := s.startsQuery(i + 1)
		s.tokens[i].examined, s.tokens[i].holdsQuery = true, holds
	}
	return s.tokens[i].holdsQuery
}

func (s *stream) startsQuery(i int) bool {
	switch s.token(i).key {
	case "SELECT", "FROM", "WITH", "TABLE", "PIVOT", "UNPIVOT":
		return true
	case "VALUES":
		return s.token(i+1).key == "("
	case "DESCRIBE", "SUMMARIZE": // which may also name columns
		after := s.token(i + 1)
		return after.isName() || after.kind == stringToken || slices.Contains([]string{"SELECT", "FROM", "WITH", "TABLE"}, after.key) || s.opensQuery(i+1)
	case "(": // what follows tells ((SELECT 1) UNION ...) from ((SELECT 1) + 1)
		continuations := []string{")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH"}
		return s.opensQuery(i) && slices.Contains(continuations, s.token(s.closer(i)+1).key)
	}
	return false
}
