package tailrace_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tailrace-engine/tailrace"
)

func visits() tailrace.DataFrame {
	return tailrace.FromColumns(
		tailrace.Column{Name: "page", Values: []string{"home", "home", "home", "docs"}},
		tailrace.Column{Name: "day", Values: []int{1, 2, 3, 2}},
		tailrace.Column{Name: "hits", Values: []int{10, 20, 60, 5}},
	)
}

func printRows(df tailrace.DataFrame) {
	for row, err := range df.Rows(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row...)
	}
}

func ExampleWindow() {
	twoDays := tailrace.Window{}.PartitionBy("page").OrderBy("day").Rows(tailrace.Preceding(1), tailrace.CurrentRow())
	printRows(visits().WithColumn("mean", tailrace.Col("hits").Avg().Over(twoDays)).Sort("page", "day"))
	// Output:
	// docs 2 5 5
	// home 1 10 10
	// home 2 20 15
	// home 3 60 40
}

func ExampleDataFrame_Qualify() {
	place := tailrace.Rank().Over(tailrace.Window{}.PartitionBy("page").OrderBy(tailrace.Col("hits").Desc()))
	printRows(visits().Qualify(place.Le(2)).Sort("hits"))
	// Output:
	// docs 2 5
	// home 2 20
	// home 3 60
}

func ExampleDataFrame_Rollup() {
	printRows(visits().Rollup("page").Agg(tailrace.Col("hits").Sum()).Sort("page"))
	// Output:
	// docs 5
	// home 90
	// <nil> 95
}

func ExampleGrouped_Pivot() {
	printRows(visits().GroupBy("day").Pivot("page", "home", "docs").Agg(tailrace.Col("hits").Sum()).Sort("day"))
	// Output:
	// 1 10 <nil>
	// 2 20 5
	// 3 60 <nil>
}

func ExampleDataFrame_JoinAsOf() {
	releases := tailrace.SQL("FROM (VALUES (1, 'v1'), (3, 'v2')) t(since, version)")
	joined := visits().JoinAsOf(releases, tailrace.InnerJoin, tailrace.AtOrBefore, tailrace.Key("day", "since"))
	printRows(joined.GroupBy("version").Agg(tailrace.Col("hits").Sum()).Sort("version"))
	// Output:
	// v1 35
	// v2 60
}

func ExampleDataFrame_RecurseAll() {
	n := tailrace.Col("value")
	halves := tailrace.FromSlice([]int{20}).RecurseAll(func(previous tailrace.DataFrame) tailrace.DataFrame {
		return previous.Filter(n.Gt(1)).Select(n.IntDiv(2))
	})
	fmt.Println(tailrace.Collect[int](context.Background(), halves))
	// Output: [20 10 5 2 1] <nil>
}

func ExampleDataFrame_Scalar() {
	hits := tailrace.Col("hits")
	printRows(visits().Filter(hits.Gt(visits().Agg(hits.Avg()).Scalar())))
	// Output: home 3 60
}

func ExampleLambda() {
	even := tailrace.Lambda(tailrace.Col("x").Mod(2).Eq(0), "x")
	printRows(tailrace.FromSlice([][]int{{1, 2, 3, 4}}).Select(tailrace.Call("list_filter", tailrace.Col("value"), even)))
	// Output: [2 4]
}

func ExampleSQL() {
	printRows(tailrace.SQL("SELECT n * ? FROM range($stop) t(n)", 10, tailrace.NamedArg{Name: "stop", Value: 2}))
	// Output:
	// 0
	// 10
}
