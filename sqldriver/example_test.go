package sqldriver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	_ "github.com/tailrace-engine/tailrace/sqldriver"
)

func Example() {
	db, err := sql.Open("tailrace", "threads=2&memory_limit=1GiB")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close() //nolint:errcheck // it only frees memory

	var count int
	var total float64
	row := db.QueryRowContext(context.Background(),
		"SELECT count(*), sum(n * 1.25) FROM range(10) t(n) WHERE n >= $least", sql.Named("least", 7))
	if err := row.Scan(&count, &total); err != nil {
		fmt.Println(err)
	}
	fmt.Println(count, total)
	// Output: 3 30
}
