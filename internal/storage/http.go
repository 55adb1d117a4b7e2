package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

const maxRedirects = 10

// web is the backend for http:// and https://. A URL names one file.
type web struct {
	*fetcher
	client *http.Client
	pacers sync.Map // of services

	mu      sync.Mutex
	secrets []string          // URLs that a plan must not hold; File.Secret counts from 1
	numbers map[string]int    // the reverse of secrets
	spools  map[string]*spool // by URL: the latest copy of what a server would only send whole
}

func newWeb(f *fetcher) *web {
	client := &http.Client{Transport: deadlineTransport{newTransport(), f.config.Timeout}, CheckRedirect: checkRedirect}
	return &web{fetcher: f, client: client, numbers: map[string]int{}, spools: map[string]*spool{}}
}

// checkRedirect keeps one server's secrets from the next, and a transfer to what it is allowed.
func checkRedirect(request *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	if request.Method != via[0].Method { // an upload would turn into a GET, and seem to succeed
		return http.ErrUseLastResponse
	}
	allowed, _ := request.Context().Value(allowlistKey{}).(Allowlist)
	if err := allowed.check(request.URL.String()); err != nil {
		return fmt.Errorf("the server redirects, and %w", err)
	}
	request.Header.Del("Referer")
	if !sameOrigin(request.URL, via[0].URL) {
		request.Header.Del("Authorization")
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

func (w *web) close() {
	w.client.CloseIdleConnections()
	w.dropSpools()
}

func (w *web) dropSpools() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.spools {
		s.close()
	}
	clear(w.spools)
}

// resource is a URL and the bearer token, if any, that goes with it.
type resource struct{ url, token string }

var errNotURL = errors.New("not a valid URL: write special characters as %XX")

func (at resource) request(ctx context.Context, method string, body io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, at.url, body)
	if err != nil || request.URL.Host == "" {
		return nil, errNotURL
	}
	request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, " ", "%20")
	request.Header.Set("User-Agent", "tailrace")
	request.Header.Set("Accept-Encoding", "identity")
	if at.token != "" {
		request.Header.Set("Authorization", "Bearer "+at.token)
	}
	return request, nil
}

// discard reads a short body that is of no use, so that its connection can be used again.
func discard(response *http.Response) {
	if 0 < response.ContentLength && response.ContentLength <= minProgress {
		_, _ = io.Copy(io.Discard, response.Body)
	}
	_ = response.Body.Close()
}

// send makes one attempt at a GET, of a range or of everything, and returns only a response that is a success.
func (w *web) send(ctx context.Context, at resource, r *Range) (*http.Response, error) {
	request, err := at.request(ctx, http.MethodGet, nil)
	if err != nil {
		return nil, err
	}
	if r != nil {
		request.Header.Set("Range", r.header())
	}
	response, err := w.client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode != http.StatusOK && (response.StatusCode != http.StatusPartialContent || r == nil) {
		discard(response)
		return nil, refusal(response, "")
	}
	return response, nil
}

func (w *web) list(ctx context.Context, address string) ([]File, error) {
	file, err := w.probe(ctx, resource{address, w.config.BearerToken})
	if err != nil {
		return nil, err
	}
	if file.Path, _, _ = strings.Cut(redactURL(address), "#"); file.Path != address {
		file.Secret = w.remember(address)
	}
	return []File{file}, nil
}

func (w *web) remember(address string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.numbers[address] == 0 {
		w.secrets = append(w.secrets, address)
		w.numbers[address] = len(w.secrets)
	}
	return w.numbers[address]
}

// probe describes a file, but for its path. It asks for the first byte and not for HEAD, which many servers
// and all presigned URLs refuse, and which would not show whether ranges work. If they do not, or the size
// is not told, it downloads the file.
func (w *web) probe(ctx context.Context, at resource) (file File, err error) {
	err = w.config.retry(ctx, func() error {
		response, err := w.send(ctx, at, &Range{0, 1})
		if err == nil && response.StatusCode == http.StatusPartialContent {
			_, _ = io.CopyN(io.Discard, response.Body, 2) // a connection is reused only after the end of its body
			_ = response.Body.Close()
			if file, _ = describe(response); file.Size >= 0 {
				w.replaceSpool(at.url, nil)
				return nil
			}
			response, err = w.send(ctx, at, nil)
		} else if hasStatus(err, http.StatusRequestedRangeNotSatisfiable) { // as for an empty file
			response, err = w.send(ctx, at, nil)
		}
		if err == nil {
			file, err = w.download(at.url, response)
		}
		return err
	})
	return file, err
}

func (w *web) download(address string, response *http.Response) (File, error) {
	defer func() { _ = response.Body.Close() }()
	copied, err := newSpool(w.config.TempDir, response.Body)
	if err != nil {
		return File{}, err
	}
	file, _ := describe(response)
	file.Size, file.Version = copied.size, copied.digest
	w.replaceSpool(address, copied)
	return file, nil
}

// replaceSpool keeps the old copy if it is the same, since another query may be reading it.
func (w *web) replaceSpool(address string, latest *spool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch old := w.spools[address]; {
	case old != nil && latest != nil && old.digest == latest.digest:
		latest.close()
		return
	case old != nil:
		old.close()
		delete(w.spools, address)
	}
	if latest != nil {
		w.spools[address] = latest
	}
}

func (w *web) open(ctx context.Context, file File) (Reader, error) {
	return w.newReader(ctx, w, file), nil
}

func (w *web) get(ctx context.Context, file File, r Range) (io.ReadCloser, error) {
	w.mu.Lock()
	secrets := w.secrets
	w.mu.Unlock()
	address := file.Path
	if file.Secret != 0 {
		if file.Secret < 0 || file.Secret > len(secrets) || !strings.HasPrefix(redactURL(secrets[file.Secret-1]), file.Path) {
			return nil, errors.New("the URL's password or query is known only to the session that listed it")
		}
		address = secrets[file.Secret-1]
	}
	return w.read(ctx, resource{address, w.config.BearerToken}, file, r)
}

func (w *web) read(ctx context.Context, at resource, listed File, r Range) (io.ReadCloser, error) {
	w.mu.Lock()
	copied := w.spools[at.url]
	w.mu.Unlock()
	if copied != nil {
		if (File{Size: copied.size, Version: copied.digest}).differsFrom(listed) {
			return nil, errChanged
		}
		return io.NopCloser(io.NewSectionReader(copied, r.Offset, r.Length)), nil
	}
	response, err := w.send(ctx, at, &r)
	if err != nil {
		return nil, asChanged(err)
	}
	return bodyFrom(response, listed, r.Offset)
}
