package engine

import (
	"context"
	"fmt"
	"iter"

	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Fit learns a transform of a relation, which it runs once, or twice if anything is scaled.
func (s *Session) Fit(ctx context.Context, spec transform.Spec, relation unbound.Relation, attachments ...*Attachment) (*transform.Model, error) {
	schema, err := s.Schema(ctx, relation, attachments...)
	if err != nil {
		return nil, err
	}
	return transform.Fit(spec, schema, func(stage transform.Stage) iter.Seq2[*vector.Batch, error] {
		result, err := s.Query(ctx, tallyQuery(stage, relation), attachments...)
		if err != nil {
			return func(yield func(*vector.Batch, error) bool) { yield(nil, err) }
		}
		return result.Batches
	}, s.pool.Account("the fitted transform"))
}

// tallyQuery is SELECT topic, key, min(rank), sum(count) FROM tallies GROUP BY topic, key ORDER BY topic, rank.
func tallyQuery(stage transform.Stage, input unbound.Relation) unbound.Relation {
	if len(stage.Model.Columns) == 0 { // all there is to learn is whether there are rows
		input = &unbound.Limit{Input: input, Count: &unbound.Literal{Value: types.IntValue(types.Int64, 1)}}
	}
	var items []unbound.Item
	for _, f := range transform.TallySchema {
		name := unbound.Name{Text: f.Name}
		items = append(items, unbound.Item{Expr: &unbound.Column{Path: []unbound.Name{name}}, Alias: name})
	}
	topic, rank, count := items[0].Expr, items[2].Expr, items[3].Expr
	items[2].Expr = &unbound.Call{Function: "min", Args: []unbound.Expr{rank}}
	items[3].Expr = &unbound.Cast{Arg: &unbound.Call{Function: "sum", Args: []unbound.Expr{count}}, Type: types.Int64}
	merged := &unbound.Aggregate{Input: &unbound.Transform{Input: input, Stage: stage}, Keys: items[:2], Items: items[2:]}
	return &unbound.Sort{Input: merged, Keys: []unbound.SortKey{{Expr: topic}, {Expr: rank}}}
}

// LoadTransform reads the file of a fitted transform.
func (s *Session) LoadTransform(ctx context.Context, path string) (*transform.Model, error) {
	model, err := transform.Load(ctx, s.storage, path, s.pool.Account("the fitted transform"))
	return model, redact(err)
}

// SaveTransform writes the file of a fitted transform.
func (s *Session) SaveTransform(ctx context.Context, model *transform.Model, path string) error {
	return s.SaveTransformAfter(ctx, model, path, func() error { return nil })
}

// SaveTransformAfter stages the file, and commits it if work succeeds. A failure of either then changes nothing.
func (s *Session) SaveTransformAfter(ctx context.Context, model *transform.Model, path string, work func() error) error {
	data, err := model.MarshalJSON()
	if err != nil {
		return err
	}
	w, err := s.storage.Create(ctx, path)
	if err == nil {
		defer w.Abort()
		_, err = w.Write(append(data, '\n'))
	}
	if err == nil {
		if err := work(); err != nil {
			return err
		}
		err = w.Commit()
	}
	if err != nil {
		return redact(fmt.Errorf("cannot write %s: %w", path, err))
	}
	return nil
}

// ImportTransform reads SystemDS's metadata frame, which needs its spec.
func (s *Session) ImportTransform(ctx context.Context, path string, spec transform.Spec) (*transform.Model, error) {
	frame, err := systemds.ReadTextFrame(ctx, s.storage, path)
	if err != nil {
		return nil, redact(err)
	}
	model, err := transform.FromSystemDS(frame, spec)
	if err != nil {
		return nil, redact(fmt.Errorf("%s, read as SystemDS's metadata: %w", path, err))
	}
	return model, nil
}

// ExportTransform writes SystemDS's metadata frame, and its sidecar. Its extension picks CSV or binary.
func (s *Session) ExportTransform(ctx context.Context, model *transform.Model, path string) error {
	return redact(systemds.WriteTextFrame(ctx, s.storage, path, "", model.ToSystemDS()))
}
