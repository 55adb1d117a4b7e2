package daft

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// exactRows is how many rows a sample takes an exact fraction of. That needs them all at once, so later ones
// are kept by chance, and a large table streams.
const exactRows = 1 << 17

// Columns that a sample adds for a while.
const (
	rowColumn  = "#row"
	rowsColumn = "#rows"
	drawColumn = "#draw"
)

// sampleStep has either a Fraction or a Size.
type sampleStep struct {
	Input    ref
	Fraction float64
	Size     *int64
	Replace  bool
	Seed     int64
}

func (s sampleStep) relation(b *builder) unbound.Relation {
	input := b.frame(s.Input)
	switch {
	case s.Replace:
		return sharing(numbered(input), s.withReplacement)
	case s.Size != nil:
		chosen := &unbound.Sample{Input: input, Size: bigint(*s.Size), Seed: bigint(s.Seed)}
		tooFew := fn("error", varchar(fmt.Sprintf("there are fewer than %d rows to sample: lower the size, or set with_replacement", *s.Size)))
		enough := choose(compare(columnOf(rowsColumn), types.Lt, bigint(*s.Size)), tooFew, truth(true))
		return &unbound.Select{From: numbered(chosen), Where: enough, Items: whole(rowColumn, rowsColumn)}
	}
	return sharing(input, func(input unbound.Relation) unbound.Relation {
		first := numbered(&unbound.Limit{Input: input, Count: bigint(exactRows)})
		rank := &unbound.Call{Function: "row_number", Over: &unbound.Window{OrderBy: []unbound.SortKey{{Expr: s.random(columnOf(rowColumn))}}}}
		return &unbound.SetOp{
			All: true,
			Left: &unbound.Select{
				From: first, Items: whole(rowColumn, rowsColumn),
				Qualify: compare(rank, types.Le, s.share()), OrderBy: []unbound.SortKey{{Expr: columnOf(rowColumn)}},
			},
			Right: &unbound.Sample{
				Input: &unbound.Limit{Input: input, Offset: bigint(exactRows)},
				Size:  double(100 * s.Fraction), Percent: true, Seed: bigint(^s.Seed),
			},
		}
	})
}

// numbered adds each row's number, from 1, and the number of rows.
func numbered(input unbound.Relation) unbound.Relation {
	return adding(input,
		as(&unbound.Call{Function: "row_number", Over: &unbound.Window{}}, rowColumn),
		as(&unbound.Call{Function: "count", Args: []term{&unbound.Star{}}, Over: &unbound.Window{}}, rowsColumn))
}

func (s sampleStep) random(number term) term { return fn("hash", bigint(s.Seed), number) }

// share is the fraction of the rows, rounded up.
func (s sampleStep) share() term {
	return fn("ceil", fn("*", columnOf(rowsColumn), double(s.Fraction)))
}

// withReplacement draws a row's number for each row wanted, and joins those to the numbered rows.
func (s sampleStep) withReplacement(rows unbound.Relation) unbound.Relation {
	draws := where(rows, compare(columnOf(rowColumn), types.Le, s.share()))
	if s.Size != nil {
		draws = &unbound.Join{
			Left:  &unbound.Alias{Input: &unbound.TableCall{Function: "range", Args: []term{bigint(*s.Size)}}, Columns: []unbound.Name{exact(rowColumn)}},
			Right: &unbound.Select{From: &unbound.Limit{Input: rows, Count: bigint(1)}, Items: []unbound.Item{{Expr: columnOf(rowsColumn)}}},
		}
	}
	const order = "#order"
	drawn := to(fn("%", s.random(columnOf(rowColumn)), to(columnOf(rowsColumn), types.Uint64)), types.Int64)
	draws = &unbound.Select{From: draws, Items: []unbound.Item{as(columnOf(rowColumn), order), as(fn("+", drawn, bigint(1)), drawColumn)}}
	return &unbound.Select{
		From:  &unbound.Join{Left: rows, Right: draws, On: compare(columnOf(rowColumn), types.Eq, columnOf(drawColumn))},
		Items: whole(rowColumn, rowsColumn, order, drawColumn), OrderBy: []unbound.SortKey{{Expr: columnOf(order)}},
	}
}

type shuffleStep struct {
	Input ref
	Seed  int64
}

func (s shuffleStep) relation(b *builder) unbound.Relation {
	return &unbound.Shuffle{Input: b.frame(s.Input), Seed: bigint(s.Seed)}
}
