package features

import (
	"context"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/expr/eval"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Tally gives tally rows, as a partial aggregate gives states: at its end, and whenever its memory is short.
type Tally struct {
	Stage transform.Stage
	Args  []*expr.Expr
	Place Place `json:",omitzero"`
}

func (t *Tally) String() string { return fmt.Sprintf("%s; of %.200s", t.Stage, expr.Join(t.Args)) }

// Flow implements [operator.Operator].
func (t *Tally) Flow(q *operator.Query, _ []expr.Column, inputs []operator.Input) pipeline.Flow {
	return func(ctx context.Context, to pipeline.Outlet) error {
		account, rows := q.Pool.Account("fitting a transform"), newNumbering(t.Place)
		return inputs[0].Flow.Through(func(w *pipeline.Worker, next pipeline.Push) (_ pipeline.Stream, err error) {
			s := &tallying{query: q, worker: w, firstSplit: t.Place.Split, account: account, next: next}
			s.Stream = rows.stream(w, s.add)
			if s.program, err = q.Compiler(w, inputs[0].Columns).Program(t.Args...); err == nil {
				s.tallier, err = t.Stage.NewTallier(expr.TypesOf(t.Args))
			}
			return s, err
		})(ctx, to)
	}
}

type tallying struct {
	pipeline.Stream
	query   *operator.Query
	worker  *pipeline.Worker
	account *memory.Account
	next    pipeline.Push
	program *eval.Program
	tallier *transform.Tallier
	held    int

	firstSplit int
}

// poolShare leaves most of the pool to the operators that merge and sort the rows, and room for tables to double.
const poolShare = 8

func (s *tallying) add(b *vector.Batch) error {
	args, err := s.program.Run(b)
	if err == nil {
		err = s.tallier.Add(args, s.firstSplit+s.worker.Split)
	}
	if s.hold(s.tallier.Size()); err != nil {
		return err
	}
	if int64(s.held) > s.account.Limit()/int64(poolShare*s.worker.Peers) || s.query.MustSpill(s.account, s.held, s.held) {
		return s.Flush()
	}
	return nil
}

func (s *tallying) hold(size int) {
	s.account.Charge(size - s.held)
	s.held = size
}

func (s *tallying) Flush() error {
	defer s.hold(0)
	return s.tallier.Flush(s.query.BatchRows, s.next)
}

func (s *tallying) Close() { s.hold(0) }
