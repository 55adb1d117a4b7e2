package builtin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var typeNames = map[string]types.Type{
	"bool": types.Bool, "i8": types.Int8, "i16": types.Int16, "i32": types.Int32, "i64": types.Int64,
	"u8": types.Uint8, "u16": types.Uint16, "u32": types.Uint32, "u64": types.Uint64,
	"f32": types.Float32, "f64": types.Float64, "text": types.String, "blob": types.Binary,
	"date": types.Date, "time": types.Time, "ts": types.Timestamp, "utc": types.TimestampTZ, "iv": types.Interval,
	"ts_s":   {Kind: types.KindTimestamp, Unit: types.Second},
	"ts_ns":  {Kind: types.KindTimestamp, Unit: types.Nano},
	"berlin": {Kind: types.KindTimestamp, Unit: types.Micro, Zone: "Europe/Berlin"},
	"india":  {Kind: types.KindTimestamp, Unit: types.Micro, Zone: "+05:30"},
	"pair":   types.Struct(types.Field{Name: "x", Type: types.Int8}, types.Field{Name: "y", Type: types.Int8}),
}

// typeNamed also takes dec15.2 for a decimal, and the suffixes _list and _2 for lists.
func typeNamed(name string) (types.Type, bool) {
	if elem, ok := strings.CutSuffix(name, "_list"); ok {
		t, ok := typeNamed(elem)
		return types.List(t), ok
	}
	if elem, ok := strings.CutSuffix(name, "_2"); ok {
		t, ok := typeNamed(elem)
		return types.FixedList(t, 2), ok
	}
	var precision, scale int
	if _, err := fmt.Sscanf(name, "dec%d.%d", &precision, &scale); err == nil {
		return types.Decimal(precision, scale), true
	}
	t, ok := typeNames[name]
	return t, ok
}

// binder returns the function of that name. A type's name is the cast to it, and try_ before it the TRY_CAST.
func binder(t testing.TB, name string) function.Binder {
	typeName, try := strings.CutPrefix(name, "try_")
	if to, ok := typeNamed(typeName); ok {
		return func(args []function.Arg) (function.Bound, error) { return cast.Bind(args[0].Type, to, try) }
	}
	f := Registry().Scalar(name)
	if f == nil {
		t.Fatalf("no function %q", name)
	}
	return f.Bind
}

// call runs a function with its arguments as literals, constants and columns, in every mix. It fails the
// test if the outcomes differ, or if the function breaks a promise that it made when bound.
func call(t testing.TB, name string, values ...types.Value) (types.Value, error) {
	t.Helper()
	bind, count := binder(t, name), min(len(values), 3)
	want, wantErr := callAs(t, bind, values, -1, -1)
	for constants := range 1 << count {
		for _, literals := range []int{constants, 0} {
			got, err := callAs(t, bind, values, literals, constants)
			if function.IsMismatch(err) {
				continue // the function needs a literal there
			}
			if (err == nil) != (wantErr == nil) || err == nil && got.Type.Equal(want.Type) && !got.Identical(want) {
				t.Fatalf("%s%v gave %v, %v with literals, and %v, %v with constants %b", name, values, want, wantErr, got, err, constants)
			}
		}
	}
	return want, wantErr
}

// callAs takes a bit for each argument that is a literal, and for each that is passed as a constant vector.
func callAs(t testing.TB, bind function.Binder, values []types.Value, literals, constants int) (types.Value, error) {
	const rows = 3
	values = slices.Clone(values)
	describe := func() []function.Arg {
		args := make([]function.Arg, len(values))
		for i, value := range values {
			if args[i].Type = value.Type; literals>>i&1 == 1 {
				args[i].Constant = &value
			}
		}
		return args
	}
	bound, err := bind(describe())
	if err != nil {
		return types.Value{}, err
	}
	vectors := make([]*vector.Vector, len(values))
	for i := range values {
		if values[i], err = cast.Value(values[i], bound.Args[i]); err != nil {
			return types.Value{}, err
		}
		if vectors[i] = vector.FromValues(bound.Args[i], slices.Repeat(values[i:i+1], rows)...); constants>>i&1 == 1 {
			vectors[i] = vector.NewConstant(values[i])
			vectors[i].Len = rows
		}
	}
	again, err := bind(describe())
	if err != nil || !slices.EqualFunc(again.Args, bound.Args, types.Type.Equal) || !again.Result.Equal(bound.Result) {
		t.Fatalf("bound as %v %v, and then as %v %v, %v", bound.Args, bound.Result, again.Args, again.Result, err)
	}
	isNull := bound.Strict && slices.ContainsFunc(values, func(v types.Value) bool { return v.Null })
	result, kernel := vector.New(bound.Result), again.NewKernel(t.Context())
	for batch := 0; batch < 2 && (!isNull || !again.CanFail); batch++ { // the second reuses scratch space
		result.Reset(rows)
		if err := kernel(result, vectors); err != nil {
			if !bound.CanFail || !again.CanFail {
				t.Fatalf("a call that cannot fail did: %v", err)
			}
			return types.Value{}, err
		}
	}
	if isNull {
		return types.NullValue(bound.Result), nil
	}
	return result.Value(rows - 1), nil
}
