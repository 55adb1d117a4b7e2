package cast

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Caster casts vectors outside of any expression, for a caller that can say where a row came from. It is for one goroutine.
type Caster struct {
	conversion
	flat, result *vector.Vector
}

// NewCaster returns a caster between two types.
func NewCaster(from, to types.Type) (*Caster, error) {
	c, err := plan(from, to)
	if err != nil {
		return nil, fmt.Errorf("cannot cast %s to %s", from, to)
	}
	return &Caster{c, vector.New(from), vector.New(to)}, nil
}

// Cast returns a flat vector, valid until the next call. With an error it returns the row that could not be cast.
func (c *Caster) Cast(src *vector.Vector) (_ *vector.Vector, row int, _ error) {
	src = c.flat.Flatten(src)
	c.result.Reset(src.Len)
	c.run(c.result, src)
	if src.Nulls == nil && c.result.Nulls == nil {
		return c.result, 0, nil
	}
	for row := range src.Len {
		if src.IsNull(row) {
			c.result.SetNull(row)
		} else if failed(c.result, src, row) {
			return nil, row, failure(src.Value(row), c.result.Type)
		}
	}
	return c.result, 0, nil
}
