package engine

import (
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/bind"
)

// Names is what a statement could name, each kind in order.
type Names struct{ Tables, Functions, Settings []string }

// Names returns the names that the session knows now.
func (s *Session) Names() Names {
	c := s.catalog.Load()
	functions := append(c.functions.Names(), bind.Forms()...)
	slices.Sort(functions)
	return Names{c.Names(), functions, slices.Sorted(maps.Keys(settable()))}
}
