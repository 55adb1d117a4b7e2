package tailrace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tailrace-engine/tailrace"
)

func ExampleReadWith() {
	directory, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(directory) }()
	if err := os.WriteFile(filepath.Join(directory, "stock.csv"), []byte("item;count\nbolt;12\nnut;many\nwasher;7\n"), 0o600); err != nil {
		log.Panic(err)
	}

	df := tailrace.ReadWith(tailrace.ReadOptions{
		CSV:         tailrace.CSVOptions{Separator: ";", Header: new(true)},
		Types:       map[string]tailrace.DataType{"count": tailrace.TypeOf[int32]()},
		SkipBadRows: true,
	}, directory)
	ctx := tailrace.WithSkippedRows(context.Background(), func(skipped tailrace.SkippedRows) {
		fmt.Println("skipped", skipped.Rows, "from line", skipped.Line)
	})
	for row, err := range df.Rows(ctx) {
		fmt.Println(row, err)
	}
	// Output:
	// [bolt 12] <nil>
	// [washer 7] <nil>
	// skipped 1 from line 3
}
