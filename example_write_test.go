package tailrace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailrace-engine/tailrace"
)

func ExampleDataFrame_Write() {
	dir, err := os.MkdirTemp("", "sales")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is temporary

	sales := tailrace.FromColumns(tailrace.Column{Name: "year", Values: []int{2024, 2025, 2024}}, tailrace.Column{Name: "amount", Values: []int{10, 20, 30}})
	files, err := sales.Write(context.Background(), dir, tailrace.WriteOptions{PartitionBy: []string{"year"}, Mode: tailrace.Overwrite})
	if err != nil {
		log.Panic(err)
	}
	for _, file := range files {
		fmt.Println(filepath.ToSlash(strings.TrimPrefix(file.Path, dir)), file.Rows)
	}
	// Output:
	// /year=2024/part-00000001-00000.parquet 2
	// /year=2025/part-00000001-00001.parquet 1
}
