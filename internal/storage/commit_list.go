package storage

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxListings is how often a listing starts again because a write came in the middle of it.
const maxListings = 100

// lister lists what a pattern names, so that each directory is as one commit left it.
type lister struct {
	store   writable
	pattern string
	base    string          // the directory in which the search starts
	glob    string          // what a path has to match from there
	heads   map[string]head // of the journals that bear on the listing, by their directories
}

// listCommitted is store.list, between two looks at the journals that find them the same.
func listCommitted(ctx context.Context, store writable, pattern string) ([]File, error) {
	l := &lister{store: store, pattern: pattern, base: slashed(pattern), glob: "**", heads: map[string]head{}}
	if IsGlob(pattern) && !isLocalDirectory(pattern) {
		l.base, l.glob = doublestar.SplitPattern(l.base)
	}
	l.watch(l.base)
	if l.glob != "**" || path.Ext(l.base) == "" { // otherwise it is likely one file, and a second listing is cheaper
		if _, err := l.refresh(ctx); err != nil && schemeOf(pattern) != "" {
			return nil, err
		}
	}
	var err error
	for range maxListings {
		var files []File
		files, err = store.list(ctx, pattern)
		if len(files) == 1 && slashed(files[0].Path) == slashed(pattern) {
			return files, err
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		files, err = l.applyPending(ctx, files, err)
		changed, failure := l.refresh(ctx)
		if failure != nil {
			return nil, failure
		}
		if !changed && (!errors.Is(err, fs.ErrNotExist) || !l.anyPending()) {
			return files, err
		}
	}
	if err == nil {
		err = errors.New("the directory is written to faster than it can be listed: try again")
	}
	return nil, err
}

// watch adds the directories whose writes may put files in dir: itself, and those that it is a partition of.
func (l *lister) watch(dir string) {
	for ; ; dir = parentOf(dir) {
		if _, known := l.heads[dir]; known {
			return
		}
		if l.heads[dir] = (head{}); !isPartition(dir) {
			return
		}
	}
}

func isPartition(dir string) bool {
	return strings.Contains(path.Base(dir), "=") && !strings.HasSuffix(parentOf(dir), ":/") // a bucket is none
}

// discover watches the directories in which transactions have put files. A remote store would need a request
// for each partition, so there only the tops of tables are watched.
func (l *lister) discover(files []File) {
	for _, file := range files {
		if generationOf(filepath.ToSlash(file.Path)) == 0 {
			continue
		}
		dir := parentOf(slashed(file.Path))
		for file.Remote() && isPartition(dir) {
			dir = parentOf(dir)
		}
		l.watch(dir)
	}
}

// refresh reads the journals again, and reports whether any has changed.
func (l *lister) refresh(ctx context.Context) (changed bool, _ error) {
	for dir, before := range l.heads {
		_, now, err := journal{l.store, dir}.read(ctx)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return false, err
		}
		l.heads[dir], changed = now, changed || now != before
	}
	return changed, nil
}

func (l *lister) anyPending() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.heads)), func(h head) bool { return h.pending })
}

// applyPending turns the outcome of a listing into what it will be when all records have been carried out.
func (l *lister) applyPending(ctx context.Context, files []File, listed error) ([]File, error) {
	l.discover(files)
	if !l.anyPending() {
		return files, listed
	}
	if listed != nil { // either a file went while it was listed, or the base is a partition that is yet to come
		if all, err := l.store.walk(ctx, l.base); err != nil || len(all) > 0 {
			return nil, listed
		}
	}
	for dir, last := range l.heads {
		if last.pending {
			var err error
			if files, err = l.apply(ctx, journal{l.store, dir}, last.generation, files); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func (l *lister) apply(ctx context.Context, j journal, generation int, files []File) ([]File, error) {
	r, err := j.load(ctx, generation)
	if r == nil {
		return files, err
	}
	all, _, err := j.read(ctx)
	if err != nil {
		return nil, err
	}
	byPath := map[string]File{}
	for _, file := range files {
		byPath[file.Path] = file
	}
	for _, name := range r.Removed {
		delete(byPath, j.path(name))
	}
	for i, name := range r.Added {
		// One that has been copied but is still staged may be copied again, and so change.
		file, isStaged := all[j.stagedPath(r, i)]
		if _, listed := byPath[j.path(name)]; listed && !isStaged || !l.matches(j.path(name)) {
			continue
		}
		if isStaged {
			file.Path, file.Staged = j.path(name), file.Path
		} else if file, err = j.moved(ctx, r, name); err != nil {
			return nil, err
		}
		byPath[file.Path] = file
	}
	return slices.Collect(maps.Values(byPath)), nil
}

func (l *lister) matches(name string) bool {
	name = filepath.ToSlash(name)
	rest, ok := relativeTo(l.base, name)
	return name == l.base || ok && doublestar.MatchUnvalidated(l.glob, rest)
}

// locate returns a file as it can be opened now: where it was staged, or else in the place that it has been moved to.
func (c *Client) locate(ctx context.Context, file File) (File, error) {
	if file.Staged == "" {
		return file, nil
	}
	store, err := c.writableOf(file.Path)
	if err != nil {
		return file, err
	}
	if staged, err := store.stat(ctx, file.Staged); !errors.Is(err, fs.ErrNotExist) {
		return staged, err
	}
	return store.stat(ctx, file.Path)
}
