package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"
)

func (local) stat(_ context.Context, path string) (File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return File{}, withoutPath(err)
	}
	if info.IsDir() {
		return File{}, fs.ErrNotExist
	}
	return localFile(path, info), nil
}

func (l local) walk(ctx context.Context, directory string) ([]File, error) {
	var files []File
	err := fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var file File
			if file, err = l.stat(ctx, filepath.Join(directory, name)); err == nil {
				files = append(files, file)
			}
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return ctx.Err()
		}
		return err
	})
	return files, err
}

func (local) create(_ context.Context, path string) (Writer, error) {
	return newLocalWriter(path, replace)
}

func (local) createIfAbsent(_ context.Context, path string, data []byte) error {
	w, err := newLocalWriter(path, renameIfAbsent)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

// renameIfAbsent links, which never replaces a file. On a file system without links it first claims the name.
func renameIfAbsent(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	claim, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(claim.Close(), os.Rename(from, to))
}

// replace renames, and keeps the permissions of the file that it replaces.
func replace(from, to string) error {
	if old, err := os.Stat(to); err == nil {
		_ = os.Chmod(from, old.Mode().Perm()) // not every file system has them
	}
	return os.Rename(from, to)
}

func (local) move(_ context.Context, from File, to string) error {
	return inDirectory(filepath.Dir(to), func() error { return os.Rename(from.Path, to) })
}

// inDirectory makes a directory and adds something to it. Between the two, another writer may remove it for being empty.
func inDirectory(directory string, add func() error) (err error) {
	const attempts = 8
	for range attempts {
		if err = os.MkdirAll(directory, 0o777); err == nil {
			err = add()
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

func (local) remove(_ context.Context, paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// localWriter writes under a hidden name beside its file.
type localWriter struct {
	temporary *os.File
	path      string
	publish   func(temporary, path string) error

	unsynced int
	syncing  errgroup.Group // one at a time
}

// syncBytes is how much is written before the disk is asked to take it, in the background, so that little is left for Commit to wait for.
const syncBytes = 8 << 20

func newLocalWriter(path string, publish func(temporary, path string) error) (Writer, error) {
	directory := filepath.Dir(path)
	var temporary *os.File
	err := inDirectory(directory, func() (err error) {
		temporary, err = os.OpenFile(filepath.Join(directory, temporaryPrefix+newWriterID()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err != nil {
		return nil, withoutPath(err)
	}
	w := &localWriter{temporary: temporary, path: path, publish: publish}
	w.syncing.SetLimit(1)
	return w, nil
}

func (w *localWriter) Write(data []byte) (int, error) {
	n, err := w.temporary.Write(data)
	if w.unsynced += n; w.unsynced >= syncBytes && w.syncing.TryGo(w.temporary.Sync) {
		w.unsynced = 0
	}
	return n, withoutPath(err)
}

func (w *localWriter) Commit() error {
	defer w.Abort()
	if err := cmp.Or(w.syncing.Wait(), w.temporary.Sync(), w.temporary.Close()); err != nil {
		return withoutPath(err)
	}
	return withoutPath(w.publish(w.temporary.Name(), w.path))
}

// Abort cannot fail in a way that matters: at worst a hidden file is left.
func (w *localWriter) Abort() {
	_ = w.syncing.Wait()
	_ = w.temporary.Close()
	_ = os.Remove(w.temporary.Name())
}
