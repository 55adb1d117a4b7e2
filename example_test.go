package tailrace_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tailrace-engine/tailrace"
)

func Example() {
	type Order struct {
		ID   int64
		City string
	}
	df := tailrace.ReadParquet("examples/orders.parquet").Select("id", "city").
		Sort(tailrace.Col("id").Desc()).Filter(tailrace.Col("id").Lt(127)).Offset(100).Limit(3)
	for order, err := range tailrace.Rows[Order](context.Background(), df) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(order.ID, order.City)
	}
	// Output:
	// 26 Kyoto
	// 25 Pune
	// 24 Kyoto
}

func ExampleSession() {
	ctx := context.Background()
	session, err := tailrace.NewSession(tailrace.Options{Threads: 2, MemoryLimit: 256 << 20})
	if err != nil {
		log.Fatal(err)
	}
	if err := session.Register("orders", tailrace.ReadParquet("examples/orders.parquet")); err != nil {
		log.Fatal(err)
	}
	if err := session.Exec(ctx, "CREATE VIEW oslo AS SELECT * FROM orders WHERE city = 'Oslo'"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(tailrace.Collect[tailrace.Decimal](ctx, session.SQL("SELECT sum(quantity * price) FROM oslo")))
	// Output: [1793.91] <nil>
}

func ExampleFromSlice() {
	type Reading struct {
		Sensor  string   `tailrace:"sensor"`
		Celsius *float64 `tailrace:"celsius"`
	}
	readings := []Reading{{"roof", new(21.5)}, {"cellar", nil}, {"roof", new(23.0)}}
	means := tailrace.FromSlice(readings).GroupBy("sensor").Agg(tailrace.Col("celsius").Avg()).Sort("sensor")
	for row, err := range means.Rows(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row...)
	}
	// Output:
	// cellar <nil>
	// roof 22.25
}

func ExampleDataFrame_Join() {
	type Customer struct {
		City, Country string
	}
	countries := tailrace.FromColumns(
		tailrace.Column{Name: "city", Values: []string{"Kyoto", "Oslo"}},
		tailrace.Column{Name: "country", Values: []string{"Japan", "Norway"}},
	)
	df := tailrace.ReadParquet("examples/orders.parquet").Filter(tailrace.Col("id").Between(24, 26)).
		Join(countries, tailrace.InnerJoin, "city")
	fmt.Println(tailrace.Collect[Customer](context.Background(), df))
	// Output: [{Kyoto Japan} {Kyoto Japan}] <nil>
}

func ExampleWhen() {
	n := tailrace.Col("value")
	sign := tailrace.When(n.Lt(0), "negative").When(n.Eq(0), "zero").Otherwise("positive")
	fmt.Println(tailrace.Collect[string](context.Background(), tailrace.FromSlice([]int{3, 0, -1}).Select(sign)))
	// Output: [positive zero negative] <nil>
}

func ExampleDataFrame_Batches() {
	for record, err := range tailrace.SQL("SELECT * FROM range(3) AS t(n)").Batches(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(record.ColumnName(0), record.Column(0).(*array.Int64).Int64Values())
	}
	// Output: n [0 1 2]
}

func ExampleNewFunc() {
	words := tailrace.NewFunc("words", strings.Fields)
	df := tailrace.FromSlice([]string{"mill race", "tail  race"}).Select(words.Call(tailrace.Col("value"))).Explode("words")
	fmt.Println(tailrace.Collect[string](context.Background(), df))
	// Output: [mill race tail race] <nil>
}

func ExampleNewBatchFunc() {
	square := tailrace.NewBatchFunc("square", tailrace.Type("DOUBLE"), func(_ context.Context, args arrow.RecordBatch) (arrow.Array, error) {
		sides, areas := args.Column(0).(*array.Float64), array.NewFloat64Builder(memory.DefaultAllocator)
		for row, side := range sides.Float64Values() {
			areas.AppendValues([]float64{side * side}, []bool{sides.IsValid(row)})
		}
		return areas.NewArray(), nil
	})
	df := tailrace.FromSlice([]float64{1.5, 3}).Select(square.Call(tailrace.Col("value")))
	fmt.Println(tailrace.Collect[float64](context.Background(), df))
	// Output: [2.25 9] <nil>
}
