package model_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// gif is a file of two pixels, red and blue.
const (
	gif     = "R0lGODdhAgABAIEAAP8AAAAA/wAAAAAAACwAAAAAAgABAAAIBQABBAgIADs="
	file    = "from_base64('" + gif + "')"
	picture = "decode_image(" + file + ")"
)

func inputs(requests []request) (texts []string) {
	for _, r := range requests {
		for _, text := range r.Get("input").Array() {
			texts = append(texts, text.Str)
		}
	}
	return texts
}

func TestEmbeddingsKeepTheirRowsHoweverTheyAreBatched(t *testing.T) {
	s, random := serve(t, lengths), rand.New(rand.NewPCG(1, 2))
	for range 12 {
		rows, most, tokens, gap := 1+random.IntN(300), 1+random.IntN(90), 1+random.IntN(500), 2+random.IntN(9)
		want, sent := make([]string, rows), 0
		for i := range want {
			if want[i] = "NULL"; i%gap != 1 {
				want[i], sent = fmt.Sprintf("[%d.0, 1.0]", i), sent+1
			}
		}
		s.expect(fmt.Sprintf("SELECT embed_text(CASE WHEN i %% %d <> 1 THEN repeat('a', i) END, size := 2, batch_size := %d, batch_token_limit := %d) FROM range(%d) t(i)",
			gap, most, tokens, rows), strings.Join(want, "\n"))
		requests := s.taken()
		if got := len(inputs(requests)); got != sent {
			t.Errorf("%d texts were sent for %d rows", got, sent)
		}
		for i := range requests {
			if texts := inputs(requests[i : i+1]); len(texts) > most || len(texts) > 1 && len(strings.Join(texts, "")) > 3*tokens {
				t.Errorf("a request has %d texts, for limits of %d and %d tokens", len(texts), most, tokens)
			}
		}
	}
	s.expect("SELECT count(embed_text(i::VARCHAR, size := 2)) FROM range(640) t(i)", "640")
	if got := len(s.taken()); got != 10 {
		t.Errorf("got %d requests, want 10 full ones", got)
	}
}

func TestTheSizeOfEmbeddings(t *testing.T) {
	s := serve(t, lengths)
	s.expect("SELECT embed_text('abc', dimensions := 2)", "[3.0, 1.0]")
	s.expectSent("@this", `{"dimensions":2,"encoding_format":"float","input":["abc"],"model":"text-embedding-3-small"}`)
	s.expect("SELECT typeof(e), e FROM (SELECT embed_text('abc', model := 'mine') e)", "FLOAT[] [3.0, 1.0]")
	s.expectSent("dimensions", "")
	s.expect("SELECT embed_text('abc', on_error := 'null')", "error: embeddings of 2 numbers, and not of 1536")
}

func TestOnlyTheTextsAtFaultBecomeNull(t *testing.T) {
	s := serve(t, func(r request) (int, any) {
		if slices.Contains(inputs([]request{r}), "13") {
			return http.StatusBadRequest, object{"error": object{"message": "too long"}}
		}
		return lengths(r)
	})
	rejects := filepath.Join(t.TempDir(), "rejects.jsonl")
	s.expect("SELECT embed_text(i::VARCHAR, size := 2) FROM range(99) t(i)", "error: '13': "+s.url+"/embeddings: the server answered 400 Bad Request: too long (on_error")
	s.expect("SELECT i FROM range(99) t(i) WHERE embed_text(i::VARCHAR, size := 2, rejects := '"+rejects+"') IS NULL", "13")
	if text, err := os.ReadFile(rejects); bytes.Count(text, []byte("\n")) != 1 || !bytes.Contains(text, []byte("too long")) {
		t.Errorf("the rejects are %s, %v", text, err)
	}
}

func TestWhatIsRetriedAndWhatEndsAQuery(t *testing.T) {
	for _, c := range []struct {
		status, requests int
		body, want       string
		fatal            bool
	}{
		{429, 3, `{"error":{"message":"slow down"}}`, "429 Too Many Requests: slow down (tried 3 times)", false},
		{503, 3, "<html>" + key, "503 Service Unavailable (tried 3 times)", false},
		{400, 1, `{"detail":"you sent ` + key + `"}`, "400 Bad Request: you sent [key]", false},
		{401, 1, `{"error":"wrong key: ...hunter2"}`, "401 Unauthorized: check the environment variable OPENAI_API_KEY", true},
		{404, 1, `{"message":"no such model"}`, "404 Not Found: no such model", true},
		{307, 1, "", "307 Temporary Redirect", true},
		{200, 1, "<html>" + key, "the answer is not JSON", false},
		{200, 1, `{"choices":[]}`, "the answer has no text", false},
		{200, 1, `{"choices":[{"message":{"refusal":"No."}}]}`, "the model declines: 'No.'", false},
		{200, 1, `{"choices":[{"message":{"content":""},"finish_reason":"length"}]}`, "raise max_tokens", false},
	} {
		s := serve(t, always(c.status, c.body))
		s.expect("SELECT prompt('a', max_retries := 2)", "error: "+c.want)
		if got := len(s.taken()); got != c.requests {
			t.Errorf("%s: %d requests, want %d", c.want, got, c.requests)
		}
		s.expect("SELECT prompt('a', on_error := 'null')", map[bool]string{true: "error: " + c.want, false: "NULL"}[c.fatal])
	}
	var tries atomic.Int64
	serve(t, func(r request) (int, any) {
		if tries.Add(1) < 3 {
			return http.StatusBadGateway, ""
		}
		return echo(r)
	}).expect("SELECT prompt('a')", "a")
}

func TestEmbeddingsThatMakeNoSense(t *testing.T) {
	for data, want := range map[string]string{
		`[{"index":0,"embedding":[1]}]`:                                 "1 embeddings for 2 inputs",
		`[{"index":0,"embedding":[1]},{"index":0,"embedding":[1]}]`:     "not numbered",
		`[{"index":0,"embedding":[1]},{"index":2,"embedding":[1]}]`:     "not numbered",
		`[{"index":0,"embedding":[null]},{"index":1,"embedding":[1]}]`:  "not a list of numbers",
		`[{"index":0,"embedding":[1e300]},{"index":1,"embedding":[1]}]`: "not a list of numbers",
		`[{"index":0,"embedding":"AAAA"},{"index":1,"embedding":[1]}]`:  "not a list of numbers",
	} {
		serve(t, always(200, `{"data":`+data+`}`)).expect("SELECT embed_text(i::VARCHAR, size := 1) FROM range(2) t(i)", "error: "+want)
	}
}

func TestKeysAreSentAndNeverShown(t *testing.T) {
	s := serve(t, echo)
	t.Setenv("OTHER", "other-hunter2")
	t.Setenv("BROKEN", "hunter2\n")
	for options, want := range map[string]string{
		"":                         "Bearer " + key,
		", api_key_env := ''":      "",
		", api_key_env := 'OTHER'": "Bearer other-hunter2",
	} {
		s.expect("SELECT prompt('a'"+options+")", "a")
		if got := s.taken()[0].header.Get("Authorization"); got != want {
			t.Errorf("%s: sent %q, want %q", options, got, want)
		}
		if plan, err := s.run("EXPLAIN SELECT prompt('a'" + options + ")"); err != nil || strings.Contains(plan, "hunter2") {
			t.Errorf("got %s, %v", plan, err)
		}
	}
	for options, want := range map[string]string{
		"api_key := 'hunter2'":                                                   "there is no option 'api_key'",
		"api_key_env := 'sk-hunter2'":                                            "the name of an environment variable",
		"api_key_env := 'UNSET', on_error := 'null'":                             "there is no key",
		"api_key_env := 'BROKEN', rejects := NULL":                               "the key has a line break",
		"base_url := '" + s.url + "?key=hunter2'":                                "no password or query",
		"base_url := '" + strings.Replace(s.url, "//", "//me:hunter2@", 1) + "'": "no password or query",
	} {
		s.expect("SELECT prompt('a', "+options+")", "error: "+want)
	}
	if requests := s.taken(); len(requests) > 0 {
		t.Errorf("got requests %v", requests)
	}
}

func TestOptionsReachTheRequest(t *testing.T) {
	s := serve(t, echo)
	s.expect(`SELECT prompt('a"', model := 'm', system_message := 'Be brief.', temperature := 0, max_tokens := 5, extra_body := '{"seed": 9007199254740993}')`, `a"`)
	s.expectSent("@this", `{"max_completion_tokens":5,"messages":[{"content":"Be brief.","role":"system"},`+
		`{"content":[{"text":"a\"","type":"text"}],"role":"user"}],"model":"m","seed":9007199254740993,"temperature":0}`)
	s.expect("SELECT prompt('a', base_url := '"+s.url+"/more/', project := 'p')", "a")
	if r := s.taken()[0]; r.path != "/v1/more/chat/completions" || r.header.Get("OpenAI-Project") != "p" {
		t.Errorf("got %v", r)
	}
	s.expect("SELECT prompt('a', extra_body := '[1]')", "error: must be a JSON object")
	s.expect("SELECT prompt(1)", "error: the arguments must be (text, an image")
}

func TestTheResponsesAPI(t *testing.T) {
	s := serve(t, always(200, `{"output":[{"type":"reasoning","content":[{"type":"reasoning_text","text":"hm"}]},`+
		`{"type":"message","content":[{"type":"output_text","text":"a"},{"type":"output_text","text":"b"}]}]}`))
	s.expect("SELECT prompt('x', api := 'responses', max_tokens := 20)", "ab")
	s.expectSent("[input,max_output_tokens]", `[[{"content":[{"text":"x","type":"input_text"}],"role":"user"}],20]`)
}

func TestPartsOfAMessage(t *testing.T) {
	s, notes := serve(t, echo), filepath.Join(t.TempDir(), "notes.png")
	if err := os.WriteFile(notes, []byte("plain words"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.expect("SELECT prompt(row(['a', 'http://127.0.0.1/a.png'], "+file+", file('"+notes+"'), '%PDF-1.7'::BLOB))", "a")
	s.expectSent("messages.0.content", `[{"text":"a","type":"text"},{"text":"http://127.0.0.1/a.png","type":"text"},`+
		`{"image_url":{"url":"data:image/gif;base64,`+gif+`"},"type":"image_url"},{"text":"plain words","type":"text"},`+
		`{"file":{"file_data":"data:application/pdf;base64,JVBERi0xLjc=","filename":"file.pdf"},"type":"file"}]`)
	s.expect("SELECT prompt(['a', NULL]), prompt(row('a', NULL)), prompt(NULL)", "NULL NULL NULL")
	s.expect("SELECT prompt(file('"+notes+".gone'))", "error: notes.png.gone")
	s.expect("SELECT prompt(['a', 'http://127.0.0.1/a.png?b'], image_urls := true)", "a")
	s.expectSent("messages.0.content.1.image_url.url", `"http://127.0.0.1/a.png?b"`)
}

func TestImagesAreSentWithoutLoss(t *testing.T) {
	s := serve(t, always(200, `{"data":[{"index":0,"embedding":[0.5]}]}`))
	s.expect("SELECT embed_image("+picture+", model := 'm')", "[0.5]")
	coded, _ := strings.CutPrefix(s.taken()[0].Get("messages.0.content.0.image_url.url").Str, "data:image/png;base64,")
	image, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(coded)))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(image.Bounds(), image.At(0, 0), image.At(1, 0)); got != "(0,0)-(2,1) {255 0 0 255} {0 0 255 255}" {
		t.Errorf("got %s", got)
	}
	s.expect("SELECT embed_image('words'::BLOB, model := 'm')", "error: 5 bytes: it is not an image")
}

func TestStructuredAnswers(t *testing.T) {
	s := serve(t, echo)
	ask := func(answer, options string) string { return "SELECT prompt('" + answer + "', " + options + ")" }
	const place = "returns := NULL::STRUCT(why VARCHAR, at STRUCT(n INTEGER)[])"
	s.expect(ask(`{"at": [{"n": 1}, {"n": null}], "why": "x"}`, place), "{'why': x, 'at': [{'n': 1}, {'n': NULL}]}")
	s.expectSent("response_format.json_schema.schema", `{"type":"object","properties":{"why":{"type":"string"},"at":{"items":`+
		`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"],"additionalProperties":false},"type":"array"}},`+
		`"required":["why","at"],"additionalProperties":false}`)
	for answer, want := range map[string]string{
		`{"why": "x", "at": [{}]}`: `has no "n"`, `{"why": "x", "at": [{"n": "a"}]}`: "is no INTEGER", "Sure!": "malformed JSON", "null": "it is 'null'",
	} {
		s.expect(ask(answer, place), "error: "+want)
	}
	s.expect(ask(`{"value": ["2024-02-29"]}`, "returns := NULL::DATE[]"), "[2024-02-29]")
	s.taken()
	s.expect(ask(`{"b": 1}`, `schema := '{"properties": {"b": {}, "a": {}}}'`), `{"b":1}`)
	s.expectSent("response_format.json_schema.schema", `{"properties":{"b":{},"a":{}}}`)
	s.expect(ask("", "returns := 'INTEGER'"), "error: takes a NULL of the type")
	s.expect(ask("", "returns := NULL::BLOB"), "error: no schema follows from BLOB")
}

func TestClassifying(t *testing.T) {
	s := serve(t, always(200, said(`{"label": "b"}`)))
	s.expect("SELECT classify_text('x', ['a\"', 'b'])", "b")
	s.expectSent("response_format.json_schema.schema.properties.label.enum", `["a\"","b"]`)
	s.expect("SELECT classify_image("+file+", ['b'])", "b")
	s.expectSent("messages.1.content.0.type", `"image_url"`)
	s.expect("SELECT classify_text('x', l, on_error := 'null') FROM (VALUES (['a']), (['b']), (NULL)) t(l)", "NULL\nb\nNULL")
	s.expect("SELECT classify_text('x', ['a'])", "error: is none of the labels")
}

// Waiting is all that a limit can be seen to do. A slow machine only adds to it.
func TestRateLimitsHoldAcrossAStagesGoroutines(t *testing.T) {
	s := serve(t, func(request) (int, any) {
		answer := said("a")
		answer["usage"] = object{"total_tokens": 100}
		return http.StatusOK, answer
	})
	for _, options := range []string{"requests_per_minute := 1200", "tokens_per_minute := 120000, concurrency := 1"} {
		start := time.Now()
		s.expect("SELECT count(prompt(i::VARCHAR, "+options+")) FROM range(5) t(i)", "5")
		if took := time.Since(start); took < 199*time.Millisecond {
			t.Errorf("%s: five requests took only %s", options, took)
		}
	}
}

func TestFiltersAndLimitsGoFirst(t *testing.T) {
	s := serve(t, func(r request) (int, any) {
		if strings.HasSuffix(r.path, "embeddings") {
			return http.StatusOK, `{"data":[{"index":0,"embedding":[1]}]}`
		}
		return http.StatusOK, said(`{"label": "a"}`)
	})
	const text, image = "i::VARCHAR", "resize_image(" + picture + ", 1 + i % 50, 1)"
	for _, call := range []string{
		"embed_text(" + text + ", size := 1, batch_size := 1)", "embed_image(" + image + ", model := 'm')",
		"classify_text(" + text + ", ['a'])", "classify_image(" + image + ", ['a'])", "prompt(row(" + text + ", " + image + "))",
	} {
		rows := "SELECT i, " + call + " AS x FROM range(5000) t(i)"
		for _, query := range []string{
			"FROM (" + rows + ") WHERE x IS NOT NULL AND i < 3", "FROM (" + rows + ") WHERE i % 7 = 0 LIMIT 3 OFFSET 9",
			"FROM (" + rows + ") ORDER BY i DESC LIMIT 3", "SELECT CASE WHEN i < 3 THEN " + call + " END AS x FROM range(5000) t(i)",
		} {
			s.expect("SELECT count(x) FROM ("+query+")", "3")
			if got := len(s.taken()); got != 3 {
				t.Errorf("%s made %d requests", query, got)
			}
		}
	}
}

// operators returns the first word of each line of the physical plan, and of a stage its function too.
func (s *server) operators(query string) string {
	plan, err := s.run("EXPLAIN " + query)
	if err != nil {
		s.Fatal(err)
	}
	var words []string
	for _, line := range regexp.MustCompile(`(?m)^[ └─]*(Wait \w+|[A-Z]\w+)`).FindAllStringSubmatch(plan[strings.LastIndex(plan, "\n\n"):], -1) {
		words = append(words, line[1])
	}
	return strings.Join(words[1:], ", ")
}

func TestEachStepHasAStage(t *testing.T) {
	s := serve(t, echo)
	got := s.operators("SELECT embed_text(prompt(row('Describe it.', decode_image(download(i || '.png'))))) FROM range(9) t(i)")
	if want := "Wait embed_text, Wait prompt, .*Wait download"; !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNearestNeighboursAreATopN(t *testing.T) {
	s := serve(t, lengths)
	const query = "SELECT i FROM range(3000) t(i) ORDER BY euclidean_distance([i, 1], embed_text('abcd', size := 2)), i LIMIT 3"
	if got := s.operators(query); !strings.Contains(got, "TopN") || strings.Contains(got, "Sort") {
		t.Errorf("got %s", got)
	}
	s.expect(query, "4\n3\n5")
	if got := inputs(s.taken()); len(got) != 1 {
		t.Errorf("the query was embedded %d times", len(got))
	}
}
