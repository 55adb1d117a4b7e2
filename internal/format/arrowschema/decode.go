package arrowschema

import (
	"errors"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxDepth limits the nesting of fields.
const maxDepth = 512

var errDamaged = errors.New("the Arrow schema is damaged")

// decoder reads a FlatBuffer that may be damaged, which the library's accessors would answer with a panic.
// After a fault every read gives zero.
type decoder struct {
	data    []byte
	damaged bool
	// budget counts down the bytes that are decoded. Tables may be shared, so a short buffer can spell a vast tree.
	budget int
}

// Decode returns the fields of a message that starts with its length, or with the marker and then its length.
func Decode(message []byte) ([]Field, error) {
	d := &decoder{data: message, budget: 16 * len(message)}
	start := 4
	if d.number(0, 4) == continuation {
		start = 8
	}
	root := d.follow(start)
	if d.scalar(root, messageHeaderKind, 1, 0) != schemaHeader {
		return nil, errDamaged
	}
	fields := d.fields(d.child(d.child(root, messageHeader), schemaFields), 0)
	if d.damaged {
		return nil, errDamaged
	}
	return fields, nil
}

func (d *decoder) bytes(at, n int) []byte {
	if d.budget -= n; d.damaged || at < 0 || n > len(d.data)-at || d.budget < 0 {
		d.damaged = true
		return nil
	}
	return d.data[at : at+n]
}

func (d *decoder) number(at, size int) (n int) {
	for i, b := range d.bytes(at, size) {
		n |= int(b) << (8 * i)
	}
	return n
}

func (d *decoder) follow(at int) int { return at + d.number(at, 4) }

// slot returns where a table has the value of a slot. Here and below, 0 stands for what is absent.
func (d *decoder) slot(table, slot int) int {
	if table == 0 {
		return 0
	}
	vtable, entry := table-int(int32(d.number(table, 4))), 4+2*slot
	if entry >= d.number(vtable, 2) {
		return 0
	}
	if at := d.number(vtable+entry, 2); at != 0 {
		return table + at
	}
	return 0
}

func (d *decoder) scalar(table, slot, size, otherwise int) int {
	if at := d.slot(table, slot); at != 0 {
		return d.number(at, size)
	}
	return otherwise
}

// child returns the place of a table, vector or string.
func (d *decoder) child(table, slot int) int {
	if at := d.slot(table, slot); at != 0 {
		return d.follow(at)
	}
	return 0
}

func (d *decoder) text(table, slot int) string {
	if at := d.child(table, slot); at != 0 {
		return string(d.bytes(at+4, d.number(at, 4)))
	}
	return ""
}

func (d *decoder) eachTable(vector int, visit func(table int)) {
	if vector == 0 {
		return
	}
	for i, n := 0, d.number(vector, 4); i < n && !d.damaged; i++ {
		visit(d.follow(vector + 4 + 4*i))
	}
}

func (d *decoder) fields(vector, depth int) (fields []Field) {
	d.damaged = d.damaged || depth > maxDepth
	d.eachTable(vector, func(table int) { fields = append(fields, d.field(table, depth)) })
	return fields
}

func (d *decoder) field(table, depth int) Field {
	f := Field{Name: d.text(table, fieldName), Kind: Kind(d.scalar(table, fieldKind, 1, 0)), Extension: d.extension(table)}
	f.Children = d.fields(d.child(table, fieldChildren), depth+1)
	unit := 0
	switch parameters := d.child(table, fieldType); f.Kind {
	case Time, Duration:
		unit = d.scalar(parameters, 0, 2, int(types.Milli))
	case Timestamp:
		unit, f.Zone = d.scalar(parameters, 0, 2, int(types.Second)), d.text(parameters, 1)
	case FixedSizeList:
		f.Size = int32(d.scalar(parameters, 0, 4, 0))
	}
	f.Unit = types.Unit(unit)
	d.damaged = d.damaged || unit > int(types.Nano) || f.Size < 0 || !utf8.ValidString(f.Zone)
	return f
}

func (d *decoder) extension(field int) *types.Extension {
	var e types.Extension
	d.eachTable(d.child(field, fieldMetadata), func(pair int) {
		switch d.text(pair, 0) {
		case extensionName:
			e.Name = d.text(pair, 1)
		case extensionData:
			e.Metadata = []byte(d.text(pair, 1))
		}
	})
	if e.Name == "" || !utf8.ValidString(e.Name) {
		return nil
	}
	return &e
}
