package tailrace

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAPromptGivesAGoStruct(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "{\"Reason\": \"quick\", \"Stars\": 5}"}}]}`)
	}))
	defer server.Close()
	type verdict struct {
		Reason string
		Stars  int
	}
	session := newSession(t, Options{})
	defer session.Close()
	answer := Call("prompt", Col("city"), "returns", (*verdict)(nil), "base_url", server.URL, "api_key_env", "")
	df := ReadParquet("examples/orders.parquet").In(session).Select(answer.Alias("Answer")).Limit(2)
	rows := 0
	for row, err := range Rows[struct{ Answer verdict }](t.Context(), df) {
		if rows++; err != nil || row.Answer != (verdict{"quick", 5}) {
			t.Errorf("got %v, %v", row, err)
		}
	}
	if rows != 2 {
		t.Errorf("got %d rows", rows)
	}
}
