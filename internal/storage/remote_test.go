package storage_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
)

// served is a file behind a proxy, opened.
type served struct {
	*testing.T
	data   []byte
	client *storage.Client
	proxy  *storagetest.Proxy
	file   storage.File
	reader storage.Reader
}

func newServed(t *testing.T, size int) *served {
	s := &served{T: t, data: noise(size), client: eager(t, storage.Config{})}
	s.proxy = serve(t, content(s.data))
	s.file = listOne(t, s.client, s.proxy.URL)
	s.reopen()
	return s
}

func (s *served) reopen() {
	var err error
	if s.reader, err = s.client.Open(s.Context(), s.file); err != nil {
		s.Fatal(err)
	}
	s.proxy.Requests()
}

// read compares a read with the same one of the bytes in memory.
func (s *served) read(offset, length int) {
	s.Helper()
	got, want := make([]byte, length), make([]byte, length)
	n, err := s.reader.ReadAt(got, int64(offset))
	wantN, wantErr := bytes.NewReader(s.data).ReadAt(want, int64(offset))
	if n != wantN || !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
		s.Fatalf("%d bytes at %d: got %d and error %v, want %d others and error %v", length, offset, n, err, wantN, wantErr)
	}
}

func (s *served) expectRequests(what string, most int) {
	s.Helper()
	if got := len(s.proxy.Requests()); got > most {
		s.Errorf("%s took %d requests, want at most %d", what, got, most)
	}
	s.reopen()
}

func TestReadAhead(t *testing.T) {
	const size = 16 << 20
	s := newServed(t, size)
	s.read(size-8, 8)
	s.read(size-200_008, 200_000)
	s.expectRequests("a footer", 1)
	for offset := 0; offset < size; offset += 10_000 {
		s.read(offset, 10_000)
	}
	s.expectRequests("one stream", 10)
	for offset := 0; offset < 1<<20; offset += 20_020 {
		for column := range 16 {
			s.read(column<<20+offset, 20)
			s.read(column<<20+offset+20, 20_000)
		}
	}
	s.expectRequests("the pages of 16 columns of 1 MiB", 16*5)
}

func TestPrefetch(t *testing.T) {
	s, pool := newServed(t, 20<<20), memory.NewPool(1<<30)
	ranges := []storage.Range{{Offset: 2000, Length: 100}, {Offset: 0, Length: 1000}, {Offset: 10 << 20, Length: 1 << 62}, {Offset: -1, Length: 5}}
	release, err := s.client.Prefetch(t.Context(), s.file, ranges, pool.Account("test"))
	if err != nil {
		t.Fatal(err)
	}
	if size := storage.PrefetchSize(s.file, ranges); size != 2100+10<<20 || pool.Used() < size || len(s.proxy.Requests()) != 3 {
		t.Errorf("the size is %d with %d taken; want two near ranges joined and a long one cut in two", size, pool.Used())
	}
	s.read(500, 1600)
	s.read(10<<20, 10<<20)
	s.expectRequests("prefetched bytes", 0)
	release()
	s.proxy.SetFaults(storagetest.Every(2, storagetest.Denied))
	_, err = s.client.Prefetch(t.Context(), s.file, ranges, pool.Account("test"))
	if expectError(t, err, "403"); pool.Used() != 0 {
		t.Errorf("%d bytes are still taken", pool.Used())
	}
}

func TestRandomReadsAmongPrefetchesAndFaults(t *testing.T) {
	const size = 3 << 20
	s, random, account := newServed(t, size), rand.New(rand.NewPCG(1, 2)), memory.NewPool(1<<30).Account("test")
	s.proxy.SetFaults(storagetest.Every(3, storagetest.CutBody, storagetest.Reset, storagetest.Throttled))
	for range 40 {
		var ranges []storage.Range
		for range random.IntN(4) {
			ranges = append(ranges, storage.Range{Offset: random.Int64N(size), Length: random.Int64N(size / 4)})
		}
		release, err := s.client.Prefetch(t.Context(), s.file, ranges, account)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			s.read(random.IntN(size+size/10), 1+random.IntN(1<<random.IntN(21)))
		}
		release()
		s.reopen()
	}
}

func TestStandardInput(t *testing.T) {
	input, pipe := io.Pipe()
	temporary := t.TempDir()
	c := eager(t, storage.Config{Stdin: input, TempDir: temporary})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.List(cancelled, "-"); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
	if _, err := io.Copy(pipe, strings.NewReader("a,b")); errors.Join(err, pipe.Close()) != nil {
		t.Fatal(err)
	}
	expectContent(t, c, listOne(t, c, "-"), []byte("a,b"))
	expectContent(t, c, listOne(t, c, "/dev/stdin"), []byte("a,b"))
	c.Close()
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Errorf("%v is left (error %v)", left, err)
	}
}

func TestFileURL(t *testing.T) {
	c, path := eager(t, storage.Config{}), filepath.Join(t.TempDir(), "a b", "c.csv")
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
	if err := writeFile(t.Context(), c, address, []byte("data")); err != nil {
		t.Fatal(err)
	}
	if file := listOne(t, c, strings.Replace(address, "c.csv", "?.csv", 1)); file.Path != path || file.Remote() {
		t.Errorf("got %v, want %s", file, path)
	}
	_, err := c.List(t.Context(), "file://elsewhere/c.csv")
	expectError(t, err, "another machine")
}

func writeFile(ctx context.Context, c *storage.Client, path string, data []byte) error {
	w, err := c.Create(ctx, path)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := io.Copy(w, struct{ io.Reader }{bytes.NewReader(data)}); err != nil { // in many writes
		return err
	}
	return w.Commit()
}
