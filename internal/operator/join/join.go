// Package join joins two inputs by indexing one of them.
//
// The build input goes into the row format and is indexed by its keys. The probe input streams past it,
// and pairs with matching keys are then tested against the other conditions. Equal keys are hashed, keys
// with inequalities are searched in order, and with no keys every pair is tested.
//
// Either side of any kind of join can be the one that is built: what the join owes to build rows
// with or without a match is noted in their flags, and given once the probe input has ended.
//
// A build side that outgrows its share of memory is cut into partitions by the hash of its equalities. As many
// as fit stay in memory, and are joined as the probe input streams past. The others go to disk with their probe
// rows, and are then joined one by one. One that is still too large is cut again. Where cutting cannot help,
// for lack of an equality or because one key has most of the rows, the build rows are taken in chunks. A
// probe row then carries what it has found from one chunk to the next. It meets them all, unless an inequality
// lets the build rows be sorted.
package join

import (
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator/exchange"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Kind says which rows a join gives. The kinds mean what they do in the logical plan.
type Kind uint8

// The kinds of join. A right join is a left join with its inputs swapped.
const (
	Inner Kind = iota
	Left
	Full
	Semi
	Anti
	Mark
	Single
)

// Join is the operator that joins its first input, the probe side, to its second, the build side. Its
// output is any of their columns, and the mark.
type Join struct {
	Kind      Kind
	BuildLeft bool  // the build side is the join's left
	Keys      []Key // equalities, and then at most two inequalities
	Nearest   bool  // only the nearest match in the one inequality counts: an ASOF join
	Residual  []*expr.Expr

	Mark expr.ColumnID
	// Test, if set, is ORed over a left row's matches to give its mark.
	Test *expr.Expr
	// NullAware says that the one key is the test, as in IN and ANY. The build side is then the right.
	NullAware bool

	// A join in memory leaves each probe row in its split, and one that spills does not. If the operators
	// above count on those splits, one of these says how to make them again.
	OneSplit bool
	Regroup  *exchange.Exchange
}

// Key is a pair of expressions that must compare as given, with the probe side on the left.
type Key struct {
	Probe, Build *expr.Expr
	Comparison   types.Comparison
	Hint         int // the slot for a filter of the build side's values, or 0
}

// IsEquality reports whether the key can be hashed.
func (k Key) IsEquality() bool { return k.Comparison == types.Eq || k.Comparison == types.NotDistinct }

func (k Key) String() string {
	text := expr.Compare(k.Comparison, k.Probe, k.Build).String()
	if k.Hint != 0 {
		text += fmt.Sprintf(" (makes run-time filter #%d)", k.Hint)
	}
	return text
}

func (j *Join) String() string {
	parts := []string{j.method() + "Join " + [...]string{"inner", "left", "full", "semi", "anti", "mark", "single"}[j.Kind]}
	if len(j.Keys) > 0 {
		parts = append(parts, "keys: "+expr.Join(j.Keys))
	}
	if len(j.Residual) > 0 {
		parts = append(parts, "where: "+expr.And(j.Residual...).String())
	}
	if j.Test != nil {
		parts = append(parts, "test: "+j.Test.String())
	}
	if j.BuildLeft {
		return strings.Join(parts, "; ") + "; build: left, shown second"
	}
	return strings.Join(parts, "; ") + "; build: right"
}

func (j *Join) method() string {
	switch {
	case len(j.Keys) == 0:
		return "Loop"
	case j.Nearest:
		return "AsOf"
	case j.isOrdered():
		return "Range"
	}
	return "Hash"
}

func (j *Join) isOrdered() bool { return len(j.Keys) > 0 && !j.Keys[len(j.Keys)-1].IsEquality() }

func (j *Join) comparisons() (all []types.Comparison) {
	for _, key := range j.Keys {
		all = append(all, key.Comparison)
	}
	return all
}

// keysDecide reports whether every pair with matching keys is a match.
func (j *Join) keysDecide() bool { return len(j.Residual) == 0 && j.Test == nil }

// alone says which rows of one side a join gives by themselves, once their matches are known.
type alone uint8

const (
	noRows alone = iota
	unmatchedRows
	matchedRows
	allRows
)

// GivesPairs reports whether the output has columns of both sides.
func (j *Join) GivesPairs() bool { return j.Kind != Semi && j.Kind != Anti && j.Kind != Mark }

func (j *Join) alone() (probe, build alone) {
	left := [...]alone{Left: unmatchedRows, Full: unmatchedRows, Semi: matchedRows, Anti: unmatchedRows, Mark: allRows, Single: unmatchedRows}[j.Kind]
	right := noRows
	if j.Kind == Full {
		right = unmatchedRows
	}
	if j.BuildLeft {
		return right, left
	}
	return left, right
}

// FiltersProbe reports whether probe rows without a match give nothing, and so may be dropped early.
func (j *Join) FiltersProbe() bool {
	probe, _ := j.alone()
	return probe == noRows || probe == matchedRows
}

// FiltersBuild is FiltersProbe for the build side.
func (j *Join) FiltersBuild() bool {
	_, build := j.alone()
	return build == noRows || build == matchedRows
}

// GivesBuildRows reports whether some rows are given after the probe input has ended.
func (j *Join) GivesBuildRows() bool {
	_, build := j.alone()
	return build != noRows
}
