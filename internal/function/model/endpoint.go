package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

const (
	defaultURL, urlVariable    = "https://api.openai.com/v1", "OPENAI_BASE_URL"
	keyVariable                = "OPENAI_API_KEY"
	defaultSeconds, maxSeconds = 600, 24 * 3600
	defaultRetries, maxRetries = 5, 100
	maxConcurrency             = 1024
	// bytesPerToken is about right for English. The count in an answer makes up for what it misses.
	bytesPerToken = 4
)

// object is a part of a request.
type object = map[string]any

// endpoint is the options that all the functions have.
type endpoint struct {
	*function.Options
	service     storage.Service // without its URL and key, which may come from where the query runs
	baseURL     string
	keyVariable string
	needsKey    bool
	profile     int
	model       string
	extra       object
}

func readEndpoint(pairs []function.Arg, defaultModel string, own ...string) *endpoint {
	o := function.ReadOptions(pairs, slices.Concat(own, []string{
		"model", "base_url", "api_key_env", "organization", "project", "profile", "extra_body", "concurrency",
		"requests_per_minute", "tokens_per_minute", "timeout", "max_retries", "on_error", "rejects",
	})...)
	e := &endpoint{Options: o, profile: o.Int("profile", 0, 0, math.MaxInt32)}
	if e.model = cmp.Or(e.text("model"), defaultModel); e.model == "" {
		o.Failf("it needs the option model")
	}
	if e.baseURL = e.text("base_url"); e.baseURL != "" {
		if err := checkURL(e.baseURL); err != nil {
			o.Failf("option base_url %w", err)
		}
	}
	if e.keyVariable, e.needsKey = o.Text("api_key_env"); !e.needsKey && e.profile == 0 {
		e.keyVariable = keyVariable
	} else if strings.Trim(e.keyVariable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" { // it may be the key itself
		o.Failf("option api_key_env takes the name of an environment variable, in capitals")
	}
	e.extra = e.object("extra_body")
	e.service = storage.Service{
		Header:   http.Header{},
		Timeout:  time.Duration(o.Float("timeout", defaultSeconds, 0.001, maxSeconds) * float64(time.Second)),
		Attempts: 1 + o.Int("max_retries", defaultRetries, 0, maxRetries), MaxBytes: function.MaxValueBytes, Reason: reason,
		Quota: storage.Quota{Name: e.model, Requests: o.Float("requests_per_minute", 0, 1, 1e9), Units: o.Float("tokens_per_minute", 0, 1, 1e12)},
	}
	for _, name := range []string{"organization", "project"} {
		if value := e.text(name); strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
			o.Failf("option %s must be printable ASCII", name)
		} else if value != "" {
			e.service.Header.Set("OpenAI-"+name, value)
		}
	}
	return e
}

func (e *endpoint) text(option string) string {
	text, _ := e.Text(option)
	return text
}

// object returns an option that is a JSON object. Its values stay as written, since the order of a schema's keys steers a model.
func (e *endpoint) object(option string) object {
	text, given := e.Text(option)
	var fields map[string]json.RawMessage
	if given && (json.Unmarshal([]byte(text), &fields) != nil || fields == nil) {
		e.Failf("option %s must be a JSON object, not %s", option, function.Brief(text))
	}
	found := object{}
	for name, value := range fields {
		found[name] = value
	}
	return found
}

func checkURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return errors.New("must be an http:// or https:// URL, with no password or query")
	}
	return nil
}

// reason finds the message in the shapes of error that OpenAI, vLLM, llama.cpp and Ollama have.
func reason(body []byte) string {
	if !cast.ValidJSON(string(body)) {
		return ""
	}
	for _, found := range gjson.GetManyBytes(body, "error.message", "message", "error", "detail") {
		if found.Type == gjson.String {
			return found.Str
		}
	}
	return ""
}

// fatal is a failure that every row would have, so on_error does not make a NULL of it.
type fatal struct{ error }

// resolve returns the service of a path, with what the environment supplies.
func (e *endpoint) resolve(path string) (storage.Service, error) {
	service, base := e.service, cmp.Or(e.baseURL, os.Getenv(urlVariable), defaultURL)
	service.URL, service.Key = strings.TrimRight(base, "/")+path, os.Getenv(e.keyVariable)
	if err := checkURL(base); err != nil {
		return service, fmt.Errorf("%s %w", urlVariable, err)
	}
	if service.Key == "" && e.keyVariable != "" && (e.needsKey || base == defaultURL) {
		return service, errors.New("there is no key: set " + e.keyOrigin())
	}
	return service, nil
}

// keyOrigin says where the key comes from. It does not quote the option, which may be a key that was given by mistake.
func (e *endpoint) keyOrigin() string {
	switch {
	case e.profile != 0:
		return "the provider's api_key"
	case e.needsKey:
		return "the environment variable that api_key_env names"
	}
	return "the environment variable " + keyVariable
}

// post sends a request that has so many bytes of text, and returns the answer, which is valid JSON.
func (e *endpoint) post(ctx context.Context, path string, request object, textBytes int) (string, error) {
	client, err := storage.ClientOf(ctx)
	if err == nil {
		client, err = client.As(e.profile)
	}
	service, unresolved := e.resolve(path)
	if err := cmp.Or(err, unresolved); err != nil {
		return "", fatal{err}
	}
	request["model"] = e.model
	maps.Copy(request, e.extra)
	body, err := json.Marshal(request)
	if err != nil {
		return "", fatal{err}
	}
	tokens := textBytes / bytesPerToken
	data, err := client.Post(ctx, service, body, tokens)
	switch status, answer := statusOf(err), string(data); {
	case status == http.StatusUnauthorized || errors.Is(err, storage.ErrBadKey):
		return "", fatal{fmt.Errorf("%s: %w: check %s", service.URL, err, e.keyOrigin())}
	case status/100 == 3 || status == http.StatusNotImplemented || http.StatusPaymentRequired <= status && status <= http.StatusMethodNotAllowed:
		return "", fatal{fmt.Errorf("%s: %w", service.URL, err)}
	case err != nil:
		return "", fmt.Errorf("%s: %w", service.URL, err)
	case !cast.ValidJSON(answer):
		return "", fmt.Errorf("%s: the answer is not JSON", service.URL)
	default:
		client.Charge(service, int(min(gjson.Get(answer, "usage.total_tokens").Int(), maxTokens))-tokens)
		return answer, nil
	}
}

// maxTokens is more than one request can use. It keeps a wrong count from overflowing the wait.
const maxTokens = 10_000_000

// statusOf returns the status with which a server refused, or 0.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*storage.Refused](err); ok {
		return refused.Status
	}
	return 0
}
