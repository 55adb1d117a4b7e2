// Package storage finds, reads and writes files on local disks, in S3 and behind HTTP.
//
// [Client.List] turns what a user typed into [File] values, which are plain data and can be sent to
// another process. [Client.Open] reads one, and refuses a file that is no longer the one that was listed.
// [Client.Create] writes one, which appears whole or not at all. All go through a backend, which is all
// that differs between one kind of store and another.
package storage

import (
	"context"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
)

// File is a file as it was when listed.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
	Version  string `json:",omitempty"` // the store's ETag, if it has one
	Staged   string `json:",omitempty"` // where it was, if it is committed but had not been moved to Path
	// Secret is not 0 if the file's URL had a password or a query, which Path leaves out. The client
	// that listed the file keeps the whole URL under this number.
	Secret int `json:",omitempty"`
	// Profile is not 0 if the file is reached with credentials of its own. See [Client.As].
	Profile int `json:",omitempty"`
}

// Remote reports whether reading the file means waiting for a network.
func (f File) Remote() bool { return schemeOf(f.Path) != "" }

// HasExtension reports whether the file's name ends in extension, in any case.
func (f File) HasExtension(extension string) bool {
	return strings.HasSuffix(strings.ToLower(f.Path), extension)
}

// Range is a stretch of a file's bytes.
type Range struct{ Offset, Length int64 }

// Reader reads ranges of one file, and is safe for concurrent use. Its errors leave it to the caller to
// name the file.
type Reader interface {
	io.ReaderAt
	io.Closer
	// Verify fails if the file has changed since it was listed.
	Verify() error
}

// Writer writes one file, for one goroutine. Its errors leave it to the caller to name the file.
type Writer interface {
	io.Writer
	// Commit makes the file appear, whole, in place of any that had its name. If it fails, nothing is left.
	Commit() error
	// Abort discards what was written. After Commit it does nothing.
	Abort()
}

// backend is one kind of store. It takes and gives whole paths, with their scheme.
type backend interface {
	// list returns the visible files that a file's name, a directory or a glob names, in any order. A
	// directory or a glob may name none.
	list(ctx context.Context, pattern string) ([]File, error)
	open(ctx context.Context, file File) (Reader, error)
}

// writable is a store that can be changed. Directories come and go as files need them.
type writable interface {
	backend
	// stat describes one file. Its error is [fs.ErrNotExist] if there is none, or only a directory.
	stat(ctx context.Context, path string) (File, error)
	// walk returns all files below a directory, hidden ones too, in any order; none if it does not exist.
	walk(ctx context.Context, directory string) ([]File, error)
	create(ctx context.Context, path string) (Writer, error)
	// createIfAbsent writes a small file in one step. Its error is [fs.ErrExist] if the name is taken.
	createIfAbsent(ctx context.Context, path string, data []byte) error
	// move gives a file another name, replacing any file there. A store that cannot rename copies and
	// then removes, so a crash may leave both.
	move(ctx context.Context, from File, to string) error
	// remove deletes files. One that is gone already is no error.
	remove(ctx context.Context, paths ...string) error
}

// schemeOf returns "s3" for s3://bucket/key, and nothing for a local path.
func schemeOf(path string) string {
	if scheme, _, ok := strings.Cut(path, "://"); ok && !strings.ContainsFunc(scheme, notOfScheme) {
		return strings.ToLower(scheme)
	}
	return ""
}

func notOfScheme(r rune) bool { return r == '/' || r == '\\' || r > unicode.MaxASCII }

// IsGlob reports whether pattern has wildcards.
func IsGlob(pattern string) bool {
	return strings.ContainsAny(pattern, "*?[{") && !strings.HasPrefix(schemeOf(pattern), "http")
}

// Resolve returns a path as listings spell it: a file:// URL as a local path, ~/ as the home directory, and a
// scheme in lower case.
func Resolve(path string) string {
	if len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	scheme := schemeOf(path)
	if path = scheme + path[len(scheme):]; scheme != "file" {
		return path
	}
	local := strings.TrimPrefix(path[len("file://"):], "localhost")
	if !strings.HasPrefix(local, "/") {
		return path
	}
	if unescaped, err := url.PathUnescape(local); err == nil {
		local = unescaped
	}
	if filepath.VolumeName(local[1:]) != "" { // file:///C:/data
		local = local[1:]
	}
	return filepath.FromSlash(local)
}
