package daft

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// transformed encodes or decodes, with a fitted transform that the server holds.
type transformed struct {
	Input  ref
	Model  int64
	Kind   transform.Kind
	Layout transform.Layout
	Unseen transform.Policy
	Keep   []string
}

func (t transformed) relation(b *builder) unbound.Relation {
	stage := transform.Stage{Kind: t.Kind, Model: b.held(t.Model).Transform, Layout: t.Layout, Unseen: t.Unseen}
	return &unbound.Transform{Input: b.frame(t.Input), Stage: stage, Keep: t.Keep}
}
