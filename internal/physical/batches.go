package physical

import (
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
)

// bound holds a stage that cuts batches of its own to the size that was set for its input, as it would otherwise
// put them together again.
func (s *stages) bound(op *stream.Wait) {
	for n := s.input; op.Batching != (function.Batching{}); n = n.Inputs[0] {
		switch below := n.Op.(type) {
		case *stream.Batches:
			rows := min(below.Rows, op.Batching.Most)
			op.Batching.Least, op.Batching.Most = rows, rows
			return
		case *stream.Project, *stream.Filter, *stream.Wait:
		default:
			return
		}
	}
}
