package parquet

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format/arrowschema"
	"github.com/tailrace-engine/tailrace/internal/format/parquet/encode"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// storedValue returns what a file's metadata has under a key, or nil.
func storedValue(metadata []keyValue, key string) []byte {
	if at := slices.IndexFunc(metadata, func(entry keyValue) bool { return string(entry.Key) == key }); at >= 0 {
		return metadata[at].Value
	}
	return nil
}

// storedSchema returns the Arrow schema in a file's metadata. One that is damaged counts as none.
func storedSchema(metadata []keyValue) []arrowschema.Field {
	text := storedValue(metadata, encode.ExactSchemaKey)
	if text == nil {
		text = storedValue(metadata, encode.ArrowSchemaKey)
	}
	message, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return nil
	}
	fields, _ := arrowschema.Decode(message)
	return fields
}

// restore gives a node what Parquet has no way to say of its type. Tools copy the stored schema into files
// whose columns they have changed, so it counts only where it fits.
func (n *node) restore(stored arrowschema.Field) {
	switch {
	case n.unusable != nil:
		return
	case n.isLeaf():
		if len(stored.Children) > 0 {
			return
		}
		n.restoreLeaf(stored)
	case stored.Kind == arrowschema.Struct && len(stored.Children) == 0 && n.typ.Equal(types.Struct(types.Field{Name: encode.Placeholder})):
		n.typ = types.Struct()
	case (stored.Kind == arrowschema.Struct) != (n.typ.Kind == types.KindStruct), len(stored.Children) != len(n.children):
		return
	default:
		n.restoreChildren(stored.Children)
		if stored.Kind == arrowschema.FixedSizeList && n.typ.Kind == types.KindList {
			n.typ.Kind, n.typ.Size = types.KindFixedList, stored.Size
		}
	}
	labelled := n.typ
	if labelled.Extension = stored.Extension; stored.Extension != nil && (!labelled.IsUUID() || n.isFixed(types.UUIDBytes)) {
		n.typ = labelled
	}
}

func (n *node) restoreChildren(stored []arrowschema.Field) {
	// Writers differ on the names inside lists and maps.
	named := n.typ.Kind == types.KindStruct && (n.parent == nil || n.parent.typ.Kind != types.KindMap)
	n.typ.Fields = slices.Clone(n.typ.Fields)
	for i, child := range n.children[:min(len(stored), len(n.children))] {
		if !named || strings.EqualFold(child.name, stored[i].Name) {
			child.restore(stored[i])
			n.typ.Fields[i].Type = child.typ
		}
	}
}

func (n *node) restoreLeaf(stored arrowschema.Field) {
	t := &n.typ
	switch {
	case stored.Kind == arrowschema.Timestamp && t.Kind == types.KindTimestamp, stored.Kind == arrowschema.Time && t.Kind == types.KindTime:
		if stored.Zone != "" && (t.Zone != "" || n.physical == spec.Int96) {
			t.Zone = stored.Zone
		}
		if n.anyUnit {
			n.askInt96(stored.Unit)
		} else if stored.Unit == types.Second && t.Unit == types.Milli {
			t.Unit, n.convert, n.accepts = types.Second, toSeconds[int64], areWholeSeconds[int64]
			if n.physical == spec.Int32 {
				n.convert, n.accepts = toSeconds[int32], areWholeSeconds[int32]
			}
		}
	case stored.Kind == arrowschema.Duration && t.Kind == types.KindInt64:
		*t = types.DurationIn(stored.Unit)
		n.convert, n.accepts = fromDuration(types.Nano.PerSecond() / stored.Unit.PerSecond())
	case stored.Kind == arrowschema.Interval && t.Kind == types.KindBinary && n.isFixed(16):
		*t, n.convert = types.Interval, func(dst, src []byte) { copy(dst, src) }
	}
}

// askInt96 gives a unit to the INT96 timestamps at or under a node.
func (n *node) askInt96(unit types.Unit) {
	if n.isLeaf() && n.physical == spec.Int96 && n.typ.Kind == types.KindTimestamp {
		n.typ.Unit, n.anyUnit = unit, true
		n.convert, n.accepts = fromInt96(unit)
	}
	n.typ.Fields = slices.Clone(n.typ.Fields)
	for i, child := range n.children {
		child.askInt96(unit)
		n.typ.Fields[i].Type = child.typ
	}
}

func toSeconds[T int32 | int64](dst, src []byte) {
	to := elements[int64](dst)
	for i, millis := range elements[T](src) {
		to[i] = int64(millis / 1000)
	}
}

func areWholeSeconds[T int32 | int64](stored []byte) bool {
	return !slices.ContainsFunc(elements[T](stored), func(millis T) bool { return millis%1000 != 0 })
}

func fromDuration(nanosPerUnit int64) (conversion, func([]byte) bool) {
	convert := func(dst, src []byte) {
		to := elements[types.Duration](dst)
		for i, count := range elements[int64](src) {
			to[i] = types.Duration{Nanos: count * nanosPerUnit}
		}
	}
	overflows := func(count int64) bool {
		return count > math.MaxInt64/nanosPerUnit || count < math.MinInt64/nanosPerUnit
	}
	return convert, func(stored []byte) bool { return !slices.ContainsFunc(elements[int64](stored), overflows) }
}
