package tokens

import (
	"container/heap"
	"context"
	"errors"
	"fmt"

	"github.com/dlclark/regexp2/v2"
)

// maxPieceBytes bounds the scratch space of a merge, which is some tens of times the piece.
const maxPieceBytes = 1 << 20

// encoder has the scratch space of one goroutine.
type encoder struct {
	*vocabulary
	ctx     context.Context
	special bool // whether special tokens are recognised, or are text like any other

	tokens []uint32
	links  []link
	pairs  pairs
}

// encode returns tokens that are valid until the next call.
func (e *encoder) encode(text string) ([]uint32, error) {
	e.tokens = e.tokens[:0]
	from := 0
	if e.special && e.marks != nil {
		for _, mark := range e.marks.FindAllStringIndex(text, -1) {
			if err := e.addText(text[from:mark[0]]); err != nil {
				return nil, err
			}
			e.tokens, from = append(e.tokens, e.specials[text[mark[0]:mark[1]]]), mark[1]
		}
	}
	err := e.addText(text[from:])
	return e.tokens, err
}

func (e *encoder) addText(text string) error {
	match, err := e.pattern.FindStringMatch(text)
	for ; match != nil; match, err = e.pattern.FindNextMatch(match) {
		at, size := match.ByteRange()
		if token, whole := e.ranks[text[at:at+size]]; whole {
			e.tokens = append(e.tokens, token)
		} else if err := e.merge(text[at : at+size]); err != nil {
			return err
		}
	}
	if errors.Is(err, regexp2.ErrMatchTimeout) { // its own words quote all of the text
		return fmt.Errorf("the pattern took more than %s to match", patternTimeout)
	}
	return err
}

// link is of the part that starts at some byte of a piece. Once that is merged into the one before, its end is 0.
type link struct{ before, end int32 }

// merge adds the tokens of a piece. Of the neighbouring parts that make a token, those with the least rank are joined,
// again and again. A heap finds them, because searching would take quadratic time on a long run of letters.
func (e *encoder) merge(piece string) error {
	if len(piece) > maxPieceBytes {
		return fmt.Errorf("the text has a word of more than %d MiB", maxPieceBytes>>20)
	}
	size := int32(len(piece))
	e.links = e.links[:0]
	for i := range size {
		e.links = append(e.links, link{i - 1, i + 1})
	}
	consider := func(start int32) {
		if start < 0 || e.links[start].end == size {
			return
		}
		end := e.links[e.links[start].end].end
		if rank, known := e.ranks[piece[start:end]]; known {
			e.pairs.add(pair{rank, start, end})
		}
	}
	for i := range size {
		consider(i)
	}
	for len(e.pairs) > 0 {
		p := e.pairs.take()
		second := e.links[p.start].end
		if second == 0 || second == size || e.links[second].end != p.end {
			continue // one of its parts has grown since
		}
		if e.links[p.start].end, e.links[second].end = p.end, 0; p.end < size {
			e.links[p.end].before = p.start
		}
		consider(e.links[p.start].before)
		consider(p.start)
	}
	for at := int32(0); at < size; at = e.links[at].end {
		token, known := e.ranks[piece[at:e.links[at].end]]
		if !known {
			return fmt.Errorf("the vocabulary has no token for the byte %#02x", piece[at])
		}
		e.tokens = append(e.tokens, token)
	}
	return e.ctx.Err()
}

// pair is two neighbouring parts that make a token.
type pair struct {
	rank       uint32
	start, end int32
}

// pairs is a heap, with the leftmost first among equal ranks.
type pairs []pair

func (h *pairs) Len() int      { return len(*h) }
func (h *pairs) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *pairs) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return a.rank < b.rank || a.rank == b.rank && a.start < b.start
}

// Push and Pop only change the length. Through an interface, each pair would be allocated.
func (h *pairs) Push(any) {}
func (h *pairs) Pop() any { *h = (*h)[:len(*h)-1]; return nil }

func (h *pairs) add(p pair) {
	*h = append(*h, p)
	heap.Push(h, nil)
}

func (h *pairs) take() pair {
	first := (*h)[0]
	heap.Pop(h)
	return first
}
