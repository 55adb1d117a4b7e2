package model_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

const key = "sk-hunter2"

// request is what the server was sent.
type request struct {
	path   string
	header http.Header
	gjson.Result
}

// server stands for an endpoint, and is the default one while a test runs.
type server struct {
	*testing.T
	url      string
	mu       sync.Mutex
	requests []request
}

// serve starts a server whose function returns a status, and a body as text or as a value for JSON.
func serve(t *testing.T, answer func(request) (int, any)) *server {
	s := &server{T: t}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := request{r.URL.Path, r.Header, gjson.ParseBytes(body)}
		s.mu.Lock()
		s.requests = append(s.requests, got)
		s.mu.Unlock()
		status, reply := answer(got)
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
		if text, ok := reply.(string); ok {
			_, _ = io.WriteString(w, text)
		} else {
			_ = json.NewEncoder(w).Encode(reply)
		}
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL + "/v1"
	t.Setenv("OPENAI_BASE_URL", s.url)
	t.Setenv("OPENAI_API_KEY", key)
	return s
}

type object = map[string]any

// lengths embeds a text as its length and 1, and lists the embeddings backwards.
func lengths(r request) (int, any) {
	var data []object
	for i, text := range r.Get("input").Array() {
		data = append(data, object{"index": i, "embedding": []int{len(text.Str), 1}})
	}
	slices.Reverse(data)
	return http.StatusOK, object{"data": data}
}

func said(text string) object {
	return object{"choices": []object{{"message": object{"content": text}, "finish_reason": "stop"}}}
}

// echo answers with the first part of the message.
func echo(r request) (int, any) {
	return http.StatusOK, said(r.Get(`messages.#(role=="user").content.0.text`).Str)
}

func always(status int, body any) func(request) (int, any) {
	return func(request) (int, any) { return status, body }
}

// taken returns the requests since it was last called.
func (s *server) taken() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// run returns the rows of a query as text.
func (s *server) run(query string) (string, error) {
	session := engine.NewSession(engine.Settings{Threads: 2, PlanThroughJSON: true, Storage: storage.Config{Backoff: time.Microsecond}})
	defer func() {
		if session.Close(); session.Pool().Used() != 0 {
			s.Errorf("%s left %d bytes in use", query, session.Pool().Used())
		}
	}()
	statements, err := sql.Parse(query)
	if err != nil {
		return "", err
	}
	result, err := session.Execute(s.Context(), statements[0])
	if err != nil {
		return "", err
	}
	var lines []string
	for batch, err := range result.Batches {
		if err != nil {
			return "", err
		}
		for row := range batch.Len {
			var cells []string
			for _, column := range batch.Columns {
				cells = append(cells, column.Value(row).String())
			}
			lines = append(lines, strings.Join(cells, " "))
		}
	}
	return strings.Join(lines, "\n"), nil
}

// expect takes the rows, or "error: " and a part of the message. Neither may show the key.
func (s *server) expect(query, want string) {
	s.Helper()
	got, err := s.run(query)
	part, fails := strings.CutPrefix(want, "error: ")
	if fails != (err != nil) || fails && !strings.Contains(err.Error(), part) || !fails && got != want || strings.Contains(fmt.Sprint(got, err), "hunter2") {
		s.Errorf("%s\n\tgot %q, %v\n\twant %q", query, got, err, want)
	}
}

// expectSent checks that there was one request, with the given JSON at a path.
func (s *server) expectSent(path, want string) {
	s.Helper()
	if requests := s.taken(); len(requests) != 1 || requests[0].Get(path).Raw != want {
		s.Errorf("got requests %v\n\twant one with %s as %s", requests, want, path)
	}
}
