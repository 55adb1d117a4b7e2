package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type client struct {
	t           *testing.T
	base, token string
	queries     *profile.Registry
}

func start(t *testing.T) *client {
	c := &client{t: t, queries: new(profile.Registry)}
	s, err := Start(c.queries, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	c.base, c.token, _ = strings.Cut(s.URL(), "/#token=")
	return c
}

// send makes a request such as "GET /", with the token unless a header replaces it. Headers are names and values in turn.
func (c *client) send(route, body string, headers ...string) (*http.Response, string) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequest(method, c.base+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	text, _ := io.ReadAll(response.Body)
	return response, string(text)
}

func (c *client) expect(status int, route, body string, headers ...string) string {
	c.t.Helper()
	response, text := c.send(route, body, headers...)
	if response.StatusCode != status {
		c.t.Errorf("%s with %q: %s, %.200s; want %d", route, headers, response.Status, text, status)
	}
	return text
}

// run lists a query that has read 1,000 bytes, and runs until it is cancelled.
func (c *client) run(text string) {
	var r *profile.Recorder
	r = profile.NewRecorder(profile.Query{ID: c.queries.NextID(), Text: text, Cancel: func() { c.queries.Remove(r, r.Finish(context.Canceled)) }})
	r.Meter(1, func() profile.Operator { return profile.Operator{ID: 1, Name: "Scan"} }).Add(profile.Counters{BytesRead: 1000})
	c.queries.Add(r)
	c.t.Cleanup(func() { r.Finish(nil) })
}

func TestOnlyTheTokenFromThePageItselfIsAnswered(t *testing.T) {
	c := start(t)
	if !strings.HasPrefix(c.base, "http://127.0.0.1:") || len(c.token) < shortestToken || c.token == start(t).token {
		t.Errorf("the dashboard is at %s, with the token %q", c.base, c.token)
	}
	c.run("SELECT 1")
	for _, route := range []string{
		"GET /api/queries", "POST /api/queries", "GET /api/queries/1", "GET /api/queries/1/trace", "POST /api/queries/1/cancel",
		"GET /metrics", "GET /debug/pprof/profile", "GET /debug/pprof/heap",
	} {
		for _, wrong := range []string{"", "Bearer ", "Bearer " + c.token[1:], c.token} {
			c.expect(http.StatusUnauthorized, route, "", "Authorization", wrong)
		}
		for _, header := range [][]string{
			{"Origin", "http://elsewhere.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1"}, {"Sec-Fetch-Site", "same-site"},
			{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, {"Host", "elsewhere.test"}, {"Host", "127.0.0.1.elsewhere.test"},
		} {
			c.expect(http.StatusForbidden, route, "", header...)
		}
	}
	if state := c.queries.Get(1).State; state != profile.Running {
		t.Errorf("the query is %s", state)
	}
	c.expect(http.StatusOK, "GET /api/queries", "", "Host", "localhost:8080", "Origin", "http://localhost:8080", "Sec-Fetch-Site", "same-origin")
	c.expect(http.StatusOK, "GET /debug/pprof/heap?token="+c.token, "", "Authorization", "")
	c.expect(http.StatusOK, "GET /", "", "Authorization", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	c.expect(http.StatusForbidden, "GET /", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe")
}

func TestHostsBeyondLoopback(t *testing.T) {
	for host, known := range map[string]bool{"192.0.2.1:80": true, "[2001:db8::1]:80": true, "Driver.test:80": true, "other.test:80": false, "": false} {
		if (guard{name: "driver.test"}).knowsHost(host) != known {
			t.Errorf("is %q known? want %t", host, known)
		}
	}
	if (guard{loopback: true}).knowsHost("192.0.2.1:80") {
		t.Error("a dashboard on loopback answers to another address")
	}
}

func TestStarting(t *testing.T) {
	t.Setenv(tokenVariable, "the+same/every=time")
	c := start(t)
	c.expect(http.StatusOK, "GET /metrics?token="+c.token, "", "Authorization", "")
	c.expect(http.StatusOK, "GET /metrics", "", "Authorization", "Bearer the+same/every=time")
	for address, want := range map[string]string{"3238": "must be HOST:PORT", strings.TrimPrefix(c.base, "http://"): "cannot start the dashboard"} {
		if _, err := Start(c.queries, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
	if url, err := Serve(t.Context(), c.queries, ":0"); err != nil || !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Errorf("with no host: %s, %v", url, err)
	}
	t.Setenv(tokenVariable, "short")
	if _, err := Start(c.queries, ""); err == nil {
		t.Error("a short token was taken")
	}
}

func TestThePageIsWholeAndMakesNoMarkupOfText(t *testing.T) {
	c := start(t)
	names, _ := fs.Glob(page, "page/*")
	forbidden := regexp.MustCompile(`https?://|innerHTML|outerHTML|insertAdjacentHTML|eval\(`)
	for _, name := range names {
		response, text := c.send("GET /"+name, "", "Authorization", "")
		if policy := response.Header.Get("Content-Security-Policy"); response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") == "" ||
			!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %s, with %v", name, response.Status, response.Header)
		}
		if found := forbidden.FindString(strings.ReplaceAll(text, "http://www.w3.org/2000/svg", "")); found != "" {
			t.Errorf("%s has %s", name, found)
		}
	}
	c.expect(http.StatusNotFound, "GET /page/missing.js", "")
}

func TestCancellingAndMetrics(t *testing.T) {
	c := start(t)
	c.run(strings.Repeat("日", 1000))
	c.run("SELECT 2")
	c.expect(http.StatusMethodNotAllowed, "GET /api/queries/1/cancel", "")
	c.expect(http.StatusAccepted, "POST /api/queries/1/cancel", "")
	c.expect(http.StatusConflict, "POST /api/queries/1/cancel", "")
	c.expect(http.StatusNotFound, "GET /api/queries/3", "")
	var listed []entry
	if err := json.Unmarshal([]byte(c.expect(http.StatusOK, "GET /api/queries", "")), &listed); err != nil || len(listed) != 2 ||
		listed[0].State != profile.Running || listed[1].State != profile.Cancelled || listed[1].Text != strings.Repeat("日", listedBytes/3) {
		t.Errorf("the list is %+v: %v", listed, err)
	}
	metrics := c.expect(http.StatusOK, "GET /metrics", "")
	for _, want := range []string{
		"# TYPE tailrace_read_bytes_total counter\ntailrace_read_bytes_total 2000\n", "\ntailrace_queries_running 1\n",
		"\ntailrace_queries_total{state=\"cancelled\"} 1\n", "\ntailrace_queries_total{state=\"failed\"} 0\n",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %q:\n%s", want, metrics)
		}
	}
}

func TestSavedProfiles(t *testing.T) {
	c := start(t)
	var saved bytes.Buffer
	if err := (&profile.Profile{Version: profile.Version, Summary: profile.Summary{ID: 1, State: profile.Running}}).Write(&saved); err != nil {
		t.Fatal(err)
	}
	for range MaxSaved + 1 {
		c.expect(http.StatusOK, "POST /api/queries?file=a.json", saved.String())
	}
	c.expect(http.StatusNotFound, "GET /api/queries/saved-1", "")
	if got := c.expect(http.StatusOK, "GET /api/queries/saved-2", ""); got != saved.String() {
		t.Errorf("got %s, want %s", got, &saved)
	}
	c.run("SELECT 1")
	c.expect(http.StatusConflict, "POST /api/queries/saved-2/cancel", "") // though it has the ID of one that runs
	for _, bad := range []string{"", "[]", `{"version": 99}`, `{"version": 1, "operators": [{"id": 1, "inputs": [1]}]}`} {
		c.expect(http.StatusBadRequest, "POST /api/queries", bad)
	}
}

func TestPprof(t *testing.T) {
	c := start(t)
	if got := c.expect(http.StatusOK, "GET /debug/pprof/profile?seconds=1", ""); !strings.HasPrefix(got, "\x1f\x8b") {
		t.Errorf("the CPU profile is not gzip: %.20q", got)
	}
	if got := c.expect(http.StatusOK, "GET /debug/pprof/goroutine?debug=1", ""); !strings.Contains(got, "TestPprof") {
		t.Errorf("the goroutines are %s", got)
	}
	c.expect(http.StatusBadRequest, "GET /debug/pprof/profile?seconds=-1", "")
	c.expect(http.StatusNotFound, "GET /debug/pprof/missing", "")
}
