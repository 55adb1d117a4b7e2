package server

import (
	"cmp"
	"context"

	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

var transformCalls = map[string]handler{
	"transform_fit": handle(fitTransform), "transform_import": handle(importTransform),
	"transform_load": handle(func(c *call, args struct{ Path string }) (any, error) {
		return c.holdModel(c.session.LoadTransform(c.ctx, args.Path))
	}),
	"transform_unpickle": func(c *call) (any, error) { return c.holdModel(transform.Unmarshal(c.Body)) },

	"transform_pickle": onModel(func(_ *call, m *transform.Model, _ string) (any, error) {
		file, err := m.MarshalJSON()
		return string(file), err
	}),
	"transform_save": onModel(func(c *call, m *transform.Model, path string) (any, error) {
		return nil, c.session.SaveTransform(c.ctx, m, path)
	}),
	"transform_export": onModel(func(c *call, m *transform.Model, path string) (any, error) {
		return nil, c.session.ExportTransform(c.ctx, m, path)
	}),
	"transform_features": onModel(func(_ *call, m *transform.Model, _ string) (any, error) { return m.FeatureNames() }),
	"transform_columns": onModel(func(_ *call, m *transform.Model, _ string) (any, error) {
		columns, first := make([]map[string]any, len(m.Columns)), 0
		for i, c := range m.Columns {
			columns[i] = map[string]any{"name": c.Name, "features": []int{first, first + c.Width()}, "omit": c.Omit, "ones": c.Dummy && c.Scale == ""}
			first += c.Width()
		}
		return columns, nil
	}),
}

// withTransformCounts returns a context under which what transforms count goes to Python, which warns of it.
func withTransformCounts(ctx context.Context) context.Context {
	return transform.WithReport(ctx, func(counts transform.Counts) {
		wire.Notify(ctx, "transform_counts", map[string]any{"message": counts.String(), "counts": counts})
	})
}

func onModel(f func(c *call, m *transform.Model, path string) (any, error)) handler {
	return handle(func(c *call, args struct {
		Model int64
		Path  string
	},
	) (any, error) {
		thing, err := c.find(args.Model)
		if err != nil {
			return nil, err
		}
		return f(c, thing.Transform, args.Path)
	})
}

func (c *call) holdModel(m *transform.Model, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return c.hold(held{Held: daft.Held{Transform: m}}), nil
}

// specified is the arguments that make a spec: SystemDS's JSON, and what Python's options add to it.
type specified struct {
	JSON    string
	Rules   []transform.Rule
	Buckets int
	Vectors daft.Plan
}

func (c *call) spec(args specified) (transform.Spec, error) {
	spec, err := transform.ParseSpec(args.JSON)
	spec.Rules, spec.Buckets = append(spec.Rules, args.Rules...), cmp.Or(args.Buckets, spec.Buckets)
	if err != nil || args.Vectors == nil {
		return spec, err
	}
	relation, attachments, err := c.build(args.Vectors)
	if err == nil {
		spec.Embedding, err = c.session.ReadEmbedding(c.ctx, relation, attachments...)
	}
	return spec, err
}

func fitTransform(c *call, args struct {
	planned
	specified
},
) (any, error) {
	spec, specErr := c.spec(args.specified)
	relation, attachments, err := c.build(args.Plan)
	if err := cmp.Or(specErr, err); err != nil {
		return nil, err
	}
	return c.holdModel(c.session.Fit(c.ctx, spec, relation, attachments...))
}

func importTransform(c *call, args struct {
	specified
	Path string
},
) (any, error) {
	spec, err := c.spec(args.specified)
	if err != nil {
		return nil, err
	}
	return c.holdModel(c.session.ImportTransform(c.ctx, args.Path, spec))
}
