// Package storage finds files and reads ranges of them.
//
// [List] turns what a user typed into [File] values, which are plain data and can be sent to another
// process. [Open] reads one, and refuses a file that is no longer the one that was listed. Both go
// through a backend, which is all that differs between one kind of store and another.
package storage

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// File is a file as it was when listed.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
}

// Reader reads ranges of one file. Its errors leave it to the caller to name the file.
type Reader interface {
	io.ReaderAt
	io.Closer
	// Verify fails if the file has changed since it was listed.
	Verify() error
}

// backend is one kind of store.
type backend interface {
	list(ctx context.Context, pattern, extension string) ([]File, error)
	open(file File) (Reader, error)
}

func backendOf(path string) (backend, error) {
	if scheme, _, ok := strings.Cut(path, "://"); ok && !strings.ContainsAny(scheme, `/\`) {
		return nil, fmt.Errorf("%s:// is not supported: copy the data to a local disk", scheme)
	}
	return local{}, nil
}

// List returns the files that a path names, in sorted path order. The path is a file, a directory,
// which is searched to any depth, or a glob, in which ** crosses directories. Names that a search or a
// wildcard finds are left out if they start with "." or "_". If a directory has files with the given
// extension, its other files are left out too. Finding nothing is an error.
func List(ctx context.Context, pattern, extension string) ([]File, error) {
	store, err := backendOf(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	files, err := store.list(ctx, pattern, extension)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), nil
}

// Open opens a listed file. Its errors leave it to the caller to name the file.
func Open(file File) (Reader, error) {
	store, err := backendOf(file.Path)
	if err != nil {
		return nil, err
	}
	return store.open(file)
}

// HasExtension reports whether the file's name ends in extension, in any case.
func (f File) HasExtension(extension string) bool {
	return strings.HasSuffix(strings.ToLower(f.Path), extension)
}
