package storage

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

const (
	// maxGap is the most unwanted bytes that are read to save a request.
	maxGap = 256 << 10
	// maxPiece is the most that one request asks for. One connection gets only a part of a fast network.
	maxPiece = 8 << 20
	// maxRequests is how many reads a client has in flight.
	maxRequests = 64
)

// coalesce returns the requests that cover the parts of ranges that lie within a file of the given size.
func coalesce(ranges []Range, size int64) []Range {
	var merged, pieces []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if r.Offset < 0 || r.Offset >= size || r.Length <= 0 {
			continue
		}
		r.Length = min(r.Length, size-r.Offset)
		if last := len(merged) - 1; last >= 0 && r.Offset <= merged[last].end()+maxGap {
			merged[last].Length = max(merged[last].Length, r.end()-merged[last].Offset)
		} else {
			merged = append(merged, r)
		}
	}
	for _, r := range merged {
		for offset := r.Offset; offset < r.end(); offset += maxPiece {
			pieces = append(pieces, Range{offset, min(maxPiece, r.end()-offset)})
		}
	}
	return pieces
}

// PrefetchSize returns about how much memory [Client.Prefetch] takes for the ranges.
func PrefetchSize(file File, ranges []Range) (size int64) {
	for _, piece := range coalesce(ranges, file.Size) {
		size += piece.Length
	}
	return size
}

// Prefetch reads ranges of a remote file into the account's memory, joining those that are close and
// cutting up those that are long. Until release is called, once, every reader of the file gets those bytes
// from there. For a local file it does nothing. Its errors leave it to the caller to name the file.
func (c *Client) Prefetch(ctx context.Context, file File, ranges []Range, account *memory.Account) (release func(), err error) {
	if c, err = c.As(file.Profile); err != nil {
		return nil, err
	}
	found, err := c.backendOf(file.Path)
	if err != nil {
		return nil, err
	}
	store, ok := found.(remote)
	if !ok || file.Staged != "" {
		return func() {}, nil
	}
	var chunks []*chunk
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for _, piece := range coalesce(ranges, file.Size) {
		data := account.Alloc(int(piece.Length))
		chunks = append(chunks, &chunk{piece.Offset, data})
		group.Go(func() error { return c.fetcher.fetch(ctx, store, file, data, piece.Offset) })
	}
	release = func() {
		c.fetcher.prefetched.remove(file, chunks)
		for _, chunk := range chunks {
			account.Free(chunk.data)
		}
	}
	if err := group.Wait(); err != nil {
		release()
		return nil, err
	}
	c.fetcher.prefetched.add(file, chunks)
	return release, nil
}

// shelf holds the chunks that were prefetched and not yet released.
type shelf struct {
	mu     sync.RWMutex
	chunks map[File][]*chunk
}

// key is the same for equal files, whatever the time zone of their dates.
func (f File) key() File {
	f.Modified = f.Modified.UTC()
	return f
}

func (s *shelf) add(file File, chunks []*chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chunks == nil {
		s.chunks = map[File][]*chunk{}
	}
	s.chunks[file.key()] = append(s.chunks[file.key()], chunks...)
}

func (s *shelf) remove(file File, chunks []*chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := slices.DeleteFunc(s.chunks[file.key()], func(c *chunk) bool { return slices.Contains(chunks, c) }); len(kept) > 0 {
		s.chunks[file.key()] = kept
	} else {
		delete(s.chunks, file.key())
	}
}

// read copies under the lock, so that no chunk is freed meanwhile.
func (s *shelf) read(file File, p []byte, offset int64) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return copyFrom(s.chunks[file.key()], p, offset)
}
