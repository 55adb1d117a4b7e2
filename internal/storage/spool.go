package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
)

// spool is a private temporary copy of a stream that cannot be read by range.
type spool struct {
	file     *os.File
	size     int64
	digest   string
	unlinked bool
}

func newSpool(directory string, stream io.Reader) (*spool, error) {
	if directory != "" {
		if err := os.MkdirAll(directory, 0o700); err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp(directory, "tailrace-input-")
	if err != nil {
		return nil, err
	}
	// A file with no name vanishes however the process ends. Windows refuses, and waits for close.
	s, hash := &spool{file: file, unlinked: os.Remove(file.Name()) == nil}, xxh3.New()
	if s.size, err = io.Copy(io.MultiWriter(file, hash), stream); err != nil {
		s.close()
		return nil, err
	}
	s.digest = fmt.Sprintf("%x", hash.Sum128().Bytes())
	return s, nil
}

func (s *spool) close() {
	_ = s.file.Close()
	if !s.unlinked {
		_ = os.Remove(s.file.Name())
	}
}

// ReadAt fails with errChanged once a newer copy has taken this one's place.
func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	if errors.Is(err, os.ErrClosed) {
		return n, errChanged
	}
	return n, withoutPath(err)
}

// Verify and Close make a spool a Reader. It is the client that owns the file.
func (*spool) Verify() error { return nil }
func (*spool) Close() error  { return nil }

// IsStdin reports whether path names standard input.
func IsStdin(path string) bool { return path == "-" || path == "/dev/stdin" }

// stdin is the backend for standard input, which is read once and kept for as long as the client.
type stdin struct {
	config *Config

	start sync.Once
	done  chan struct{}
	spool *spool
	err   error
}

// wait leaves the copying to a goroutine, because a read of a pipe cannot be cancelled.
func (s *stdin) wait(ctx context.Context) (*spool, error) {
	s.start.Do(func() {
		go func() {
			defer close(s.done)
			s.spool, s.err = newSpool(s.config.TempDir, s.config.Stdin)
		}()
	})
	select {
	case <-s.done:
		return s.spool, s.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stdin) list(ctx context.Context, path string) ([]File, error) {
	spool, err := s.wait(ctx)
	if err != nil {
		return nil, err
	}
	return []File{{Path: path, Size: spool.size}}, nil
}

func (s *stdin) open(ctx context.Context, _ File) (Reader, error) {
	spool, err := s.wait(ctx)
	if err != nil {
		return nil, err
	}
	return spool, nil
}

func (s *stdin) close() {
	select {
	case <-s.done:
		if s.spool != nil {
			s.spool.close()
		}
	default:
	}
}
