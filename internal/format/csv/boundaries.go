package csv

import (
	"sync"

	"github.com/tailrace-engine/tailrace/internal/format/textfile"
)

// lookBackBytes is how much text is tried first to settle the state before a split.
const lookBackBytes = 8 << 10

// boundaries finds the first record of each split, for all readers of a file.
//
// That takes the [state] at the split's edge, which is the byte before it. The text before the edge is
// followed from every state at once. One ordinary quoted field brings them all together, so a short look
// back usually proves the answer. Failing that, the whole split before is summed up as a [transition],
// which needs nothing from other splits and so runs in parallel, and transitions are chained back to a
// state that is known. No stretch is summed up twice.
type boundaries struct {
	dialect
	file  *textfile.File
	start int64 // the offset of the first row
	edges []edge
}

// edge holds the transition from the edge before, which is settled once the state here is known.
type edge struct {
	mu    sync.Mutex
	known bool
	from  transition
}

func (b *boundaries) edgeOffset(split int) int64 {
	from, _ := b.file.Bounds(split)
	return from - 1
}

// seek moves buffer to the first record that starts in a split, or past the split if there is none.
func (b *boundaries) seek(buffer *textfile.Buffer, split int) error {
	from, to := b.file.Bounds(split)
	if from <= b.start {
		return buffer.Move(b.start, to)
	}
	chain := unchanged
	for before := split; !chain.settled(); before-- {
		t, err := b.transitionTo(buffer, before)
		if err != nil {
			return err
		}
		chain = t.then(chain)
	}
	b.record(split, chain[0])
	if err := buffer.Move(from-1, to); err != nil {
		return err
	}
	return b.skipRecord(buffer, chain[0], to)
}

// record notes the state at a split's edge.
func (b *boundaries) record(split int, s state) {
	e := &b.edges[split]
	e.mu.Lock()
	defer e.mu.Unlock()
	e.known, e.from = true, always(s)
}

func (b *boundaries) transitionTo(buffer *textfile.Buffer, split int) (t transition, err error) {
	e := &b.edges[split]
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.known {
		return e.from, nil
	}
	from, to := b.edgeOffset(split-1), b.edgeOffset(split)
	if to-lookBackBytes > from {
		if t, err = b.follow(buffer, to-lookBackBytes, to); err != nil {
			return t, err
		}
	}
	if to-lookBackBytes <= from || !t.settled() {
		t, err = b.follow(buffer, from, to)
	}
	e.known, e.from = err == nil, t
	return t, err
}

// follow returns the transition over the text between two offsets.
func (b *boundaries) follow(buffer *textfile.Buffer, from, to int64) (transition, error) {
	t := unchanged
	switch {
	case b.quote == noQuote:
		return always(inPlainField), nil
	case from <= b.start:
		from, t = b.start, always(atFieldStart)
	}
	err := buffer.Move(from, to)
	for err == nil && buffer.Offset() < to && !buffer.AtEnd() {
		err = buffer.Fill()
		text := buffer.Bytes()
		text = text[:min(int64(len(text)), to-buffer.Offset())]
		t = b.extend(t, text)
		buffer.Discard(len(text))
	}
	return t, err
}

// skipRecord discards the rest of the record in which the buffer stands, but gives up at the offset limit.
func (d dialect) skipRecord(buffer *textfile.Buffer, s state, limit int64) error {
	for buffer.Offset() < limit {
		text := buffer.Bytes()
		if len(text) < len("\r\n") && !buffer.AtEnd() {
			if err := buffer.Fill(); err != nil {
				return err
			}
			continue
		}
		if len(text) == 0 {
			break
		}
		if isBreak(text[0]) && !s.quoted() {
			buffer.Discard(breakLength(text))
			break
		}
		s = d.step(s, text[0])
		buffer.Discard(1)
	}
	return nil
}

// breakLength returns the length of the line break that text starts with.
func breakLength(text []byte) int {
	if len(text) > 1 && text[0] == '\r' && text[1] == '\n' {
		return 2
	}
	return 1
}
