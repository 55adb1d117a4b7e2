// Package arrowschema writes and reads the message in which Arrow describes a schema.
//
// The message is a FlatBuffer, defined by Arrow's Message.fbs and Schema.fbs. arrow-go is not used for it,
// because its initialisers would slow the start of every command.
package arrowschema

import "github.com/tailrace-engine/tailrace/internal/types"

// Kind is a member of the union Type in Schema.fbs.
type Kind uint8

// The kinds, in the union's order.
const (
	Null Kind = iota + 1
	Int
	FloatingPoint
	Binary
	Utf8
	Bool
	Decimal
	Date
	Time
	Timestamp
	Interval
	List
	Struct
	Union
	FixedSizeBinary
	FixedSizeList
	Map
	Duration
)

// Field is what a message says of a field, beyond what a file format's own types would. That of a
// dictionary-coded field describes its values.
type Field struct {
	Name      string
	Kind      Kind
	Unit      types.Unit // of a time, timestamp or duration
	Zone      string     // of a timestamp
	Size      int32      // of a fixed-size list
	Extension *types.Extension
	Children  []Field
}

// The slots of the tables' fields.
const (
	messageVersion, messageHeaderKind, messageHeader, messageSlots = 0, 1, 2, 5
	schemaFields, schemaSlots                                      = 1, 4

	fieldName, fieldNullable, fieldKind, fieldType = 0, 1, 2, 3
	fieldChildren, fieldMetadata, fieldSlots       = 5, 6, 7
)

const (
	continuation  = 0xffffffff // comes before a message's length
	version5      = 4
	schemaHeader  = 1
	extensionName = "ARROW:extension:name"
	extensionData = "ARROW:extension:metadata"
)
