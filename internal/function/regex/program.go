package regex

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// program is the library's instructions for a pattern, with a table of bytes for each character that they accept,
// and with a repeated character as one step.
type program struct {
	start    *step
	bounds   int // two for each group
	anchored bool
	required string // every match holds it
}

type step struct {
	syntax.Inst
	next, other *step
	repeats     bool     // it takes as many of its character as it can, or none
	ender       int      // the one byte that ends its repetition, or -1
	literal     string   // if set, the characters of this step and some after it
	accepts     *byteSet // the characters of one byte; and all other bytes, if it accepts every longer character
	begins      byteSet  // the bytes that a match from here can start with, unless it is at the end of the text
}

type byteSet [256]bool

// maxSteps bounds the time that making a program takes.
const maxSteps = 256

// newProgram returns nil if the pattern is too large.
func newProgram(pattern string) *program {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	groups := tree.MaxCap()
	compiled, err := syntax.Compile(tree.Simplify())
	if err != nil || len(compiled.Inst) > maxSteps {
		return nil
	}
	steps := make([]step, len(compiled.Inst))
	for i, inst := range compiled.Inst {
		steps[i] = step{Inst: inst, next: &steps[inst.Out], accepts: acceptedBy(inst)}
		if inst.Op == syntax.InstAlt {
			steps[i].other = &steps[inst.Arg]
		}
	}
	for i := range steps {
		steps[i].addBeginnings(&steps[i].begins, map[*step]bool{})
	}
	for i := range steps {
		if s := &steps[i]; s.other != nil && s.next.accepts != nil && !s.next.repeats && s.next.next == s {
			*s = step{Inst: s.next.Inst, next: s.other, repeats: true, accepts: s.next.accepts, begins: s.begins}
			s.ender = s.accepts.onlyAbsent()
		}
	}
	for i := range steps {
		steps[i].joinLiterals()
	}
	return &program{start: &steps[compiled.Start], bounds: 2 * (groups + 1), anchored: compiled.StartCond()&syntax.EmptyBeginText != 0, required: requiredBy(tree)}
}

// requiredBy returns the longest literal that is plain to see in every match.
func requiredBy(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			return string(tree.Rune)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if literal := requiredBy(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// onlyAbsent returns -1 unless the set lacks exactly one byte.
func (set *byteSet) onlyAbsent() int {
	if absent := slices.Index(set[:], false); !slices.Contains(set[absent+1:], false) {
		return absent
	}
	return -1
}

func (s *step) joinLiterals() {
	isLiteral := func(s *step) bool { return s.Op == syntax.InstRune1 && !s.repeats && utf8.ValidRune(s.Rune[0]) }
	if !isLiteral(s) {
		return
	}
	for s.literal = string(s.Rune); isLiteral(s.next); s.next = s.next.next {
		s.literal += cmp.Or(s.next.literal, string(s.next.Rune))
	}
}

// acceptedBy returns nil for an instruction that takes no character.
func acceptedBy(inst syntax.Inst) *byteSet {
	if !slices.Contains([]syntax.InstOp{syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL}, inst.Op) {
		return nil
	}
	ranges := len(inst.Rune) / 2
	allLonger := ranges > 0 && inst.Rune[2*ranges-2] <= utf8.RuneSelf && inst.Rune[2*ranges-1] == unicode.MaxRune
	var set byteSet
	for b := range set {
		set[b] = b < utf8.RuneSelf && inst.MatchRune(rune(b)) || b >= utf8.RuneSelf && allLonger
	}
	return &set
}

func (s *step) addBeginnings(set *byteSet, seen map[*step]bool) {
	if s == nil || seen[s] || s.Op == syntax.InstFail || s.Op == syntax.InstEmptyWidth && syntax.EmptyOp(s.Arg)&syntax.EmptyEndText != 0 {
		return
	}
	if seen[s] = true; s.accepts == nil && s.Op != syntax.InstMatch {
		s.next.addBeginnings(set, seen)
		s.other.addBeginnings(set, seen)
		return
	}
	for b := range set {
		set[b] = set[b] || utf8.RuneStart(byte(b)) && (s.accepts == nil || s.accepts[b] || b >= utf8.RuneSelf)
	}
}

// take returns where the step's character ends if it is at a place, and else that place.
func (s *step) take(text string, at int) int {
	if at == len(text) {
		return at
	}
	if text[at] < utf8.RuneSelf {
		if s.accepts[text[at]] {
			at++
		}
	} else if character, size := utf8.DecodeRuneInString(text[at:]); s.MatchRune(character) {
		at += size
	}
	return at
}

// takeAll is take for as many characters as there are.
func (s *step) takeAll(text string, at int) int {
	if s.ender >= 0 {
		if n := strings.IndexByte(text[at:], byte(s.ender)); n >= 0 {
			return at + n
		}
		return len(text)
	}
	for accepts := s.accepts; ; {
		for at < len(text) && accepts[text[at]] {
			at++
		}
		end := s.take(text, at)
		if end == at {
			return at
		}
		at = end
	}
}
