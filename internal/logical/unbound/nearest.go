package unbound

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longestTyped bounds the quadratic cost of an edit distance. Nobody types a longer name by hand.
const longestTyped = 256

// Nearest returns the candidate that name is most likely a misspelling of, if any is near: at most one edit
// for every three characters, or one in all. Case is ignored, and of equally near candidates the first wins.
func Nearest(name string, candidates []string) (string, bool) {
	if len(name) > longestTyped {
		return "", false
	}
	name = strings.ToLower(name)
	length := utf8.RuneCountInString(name)
	nearest, found := "", false
	allowed := min(max(1, length/3), length-1)
	for _, candidate := range candidates {
		if len(candidate) > 2*longestTyped {
			continue
		}
		if n := edits(name, strings.ToLower(candidate)); n <= allowed {
			nearest, found, allowed = candidate, true, n-1
		}
	}
	return nearest, found
}

// edits is the Levenshtein distance, except that swapping the first neighbours that differ costs one edit.
func edits(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	x, y := []rune(a), []rune(b)
	for i := range min(len(x), len(y)) - 1 {
		if x[i] != y[i] {
			x[i], x[i+1] = x[i+1], x[i]
			return min(distance, 1+levenshtein.ComputeDistance(string(x), b))
		}
	}
	return distance
}
