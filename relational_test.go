package tailrace

import (
	"math"
	"slices"
	"testing"
)

// The expected tables in this file are DuckDB's for the same query in SQL.

func sales(s *Session) DataFrame {
	return s.SQL(`FROM (VALUES ('a', 1, 10), ('a', 2, NULL), ('a', 4, 30), ('b', 1, 5), ('b', 1, 7)) t(shop, day, n)`)
}

func TestWindows(t *testing.T) {
	df := sales(newSession(t, Options{}))
	days, n := Window{}.PartitionBy("shop").OrderBy("day"), Col("n")
	for want, e := range map[string]Expr{
		"x; 1; 2; 3; 1; 2":      RowNumber().Over(days),
		"x; 3; 2; 1; 3; 3":      Rank().Over(Window{}.OrderBy(Col("day").Desc())),
		"x; 1; 2; 3; 1; 1":      DenseRank().Over(Window{}.OrderBy("day")),
		"x; -; 10; -; -; 5":     n.Lag(1).Over(days),
		"x; 30; 30; -; 7; -":    n.Lead(1).IgnoreNulls().Over(days),
		"x; 10; 10; 40; 12; 12": n.Sum().Over(days),
		"x; 52; 52; 52; 52; 52": n.Sum().Over(Window{}),
		"x; 40; 30; 30; 12; 7":  n.Sum().Over(days.Rows(CurrentRow(), Unbounded())),
		"x; 10; 10; 30; 12; 12": n.Sum().Over(days.Range(Preceding(1), Following(1))),
		"x; -; 40; -; 7; 5":     n.Sum().Over(days.Groups(Preceding(1), Following(1)).Exclude(ExcludeCurrentRow)),
		"x; 10; 10; 40; 7; 7":   n.Sum().Filter(n.Gt(5)).Over(days),
	} {
		expectTable(t, df.WithColumn("x", e).Sort("shop", "day", "n").Select("x"), want)
	}
	expectUnordered(t, df.Qualify(n.Eq(n.Max().Over(Window{}.PartitionBy("shop")))).Select("n"), "n; 30; 7")
	expectUnordered(t, df.Sort(n.Desc().NullsLast()).DistinctOn("shop"), "shop day n; a 4 30; b 1 7")
}

func TestGroupings(t *testing.T) {
	df, total := sales(newSession(t, Options{})).Filter(Col("day").Lt(4)), Col("n").Sum().Alias("n")
	expectUnordered(t, df.Rollup("shop", "day").Agg(total, Call("grouping", Col("shop"), Col("day")).Alias("g")),
		"shop day n g; - - 22 3; a - 10 1; a 1 10 0; a 2 - 0; b - 12 1; b 1 12 0")
	expectUnordered(t, df.Cube("shop", "day").Agg(total), "shop day n; - - 22; - 1 22; - 2 -; a - 10; a 1 10; a 2 -; b - 12; b 1 12")
	expectUnordered(t, df.GroupingSets([]string{"day"}, []string{"shop"}, nil).Agg(total), "day shop n; - - 22; - a 10; - b 12; 1 - 22; 2 - -")
	expectTable(t, df.Agg(Call("list", Col("n")).OrderBy(Col("n").Desc()).Filter(Col("n").Gt(5)).Filter(Col("day").Eq(1)).Alias("l")), "l; [10 7]")
}

func TestReshaping(t *testing.T) {
	df := sales(newSession(t, Options{}))
	expectTable(t, df.Exclude("shop").Rename("day", "d").Limit(1), "d n; 1 10")
	expectUnordered(t, df.GroupBy("shop").Pivot("day").Agg(Col("n").Sum()), "shop 1 2 4; a 10 - 30; b 12 - -")
	expectUnordered(t, df.GroupBy().Pivot("shop", "b", Lit("z").Alias("other")).Agg(CountRows().Alias("rows"), Col("n").Max().Alias("top")),
		"b_rows b_top other_rows other_top; 2 7 0 -")
	expectTable(t, df.Limit(2).Unpivot("what", "value", "day", "n"), "shop what value; a day 1; a n 10; a day 2")
	expectTable(t, df.Describe(), "column_name column_type; shop VARCHAR; day INTEGER; n INTEGER")
	expectTable(t, df.Summarize().Select("column_name", "min", "max", "approx_unique", "avg", "count", "null_percentage"),
		"column_name min max approx_unique avg count null_percentage; shop a b 2 - 5 0.00; day 1 4 3 1.8 5 0.00; n 5 30 4 13.0 5 20.00")
}

func TestSetOperations(t *testing.T) {
	left, right := FromSlice([]int{1, 1, 1, 2, 2, 3}), FromSlice([]int{1, 1, 3, 4})
	expectUnordered(t, left.Intersect(right), "value; 1; 3")
	expectUnordered(t, left.IntersectAll(right), "value; 1; 1; 3")
	expectUnordered(t, left.Except(right), "value; 2")
	expectUnordered(t, left.ExceptAll(right), "value; 1; 2; 2")
	other := right.Limit(2).Select(Lit("x").Alias("tag"), "value")
	expectTable(t, left.Limit(1).UnionAllByName(other), "value tag; 1 -; 1 x; 1 x")
	expectUnordered(t, left.Limit(1).UnionByName(other), "value tag; 1 -; 1 x")
}

func TestRecursion(t *testing.T) {
	value := Col("value")
	expect[int](t, Series(1, 2, 1).RecurseAll(func(last DataFrame) DataFrame { return last.Filter(value.Lt(5)).Select(value.Mul(2)) }), 1, 2, 4, 8)
	expect[int](t, Series(0, 1, 1).Recurse(func(last DataFrame) DataFrame { return last.Select(value.Add(2).Mod(3)) }), 0, 2, 1)
}

func TestJoinAsOf(t *testing.T) {
	s := newSession(t, Options{})
	asked := s.SQL("FROM (VALUES ('a', 2), ('a', 3), ('b', 0)) t(shop, day)")
	for nearest, want := range map[Nearest]string{
		AtOrBefore: "a 2 2; a 3 2; b 0 -", Before: "a 2 1; a 3 2; b 0 -", AtOrAfter: "a 2 2; a 3 4; b 0 1", After: "a 2 4; a 3 4; b 0 1",
	} {
		expectUnordered(t, asked.JoinAsOf(sales(s).Exclude("n"), LeftJoin, nearest, "day", "shop"), "shop day right.day; "+want)
	}
	expectUnordered(t, asked.JoinAsOf(Series(1, 9, 2), InnerJoin, Before, Key("day", "value")), "shop day value; a 2 1; a 3 1")
}

func TestSubqueriesAndLambdas(t *testing.T) {
	df, n := sales(newSession(t, Options{})), Col("n")
	sameShop := df.Filter(Col("shop").Eq(Col("outer", "shop")))
	expectUnordered(t, df.As("outer").Filter(n.Eq(sameShop.Agg(n.Min()).Scalar())).Select("n"), "n; 10; 5")
	expectUnordered(t, df.As("outer").Filter(sameShop.Filter(n.IsNull()).Exists().Not()).Select("n"), "n; 5; 7")
	expectUnordered(t, Series(9, 0, -2).Filter(Col("value").InQuery(df.Select("n"))), "value; 5; 7")
	expectTable(t, df.Limit(1).Select(Call("list_transform", []int{1, 2}, Lambda(Col("x").Mul(n), "x")).Alias("l")), "l; [10 20]")
}

func TestSamples(t *testing.T) {
	const rows = 20_000
	for name, sample := range map[string]func(DataFrame, int64) DataFrame{
		"Sample":         func(df DataFrame, seed int64) DataFrame { return df.Sample(rows/4, seed) },
		"SampleFraction": func(df DataFrame, seed int64) DataFrame { return df.SampleFraction(0.25, seed) },
		"Shuffle":        func(df DataFrame, seed int64) DataFrame { return df.Shuffle(seed).Limit(rows / 4) },
	} {
		draw := func(threads int, seed int64) []int {
			return collect[int](t, sample(numbers(newSession(t, Options{Threads: threads}), rows), seed))
		}
		got := draw(1, 7)
		if !slices.Equal(got, draw(4, 7)) || slices.Equal(got, draw(1, 8)) {
			t.Errorf("%s does not depend on its seed alone", name)
		}
		// 300 is five standard deviations of the number kept by chance.
		if off := math.Abs(float64(len(got) - rows/4)); off > 300 || off > 0 && name != "SampleFraction" || slices.IsSorted(got) == (name == "Shuffle") {
			t.Errorf("%s gave %d rows, starting %v", name, len(got), got[:min(5, len(got))])
		}
	}
}

func TestParameters(t *testing.T) {
	s := newSession(t, Options{})
	check(t, s.Exec(t.Context(), "CREATE TABLE t AS SELECT unnest($1) AS n; SET threads = $2", []int{3, 1, 2}, 1))
	expect(t, s.SQL("SELECT ? || $tail", "'); DROP TABLE t; --", NamedArg{"tail", "?"}), "'); DROP TABLE t; --?")
	expect(t, s.SQL("SELECT n FROM t ORDER BY $1 LIMIT $2", 1, 2), 3, 1) // a value, and not an ordinal
	expect(t, s.SQL("SELECT DATE '2024-02-29' = ? AND ? IS NULL", "2024-02-29", nil), true)
	expectError[any](t, s.SQL("SELECT ?", make(chan int)), "argument 1, of type chan int")
	check(t, s.Exec(t.Context(), "DROP TABLE t"))
}

func TestRelationalMistakes(t *testing.T) {
	df, sum := sales(newSession(t, Options{})), Col("n").Sum()
	for want, wrong := range map[string]DataFrame{
		"takes Over":                df.Select(Col("n").Over(Window{})),
		"cannot start at FOLLOWING": df.Select(sum.Over(Window{}.Rows(Following(1), CurrentRow()))),
		"no frame to exclude":       df.Select(sum.Over(Window{}.Exclude(ExcludeTies))),
		"more than 4096 sets":       df.Cube(slices.Repeat([]any{"n"}, 13)...).Agg(sum),
		"can be pivoted":            df.Rollup("shop").Pivot("day").Agg(sum),
		"no column to unpivot":      df.Unpivot("a", "b"),
		"from 0 to 1":               df.SampleFraction(math.NaN(), 1),
		"InnerJoin or a LeftJoin":   df.JoinAsOf(df, FullJoin, After, "day"),
		"recursion is nil":          df.Recurse(nil),
		"one session":               df.Filter(sales(newSession(t, Options{})).Exists()),
		`"nn"`:                      df.Exclude("nn"),
	} {
		expectError[any](t, wrong, want)
	}
}
