package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var errChanged = errors.New("the file has changed since it was listed: run the query again")

// local is the backend for this machine's file systems.
type local struct{}

func (local) list(ctx context.Context, pattern string) ([]File, error) {
	info, err := os.Stat(pattern)
	switch {
	case err == nil && info.IsDir():
		return search(ctx, pattern, "**")
	case err == nil && !info.Mode().IsRegular():
		return nil, errors.New("not a regular file: save its contents to one")
	case err == nil:
		return []File{localFile(pattern, info)}, nil
	case !IsGlob(pattern):
		return nil, withoutPath(err)
	}
	base, glob := doublestar.SplitPattern(filepath.ToSlash(pattern))
	return search(ctx, filepath.FromSlash(base), glob)
}

func localFile(path string, info fs.FileInfo) File {
	return File{Path: path, Size: info.Size(), Modified: info.ModTime()}
}

// search returns the regular files under base that match glob. A ** does not follow links to
// directories, which could form a cycle.
func search(ctx context.Context, base, glob string) ([]File, error) {
	var files []File
	tree := visibleFS{os.DirFS(base), ctx, strings.Split(glob, "/")}
	err := doublestar.GlobWalk(tree, glob, func(name string, _ fs.DirEntry) error {
		path := filepath.Join(base, name)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			files = append(files, localFile(path, info))
		}
		return err
	}, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	return files, err
}

// visibleFS lists directories without the hidden files and markers that writers leave beside data.
type visibleFS struct {
	fs.FS
	ctx   context.Context
	parts []string // of the glob
}

func (v visibleFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(v.FS, name) }

func (v visibleFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if err := v.ctx.Err(); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(v.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return isHidden(e.Name(), e.IsDir(), v.parts) }), err
}

func (local) open(ctx context.Context, file File) (Reader, error) {
	handle, err := os.Open(file.Path)
	if err != nil {
		return nil, withoutPath(err)
	}
	reader := localReader{handle, file}
	if err := reader.Verify(); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return metered(ctx, reader), nil
}

type localReader struct {
	*os.File
	listed File
}

func (r localReader) Verify() error {
	info, err := r.Stat()
	if err == nil && (info.Size() != r.listed.Size || !info.ModTime().Equal(r.listed.Modified)) {
		return errChanged
	}
	return withoutPath(err)
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		return linkError.Err
	}
	return err
}
