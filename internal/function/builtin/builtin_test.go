package builtin

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var token = regexp.MustCompile(`'[^']*'|[()]|[^\s()]+`)

// evaluate takes one expression from the front of tokens: (name argument...), 'text', NULL, or a number,
// which is an INTEGER or a decimal of just its digits.
func evaluate(t testing.TB, tokens *[]string) (types.Value, error) {
	next := func() string { first := (*tokens)[0]; *tokens = (*tokens)[1:]; return first }
	switch first := next(); {
	case first == "NULL":
		return types.NullValue(types.Null), nil
	case first[0] == '\'':
		return types.StringValue(strings.Trim(first, "'")), nil
	case strings.Contains(first, "."):
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(first, "-"), ".")
		return types.Parse(first, types.Decimal(len(whole+fraction), len(fraction)))
	case first != "(":
		return types.Parse(first, types.Int32)
	}
	name := next()
	var args []types.Value
	for (*tokens)[0] != ")" {
		arg, err := evaluate(t, tokens)
		if err != nil {
			return arg, err
		}
		args = append(args, arg)
	}
	next()
	return call(t, name, args...)
}

// TestCases runs the lines of testdata. Each is "expression => text", "expression => text :: type", or
// "expression => error: part of the message".
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if line == "" || line[0] == '#' {
				continue
			}
			expression, want, _ := strings.Cut(line, " =>")
			want = strings.TrimPrefix(want, " ")
			tokens := token.FindAllString(expression, -1)
			value, err := evaluate(t, &tokens)
			got := value.String()
			if strings.Contains(want, " :: ") {
				got += " :: " + value.Type.String()
			}
			part, wantsError := strings.CutPrefix(want, "error: ")
			if wantsError != (err != nil) || err == nil && got != want || err != nil && !strings.Contains(err.Error(), part) {
				t.Errorf("%s:%d: %s\n\tgot %s, %v", file, i+1, line, got, err)
			}
		}
	}
}

// TestAnyArguments gives every function every short list of awkward values. None may panic, break a promise,
// or refuse a bare NULL in place of an argument that it takes.
func TestAnyArguments(t *testing.T) {
	var values []types.Value
	for _, expression := range []string{
		"0", "(i64 '-9223372036854775808')", "(u64 '18446744073709551615')", "-99.99", "(f64 'nan')", "(f32 '3e38')",
		"(dec38.38 '0.5')", "''", "'hour'", "'Century'", "'a\xff\x80 rather long text_%'", "(blob 'x')", "(bool 1)",
		"(date '5000000-01-01')", "(time '24:00')", "(ts_ns '1677-09-21 00:12:44')", "(ts_s '200000000000-01-01')",
		"(berlin '2025-10-26 02:30')", "(iv '-2147483648 months 2147483647 days')",
		"(list_value)", "(list_value 1 NULL)", "(map (list_value 'a') (list_value 1))", "(struct_pack 'hour' 1)",
	} {
		tokens := token.FindAllString(expression, -1)
		value, err := evaluate(t, &tokens)
		if err != nil {
			t.Fatal(expression, err)
		}
		values = append(values, value)
	}
	names := slices.DeleteFunc(Registry().Names(), func(name string) bool {
		f := Registry().Scalar(name)
		return f == nil || f.Name != name
	})
	for _, name := range names {
		for _, a := range values {
			tryArguments(t, name, a)
			for _, b := range values {
				tryArguments(t, name, a, b)
				tryArguments(t, name, a, b, b)
			}
		}
	}
	for name := range typeNames {
		for _, a := range values {
			tryArguments(t, name, a)
			tryArguments(t, "try_"+name, a)
		}
	}
}

func tryArguments(t *testing.T, name string, values ...types.Value) {
	bind := binder(t, name)
	if _, err := callAs(t, bind, values, -1, -1); err != nil {
		return
	}
	mayOverflow := name == "round" // without a literal for the places, a decimal must keep its scale
	if _, err := callAs(t, bind, values, 0, 0); err != nil && !function.IsMismatch(err) && !mayOverflow {
		t.Errorf("%s%v fails only on columns: %v", name, values, err)
	}
	for i := range values {
		withNull := slices.Clone(values)
		withNull[i] = types.NullValue(types.Null)
		isFieldName := name == "struct_pack" && i == 0 || name == "struct_insert" && i == 1
		if _, err := callAs(t, bind, withNull, -1, -1); err != nil && !isFieldName {
			t.Errorf("%s%v: %v", name, withNull, err)
		}
	}
}

func TestCanFailOnlyWhenItCan(t *testing.T) {
	column := func(name string) function.Arg { typ, _ := typeNamed(name); return function.Arg{Type: typ} }
	literal := func(v types.Value) function.Arg { return function.Arg{Type: v.Type, Constant: &v} }
	number := func(n int64) function.Arg { return literal(types.IntValue(types.Int32, n)) }
	for _, c := range []struct {
		canFail bool
		name    string
		args    []function.Arg
	}{
		{false, "*", []function.Arg{column("dec15.2"), column("dec16.2")}},
		{true, "*", []function.Arg{column("dec31.4"), column("dec16.2")}},
		{false, "*", []function.Arg{column("dec35.4"), number(100)}},
		{false, "-", []function.Arg{number(1), column("dec15.2")}},
		{true, "+", []function.Arg{column("i64"), number(1)}},
		{false, "+", []function.Arg{column("f64"), column("f64")}},
		{false, "/", []function.Arg{column("i64"), number(7)}},
		{true, "/", []function.Arg{column("i64"), number(0)}},
		{false, "%", []function.Arg{column("i64"), number(-1)}},
		{true, "//", []function.Arg{column("i64"), number(-1)}},
		{false, "like", []function.Arg{column("text"), literal(types.StringValue("a%"))}},
		{true, "like", []function.Arg{column("text"), column("text")}},
		{false, "substring", []function.Arg{column("text"), column("i64"), number(2)}},
		{false, "year", []function.Arg{column("date")}},
		{false, "round", []function.Arg{column("dec38.4"), number(2)}},
		{false, "i64", []function.Arg{column("dec18.0")}},
		{false, "dec19.0", []function.Arg{column("i64")}},
		{true, "dec4.1", []function.Arg{column("dec5.2")}}, // 999.99 rounds up
		{false, "try_i8", []function.Arg{column("text")}},
	} {
		if bound, err := binder(t, c.name)(c.args); err != nil || bound.CanFail != c.canFail {
			t.Errorf("%s%v: CanFail is %v, %v", c.name, function.Types(c.args), bound.CanFail, err)
		}
	}
}
