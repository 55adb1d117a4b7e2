package json

import (
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// method picks the fast path for a column's usual values.
type method uint8

const (
	readAny method = iota // there is none
	readBigint
	readDouble
	readDecimal
	readBool
	readText
	readDate
	readStruct
	readList
	readMap
	readIgnored // a key that the user has left out
)

// column is one node of a schema's tree: a column, a struct's field, or the elements of a list. Every
// node checks its values, so that which records are bad does not depend on what a query reads, but only
// one that is kept stores them.
type column struct {
	method    method
	kept      bool
	given     bool // whether the user chose the type
	casts     bool // whether values are cast to the type
	anyAsText bool // whether a text column takes the spelling of a value that is not a string

	// As a field of a struct.
	following lead   // what came after this field the last time
	seenIn    uint64 // the last of the struct's objects to have it

	// As a struct, or a list with its one field.
	fields     []*column
	keptFields []*column
	byName     map[string]*column
	opening    lead
	objects    uint64
	ignored    *column             // the field that was last added for a key to ignore
	keys       map[string]struct{} // of the object that a map is reading
	elements   int                 // how many the window's lists have

	store    vector.Vector // its Data is all of data, and not just the rows that are set
	data     memory.Array[byte]
	nulls    memory.Array[bool] // all false from the end of the window on
	hasNulls bool
	rowBytes int // what a row takes in this node and in its fields

	typ   types.Type
	path  string
	depth int
	out   *vector.Vector
}

func newColumn(t types.Type, path string, depth int, given bool) *column {
	c := &column{method: methodOf(t), given: given, casts: given, anyAsText: given || t.IsJSON(), typ: t, path: path, depth: depth}
	switch t.Kind {
	case types.KindStruct:
		c.byName = make(map[string]*column, len(t.Fields))
		for _, field := range t.Fields {
			c.addField(field, given)
		}
	case types.KindMap: // an entry is no level of the text
		c.fields = []*column{newColumn(t.Elem(), path, depth, given)}
	case types.KindList, types.KindFixedList:
		c.fields = []*column{newColumn(t.Elem(), path+"[]", depth+1, given)}
	}
	return c
}

func (c *column) addField(field types.Field, given bool) {
	f := newColumn(field.Type, c.pathTo(field.Name), c.depth+1, given)
	c.fields, c.byName[field.Name] = append(c.fields, f), f
}

// widenFrom lets a column that was made text for the sake of other files take what this file has, which
// is of type own.
func (c *column) widenFrom(own types.Type) {
	c.anyAsText = c.anyAsText || !own.Equal(c.typ)
	for _, field := range own.Fields {
		if c.isList() {
			c.fields[0].widenFrom(field.Type)
		} else if f := c.byName[field.Name]; f != nil {
			f.widenFrom(field.Type)
		}
	}
}

func (c *column) pathTo(key string) string {
	if c.path == "" {
		return key
	}
	return c.path + "." + key
}

func methodOf(t types.Type) method {
	switch {
	case t.IsJSON():
		return readAny
	case t.Kind == types.KindDecimal && t.Layout() == types.LayoutInt64:
		return readDecimal
	}
	return [types.KindStruct + 1]method{
		types.KindInt64: readBigint, types.KindFloat64: readDouble, types.KindBool: readBool,
		types.KindString: readText, types.KindDate: readDate, types.KindStruct: readStruct,
		types.KindList: readList, types.KindFixedList: readList, types.KindMap: readMap,
	}[t.Kind]
}

func (c *column) isList() bool { return c.method == readList || c.method == readMap }

// keep makes the column store its values.
func (c *column) keep() {
	c.kept, c.out, c.rowBytes = true, &vector.Vector{Type: c.typ}, c.typ.Layout().Width()+1
	for _, field := range c.fields {
		field.keep()
		c.out.Children = append(c.out.Children, field.out)
		if !c.isList() {
			c.keepField(field)
		}
	}
}

func (c *column) keepField(field *column) {
	c.keptFields, c.rowBytes = append(c.keptFields, field), c.rowBytes+field.rowBytes
}

func (c *column) capacity() int { return len(c.nulls.Items) }

// reserve makes room for a number of rows.
func (c *column) reserve(account *memory.Account, rows int) {
	c.nulls.Resize(account, rows)
	c.data.Resize(account, rows*c.typ.Layout().Width())
	c.store.Data = c.data.Items
	for _, field := range c.keptFields {
		field.reserve(account, rows)
	}
}

func (c *column) release(account *memory.Account) {
	c.nulls.Release(account)
	c.data.Release(account)
	for _, field := range c.fields {
		field.release(account)
	}
}

func elements[T any](c *column) []T { return vector.Values[T](&c.store) }

// set stores a row's element if the column is kept.
func set[T any](c *column, row int, element T) {
	if c.kept {
		elements[T](c)[row] = element
	}
}

func (c *column) setNull(row int) {
	for _, field := range c.keptFields {
		field.setNull(row)
	}
	if !c.kept {
		return
	}
	c.nulls.Items[row], c.hasNulls = true, true
	if c.isList() {
		set(c, row, vector.Span{Start: uint32(c.elements)})
		return
	}
	width := c.typ.Layout().Width()
	clear(c.data.Items[row*width:][:width])
}

// truncate forgets the rows [from, to), which are the last ones, and may be only partly set.
func (c *column) truncate(from, to int) {
	if c.hasNulls {
		clear(c.nulls.Items[from:to])
		c.hasNulls = from > 0
	}
	for _, field := range c.keptFields {
		field.truncate(from, to)
	}
	if c.kept && c.isList() {
		remaining := 0
		if from > 0 {
			last := elements[vector.Span](c)[from-1]
			remaining = int(last.Start + last.Len)
		}
		c.fields[0].truncate(remaining, c.elements)
		c.elements = remaining
	}
}

// vector returns the first rows of a kept column, whose long text is in buffers.
func (c *column) vector(rows int, buffers [][]byte) *vector.Vector {
	c.out.Len, c.out.Data, c.out.Nulls = rows, c.data.Items[:rows*c.typ.Layout().Width()], nil
	if c.hasNulls {
		c.out.Nulls = c.nulls.Items[:rows]
	}
	if c.typ.Layout() == types.LayoutView {
		c.out.Buffers = buffers
	}
	if c.isList() {
		rows = c.elements
	}
	for _, field := range c.fields {
		field.vector(rows, buffers)
	}
	return c.out
}
