package regex

import (
	"regexp"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// matcher is a compiled pattern, and is safe for concurrent use. It tries a text with its [program] first, and asks
// the library only where that gives up.
type matcher struct {
	*regexp.Regexp
	uses    atomic.Int32
	program atomic.Pointer[program]
}

// usesBeforeProgram spares a pattern that meets few rows the cost of a program.
const usesBeforeProgram = 16

func newMatcher(pattern string) (*matcher, error) {
	re, err := regexp.Compile(pattern)
	return &matcher{Regexp: re}, err
}

// search returns a search of text, which may have given up already.
func (m *matcher) search(text string) search {
	if m.uses.Load() < usesBeforeProgram && m.uses.Add(1) == usesBeforeProgram {
		m.program.Store(newProgram(m.String()))
	}
	return m.program.Load().search(text)
}

func (m *matcher) matches(text string) bool {
	s := m.search(text)
	if s.program != nil && !strings.Contains(text, s.required) {
		return false
	}
	if found := s.from(0); !s.gaveUp() {
		return found
	}
	return m.MatchString(text)
}

// first returns the bounds of the groups of the first match, or nil.
func (m *matcher) first(text string) []int {
	s := m.search(text)
	if match := s.groupsFrom(0); !s.gaveUp() {
		return match
	}
	return m.FindStringSubmatchIndex(text)
}

// all is first for up to limit matches. An empty one that touches the one before does not count.
func (m *matcher) all(text string, limit int) (found [][]int) {
	s := m.search(text)
	for at, lastEnd := 0, -1; at <= len(text) && len(found) < limit; {
		match := s.groupsFrom(at)
		if match == nil {
			break
		}
		if match[1] > lastEnd {
			found = append(found, match)
		}
		if at, lastEnd = match[1], match[1]; match[0] == match[1] {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += max(size, 1)
		}
	}
	if s.gaveUp() {
		return m.FindAllStringSubmatchIndex(text, limit)
	}
	return found
}
