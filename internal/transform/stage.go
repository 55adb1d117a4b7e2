// Package transform turns tables into rows of numbers for machine learning, and back, as Apache SystemDS does.
//
// A [Spec] says what to do with each column. [Fit] makes a [Model] of it, which holds all that was learned and is
// stored as one file. An [Encoder] and a [Decoder] apply a model to batches.
//
// The package runs nothing itself. A [Stage] is plain data in a plan, and each worker of that plan opens its own
// kernel of it. To fit, each worker's [Tallier] counts what it sees, and gives its counts up as ordinary rows
// whenever memory is short. A GROUP BY merges those and an ORDER BY ranks them, so fitting spills and distributes
// as any query does. Categories are ranked by where they first appear, which no thread count changes.
//
// A column goes through its steps in this order: omit, impute, its base step, dummy coding, scaling. All is learned
// from every row, also from those that are omitted.
package transform

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Kind is what a stage does.
type Kind string

// The kinds.
const (
	TallyInputs   Kind = "tally"          // the model's columns to tally rows
	TallyFeatures Kind = "tally features" // likewise, of the features that they give before scaling
	Encode        Kind = "encode"         // the model's columns to features
	Decode        Kind = "decode"         // one vector column, or a column for each feature, to the model's columns
)

// Layout is the form in which features come out.
type Layout string

// The layouts. The zero value is Auto.
const (
	Auto    Layout = "auto" // the smaller of Dense and Sparse
	Dense   Layout = "dense"
	Sparse  Layout = "sparse"
	Columns Layout = "columns" // a DOUBLE column for each feature
)

// Policy says what becomes of a category or word that fitting did not see.
type Policy string

// The policies. The zero value is AsMissing.
const (
	AsMissing Policy = "missing"
	Fail      Policy = "error"
	OmitRow   Policy = "omit"
)

// VectorName is the name of the column that holds a row's features, in every layout but [Columns].
const VectorName = "features"

// Stage is one use of a model in a plan.
type Stage struct {
	Kind   Kind
	Model  *Model
	Layout Layout `json:",omitempty"`
	Unseen Policy `json:",omitempty"`
}

func (s Stage) String() string {
	if s.Kind == Encode {
		return fmt.Sprintf("Transform encode, %d features as %s", s.Model.Width(), s.layout())
	}
	return "Transform " + string(s.Kind)
}

// Tallies reports whether the stage gives tally rows, which belong to no row of its input.
func (s Stage) Tallies() bool { return s.Kind == TallyInputs || s.Kind == TallyFeatures }

// CheckOptions refuses a layout or a policy that is unknown.
func (s Stage) CheckOptions() error {
	switch {
	case !slices.Contains([]Layout{"", Auto, Dense, Sparse, Columns}, s.Layout):
		return fmt.Errorf("the layout %q is unknown: use auto, dense, sparse or columns", s.Layout)
	case !slices.Contains([]Policy{"", AsMissing, Fail, OmitRow}, s.Unseen):
		return fmt.Errorf("the policy %q for unseen categories is unknown: use missing, error or omit", s.Unseen)
	}
	return nil
}

// Check also refuses what the model is not fit for.
func (s Stage) Check() error {
	if s.Tallies() {
		return nil // its model is not fitted yet
	}
	switch width := s.Model.Width(); {
	case s.Kind == Decode && !slices.ContainsFunc(s.Model.Columns, (*Column).decodes):
		return fmt.Errorf("there is nothing to decode: %s and %s cannot be undone", BagOfWords, WordEmbedding)
	case s.Kind == Encode && s.layout() == Columns && width > maxColumns:
		return fmt.Errorf("%d features are over the limit of %d for a column each: use the sparse layout", width, maxColumns)
	case s.Kind == Encode && s.layout() == Dense && width > maxListed:
		return fmt.Errorf("%d features are over the limit of %d for dense rows: use the sparse layout", width, maxListed)
	}
	return s.CheckOptions()
}

func (s Stage) layout() Layout {
	if s.Layout != "" && s.Layout != Auto {
		return s.Layout
	}
	entries := 0.0
	for _, c := range s.Model.Columns {
		entries += c.entries()
	}
	if width := s.Model.Width(); float64(sparseEntryBytes*entries)+8 < 8*float64(width) || width > maxListed { // it has a second span
		return Sparse
	}
	return Dense
}

// Schema returns the columns that the stage makes. It must have passed [Stage.Check].
func (s Stage) Schema() (schema types.Schema) {
	switch {
	case s.Tallies():
		return TallySchema
	case s.Kind == Decode:
		for _, c := range s.Model.Columns {
			if c.decodes() {
				schema = append(schema, types.Field{Name: c.Name, Type: c.decodedType()})
			}
		}
	case s.layout() == Dense:
		return types.Schema{{Name: VectorName, Type: types.FixedList(types.Float64, s.Model.Width())}}
	case s.layout() == Sparse:
		return types.Schema{{Name: VectorName, Type: types.SparseVector(s.Model.Width())}}
	default:
		for _, name := range s.Model.featureNames() {
			schema = append(schema, types.Field{Name: name, Type: types.Float64})
		}
	}
	return schema
}

func newBatch(schema types.Schema) *vector.Batch {
	b := &vector.Batch{}
	for _, f := range schema {
		b.Columns = append(b.Columns, vector.New(f.Type))
	}
	return b
}

// Emit takes what a kernel made of some rows of its input, which ascend. It borrows both.
type Emit func(rows []uint32, made *vector.Batch) error

// CellError is a fault in one cell. A kernel counts its row from 0 within the batch.
type CellError struct {
	Column string
	Row    int64
	Reason string
}

func (e *CellError) Error() string {
	return fmt.Sprintf("column %q, row %d: %s", e.Column, e.Row+1, e.Reason)
}

func (c *Column) failAt(row int, reason string, args ...any) error {
	return &CellError{c.Name, int64(row), fmt.Sprintf(reason, args...)}
}

func (c *Column) fail(reason string, args ...any) error {
	return fmt.Errorf("column %q: %s", c.Name, fmt.Sprintf(reason, args...))
}
