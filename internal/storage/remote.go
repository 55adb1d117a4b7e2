package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// remote is a store across a network.
type remote interface {
	backend
	// get makes one attempt at a range that lies within the file. The stream starts at the range's
	// offset, and may end before or after its end. A file that has changed gives errChanged.
	get(ctx context.Context, file File, r Range) (io.ReadCloser, error)
}

// fetcher is what the remote stores of a client share.
type fetcher struct {
	config     *Config
	requests   chan struct{} // a place for each read in flight
	prefetched shelf
}

func (f *fetcher) newReader(ctx context.Context, store remote, file File) Reader {
	return &remoteReader{fetcher: f, ctx: ctx, store: store, file: file}
}

// fetch fills data from an offset in the file. After a failure it asks only for what is still missing.
func (f *fetcher) fetch(ctx context.Context, store remote, file File, data []byte, offset int64) error {
	select {
	case f.requests <- struct{}{}:
		defer func() { <-f.requests }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return f.config.retry(ctx, func() error {
		for len(data) > 0 {
			body, err := store.get(ctx, file, Range{offset, int64(len(data))})
			if err != nil {
				return err
			}
			n, err := io.ReadFull(body, data)
			_ = body.Close() // all that it could report was reported by Read
			data, offset = data[n:], offset+int64(n)
			switch transient, ok := errors.AsType[*transientError](err); {
			case ok:
				return &transientError{error: transient.error, advanced: n >= minProgress}
			case errors.Is(err, io.EOF):
				return &transientError{error: errCutShort}
			case err != nil && !errors.Is(err, io.ErrUnexpectedEOF): // a server may send less than it was asked for
				return err
			}
		}
		return nil
	})
}

func (r Range) end() int64 { return r.Offset + r.Length }

func (r Range) header() string { return fmt.Sprintf("bytes=%d-%d", r.Offset, r.end()-1) }

// describe returns what a response to a GET says of the whole file, whose size may be unknown and so
// negative, and where in the file its body starts.
func describe(response *http.Response) (file File, start int64) {
	file = File{Size: response.ContentLength, Version: bareETag(response.Header.Get("ETag"))}
	file.Modified, _ = http.ParseTime(response.Header.Get("Last-Modified")) // zero when there is none
	if response.StatusCode == http.StatusPartialContent {
		var last int64
		file.Size, start = -1, -1
		_, _ = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &last, &file.Size)
	}
	return file, start
}

func bareETag(tag string) string { return strings.Trim(strings.TrimPrefix(tag, "W/"), `"`) }

// differsFrom reports whether two descriptions, which may have gaps, cannot be of the same content.
func (f File) differsFrom(listed File) bool {
	switch {
	case f.Size >= 0 && f.Size != listed.Size:
		return true
	case f.Version != "" && listed.Version != "":
		return f.Version != listed.Version
	}
	// A header has whole seconds only.
	return !f.Modified.IsZero() && !listed.Modified.IsZero() && f.Modified.Sub(listed.Modified).Abs() >= time.Second
}

// bodyFrom checks that a response is of the listed file, and returns its body from offset on.
func bodyFrom(response *http.Response, listed File, offset int64) (_ io.ReadCloser, err error) {
	switch file, start := describe(response); {
	case file.differsFrom(listed):
		err = errChanged
	case start < 0 || start > offset:
		err = errors.New("the server sent another range than the one that was asked for")
	default:
		if _, err = io.CopyN(io.Discard, response.Body, offset-start); err == nil {
			return response.Body, nil
		} else if errors.Is(err, io.EOF) {
			err = &transientError{error: errCutShort}
		}
	}
	_ = response.Body.Close()
	return nil, err
}

// asChanged recognises the refusals of a listed file that mean it was replaced, shortened or removed.
func asChanged(err error) error {
	for _, status := range []int{http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable, http.StatusNotFound} {
		if hasStatus(err, status) {
			return errChanged
		}
	}
	return err
}

// A read that was not prefetched fetches more than it needs, since a request costs as much time as a
// megabyte or so. The amount doubles while reads follow one another.
const (
	minReadAhead = 256 << 10
	maxReadAhead = 4 << 20
	// maxBuffered is what one reader keeps: the least read-ahead for each of 32 columns.
	maxBuffered = 8 << 20
	// footerShare is the part of a file that a read near its end fetches, so that a footer comes with its
	// length. Parquet footers are usually under a thousandth of their file.
	footerShare = 512
)

// chunk is some of a file's bytes. They do not change.
type chunk struct {
	offset int64
	data   []byte
}

func (c *chunk) end() int64 { return c.offset + int64(len(c.data)) }

// copyFrom copies to p from the chunk that holds offset, and returns 0 if none does.
func copyFrom(chunks []*chunk, p []byte, offset int64) int {
	for _, c := range chunks {
		if c.offset <= offset && offset < c.end() {
			return copy(p, c.data[offset-c.offset:])
		}
	}
	return 0
}

// remoteReader serves reads from what was prefetched, then from what it read ahead, and then from the store.
type remoteReader struct {
	*fetcher
	ctx   context.Context
	store remote
	file  File

	mu    sync.Mutex
	ahead []*chunk // the newest first
}

func (r *remoteReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("negative offset")
	}
	wanted := int(min(int64(len(p)), max(r.file.Size-offset, 0)))
	for done := 0; done < wanted; {
		n, err := r.readSome(p[done:wanted], offset+int64(done))
		if done += n; err != nil {
			return done, err
		}
	}
	if wanted < len(p) {
		return wanted, io.EOF
	}
	return wanted, nil
}

func (r *remoteReader) readSome(p []byte, offset int64) (int, error) {
	if n := r.prefetched.read(r.file, p, offset); n > 0 {
		return n, nil
	}
	r.mu.Lock()
	n := copyFrom(r.ahead, p, offset)
	r.mu.Unlock()
	if n > 0 {
		return n, nil
	}
	window := r.window(offset, len(p))
	if window.Length <= int64(len(p)) {
		if err := r.fetch(r.ctx, r.store, r.file, p, offset); err != nil {
			return 0, err
		}
		return len(p), nil
	}
	c := &chunk{window.Offset, make([]byte, window.Length)}
	if err := r.fetch(r.ctx, r.store, r.file, c.data, c.offset); err != nil {
		return 0, err
	}
	r.keep(c)
	return copy(p, c.data[offset-c.offset:]), nil
}

// window chooses what to fetch for a read of n bytes, and drops the chunk that the read continues.
func (r *remoteReader) window(offset int64, n int) Range {
	size := r.file.Size
	tail := max(size-min(max(size/footerShare, minReadAhead), maxReadAhead), 0)
	if offset >= tail {
		return Range{tail, size - tail}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	length := minReadAhead
	if i := slices.IndexFunc(r.ahead, func(c *chunk) bool { return c.end() == offset }); i >= 0 {
		length = 2 * max(len(r.ahead[i].data), n)
		r.ahead = slices.Delete(r.ahead, i, i+1)
	}
	length = max(min(max(length, 2*n), maxReadAhead, maxBuffered/(2*len(r.ahead)+1)), minReadAhead)
	return Range{offset, min(int64(length), size-offset)}
}

func (r *remoteReader) keep(c *chunk) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ahead = slices.Insert(r.ahead, 0, c)
	total := 0
	r.ahead = slices.DeleteFunc(r.ahead, func(c *chunk) bool {
		total += len(c.data)
		return total > maxBuffered
	})
}

// Verify has nothing to do, because every response was checked.
func (*remoteReader) Verify() error { return nil }

func (*remoteReader) Close() error { return nil }
