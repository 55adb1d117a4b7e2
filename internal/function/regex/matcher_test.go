package regex

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func pick(r *rand.Rand, words string) string {
	choices := strings.Split(words, " ")
	return choices[r.IntN(len(choices))]
}

func randomPattern(r *rand.Rand, depth int) (pattern string) {
	for range r.IntN(4) {
		part := pick(r, `a b k é / . [ab] [^/] [^é] \w \s \pL (?s:.) (?i:k) (?i:É) (?:^) (?:$) (?m:^) (?m:$) (?:\b) (?:\B) [^\x00-\x{10FFFF}]`)
		if depth > 0 && r.IntN(3) == 0 {
			part = fmt.Sprintf(pick(r, "(%s%s) (%s|%s) (?:%s|%s)"), randomPattern(r, depth-1), randomPattern(r, depth-1))
		}
		pattern += part + pick(r, "     * * + ? *? +? ?? {2} {0,2} {0}")
	}
	return pattern
}

func TestMatchesAreTheLibrarys(t *testing.T) {
	r, searches, givenUp := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 3000 {
		m, err := newMatcher(randomPattern(r, 2))
		if err != nil {
			t.Fatal(err)
		}
		for range usesBeforeProgram {
			text := ""
			for range r.IntN(10) {
				text += pick(r, "a a b k K \u212a é É / \n - 語")
			}
			got := []any{m.matches(text), m.first(text), m.all(text, 5)}
			if want := []any{m.MatchString(text), m.FindStringSubmatchIndex(text), m.FindAllStringSubmatchIndex(text, 5)}; !reflect.DeepEqual(got, want) {
				t.Fatalf("%s in %q: got %v, want %v", m, text, got, want)
			}
			s := m.search(text)
			if s.from(0); s.program != nil {
				if searches++; s.gaveUp() {
					givenUp++
				}
			}
		}
	}
	if 5*givenUp >= searches {
		t.Errorf("%d of %d searches were left to the library", givenUp, searches)
	}
}

func TestBacktrackingGivesUpWhereItWouldBeExponential(t *testing.T) {
	s := newProgram(`^(a+)+$`).search(strings.Repeat("a", 100) + "b")
	if s.from(0); !s.gaveUp() {
		t.Error("it went on")
	}
}
