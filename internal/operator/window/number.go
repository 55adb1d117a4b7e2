package window

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// NumberFunction is the function that [Number] stands for.
const NumberFunction = "row_number"

// Number is row_number() OVER () for an input that is one split. It holds no rows.
type Number struct {
	After int64 `json:",omitempty"` // the rows that earlier tasks have numbered
}

func (*Number) String() string { return "Number rows" }

// Flow implements [operator.Operator].
func (n *Number) Flow(_ *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return inputs[0].Flow.Through(func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Stream, error) {
		last := n.After
		var output vector.Batch
		numbers := vector.New(types.Int64)
		return pipeline.PushOnly(func(b *vector.Batch) error {
			numbers.Reset(b.Len)
			for i, values := 0, vector.Values[int64](numbers); i < b.Len; i++ {
				last++
				values[i] = last
			}
			output = vector.Batch{Len: b.Len, Columns: append(append(output.Columns[:0], b.Columns...), numbers)}
			return next(&output)
		}), nil
	})
}
