package tailrace_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/tailrace-engine/tailrace"
)

func ExampleSession_StartDashboard() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	url, err := tailrace.DefaultSession().StartDashboard(ctx, "")
	if err != nil {
		panic(err)
	}

	// Open the URL in a browser. Prometheus scrapes the same server, with the same token.
	response, err := http.Get(strings.Replace(url, "#", "metrics?", 1))
	if err != nil {
		panic(err)
	}
	fmt.Println(response.Status, response.Body.Close())
	// Output: 200 OK <nil>
}
