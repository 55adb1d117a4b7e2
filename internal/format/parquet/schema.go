package parquet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format/parquet/encode"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const maxSchemaDepth = encode.MaxDepth

// node is a column or a part of one. The tree has the shape of the column's type, without the groups that
// Parquet wraps around lists and maps.
type node struct {
	name     string
	typ      types.Type
	parent   *node
	children []*node
	leaves   []*node // all at or under this node
	levels
	leafType     // of a leaf
	ordinal  int // a leaf's place among the chunks of a row group
}

// levels says which entries of a leaf stand for a node's rows.
type levels struct {
	repetition uint32 // an entry with a higher repetition level goes on with the row before it
	exists     uint32 // one with a lower definition level has no row here: a list above is NULL or empty
	definition uint32 // one with a lower definition level is NULL here
}

// inList returns the levels of the elements of a list that has levels l.
func (l levels) inList() levels { return levels{l.repetition + 1, l.definition + 1, l.definition + 1} }

func (n *node) isLeaf() bool { return len(n.children) == 0 }

// path names a node in errors.
func (n *node) path() string {
	path := n.name
	for up := n.parent; up != nil && up.parent != nil; up = up.parent {
		path = up.name + "." + path
	}
	return fmt.Sprintf("%q", path)
}

// schemaParser consumes a footer's schema, which lists the tree depth first.
type schemaParser struct {
	elements []spec.SchemaElement
	leaves   []*node
	depth    int
}

// parseSchema returns a struct of the file's columns.
func parseSchema(elements []spec.SchemaElement) (*node, error) {
	if len(elements) < 2 {
		return nil, errors.New("the file has no columns")
	}
	p := schemaParser{elements: elements[1:]}
	root, err := p.group(&elements[0], levels{})
	if err == nil && len(p.elements) > 0 {
		err = corrupt("the schema has elements outside its root")
	}
	return root, err
}

func (p *schemaParser) next() (*spec.SchemaElement, error) {
	if len(p.elements) == 0 {
		return nil, corrupt("the schema ends inside a group")
	}
	element := &p.elements[0]
	p.elements = p.elements[1:]
	return element, nil
}

// field parses the next element, whose parent has the given levels.
func (p *schemaParser) field(at levels) (*node, error) {
	element, err := p.next()
	if err != nil {
		return nil, err
	}
	switch element.RepetitionType.V {
	case spec.Required:
	case spec.Optional:
		at.definition++
	case spec.Repeated: // with no annotation, a list that is never NULL
		item, err := p.value(element, at.inList())
		if err != nil {
			return nil, err
		}
		return p.parent(element.Name, types.List(item.typ), at, item), nil
	default:
		return nil, corrupt("field %q has an unknown repetition", element.Name)
	}
	return p.value(element, at)
}

// value parses an element whose repetition is already counted in at.
func (p *schemaParser) value(element *spec.SchemaElement, at levels) (*node, error) {
	if p.depth++; p.depth > maxSchemaDepth {
		return nil, fmt.Errorf("the schema nests more than %d deep", maxSchemaDepth)
	}
	defer func() { p.depth-- }()
	if element.NumChildren.V == 0 && element.Type.Valid {
		return p.leaf(element, at)
	}
	isList := annotated[*spec.ListType](element, deprecated.List)
	isMap := annotated[*spec.MapType](element, deprecated.Map) || annotated[*spec.MapType](element, deprecated.MapKeyValue)
	if (isList || isMap) && element.NumChildren.V == 1 && len(p.elements) > 0 && p.elements[0].RepetitionType.V == spec.Repeated {
		return p.collection(element, at, isMap)
	}
	return p.group(element, at)
}

func annotated[T spec.LogicalTypeValue](element *spec.SchemaElement, converted deprecated.ConvertedType) bool {
	_, ok := element.LogicalType.Value.(T)
	return ok || element.ConvertedType.Valid && element.ConvertedType.V == converted
}

func (p *schemaParser) leaf(element *spec.SchemaElement, at levels) (*node, error) {
	leaf := &node{name: strings.ToValidUTF8(element.Name, "\uFFFD"), levels: at, ordinal: len(p.leaves)}
	var err error
	if leaf.typ, leaf.leafType, err = typeOfLeaf(element); err != nil {
		return nil, fmt.Errorf("field %q: %w", element.Name, err)
	}
	p.leaves = append(p.leaves, leaf)
	leaf.leaves = p.leaves[leaf.ordinal:]
	return leaf, nil
}

func (p *schemaParser) group(element *spec.SchemaElement, at levels) (*node, error) {
	if element.NumChildren.V <= 0 {
		return nil, corrupt("group %q has no fields", element.Name)
	}
	var children []*node
	var fields []types.Field
	for range element.NumChildren.V {
		child, err := p.field(at)
		if err != nil {
			return nil, err
		}
		children, fields = append(children, child), append(fields, types.Field{Name: child.name, Type: child.typ})
	}
	return p.parent(element.Name, types.Struct(fields...), at, children...), nil
}

// collection parses a list or map, whose one child is repeated. The cases are the specification's rules
// for backward compatibility.
func (p *schemaParser) collection(element *spec.SchemaElement, at levels, isMap bool) (*node, error) {
	repeated, err := p.next()
	if err != nil {
		return nil, err
	}
	var item *node
	switch fields := repeated.NumChildren.V; {
	case isMap && fields == 2:
		if item, err = p.group(repeated, at.inList()); err != nil {
			return nil, err
		}
		typ := types.Map(item.children[0].typ, item.children[1].typ)
		item.typ = typ.Elem()
		return p.parent(element.Name, typ, at, item), nil
	case fields != 1, len(p.elements) > 0 && p.elements[0].RepetitionType.V == spec.Repeated,
		repeated.Name == "array", repeated.Name == element.Name+"_tuple":
		item, err = p.value(repeated, at.inList())
	default:
		item, err = p.field(at.inList())
	}
	if err != nil {
		return nil, err
	}
	return p.parent(element.Name, types.List(item.typ), at, item), nil
}

// parent returns a node over the children that were parsed last.
func (p *schemaParser) parent(name string, typ types.Type, at levels, children ...*node) *node {
	n := &node{name: strings.ToValidUTF8(name, "\uFFFD"), typ: typ, levels: at, children: children}
	n.leaves = p.leaves[children[0].leaves[0].ordinal:]
	for _, child := range children {
		child.parent = n
	}
	return n
}
