package kernel

import (
	"bytes"
	"unicode/utf8"
)

//go:generate go -C asmgen run . -pkg kernel -out ../text_avx2_amd64.s -stubs ../text_avx2_amd64.go text

// ValidUTF8 is [utf8.Valid], for long text.
func ValidUTF8(text []byte) bool {
	head := min(utf8.UTFMax-1, len(text)) // the twin looks back at so many bytes
	for head < len(text) && !utf8.RuneStart(text[head]) {
		head++
	}
	tail, ok := validUTF8Twin(text, head)
	if tail > head { // its last character may be unfinished
		for tail--; tail > head && !utf8.RuneStart(text[tail]); {
			tail--
		}
	}
	return ok && utf8.Valid(text[:head]) && utf8.Valid(text[tail:])
}

// Index is [bytes.Index], for long text and a word that is not empty.
func Index(text, word []byte) int {
	at := 0
	for misses := 0; misses*len(word) <= at+256; misses++ { // past that, the library's bound on time is needed
		skipped, stopped := skipToWordTwin(text[at:], word)
		if at += skipped; !stopped {
			break
		}
		if bytes.HasPrefix(text[at:], word) {
			return at
		}
		at++
	}
	if found := bytes.Index(text[at:], word); found >= 0 {
		return at + found
	}
	return -1
}
