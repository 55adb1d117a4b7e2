package tailrace_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/tailrace-engine/tailrace"
)

func ExampleWithProgress() {
	ctx := tailrace.WithProgress(context.Background(), func(p tailrace.Progress) {
		for _, stage := range p.Stages {
			log.Printf("%s: %.0f%%, %s left", stage.Name, 100*stage.Fraction, stage.Left)
		}
	})
	fmt.Println(tailrace.SQL("FROM range(1000)").Count(ctx))
	// Output: 1000 <nil>
}

func ExampleWithProfile() {
	var last tailrace.Profile
	ctx := tailrace.WithProfile(context.Background(), func(p tailrace.Profile) { last = p })
	if _, err := tailrace.Collect[int64](ctx, tailrace.SQL("FROM range(1000) t(i) ORDER BY -i")); err == nil {
		fmt.Println(strings.Contains(last.String(), "rows: 1,000 (estimated 1,000)"))
	}
	// Output: true
}
