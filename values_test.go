package tailrace

import (
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type label string

type stamp struct {
	At   time.Time
	Took time.Duration
}

type everything struct {
	stamp
	Flag    bool
	Small   int8
	Large   uint64
	Ratio   float32
	Label   label `tailrace:"tag"`
	Blob    []byte
	Digest  [2]byte
	Price   Decimal `tailrace:",scale=2"`
	Period  Interval
	Maybe   *string
	List    []*int16
	Vector  [2]float64
	Counts  map[string][]int
	Inner   *stamp
	Skipped func() `tailrace:"-"`
	private int
}

func decimal(t *testing.T, text string) Decimal {
	t.Helper()
	d, err := ParseDecimal(text)
	check(t, err)
	return d
}

func TestStructsComeBackAsTheyWentIn(t *testing.T) {
	at := stamp{time.Date(1969, 7, 20, 20, 17, 40, 1000, time.UTC), -time.Hour}
	rows := []everything{{
		at, true, math.MinInt8, math.MaxUint64, 0.1, "a label of some length", []byte{0, 255}, [2]byte{1, 2}, decimal(t, "-12.50"),
		Interval{1, -2, 3}, new("é"), []*int16{nil, new(int16(7))}, [2]float64{1, math.Inf(1)}, map[string][]int{"b": {1}, "a": {}}, &at, nil, 0,
	}, {Blob: []byte{}, Price: decimal(t, "0.00"), List: []*int16{}, Counts: map[string][]int{}}}
	df := FromSlice(rows)
	expect(t, df, rows...)
	expect(t, FromSlice([]*everything{&rows[0]}), &rows[0])
	expect(t, df.Limit(1).Select(Lit(rows[0])), rows[0])
	expect(t, df.Select(Col("Counts").Cast(Type("VARCHAR"))), "{a=[], b=[1]}", "{}")

	want := "STRUCT(At TIMESTAMPTZ, Took INTERVAL, Flag BOOLEAN, Small TINYINT, Large UBIGINT, Ratio FLOAT, tag VARCHAR, Blob BLOB, " +
		"Digest BLOB, Price DECIMAL(38,2), Period INTERVAL, Maybe VARCHAR, List SMALLINT[], Vector DOUBLE[2], " +
		"Counts MAP(VARCHAR, BIGINT[]), Inner STRUCT(At TIMESTAMPTZ, Took INTERVAL))"
	if got := TypeOf[everything](); got.String() != want {
		t.Errorf("got %s", got)
	}
}

func TestRandomValuesComeBack(t *testing.T) {
	type row struct {
		N      *int32
		Text   string
		Nested []map[int8]*struct{ Words []string }
	}
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.SliceOfN(rapid.Make[row](), 1, 5).Draw(r, "rows")
		if got := collect[row](t, FromSlice(rows)); !reflect.DeepEqual(got, rows) {
			r.Fatalf("got %+v", got)
		}
	})
}

func TestWhatEachTypeIsReadAs(t *testing.T) {
	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]any{
		"NULL": nil, "true": true, "1::SMALLINT": int16(1), "1::UINTEGER": uint32(1), "0.5::FLOAT": float32(0.5), "1.50": decimal(t, "1.50"),
		"'a'": "a", "'a'::BLOB": []byte("a"), "DATE '2024-02-29'": day, "TIMESTAMP '2024-02-29 00:00:01'": day.Add(time.Second),
		"TIME '01:00:00'": time.Hour, "INTERVAL '1 month'": Interval{Months: 1}, "['a', NULL]": []any{"a", nil},
		"{'a': true}": map[string]any{"a": true}, "map(['k'], [true])": map[any]any{"k": true},
		"map(['k'::BLOB], [true])": []any{map[string]any{"key": []byte("k"), "value": true}},
	} {
		expect(t, SQL("SELECT "+text), want)
	}
	expect(t, SQL("SELECT sum(x) FROM (VALUES (1), (2)) t(x)"), uint8(3))
	expect(t, SQL("SELECT 0.25"), 0.25)
	expect(t, SQL("SELECT INTERVAL '1 day 1 hour'"), 25*time.Hour)
	expect(t, SQL("SELECT NULL"), (*int)(nil))
	expect(t, SQL("SELECT 1 AS a, 2 AS b"), map[string]int{"a": 1, "b": 2})
	expect(t, SQL("SELECT 1 AS user_id, 2 AS unread"), struct{ UserID int }{1})
	expect(t, SQL(`SELECT 1 AS id, 2 AS "ID"`), struct{ ID int }{2})
	expect(t, SQL("SELECT {'x': 1} AS point"), struct{ X int }{1})
	expect(t, SQL("SELECT {'x': 1} AS point"), struct{ Point struct{ X int } }{struct{ X int }{1}})
}

func TestValuesThatCannotBeRead(t *testing.T) {
	expectError[int](t, SQL("SELECT * FROM (VALUES (1), (NULL)) t(n)"), `row 2: column "n": a Go int cannot hold NULL: use *int`)
	expectError[[]int](t, SQL("SELECT [1, NULL]"), "element 2: a Go int cannot hold NULL")
	expectError[int8](t, SQL("SELECT 128"), "128 does not fit in a Go int8")
	expectError[uint](t, SQL("SELECT -1"), "-1 does not fit")
	expectError[int64](t, SQL("SELECT 9223372036854775808::UBIGINT"), "does not fit")
	expectError[float32](t, SQL("SELECT 1e300::DOUBLE"), "does not fit")
	expectError[time.Duration](t, SQL("SELECT INTERVAL '1 month'"), "does not fit")
	expectError[[2]int](t, SQL("SELECT [1]"), "list of 1 elements does not fit")
	expectError[[2]byte](t, SQL("SELECT 'abc'::BLOB"), "does not fit")
	expectError[int](t, SQL("SELECT 1.5"), "cannot read DECIMAL(2,1) into a Go int: use tailrace.Decimal")
	expectError[time.Duration](t, SQL("SELECT 1"), "cannot read INTEGER")
	expectError[string](t, SQL("SELECT 1, 2"), "cannot read 2 columns")
	expectError[map[any]any](t, SQL("SELECT map([[1]], [1])"), "cannot have a key")
	expectError[struct{ Name string }](t, SQL("SELECT 1 AS id"), `field Name has no column among ["id"]`)
	expectError[struct{ ID int }](t, SQL("SELECT 1 AS id, 2 AS i_d"), "more than one column")
}

func TestValuesThatCannotGoIn(t *testing.T) {
	type tree struct{ Children []tree }
	for want, df := range map[string]DataFrame{
		"contains itself":      FromSlice([]tree{}),
		"has no column type":   FromSlice([]any{1}),
		"no exported fields":   FromSlice([]struct{ hidden int }{}),
		"could be NULL":        FromSlice([]map[*int]int{}),
		"index 1: the string":  FromSlice([]string{"", "\xff"}),
		"scale=10":             FromSlice([]Decimal{decimal(t, "0.0000000001")}),
		"out of range":         FromSlice([]time.Time{time.Unix(1<<50, 0)}),
		"must be a slice":      FromColumns(Column{"a", 1}),
		`"b" has 0 values`:     FromColumns(Column{"a", []int{1}}, Column{"b", []int{}}),
		`"a" is used twice`:    FromColumns(Column{"a", []int{}}, Column{"a", []int{}}),
		"at least one column":  FromColumns(),
		"take the schema from": FromArrow(),
		"is not scale=N": FromSlice([]struct {
			A int `tailrace:"a,omitempty"`
		}{}),
	} {
		expectError[any](t, df, want)
	}
}

func TestDecimal(t *testing.T) {
	d, err := NewDecimal(big.NewInt(-1250), 2)
	text, _ := json.Marshal(d)
	if err != nil || d != decimal(t, "-12.50") || d.Float64() != -12.5 || d.Scale() != 2 || d.Unscaled().Int64() != -1250 || string(text) != "-12.50" {
		t.Errorf("got %s and %s: %v", d, text, err)
	}
	tooLong := new(big.Int).Exp(big.NewInt(10), big.NewInt(38), nil)
	if _, err := NewDecimal(tooLong, 0); err == nil {
		t.Error("39 digits were accepted")
	}
	for _, text := range []string{"", ".", "1e3", "1.2.3", "1.0 ", tooLong.String()} {
		if d, err := ParseDecimal(text); err == nil {
			t.Errorf("%q was read as %s", text, d)
		}
	}
}
