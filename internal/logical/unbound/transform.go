package unbound

import "github.com/tailrace-engine/tailrace/internal/transform"

// Transform runs a stage of a feature transform. It gives the columns of Input that are kept, by Keep or by the
// model's spec, and then the stage's own.
type Transform struct {
	Pos
	Input Relation
	Stage transform.Stage
	Keep  []string
}

func (*Transform) relation() {}
