//go:build !purego

package kernel

import (
	"slices"
	"strings"
)

// mostText bounds a call, which cannot be preempted.
const mostText = 1 << 20

// utf8Tables has a bit for each way in which two bytes can be wrong, after Keiser and Lemire, "Validating UTF-8 In
// Less Than One Instruction Per Byte" (2021). Each way is the values of the first byte's halves, and of the second's high half.
var utf8Tables = func() (tables [3][16]byte) {
	const all, ascii, continuation, lead = "0123456789abcdef", "01234567", "89ab", "cdef"
	for bit, fault := range [8][3]string{
		{lead, all, ascii + lead},
		{ascii, all, continuation},
		{"c", "01", continuation},         // too long for its value
		{"e", "0", "89"},                  // likewise
		{"e", "d", "ab"},                  // a surrogate
		{"f", "056789abcdef", "8"},        // too long, or beyond Unicode
		{"f", "456789abcdef", "9ab"},      // beyond Unicode
		{continuation, all, continuation}, // which is right exactly as the third or fourth byte
	} {
		for half, values := range fault {
			for _, value := range values {
				tables[half][strings.IndexRune(all, value)] |= 1 << bit
			}
		}
	}
	return tables
}()

// validUTF8Twin reports whether each byte up to end may follow the three before it.
func validUTF8Twin(text []byte, from int) (end int, ok bool) {
	whole := blocks(text[from:], 32)
	for part := range slices.Chunk(whole, mostText) {
		if utf8FaultsAVX2(part, &utf8Tables[0][0]) != 0 {
			return from, false
		}
	}
	return from + len(whole), true
}

// skipToWordTwin passes over places at which word does not start. It says if it stopped at one where it may.
func skipToWordTwin(text, word []byte) (skipped int, stopped bool) {
	middle, last := len(word)/2, len(word)-1
	starts := blocks(text[:min(max(len(text)-last, 0), mostText)], 32)
	if len(starts) > 0 {
		skipped = skipToThreeAVX2(starts, middle, last, uint64(word[0]), uint64(word[middle]), uint64(word[last]))
	}
	return skipped, skipped < len(starts)
}
