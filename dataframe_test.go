package tailrace

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"
)

func pets() DataFrame {
	return FromColumns(
		Column{"id", []int32{1, 2, 3, 4}},
		Column{"name", []string{"Rex", "Tom", "Ada", "Bo"}},
		Column{"owner", []*int64{new(int64(10)), new(int64(20)), nil, new(int64(10))}},
	)
}

func owners() DataFrame {
	return FromColumns(Column{"owner", []int64{10, 30}}, Column{"name", []string{"Ann", "Cy"}})
}

func TestSteps(t *testing.T) {
	df := pets().In(newSession(t, Options{}))
	expectTable(t, df.Select("name", Col("id").Mul(2).Alias("twice")).Offset(1).Limit(2), "name twice; Tom 4; Ada 6")
	expectTable(t, df.WithColumn("id", Col("id").Neg()).WithColumn("kind", "pet").Limit(1), "id name owner kind; -1 Rex 10 pet")
	expectTable(t, df.Filter(Col("owner").Ne(20)).Filter(Col("id").Gt(1)).Select("name"), "name; Bo")
	expectTable(t, df.Distinct().Select("owner").Sort("owner"), "owner; 10; 10; 20; -")
	expectTable(t, df.Sort(Col("owner").Desc()).Select("id"), "id; 3; 2; 1; 4")
	expectTable(t, df.Sort(Col("owner").Desc().NullsLast(), "name").Select("id"), "id; 2; 4; 1; 3")
	expectTable(t, df.Sort(Col("owner").Asc().NullsFirst()).Select("id"), "id; 3; 1; 4; 2")
	expectTable(t, df.Select("owner").Limit(2).UnionAll(owners().Select("owner")), "owner; 10; 20; 10; 30")
	expectUnordered(t, df.Select("owner").Union(owners().Select("owner")), "owner; -; 10; 20; 30")
	expectUnordered(t, df.Repartition(3, "owner").Repartition(0).Select("id"), "id; 1; 2; 3; 4")
	expectUnordered(t, df.GroupBy("owner").Agg(CountRows().Alias("n"), Col("id").Sum().Add(1).Alias("s"), Col("name").Min().Alias("first")),
		"owner n s first; - 1 4 Ada; 10 2 6 Bo; 20 1 3 Tom")
	owner := Col("owner")
	expect(t, df.Agg(owner.Count(), owner.Count().Distinct(), owner.Sum().Distinct(), Col("id").Avg(), owner.Max()).
		Select(SQLExpr(`"count(owner)" * 100 + "count(DISTINCT owner)" * 10 + "sum(DISTINCT owner)" + "avg(id)" + "max(owner)"`)), 372.5)
	expectTable(t, FromSlice([][]int{{1, 2}, {}, {3}}).Explode("value"), "value; 1; 2; -; 3")
	if n, err := df.Filter(owner.IsNotNull()).Count(t.Context()); n != 3 || err != nil {
		t.Errorf("counted %d: %v", n, err)
	}
}

func TestJoins(t *testing.T) {
	left := pets().Select("name", "owner").In(newSession(t, Options{}))
	const both, matched = "name owner right.name; ", "Bo 10 Ann; Rex 10 Ann"
	for kind, want := range map[JoinKind]string{
		InnerJoin: both + matched,
		LeftJoin:  both + "Ada - -; " + matched + "; Tom 20 -",
		RightJoin: both + "- 30 Cy; " + matched,
		FullJoin:  both + "- 30 Cy; Ada - -; " + matched + "; Tom 20 -",
		SemiJoin:  "name owner; Bo 10; Rex 10",
		AntiJoin:  "name owner; Ada -; Tom 20",
	} {
		expectUnordered(t, left.Join(owners(), kind, "owner"), want)
	}
	expectUnordered(t, left.Join(owners(), InnerJoin, Key(Col("owner").Add(10), "owner")), "name owner right.owner right.name; Tom 20 30 Cy")
	expectUnordered(t, left.As("p").JoinOn(owners().As("o"), LeftJoin, Col("p", "owner").Gt(Col("o", "owner"))).
		Filter(Col("p", "name").Ge("R")).Select(Col("p", "name"), Col("o", "name").Alias("other")), "name other; Rex -; Tom Ann")
	expect(t, left.CrossJoin(owners()).Agg(CountRows()), 8)
}

func TestExpressions(t *testing.T) {
	type point struct{ X, Y int }
	df := FromSlice([]struct {
		N     int32
		Text  string
		None  *int
		List  []string
		Map   map[string]int
		Point point
	}{{7, "seven", nil, []string{"a", "b"}, map[string]int{"k": 1}, point{3, 4}}})
	n, text, none := Col("N"), Col("Text"), Col("None")
	price, err := ParseDecimal("0.25")
	check(t, err)
	for want, exprs := range map[string][]Expr{
		"true": {
			n.Eq(7), n.Lt(7.5), n.Le(n), n.Gt(uint8(6)), n.Ge("7"), n.Between(7, 8), n.In(1, 7), text.Like("s_v%"), none.IsNull(),
			none.IsDistinctFrom(1), n.Ne(7).Not(), none.Eq(1).Or(false).Or(true), n.Eq(7).And(true).And(text.Gt("a")),
			Lit(time.Date(2024, 1, 1, 12, 0, 0, 0, time.UTC)).Gt(Lit("2024-01-01").Cast(Type("DATE"))),
		},
		"false": {n.In(), none.In(), none.IsNotNull(), none.Eq(1).And(false), n.Eq(7).Or(true).And(false)},
		"<nil>": {none.Add(1), n.Eq(nil), n.In(1, nil), text.TryCast(TypeOf[int]()), Col("List").Element(3), When(n.Lt(0), 1).Otherwise(nil)},
		"3":     {n.Sub(4), n.IntDiv(2), n.Mod(4), Col("Point").Field("X"), Col("Point", "X"), Coalesce(none, nil, 3), SQLExpr("n - 4")},
		"3.5":   {n.Div(2)},
		"1.75":  {n.Mul(price)},
		"1":     {Col("Map").Element("k"), Lit([]int{1}).Element(1), Call("strpos", text, "s")},
		"b":     {Col("List").Element(2), When(n.Lt(0), "a").When(n.Lt(9), "b").Otherwise("c")},
	} {
		for i, e := range exprs {
			if got := fmt.Sprint(collect[any](t, df.Select(e))[0]); got != want {
				t.Errorf("expression %d gave %s, want %s", i, got, want)
			}
		}
	}
}

func TestMistakesSurfaceWhenThePlanRuns(t *testing.T) {
	df, s := pets(), newSession(t, Options{})
	doubled := df
	for range 100 {
		doubled = doubled.UnionAll(doubled)
	}
	for want, bad := range map[string]DataFrame{
		`did you mean "name"`:          df.Select("Name").Limit(1),
		"DataFrame is the zero value":  df.UnionAll(DataFrame{}.Limit(1)),
		"Expr is the zero value":       df.Filter(Expr{}.Not()),
		"name or an Expr, but got int": df.Sort(1),
		"constant of type chan int":    df.Filter(Col("id").Eq(make(chan int))),
		"nothing to select":            df.Select(),
		"nothing to sort":              df.Sort(),
		"nothing to aggregate":         df.Agg(),
		"nothing to join":              df.Join(df, InnerJoin),
		"nothing to read":              ReadParquet(),
		"9 is not a kind of join":      df.Join(df, 9, "id"),
		"LIMIT":                        df.Limit(-1),
		"partitions":                   df.Repartition(-1),
		"only an aggregate":            df.Select(Col("id").Distinct()),
		"cannot be empty":              df.WithColumn("", 1),
		"BIGNUMBER":                    df.Select(Col("id").Cast(Type("BIGNUMBER"))),
		"line 1, column 4":             df.Select(SQLExpr("1 +")),
		"exactly one query":            SQL("SELECT 1; SELECT 2"),
		"missing.parquet":              ReadParquet("missing.parquet"),
		"one session":                  s.SQL("SELECT 1").UnionAll(SQL("SELECT 2")),
		"more than":                    doubled,
	} {
		expectError[any](t, bad, want)
	}
	for _, options := range []Options{{Threads: -1}, {Threads: 1 << 20}, {MemoryLimit: -1}} {
		if _, err := NewSession(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestSessionNames(t *testing.T) {
	s, ctx := newSession(t, Options{}), t.Context()
	check(t, s.Register("pets", pets()))
	check(t, s.Exec(ctx, "CREATE VIEW owned(who) AS SELECT name FROM PETS WHERE owner = 10; SELECT * FROM owned"))
	owned := s.SQL("SELECT who FROM owned")
	expect(t, owned, "Rex", "Bo")
	expect(t, FromSlice([]string{"Al"}).UnionAll(owned), "Al", "Rex", "Bo")
	check(t, s.Register("pets", pets().Limit(1)))
	expect(t, owned, "Rex")
	expectError[any](t, SQL("SELECT * FROM pets"), `unknown table "pets"`)
	for _, err := range []error{s.Register("other", SQL("SELECT 1")), s.Register("", pets()), s.Exec(ctx, "SELECT 1 // 0")} {
		if err == nil {
			t.Error("a mistake was accepted")
		}
	}
}

func TestAPageOfSortedRowsOptimizesToTwoNodes(t *testing.T) {
	df := ReadParquet("examples/orders.parquet").Select("id", "city").
		Sort(Col("id").Desc()).Filter(Col("id").Lt(127)).Offset(100).Limit(10)
	expect(t, df.Select("id"), 26, 25, 24, 23, 22, 21, 20, 19, 18, 17)
	plans, err := df.Explain(t.Context())
	check(t, err)
	optimized := strings.Split(plans, "==")[4]
	nodes := regexp.MustCompile(`(?m)^[^\pL\n]*\p{Lu}\pL+`).FindAllString(optimized, -1)
	if len(nodes) != 2 || nodes[0] != "TopN" || !strings.HasSuffix(nodes[1], "Scan") || !strings.Contains(optimized, "id < 127") {
		t.Errorf("got the nodes %q in%s", nodes, optimized)
	}
}

func TestRowOrderIsKept(t *testing.T) {
	const rows = 400_000
	lists := make([][]int, rows)
	var want []int
	for n := range rows {
		lists[n] = []int{n, n + 1}[:1+n%2]
		if n%3 != 0 {
			want = append(want, lists[n]...)
		}
	}
	same := NewFunc("same", func(n int) int { return n })
	df := FromSlice(lists).In(newSession(t, Options{Threads: 4})).
		Filter(Col("value").Element(1).Mod(3).Ne(0)).Explode("value").Select(same.Call(Col("value")).Alias("n"))
	expect(t, df.Offset(5).Limit(300_000), want[5:300_005]...)
	slices.SortStableFunc(want, func(a, b int) int { return a%4 - b%4 })
	expect(t, df.Sort(Col("n").Mod(4)), want...)
}

// endless returns plans that could not finish in any test's time, and that hold memory or spill files meanwhile.
func endless(s *Session, n Expr) map[string]DataFrame {
	df := numbers(s, 1<<50).Select(n.Alias("n"))
	return map[string]DataFrame{
		"filter":    df.Filter(Col("n").Lt(0)),
		"sort":      df.Sort(Col("n").Desc()),
		"aggregate": df.GroupBy("n").Agg(CountRows()),
		"join":      df.Join(numbers(s, 1000), AntiJoin, "n").Agg(CountRows()),
	}
}

func TestCancellation(t *testing.T) {
	s := newSession(t, Options{Threads: 2, MemoryLimit: 4 << 20})
	var onTrip func()
	trip := NewFunc("trip", func(n int64) int64 {
		onTrip()
		return n
	})
	for name, df := range endless(s, When(Col("n").Eq(300_000), trip.Call(Col("n"))).Otherwise(Col("n"))) {
		ctx, cancel := context.WithCancel(t.Context())
		onTrip = cancel
		for range 2 { // the second time, it was cancelled before it began
			if _, err := Collect[any](ctx, df); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		goleak.VerifyNone(t)
	}
}

func TestLeavingALoopCleansUp(t *testing.T) {
	s := newSession(t, Options{Threads: 2, MemoryLimit: 4 << 20})
	for _, df := range []DataFrame{numbers(s, 1<<50), numbers(s, 300_000).Sort(Col("n").Desc()), numbers(s, 300_000).Distinct()} {
		for _, err := range df.Batches(t.Context()) {
			check(t, err)
			break
		}
		func() {
			defer func() { _ = recover() }()
			for _, err := range Rows[int](t.Context(), df) {
				check(t, err)
				panic("the caller's own")
			}
		}()
		goleak.VerifyNone(t)
	}
}

func TestASessionIsSafeForConcurrentUse(t *testing.T) {
	s := newSession(t, Options{})
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			name := fmt.Sprint("t", i)
			err := errors.Join(s.Register(name, pets()), s.RegisterFunc(NewFunc(name, func(id int) int { return id * i })))
			sums, runErr := Collect[int](t.Context(), s.SQL(fmt.Sprintf("SELECT sum(%s(id)) FROM %[1]s", name)))
			if !slices.Equal(sums, []int{10 * i}) {
				return fmt.Errorf("%s gave %d: %w", name, sums, runErr)
			}
			return errors.Join(err, s.Exec(t.Context(), "DROP VIEW "+name))
		})
	}
	check(t, group.Wait())
}
