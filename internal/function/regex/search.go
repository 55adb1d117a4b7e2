package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// search runs a program over one text by backtracking, which on usual patterns is many times quicker than the
// library. It keeps no record of where it has been. Instead it gives up after a number of steps in proportion to the
// text, so its time stays linear.
type search struct {
	*program
	text   string
	budget int
	groups []int // nil if they are not wanted
}

const (
	stepsPerByte, stepsPerText = 8, 64
	// mostSteps also bounds the depth of the recursion.
	mostSteps = 1 << 16
	// A step costs about as much as passing over this many bytes.
	bytesPerStep = 4
)

func (p *program) search(text string) search {
	if p == nil {
		return search{budget: -1}
	}
	return search{program: p, text: text, budget: min(stepsPerText+stepsPerByte*len(text), mostSteps)}
}

// gaveUp reports whether the search's results mean nothing.
func (s *search) gaveUp() bool { return s.budget < 0 }

// groupsFrom returns the bounds of the groups of the first match that starts at or after a place, or nil.
func (s *search) groupsFrom(at int) []int {
	if s.gaveUp() {
		return nil
	}
	if s.groups = slices.Repeat([]int{-1}, s.bounds); !s.from(at) {
		return nil
	}
	return s.groups
}

func (s *search) from(at int) bool {
	for ; !s.gaveUp() && at <= len(s.text) && (at == 0 || !s.anchored); at++ {
		if s.mayBegin(s.start, at) && s.run(s.start, at) {
			if s.groups != nil {
				s.groups[0] = at
			}
			return true
		}
	}
	return false
}

func (s *search) mayBegin(here *step, at int) bool {
	return at == len(s.text) || here.begins[s.text[at]]
}

// run reports whether the rest of the pattern matches from a place on.
func (s *search) run(here *step, at int) bool {
	for ; ; here = here.next {
		switch s.budget--; {
		case s.gaveUp():
			return false
		case here.repeats:
			if s.runFromLongest(here, at) {
				return true
			}
		case here.literal != "":
			if !strings.HasPrefix(s.text[at:], here.literal) {
				return false
			}
			at += len(here.literal)
		case here.accepts != nil:
			start := at
			if at = here.take(s.text, at); at == start {
				return false
			}
		case here.other != nil:
			return s.mayBegin(here.next, at) && s.run(here.next, at) || s.run(here.other, at)
		case here.Op == syntax.InstCapture && s.groups != nil:
			return s.capture(here, at)
		case here.Op == syntax.InstEmptyWidth:
			if op := syntax.EmptyOp(here.Arg); op == syntax.EmptyBeginText && at == 0 || op == syntax.EmptyEndText && at == len(s.text) {
				continue
			}
			before, _ := utf8.DecodeLastRuneInString(s.text[:at])
			after, _ := utf8.DecodeRuneInString(s.text[at:])
			if !here.MatchEmptyWidth(orNone(before, at == 0), orNone(after, at == len(s.text))) {
				return false
			}
		case here.Op == syntax.InstMatch:
			if s.groups != nil {
				s.groups[1] = at
			}
			return true
		case here.Op == syntax.InstFail:
			return false
		}
	}
}

// runFromLongest tries the rest of the pattern after each length of a repetition but zero.
func (s *search) runFromLongest(here *step, at int) bool {
	text, begins, end := s.text, &here.next.begins, here.takeAll(s.text, at)
	for s.budget -= (end - at) / bytesPerStep; end > at; end-- {
		if end < len(text) {
			end = at + 1 + lastOf(text[at+1:end+1], begins)
		}
		if end > at && s.run(here.next, end) {
			return true
		}
	}
	return false
}

func lastOf(text string, set *byteSet) int {
	i := len(text) - 1
	for i >= 0 && !set[text[i]] {
		i--
	}
	return i
}

func (s *search) capture(here *step, at int) bool {
	before := s.groups[here.Arg]
	if s.groups[here.Arg] = at; s.run(here.next, at) {
		return true
	}
	s.groups[here.Arg] = before
	return false
}

func orNone(character rune, none bool) rune {
	if none {
		return -1
	}
	return character
}
