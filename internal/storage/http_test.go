package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

func serve(t *testing.T, handler http.HandlerFunc) *storagetest.Proxy {
	proxy := storagetest.NewProxy(handler)
	t.Cleanup(proxy.Close)
	return proxy
}

func content(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// eager returns a client that hardly waits between attempts.
func eager(t *testing.T, config storage.Config) *storage.Client {
	storagetest.Isolate(t)
	config.Backoff = time.Millisecond
	c := storage.NewClient(config)
	t.Cleanup(c.Close)
	return c
}

func listOne(t *testing.T, c *storage.Client, path string) storage.File {
	t.Helper()
	files, err := c.List(t.Context(), path)
	if err != nil || len(files) != 1 {
		t.Fatalf("listing %s gave %v and error %v", path, files, err)
	}
	return files[0]
}

func readAll(ctx context.Context, c *storage.Client, file storage.File) ([]byte, error) {
	reader, err := c.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.NewSectionReader(reader, 0, file.Size+1))
	return data, errors.Join(err, reader.Close())
}

func expectContent(t *testing.T, c *storage.Client, file storage.File, want []byte) {
	t.Helper()
	if got, err := readAll(t.Context(), c, file); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: got %d bytes and error %v, want %d others", file.Path, len(got), err, len(want))
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "HUSH") {
		t.Errorf("got error %v, want one that says %q and holds no secret", err, want)
	}
}

// quirks returns servers of data that are within the HTTP standard, but unusual.
func quirks(data []byte) map[string]http.HandlerFunc {
	var requests atomic.Int64
	partial := func(limit int, total any) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var first, last int
			if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err != nil || len(data) == 0 {
				_, _ = w.Write(data)
				return
			}
			last = min(last, first+limit)
			w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%v", first, last, total))
			w.WriteHeader(http.StatusPartialContent)
			_, _ = w.Write(data[first : last+1])
		}
	}
	return map[string]http.HandlerFunc{
		"ordinary":           content(data),
		"sends short ranges": partial(50_000, len(data)),
		"hides the total":    partial(len(data), "*"),
		"ignores Range and gives no length": func(w http.ResponseWriter, _ *http.Request) {
			_ = http.NewResponseController(w).Flush()
			_, _ = w.Write(data)
		},
		"ignores Range at times": func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1)%2 == 0 {
				r.Header.Del("Range")
			}
			content(data)(w, r)
		},
		"refuses HEAD, and redirects": func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method != http.MethodGet:
				w.WriteHeader(http.StatusMethodNotAllowed)
			case r.URL.Path != "/moved":
				http.Redirect(w, r, "/moved", http.StatusFound)
			default:
				content(data)(w, r)
			}
		},
	}
}

func TestHTTPServers(t *testing.T) {
	for _, size := range []int{0, 1, 1_000_000} {
		data := noise(size)
		for name, handler := range quirks(data) {
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) {
				temporary := t.TempDir()
				c, proxy := eager(t, storage.Config{TempDir: temporary}), serve(t, handler)
				expectContent(t, c, listOne(t, c, proxy.URL+"/f.csv"), data)
				proxy.SetFaults(storagetest.Every(1, storagetest.CutBody, storagetest.Unavailable, storagetest.LostReply))
				expectContent(t, c, listOne(t, c, proxy.URL+"/g.csv"), data)
				c.Close()
				if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
					t.Errorf("%v is left (error %v)", left, err)
				}
			})
		}
	}
}

func TestReadResumesAfterEveryFault(t *testing.T) {
	data := noise(200_000)
	for _, fault := range storagetest.Transient() {
		var config storage.Config
		if fault == storagetest.StallBody {
			config.Timeout = 2 * time.Second
		}
		c, proxy := eager(t, config), serve(t, content(data))
		file := listOne(t, c, proxy.URL)
		proxy.SetFaults(func(*http.Request) (f storagetest.Fault) {
			f, fault = fault, storagetest.None
			return f
		})
		want := "bytes=0-199999"
		if fault == storagetest.CutBody || fault == storagetest.StallBody {
			want = "bytes=100000-199999"
		}
		expectContent(t, c, file, data)
		if requests := proxy.Requests(); requests[len(requests)-1].Header.Get("Range") != want {
			t.Errorf("the requests were %v, want the last to be for %s", requests, want)
		}
	}
}

func TestRequestsThatFailForGood(t *testing.T) {
	status := func(code int, retryAfter string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			http.Error(w, r.RequestURI, code)
		}
	}
	for _, test := range []struct {
		handler  http.HandlerFunc
		requests int // or 0 if the number depends on timing
		want     string
	}{
		{status(404, ""), 1, "404 Not Found"},
		{status(403, ""), 1, "403 Forbidden"},
		{status(500, ""), 6, "500 Internal Server Error (tried 6 times)"},
		{status(429, "3600"), 1, "try again in 1h"},
		{status(503, time.Now().Add(5*time.Hour+time.Minute).UTC().Format(http.TimeFormat)), 1, "try again in 5h"},
		{func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/?again=HUSH", http.StatusFound) }, 11, "too many redirects"},
		{func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/%zz?s=HUSH", http.StatusFound) }, 1, "redirect"},
		{func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 0, "stalled"},
		{func(w http.ResponseWriter, _ *http.Request) {
			for _, err := w.Write([]byte("drip")); err == nil; _, err = w.Write([]byte("drip")) {
				_ = http.NewResponseController(w).Flush()
				time.Sleep(5 * time.Millisecond)
			}
		}, 0, "stalled"},
	} {
		var config storage.Config
		if test.requests == 0 {
			config.Timeout = 30 * time.Millisecond
		}
		proxy := serve(t, test.handler)
		_, err := eager(t, config).List(t.Context(), strings.Replace(proxy.URL, "//", "//me:HUSH@", 1)+"/f.csv?signature=HUSH")
		expectError(t, err, test.want)
		expectError(t, err, proxy.URL+"/f.csv: ")
		if got := len(proxy.Requests()); test.requests > 0 && got != test.requests {
			t.Errorf("%s: %d requests, want %d", test.want, got, test.requests)
		}
		if errors.Is(err, fs.ErrNotExist) != strings.HasPrefix(test.want, "404") {
			t.Errorf("%v is of the wrong kind", err)
		}
	}
}

func TestCancellingEndsTheWaitForARetry(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	proxy := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "290")
		w.WriteHeader(http.StatusTooManyRequests)
		time.AfterFunc(20*time.Millisecond, cancel)
	})
	if _, err := eager(t, storage.Config{}).List(ctx, proxy.URL); !errors.Is(err, context.Canceled) || len(proxy.Requests()) != 1 {
		t.Errorf("got error %v", err)
	}
}

func TestHTTPContentThatChanges(t *testing.T) {
	for name, handler := range map[string]func(w http.ResponseWriter, r *http.Request, version int64){
		"ETag": func(w http.ResponseWriter, r *http.Request, version int64) {
			w.Header().Set("ETag", fmt.Sprintf(`W/"%d"`, version))
			content(noise(9))(w, r)
		},
		"date": func(w http.ResponseWriter, r *http.Request, version int64) {
			http.ServeContent(w, r, "", time.Unix(1e9+version, 0), bytes.NewReader(noise(9)))
		},
		"size":    func(w http.ResponseWriter, r *http.Request, version int64) { content(noise(9+int(version)))(w, r) },
		"no more": func(w http.ResponseWriter, _ *http.Request, version int64) { _, _ = fmt.Fprint(w, version) },
	} {
		t.Run(name, func(t *testing.T) {
			var version atomic.Int64
			c, proxy := eager(t, storage.Config{}), serve(t, func(w http.ResponseWriter, r *http.Request) { handler(w, r, version.Load()) })
			old := listOne(t, c, proxy.URL)
			listOne(t, c, proxy.URL)
			if _, err := readAll(t.Context(), c, old); err != nil {
				t.Error(err)
			}
			version.Add(1)
			_, errOfNew := readAll(t.Context(), c, listOne(t, c, proxy.URL))
			_, err := readAll(t.Context(), c, old)
			if expectError(t, err, "has changed"); errOfNew != nil {
				t.Error(errOfNew)
			}
		})
	}
}

func TestSecretsStayInTheClientAndWithTheirServer(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) { content([]byte(r.URL.Path))(w, r) })
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "HUSH" || r.FormValue("key") != "HUSH" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, elsewhere.URL+"/"+r.FormValue("id"), http.StatusTemporaryRedirect)
	})
	c, address := eager(t, storage.Config{}), strings.Replace(origin.URL, "//", "//me:HUSH@", 1)+"/f.csv?key=HUSH&id="
	one, two := listOne(t, c, address+"1"), listOne(t, c, address+"2")
	expectContent(t, c, one, []byte("/1"))
	expectContent(t, c, two, []byte("/2"))
	if seen := fmt.Sprint(one, two, elsewhere.Requests()); one.Path != origin.URL+"/f.csv" || strings.Contains(seen, "HUSH") || strings.Contains(seen, "Authorization") {
		t.Errorf("a secret is in %s", seen)
	}
	_, err := readAll(t.Context(), eager(t, storage.Config{}), one)
	expectError(t, err, "only to the session that listed it")
	_, err = c.Create(t.Context(), address)
	expectError(t, err, "only local disks and S3")
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:p%40ss@host:8080/a@b.csv?X-Amz-Signature=abc&b=c": "https://host:8080/a@b.csv",
		"HTTP://host?token=a@b":                     "http://host",
		"https://token@[::1]:80/a":                  "https://[::1]:80/a",
		"https://me:pa/ss?@host/a?b":                "https://host/a",
		"s3://KEY:se/cr+et@bucket/a?.csv":           "s3://bucket/a?.csv",
		"hf://datasets/o/n@rev/a?.csv":              "hf://datasets/o/n@rev/a?.csv",
		"FROM 'http://a/b?c=it''s', 'http://d?e=f'": "FROM 'http://a/b', 'http://d'",
		"read http://a/b?c=d: refused":              "read http://a/b: refused",
		"data/a?b@c.csv":                            "data/a?b@c.csv",
	} {
		if got := storage.Redact(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
