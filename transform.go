package tailrace

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// Transform is a fitted way to turn rows into numbers for machine learning, and back. It is immutable, and safe for
// concurrent use. docs/transforms.md describes the steps.
type Transform struct {
	model   *transform.Model
	session *Session // whose storage it is saved through; nil for the default
}

var errZeroTransform = errors.New("the Transform is not fitted: get one from DataFrame.Fit or LoadTransform")

// Fit learns a transform from all rows. It runs the plan once, or twice if anything is scaled.
func (df DataFrame) Fit(ctx context.Context, spec TransformSpec) (*Transform, error) {
	runner, runnerErr := df.runner()
	rules, specErr := spec.rules()
	if err := cmp.Or(runnerErr, specErr); err != nil {
		return nil, err
	}
	model, err := runner.Fit(ctx, rules, df.relation, df.attachments...)
	return newTransform(model, df.session, err)
}

func newTransform(model *transform.Model, s *Session, err error) (*Transform, error) {
	if err != nil {
		return nil, err
	}
	return &Transform{model, s}, nil
}

// Encode is [DataFrame.Fit], and then [Transform.Apply] on the same rows.
func (df DataFrame) Encode(ctx context.Context, spec TransformSpec) (DataFrame, *Transform, error) {
	t, err := df.Fit(ctx, spec)
	if err != nil {
		return failed(err), nil, err
	}
	return t.Apply(df, ApplyOptions{}), t, nil
}

// FeatureLayout is the form in which features come out.
type FeatureLayout string

// The layouts. The default is the smaller of the first two.
const (
	DenseFeatures  FeatureLayout = "dense"   // one column, "features", of fixed-size lists
	SparseFeatures FeatureLayout = "sparse"  // one column, "features", of structs of the lists "indices" and "values"
	FeatureColumns FeatureLayout = "columns" // a column for each feature
)

// UnseenPolicy says what becomes of a category or word that fitting did not see. Each is counted whatever the policy.
type UnseenPolicy string

// The policies.
const (
	UnseenAsMissing UnseenPolicy = "missing" // the default: NaN, zeros, or the imputed value
	UnseenFails     UnseenPolicy = "error"
	UnseenOmitsRow  UnseenPolicy = "omit"
)

// ApplyOptions say how [Transform.Apply] encodes. The zero value is ready to use.
type ApplyOptions struct {
	Layout FeatureLayout
	Unseen UnseenPolicy
	// Keep names columns to carry beside the features, as well as those that the spec keeps.
	Keep []string
}

// Apply returns the kept columns and the features of each row that is not omitted, in order. Each column of df must
// be one that was fitted, or be kept. See [WithTransformCounts].
func (t *Transform) Apply(df DataFrame, options ApplyOptions) DataFrame {
	stage := transform.Stage{Kind: transform.Encode, Layout: transform.Layout(options.Layout), Unseen: transform.Policy(options.Unseen)}
	return t.plan(df, stage, options.Keep)
}

// Decode turns features in any layout back into the columns that they were made of, after those that are kept.
func (t *Transform) Decode(df DataFrame, keep ...string) DataFrame {
	return t.plan(df, transform.Stage{Kind: transform.Decode}, keep)
}

func (t *Transform) plan(df DataFrame, stage transform.Stage, keep []string) DataFrame {
	if t == nil || t.model == nil {
		return failed(errZeroTransform)
	}
	stage.Model = t.model
	return df.then(&unbound.Transform{Input: df.input(), Stage: stage, Keep: slices.Clone(keep)})
}

func (t *Transform) fitted() *transform.Model {
	if t == nil || t.model == nil {
		return &transform.Model{}
	}
	return t.model
}

// Width returns the number of features.
func (t *Transform) Width() int { return t.fitted().Width() }

// FeatureRange is the features [From, To) that one column gives, counted from 0.
type FeatureRange struct {
	Column   string
	From, To int
}

// ColumnMap returns the features of each encoded column, in order.
func (t *Transform) ColumnMap() (ranges []FeatureRange) {
	from := 0
	for _, c := range t.fitted().Columns {
		ranges, from = append(ranges, FeatureRange{c.Name, from, from + c.Width()}), from+c.Width()
	}
	return ranges
}

// FeatureNames returns a different name for each feature, such as "price" and "color_red". It fails if there are
// over 16,777,216.
func (t *Transform) FeatureNames() ([]string, error) { return t.fitted().FeatureNames() }

// TransformCounts says how often one column's cells were not as fitting had led a transform to expect.
type TransformCounts struct {
	Column  string
	Unseen  int64 // categories or words
	Clamped int64 // numbers outside every bin, which got the nearest
	Omitted int64 // cells that made their rows be left out
}

// WithTransformCounts returns a context under which a run that applies a transform calls report, from any goroutine
// and before it ends, for each column that counted anything. Under any other it logs a warning with [log/slog].
func WithTransformCounts(ctx context.Context, report func(TransformCounts)) context.Context {
	return transform.WithReport(ctx, func(c transform.Counts) { report(TransformCounts(c)) })
}
