package encode

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// MaxDepth limits the nesting of lists, maps and structs, in writing and in reading.
const MaxDepth = 256

// Placeholder names the field, always NULL, that a struct with none is given.
const Placeholder = "empty"

// node is a column or a part of one, with the shape of its type.
type node struct {
	name     string
	typ      types.Type
	children []*node
	// leaves are the ways in which a node that is not nested is stored. Only an interval has two.
	leaves []*leaf
	place
}

// place is where a node is in the file's schema.
type place struct {
	path       []string
	depth      int
	required   bool   // it is never NULL
	repetition uint16 // how many lists are above it
	definition uint16 // the level of an entry that is not NULL here
}

// leaf is a column of the file.
type leaf struct {
	storage
	place
	number int // among the leaves of all columns
	codec  spec.CompressionCodec
}

// layout lays a schema out as Parquet's.
type layout struct{ leaves []*leaf }

func (l *layout) node(name string, t types.Type, above place, required bool) (*node, error) {
	at := above
	at.path, at.depth, at.required = append(slices.Clip(above.path), name), above.depth+1, required
	if at.depth > MaxDepth {
		return nil, fmt.Errorf("column %q nests more than %d deep", at.path[0], MaxDepth)
	}
	if !required {
		at.definition++
	}
	n := &node{name: name, typ: t, place: at}
	if !t.IsNested() {
		for _, s := range storagesOf(t) {
			stored := &leaf{storage: s, place: at, number: len(l.leaves)}
			n.leaves, l.leaves = append(n.leaves, stored), append(l.leaves, stored)
		}
		return n, nil
	}
	fields, inside := t.Fields, at
	if t.Kind != types.KindStruct {
		inside.repetition, inside.definition = at.repetition+1, at.definition+1
	}
	switch {
	case t.Kind == types.KindMap: // its entries are the repeated group itself
		entries, err := l.node("key_value", t.Elem(), inside, true)
		n.children = []*node{entries}
		return n, err
	case t.Kind != types.KindStruct:
		fields, inside.path = []types.Field{{Name: "element", Type: t.Elem()}}, append(slices.Clip(at.path), "list")
	case len(fields) == 0: // a group needs a field
		fields = []types.Field{{Name: Placeholder, Type: types.Null}}
	}
	for i, field := range fields {
		isMapKey := required && i == 0
		child, err := l.node(field.Name, field.Type, inside, isMapKey)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

// appendElements lists the node's part of the footer's schema, with the leaves that are chosen.
func (n *node) appendElements(elements []spec.SchemaElement, chosen func(*node) *leaf) []spec.SchemaElement {
	repetition := spec.Optional
	if n.required {
		repetition = spec.Required
	}
	if n.leaves != nil {
		element := chosen(n).element
		element.Name, element.RepetitionType = n.name, thrift.New(repetition)
		return append(elements, element)
	}
	children := n.children
	switch n.typ.Kind {
	case types.KindStruct:
		elements = append(elements, group(n.name, repetition, len(children)))
	case types.KindMap:
		children = children[0].children
		elements = append(elements, annotate(group(n.name, repetition, 1), &spec.MapType{}, deprecated.Map), group("key_value", spec.Repeated, 2))
	default:
		elements = append(elements, annotate(group(n.name, repetition, 1), &spec.ListType{}, deprecated.List), group("list", spec.Repeated, 1))
	}
	for _, child := range children {
		elements = child.appendElements(elements, chosen)
	}
	return elements
}

func group(name string, repetition spec.FieldRepetitionType, fields int) spec.SchemaElement {
	return spec.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(fields))}
}

// noConverted stands for an annotation that has no equal among the older kind.
const noConverted deprecated.ConvertedType = -1

func annotate(element spec.SchemaElement, logical spec.LogicalTypeValue, converted deprecated.ConvertedType) spec.SchemaElement {
	if element.LogicalType.Value = logical; converted != noConverted {
		element.ConvertedType = thrift.New(converted)
	}
	return element
}
