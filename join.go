package tailrace

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// JoinKind says which rows a join gives.
type JoinKind int

// The kinds of join.
const (
	InnerJoin JoinKind = iota // each pair of rows that match
	LeftJoin                  // and each left row without a match, padded with NULLs
	RightJoin                 // and each right row without a match, likewise
	FullJoin                  // and both
	SemiJoin                  // each left row that has a match, once, with no right columns
	AntiJoin                  // each left row that has none
)

var joinKinds = [...]unbound.JoinKind{
	InnerJoin: unbound.InnerJoin, LeftJoin: unbound.LeftJoin, RightJoin: unbound.RightJoin,
	FullJoin: unbound.FullJoin, SemiJoin: unbound.SemiJoin, AntiJoin: unbound.AntiJoin,
}

func (b *baggage) joinKind(kind JoinKind) unbound.JoinKind {
	if kind < 0 || int(kind) >= len(joinKinds) {
		b.fail(fmt.Errorf("%d is not a kind of join", kind))
		return unbound.InnerJoin
	}
	return joinKinds[kind]
}

// JoinKey is a key that is written differently on the two sides of a join.
type JoinKey struct{ left, right Expr }

// Key pairs a column of the left side with one of the right. Each is a name or an [Expr].
func Key(left, right any) JoinKey { return JoinKey{column(left), column(right)} }

// Join matches the rows whose keys are all equal. NULL equals nothing. Each key is a [JoinKey], or a column
// that both sides have.
//
// Keys that are columns of the same name come out as one column. Any other right column whose name is taken
// gets the prefix "right.".
func (df DataFrame) Join(right DataFrame, kind JoinKind, keys ...any) DataFrame {
	if len(keys) == 0 {
		df.fail(errors.New("nothing to join on: give at least one key, or use CrossJoin"))
	}
	return df.equiJoin(&unbound.EquiJoin{Kind: df.joinKind(kind)}, right, keys)
}

// Nearest says which right row [DataFrame.JoinAsOf] takes, by where its key lies from the left row's.
type Nearest int

// The directions in which to look.
const (
	AtOrBefore Nearest = iota
	Before
	AtOrAfter
	After
)

var nearestComparisons = [...]types.Comparison{AtOrBefore: types.Ge, Before: types.Gt, AtOrAfter: types.Le, After: types.Lt}

// JoinAsOf matches each left row with at most one right row: of those whose keys by are all equal to its own, the
// nearest in the key on. The kind is [InnerJoin] or [LeftJoin]. Keys and columns are as in [DataFrame.Join], except
// that both sides of on come out.
func (df DataFrame) JoinAsOf(right DataFrame, kind JoinKind, nearest Nearest, on any, by ...any) DataFrame {
	switch {
	case kind != InnerJoin && kind != LeftJoin:
		return failed(errors.New("an as-of join is an InnerJoin or a LeftJoin"))
	case nearest < AtOrBefore || nearest > After:
		return failed(fmt.Errorf("%d is not a direction for an as-of join", nearest))
	}
	return df.equiJoin(&unbound.EquiJoin{Kind: joinKinds[kind], AsOf: true, Nearest: nearestComparisons[nearest]}, right, append(slices.Clip(by), on))
}

func (df *DataFrame) equiJoin(join *unbound.EquiJoin, right DataFrame, keys []any) DataFrame {
	join.Left, join.Right = df.input(), df.combine(right)
	for _, given := range keys {
		key, ok := given.(JoinKey)
		if !ok {
			key = Key(given, given)
		}
		join.LeftKeys, join.RightKeys = append(join.LeftKeys, df.use(key.left)), append(join.RightKeys, df.use(key.right))
	}
	return df.then(join)
}

// JoinOn matches the pairs of rows for which condition is true. As in SQL, every column keeps its name. To
// tell apart columns of the same name, give the sides names with [DataFrame.As]. Those reach the condition,
// and a Filter, a Select, or a Filter and then a Select straight after the join.
func (df DataFrame) JoinOn(right DataFrame, kind JoinKind, condition Expr) DataFrame {
	return df.then(&unbound.Join{Kind: df.joinKind(kind), Left: df.input(), Right: df.combine(right), On: df.use(condition)})
}

// CrossJoin gives every pair of rows, with columns named as by [DataFrame.JoinOn].
func (df DataFrame) CrossJoin(right DataFrame) DataFrame {
	return df.then(&unbound.Join{Kind: unbound.InnerJoin, Left: df.input(), Right: df.combine(right)})
}
