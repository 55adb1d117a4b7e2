package daft

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/types"
)

type writeStep struct {
	Input   ref
	Path    string
	Keys    []string
	Options settings
	format.Layout
}

func (w writeStep) relation(b *builder) unbound.Relation {
	return &unbound.Write{Input: b.frame(w.Input), Path: w.Path, PartitionBy: slicefn.Map(w.Keys, exact), Options: w.Options.items(), Layout: w.Layout}
}

// settings is the options of a reader or a writer, by the engine's names: texts, booleans and lists of texts.
type settings map[string]any

func (s settings) items() []unbound.Item {
	return slicefn.Map(slices.Sorted(maps.Keys(s)), func(name string) unbound.Item { return as(constant(valueOf(s[name])), name) })
}

func valueOf(setting any) types.Value {
	switch setting := setting.(type) {
	case bool:
		return types.BoolValue(setting)
	case []any:
		return types.Value{Type: types.List(types.String), Items: slicefn.Map(setting, valueOf)}
	}
	return types.StringValue(fmt.Sprint(setting))
}
