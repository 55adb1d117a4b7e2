// This program has its own Go functions run on the Ray cluster whose address it is given.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tailrace-engine/tailrace"
)

var (
	twice = tailrace.NewFunc("twice", func(n int64) int64 {
		if os.Getenv("LOCAL_RAY_NODE") == "" {
			panic("this is no node")
		}
		return 2 * n
	})
	total = tailrace.NewAggregate("total", tailrace.Aggregation[int64, int64, int64]{
		Add:    func(sum *int64, n int64) { *sum += n },
		Merge:  func(sum *int64, other int64) { *sum += other },
		Result: func(sum int64) int64 { return sum },
	})
)

func main() {
	if len(os.Args) > 1 {
		_, err := tailrace.NewSession(tailrace.Options{Ray: tailrace.RayOptions{Address: os.Args[1]}})
		fmt.Println(err)
	}
	tailrace.ServeIfWorker(twice, total)
	session, err := tailrace.NewSession(tailrace.Options{Ray: tailrace.RayOptions{Address: os.Args[1]}})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	if err := session.RegisterFunc(twice); err != nil {
		log.Fatal(err)
	}
	numbers, stranger := session.ReadParquet("numbers"), tailrace.NewFunc("twice", func(n int64) int64 { return 3 * n })
	show(numbers.Agg(total.Call(twice.Call(tailrace.Col("id")))))
	show(session.SQL("SELECT sum(twice(id))::BIGINT FROM 'numbers/*.parquet'"))
	show(numbers.Agg(total.Call(stranger.Call(tailrace.Col("id")))))
}

func show(df tailrace.DataFrame) {
	for n, err := range tailrace.Rows[int64](context.Background(), df) {
		if err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(n)
		}
	}
}
