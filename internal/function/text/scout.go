package text

import (
	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// scout rules out values that lack a word. Values mostly follow each other in a buffer, so that one search ahead
// serves for all the rows up to the next that has it.
type scout struct {
	word    []byte
	buffers [][]byte

	buffer   uint32
	from, to int // the word does not lie within these bytes of the buffer
}

const (
	// A value that starts at most mostGap bytes after what has been searched is taken to be one of a run.
	mostGap   = 128
	lookAhead = 8 << 10
)

// rulesOut reports whether a value surely lacks the word.
func (s *scout) rulesOut(view *vector.View) bool {
	if view.Len <= vector.MaxInline || len(s.word) == 0 {
		return false
	}
	start, end := int(view.Offset), int(view.Offset)+int(view.Len)
	inRun := view.Buffer == s.buffer && start >= s.from
	if inRun && end <= s.to {
		return true
	}
	buffer, reach := s.buffers[view.Buffer], end
	if inRun && start <= s.to+mostGap {
		reach = min(end+lookAhead, len(buffer))
	}
	s.buffer, s.from, s.to = view.Buffer, start, reach
	if found := kernel.Index(buffer[start:reach], s.word); found >= 0 {
		s.to = start + found + len(s.word) - 1
	}
	return end <= s.to
}
