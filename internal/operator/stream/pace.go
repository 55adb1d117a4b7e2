package stream

import (
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// beat is how long a batch should take: soon to a person, and long beside the cost of handing it over.
	beat = 100 * time.Millisecond
	// maxGrowth is a step from one batch to the next. A few quick rows say little about many.
	maxGrowth = 8
	// passBytes keeps batches of large results small, so that they stay in the cache and all of the next stage's threads get some.
	passBytes = 512 << 10
	// maxFixedBytes bounds a batch whose rows the user has set, as for a GPU.
	maxFixedBytes = 256 << 20
)

// pace sizes the batches of a waiting stage by how the earlier ones went.
type pace struct {
	function.Batching
	fixed bool
	bytes int

	mu   sync.Mutex
	rows int
	// Slow calls with an overhead are given twice the rows for as long as each row gets cheaper by that.
	trying    bool
	triedRows int
	triedCost float64
}

// newPace returns the pace of a stage whose batches may each take share bytes.
func newPace(b function.Batching, share int) *pace {
	fixed, bytes := b.Least == b.Most, vector.BatchBytes
	if fixed {
		bytes = maxFixedBytes
	} else if b.Small {
		bytes = passBytes
	}
	return &pace{Batching: b, fixed: fixed, rows: b.Least, bytes: max(1, min(share, bytes))}
}

func (p *pace) next() pipeline.Cut {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fixed {
		return pipeline.Cut{Rows: p.rows, Bytes: p.bytes}
	}
	return pipeline.Cut{Rows: p.rows, Bytes: p.bytes, Patience: beat}
}

// note takes in that a batch of so many rows took so long, and had results of the given size.
func (p *pace) note(rows int, took time.Duration, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	cost := float64(took+1) / float64(rows)
	want := int(float64(beat) / cost)
	switch {
	case took < beat/2: // it may have been a short one, which is no reason to shrink
		want = max(p.rows, min(want, rows*maxGrowth))
	case p.Overhead:
		if rows >= 2*p.triedRows {
			if p.trying = p.triedRows == 0 || cost < 0.75*p.triedCost; p.trying && p.triedRows > 0 {
				p.Least = max(p.Least, rows)
			}
			p.triedRows, p.triedCost = rows, cost
		}
		if p.trying {
			want = max(want, 2*p.triedRows)
		}
	}
	p.rows = max(1, min(max(want, p.Least), p.Most, p.bytes/max(1, size/rows)))
}
