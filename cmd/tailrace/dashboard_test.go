//go:build unix

package main

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

// dashboardOf returns a function that makes requests of the dashboard that a command has announced.
func dashboardOf(c *console) func(method, path string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	url := regexp.MustCompile(`(http://\S+/)#(token=\w+)`).FindStringSubmatch(c.printed.String())
	return func(method, path string) string {
		request, _ := http.NewRequest(method, url[1]+path+"?"+url[2], nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			c.t.Fatal(err)
		}
		defer response.Body.Close() //nolint:errcheck // it is only read
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
}

func TestADashboardCancelsSQLAndStaysToBeRead(t *testing.T) {
	c := openConsole(t, "", "sql", "--dashboard", "SELECT 'started'; SELECT count(*) FROM range(1000000000000000) WHERE range % 7 = 9")
	c.await(`\(1 row\)`)
	send := dashboardOf(c)
	for !strings.Contains(send("GET", "api/queries/2"), `"running"`) {
		time.Sleep(5 * time.Millisecond)
	}
	send("POST", "api/queries/2/cancel")
	c.await(`the query was cancelled.*stays until Ctrl-C$`)
	if list := send("GET", "api/queries"); !strings.Contains(list, `"cancelled"`) || !strings.Contains(list, "SELECT 'started'") {
		t.Errorf("the list is %s", list)
	}
	c.press(ctrlC, "")
	c.ended(exitFailure)
}

func TestADashboardShowsTheShell(t *testing.T) {
	c := openConsole(t, "", "shell", "--dashboard=127.0.0.1:0")
	c.enter("", "")
	c.enter("SELECT 6 * 7;\r", ok)
	if list := dashboardOf(c)("GET", "api/queries"); !strings.Contains(list, "SELECT 6 * 7") {
		t.Errorf("the list is %s", list)
	}
	c.press(ctrlD, "")
	c.ended(0)
}

func TestADashboardHoldsUpNoScript(t *testing.T) {
	if status, stdout, stderr := runWith(t, "", "sql", "--dashboard", "--format=csv", "SELECT 1 AS a"); status != 0 || stdout != "a\n1\n" || !strings.Contains(stderr, "http://127.0.0.1:") {
		t.Errorf("status %d, output %q, errors %q", status, stdout, stderr)
	}
	if status, stdout, stderr := runWith(t, "", "dashboard", orders); status != exitFailure || stdout != "" || !strings.Contains(stderr, "this is not a profile") {
		t.Errorf("status %d, output %q, errors %q", status, stdout, stderr)
	}
}
