// Package types describes the values that queries work on: logical types, the way each is laid out
// in memory, and single values.
//
// A [Type] says what a value means, and its [Layout] says how it is stored. Code that only moves
// values (joins, sorts, spills) looks at the layout alone, so it serves every type. An extension type
// is a label on its storage type, and passes through such code unnoticed.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a family of logical types.
type Kind uint8

// The kinds, with their storage where the name does not give it.
const (
	KindNull Kind = iota // the type of a bare NULL, stored like a boolean that is always NULL
	KindBool
	KindInt8
	KindInt16
	KindInt32
	KindInt64
	KindUint8
	KindUint16
	KindUint32
	KindUint64
	KindFloat32
	KindFloat64
	KindDecimal // unscaled: int64 up to 18 digits, Int128 beyond
	KindString
	KindBinary
	KindDate      // int32 days since 1970-01-01
	KindTime      // int64 units since midnight
	KindTimestamp // int64 units since 1970-01-01, in UTC when the type has a zone
	KindInterval
	KindList
	KindFixedList // stored like a list
	KindMap       // stored like a list of key and value structs
	KindStruct
)

// Unit is the resolution of a time or timestamp.
type Unit uint8

// The units, from coarse to fine.
const (
	Second Unit = iota
	Milli
	Micro
	Nano
)

// PerSecond returns how many units make a second.
func (u Unit) PerSecond() int64 { return [...]int64{1, 1e3, 1e6, 1e9}[u] }

func (u Unit) digits() int { return 3 * int(u) }

// Limits on a decimal's digits.
const (
	MaxPrecision      = 38
	MaxInt64Precision = 18
)

// Type is a logical type. Treat it as immutable, and compare with [Type.Equal].
type Type struct {
	Kind      Kind
	Precision uint8      `json:",omitempty"` // decimal
	Scale     uint8      `json:",omitempty"` // decimal
	Unit      Unit       `json:",omitempty"` // time, timestamp
	Size      int32      `json:",omitempty"` // fixed-size list
	Zone      string     `json:",omitempty"` // timestamp; empty means a wall-clock time
	Fields    []Field    `json:",omitempty"` // a struct's fields, or the one element of a list or map
	Extension *Extension `json:",omitempty"`
}

// Extension labels a storage type with a meaning of its own, as Arrow's extension types do.
type Extension struct {
	Name     string
	Metadata []byte
}

// Field is a named type: a column of a table or a field of a struct. Any field may hold NULL.
type Field struct {
	Name string
	Type Type
}

// Schema lists the columns of a table.
type Schema []Field

// The types that take no parameters, and SQL's defaults for those that do.
var (
	Null        = Type{Kind: KindNull}
	Bool        = Type{Kind: KindBool}
	Int8        = Type{Kind: KindInt8}
	Int16       = Type{Kind: KindInt16}
	Int32       = Type{Kind: KindInt32}
	Int64       = Type{Kind: KindInt64}
	Uint8       = Type{Kind: KindUint8}
	Uint16      = Type{Kind: KindUint16}
	Uint32      = Type{Kind: KindUint32}
	Uint64      = Type{Kind: KindUint64}
	Float32     = Type{Kind: KindFloat32}
	Float64     = Type{Kind: KindFloat64}
	String      = Type{Kind: KindString}
	Binary      = Type{Kind: KindBinary}
	Date        = Type{Kind: KindDate}
	Time        = Type{Kind: KindTime, Unit: Micro}
	Timestamp   = Type{Kind: KindTimestamp, Unit: Micro}
	TimestampTZ = Type{Kind: KindTimestamp, Unit: Micro, Zone: "UTC"}
	Interval    = Type{Kind: KindInterval}
)

// Decimal returns the type of numbers with precision digits, scale of them after the point.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// List returns the type of lists of any length.
func List(elem Type) Type { return Type{Kind: KindList, Fields: []Field{{"item", elem}}} }

// FixedList returns the type of lists of exactly size elements.
func FixedList(elem Type, size int) Type {
	return Type{Kind: KindFixedList, Size: int32(size), Fields: []Field{{"item", elem}}}
}

// Map returns the type of maps from key to value.
func Map(key, value Type) Type {
	return Type{Kind: KindMap, Fields: []Field{{"entries", Struct(Field{"key", key}, Field{"value", value})}}}
}

// Struct returns the type of records with the given fields.
func Struct(fields ...Field) Type { return Type{Kind: KindStruct, Fields: fields} }

// Elem returns the element type of a list, or the entry struct of a map.
func (t Type) Elem() Type { return t.Fields[0].Type }

// Storage returns t without its extension label.
func (t Type) Storage() Type {
	t.Extension = nil
	return t
}

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return KindInt8 <= t.Kind && t.Kind <= KindInt64 }

// IsUnsigned reports whether t is an unsigned integer.
func (t Type) IsUnsigned() bool { return KindUint8 <= t.Kind && t.Kind <= KindUint64 }

// IsInteger reports whether t is an integer of either sign.
func (t Type) IsInteger() bool { return t.IsSigned() || t.IsUnsigned() }

// IsFloat reports whether t is a floating-point number.
func (t Type) IsFloat() bool { return t.Kind == KindFloat32 || t.Kind == KindFloat64 }

// IsNumeric reports whether t is an integer, float or decimal.
func (t Type) IsNumeric() bool { return KindInt8 <= t.Kind && t.Kind <= KindDecimal }

// IsNested reports whether values of t hold other values.
func (t Type) IsNested() bool { return t.Kind >= KindList }

// Equal reports whether two types are the same.
func (t Type) Equal(o Type) bool {
	return t.Kind == o.Kind && t.Precision == o.Precision && t.Scale == o.Scale && t.Unit == o.Unit &&
		t.Size == o.Size && t.Zone == o.Zone && t.Extension.equal(o.Extension) &&
		slices.EqualFunc(t.Fields, o.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

func (e *Extension) equal(o *Extension) bool {
	if e == nil || o == nil {
		return e == o
	}
	return e.Name == o.Name && slices.Equal(e.Metadata, o.Metadata)
}

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT",
	"FLOAT", "DOUBLE", "DECIMAL", "VARCHAR", "BLOB", "DATE", "TIME", "TIMESTAMP", "INTERVAL",
}

// String spells the type as SQL does.
func (t Type) String() string {
	switch {
	case t.IsUUID():
		return "UUID"
	case t.IsJSON():
		return "JSON"
	case t.HasMeaning():
		return fmt.Sprintf("%s<%s>", t.Extension.Name, t.Storage())
	}
	switch t.Kind {
	case KindDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case KindTime, KindTimestamp:
		return t.clockName()
	case KindList:
		return t.Elem().String() + "[]"
	case KindFixedList:
		return fmt.Sprintf("%s[%d]", t.Elem(), t.Size)
	case KindMap:
		return fmt.Sprintf("MAP(%s, %s)", t.Elem().Fields[0].Type, t.Elem().Fields[1].Type)
	case KindStruct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + " " + f.Type.String()
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	return kindNames[t.Kind]
}

func (t Type) clockName() string {
	name := kindNames[t.Kind]
	if t.Zone != "" {
		name += "TZ"
	}
	if t.Unit != Micro {
		name += fmt.Sprintf("(%d)", t.Unit.digits())
	}
	if t.Zone != "" && t.Zone != "UTC" {
		name += " '" + t.Zone + "'"
	}
	return name
}
