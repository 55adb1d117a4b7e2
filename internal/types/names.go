package types

import "slices"

// typeNames lists the types that are not nested, each as it is without parameters.
var typeNames = []struct {
	names []string
	is    Type
}{
	{[]string{"BOOLEAN", "BOOL", "LOGICAL"}, Bool},
	{[]string{"TINYINT", "INT1"}, Int8},
	{[]string{"SMALLINT", "INT2", "INT16", "SHORT"}, Int16},
	{[]string{"INTEGER", "INT", "INT4", "INT32", "SIGNED"}, Int32},
	{[]string{"BIGINT", "INT8", "INT64", "LONG"}, Int64},
	{[]string{"HUGEINT", "INT128"}, Type{Kind: KindDecimal, Precision: MaxPrecision}},
	{[]string{"UTINYINT", "UINT8"}, Uint8},
	{[]string{"USMALLINT", "UINT16"}, Uint16},
	{[]string{"UINTEGER", "UINT32"}, Uint32},
	{[]string{"UBIGINT", "UINT64"}, Uint64},
	{[]string{"FLOAT", "REAL", "FLOAT4"}, Float32},
	{[]string{"DOUBLE", "FLOAT8"}, Float64},
	{[]string{"DECIMAL", "NUMERIC", "DEC"}, Decimal(18, 3)},
	{[]string{"VARCHAR", "TEXT", "STRING", "CHAR", "CHARACTER", "BPCHAR", "NVARCHAR"}, String},
	{[]string{"BLOB", "BYTEA", "BINARY", "VARBINARY"}, Binary},
	{[]string{"UUID"}, UUID},
	{[]string{"JSON"}, JSON},
	{[]string{"DATE"}, Date},
	{[]string{"TIME"}, Time},
	{[]string{"TIME_NS"}, Type{Kind: KindTime, Unit: Nano}},
	{[]string{"TIMESTAMP", "DATETIME", "TIMESTAMP_US"}, Timestamp},
	{[]string{"TIMESTAMP_S"}, Type{Kind: KindTimestamp, Unit: Second}},
	{[]string{"TIMESTAMP_MS"}, Type{Kind: KindTimestamp, Unit: Milli}},
	{[]string{"TIMESTAMP_NS"}, Type{Kind: KindTimestamp, Unit: Nano}},
	{[]string{"TIMESTAMPTZ"}, TimestampTZ},
	{[]string{"INTERVAL"}, Interval},
}

// Named returns the type, not nested and without parameters, that SQL calls by a name in upper case.
func Named(name string) (Type, bool) {
	for i := range typeNames {
		if slices.Contains(typeNames[i].names, name) {
			return typeNames[i].is, true
		}
	}
	return Type{}, false
}

// Names returns all that [Named] knows.
func Names() (names []string) {
	for i := range typeNames {
		names = append(names, typeNames[i].names...)
	}
	return names
}
