package stream

import (
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
)

func TestPaceSettles(t *testing.T) {
	rows, batches := function.Batching{Least: 1, Most: 1 << 14}, function.Batching{Least: 16, Most: 1 << 16, Overhead: true}
	for name, c := range map[string]struct {
		batching        function.Batching
		perCall, perRow time.Duration
		rowBytes        int
		least, most     int
	}{
		"quick":            {rows, 200 * time.Microsecond, time.Microsecond, 8, 1 << 14, 1 << 14},
		"a millisecond":    {rows, 0, time.Millisecond, 8, 50, 100},
		"slow":             {rows, 0, time.Second, 8, 1, 1},
		"large results":    {rows, 0, time.Microsecond, 1 << 20, 4, 4},
		"small batches":    {function.Batching{Least: 1, Most: 8, Small: true}, 0, time.Microsecond, 1 << 17, 4, 4},
		"slow batches":     {batches, 0, time.Second, 8, 16, 16},
		"a cost per call":  {batches, time.Second, 0, 8, 1 << 16, 1 << 16},
		"both costs":       {batches, time.Second, time.Millisecond, 8, 1000, 4000},
		"set by the user":  {function.Batching{Least: 64, Most: 64, Overhead: true}, 0, time.Second, 1 << 20, 64, 64},
		"set beyond bytes": {function.Batching{Least: 1000, Most: 1000}, 0, 0, 1 << 20, 256, 256},
	} {
		p := newPace(c.batching, 1<<30)
		for call := range 30 {
			n := p.next().Rows
			took := c.perCall + time.Duration(n)*c.perRow
			if call == 0 && !c.batching.Overhead {
				took += 5 * time.Second // a worker starts
			}
			p.note(n, took, n*c.rowBytes)
		}
		if n := p.next().Rows; n < c.least || n > c.most {
			t.Errorf("%s: batches settle at %d rows, want from %d to %d", name, n, c.least, c.most)
		}
	}
}
