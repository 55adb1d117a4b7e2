package tailrace

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// The Go types that mean more than their kind says.
var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	decimalType  = reflect.TypeFor[Decimal]()
	intervalType = reflect.TypeFor[Interval]()
)

// isRecord reports whether g is a struct that stands for its fields.
func isRecord(g reflect.Type) bool {
	return g.Kind() == reflect.Struct && g != timeType && g != decimalType && g != intervalType
}

func isSequence(g reflect.Type) bool { return g.Kind() == reflect.Slice || g.Kind() == reflect.Array }

func holdsNull(g reflect.Type) bool {
	return g.Kind() == reflect.Pointer || g.Kind() == reflect.Interface
}

// defaultScale leaves room for 29 digits before the point, and for billionths after it.
const defaultScale = 9

// goField is a field of a Go struct that stands for a column.
type goField struct {
	reflect.StructField
	column string
	scale  int // of any decimals in it
}

// fieldsOf lists the fields of a record, with those of the records that it embeds in their place.
func fieldsOf(g reflect.Type) ([]goField, error) {
	var fields []goField
	var closed []int // the path of the last embedded field that was not opened up
	for _, field := range reflect.VisibleFields(g) {
		if closed != nil && len(field.Index) > len(closed) && slices.Equal(field.Index[:len(closed)], closed) {
			continue
		}
		tag := field.Tag.Get("tailrace")
		if field.Anonymous && tag == "" && isRecord(field.Type) {
			continue
		}
		if closed = field.Index; !field.IsExported() || tag == "-" {
			continue
		}
		name, option, _ := strings.Cut(tag, ",")
		scale, err := parseScale(option)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
		fields = append(fields, goField{field, cmp.Or(name, field.Name), scale})
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%s has no exported fields", g)
	}
	return fields, nil
}

func parseScale(option string) (int, error) {
	if option == "" {
		return defaultScale, nil
	}
	digits, ok := strings.CutPrefix(option, "scale=")
	if scale, err := strconv.Atoi(digits); ok && err == nil && 0 <= scale && scale <= types.MaxPrecision {
		return scale, nil
	}
	return 0, fmt.Errorf("the tag's option %q is not scale=N, with N from 0 to %d", option, types.MaxPrecision)
}

// find returns the place of the one column that f is read from.
func (f goField) find(columns []types.Field) (int, error) {
	loosely := func(a, b string) bool {
		return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, loosely} {
		matches := func(column types.Field) bool { return same(column.Name, f.column) }
		if i := slices.IndexFunc(columns, matches); i >= 0 {
			if slices.ContainsFunc(columns[i+1:], matches) {
				return 0, fmt.Errorf("field %s matches more than one column: rename all but one", f.Name)
			}
			return i, nil
		}
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return 0, fmt.Errorf("field %s has no column among %q: name one in a tag, or skip it with `tailrace:\"-\"`", f.Name, names)
}

// plainGoTypes holds the type that an any is given, for each kind of value that is not nested.
var plainGoTypes = [...]reflect.Type{
	types.KindNull: reflect.TypeFor[bool](), types.KindBool: reflect.TypeFor[bool](),
	types.KindInt8: reflect.TypeFor[int8](), types.KindInt16: reflect.TypeFor[int16](),
	types.KindInt32: reflect.TypeFor[int32](), types.KindInt64: reflect.TypeFor[int64](),
	types.KindUint8: reflect.TypeFor[uint8](), types.KindUint16: reflect.TypeFor[uint16](),
	types.KindUint32: reflect.TypeFor[uint32](), types.KindUint64: reflect.TypeFor[uint64](),
	types.KindFloat32: reflect.TypeFor[float32](), types.KindFloat64: reflect.TypeFor[float64](),
	types.KindDecimal: decimalType, types.KindString: reflect.TypeFor[string](), types.KindBinary: reflect.TypeFor[[]byte](),
	types.KindDate: timeType, types.KindTime: durationType, types.KindTimestamp: timeType, types.KindInterval: intervalType,
}

// naturalGoType returns the type that an any is given for a value of t.
func naturalGoType(t types.Type) reflect.Type {
	switch {
	case !t.IsNested():
		return plainGoTypes[t.Kind]
	case t.Kind == types.KindStruct:
		return reflect.TypeFor[map[string]any]()
	case t.Kind == types.KindMap && naturalGoType(t.Elem().Fields[0].Type).Comparable():
		return reflect.TypeFor[map[any]any]()
	}
	return reflect.TypeFor[[]any]()
}
