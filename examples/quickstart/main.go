// Quickstart prints the three cities that buy the most tea. From the root of the checkout:
//
//	go run ./examples/quickstart
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/tailrace-engine/tailrace"
)

type sales struct {
	City    string
	Revenue tailrace.Decimal
}

func main() {
	revenue := tailrace.Col("quantity").Mul(tailrace.Col("price")).Sum()
	df := tailrace.ReadParquet("examples/orders.parquet").
		Filter(tailrace.Col("product").Eq("tea")).
		GroupBy("city").Agg(revenue.Alias("revenue")).
		Sort(tailrace.Col("revenue").Desc()).
		Limit(3)

	for row, err := range tailrace.Rows[sales](context.Background(), df) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.City, row.Revenue)
	}
	// Output:
	// Accra 759.97
	// Oslo 602.30
	// Lima 541.50
}
