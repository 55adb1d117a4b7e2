package storage

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"
)

// maxBranches is how many directories a glob lists one by one. Past that, a few long listings of
// everything below their parents cost less than a request for each.
const maxBranches = 64

// isHidden is true of the hidden files and markers that writers leave beside data. It is false for a
// partition's directory, such as _year=2020, and for a name whose first character the glob spells out.
func isHidden(name string, isDirectory bool, globParts []string) bool {
	if !strings.HasPrefix(name, ".") && (!strings.HasPrefix(name, "_") || isDirectory && strings.Contains(name, "=")) {
		return false
	}
	return !slices.ContainsFunc(globParts, func(part string) bool {
		return strings.HasPrefix(part, name[:1]) && doublestar.MatchUnvalidated(part, name)
	})
}

// tree is a remote store that has directories. Their paths end in a slash.
type tree interface {
	stat(ctx context.Context, path string) (File, error)
	// entries returns what is in a directory, or all the files below it if deep is set. It may leave
	// out names that do not start with prefix.
	entries(ctx context.Context, directory, prefix string, deep bool) (files []File, directories []string, err error)
}

// listTree lists a pattern that starts with root, in which nothing is a wildcard. As on a disk, a name is
// first taken literally; but to save two round trips, not one with a *.
func listTree(ctx context.Context, store tree, root, pattern string) ([]File, error) {
	relative := strings.TrimPrefix(pattern, root)
	if !strings.Contains(relative, "*") {
		files, err := listLiteral(ctx, store, pattern)
		if !IsGlob(relative) || len(files) > 0 {
			return files, err
		}
	}
	base, glob := doublestar.SplitPattern(relative)
	if !doublestar.ValidatePattern(glob) {
		return nil, doublestar.ErrBadPattern
	}
	if base != "." {
		root += strings.TrimSuffix(base, "/") + "/"
	}
	return globTree(ctx, store, root, glob)
}

func listLiteral(ctx context.Context, store tree, path string) ([]File, error) {
	if strings.HasSuffix(path, "/") {
		return globTree(ctx, store, path, "**")
	}
	// Someone who may list only some prefixes is told that a missing key is forbidden.
	file, missing := store.stat(ctx, path)
	if missing == nil {
		return []File{file}, nil
	} else if !errors.Is(missing, fs.ErrNotExist) && !errors.Is(missing, fs.ErrPermission) {
		return nil, missing
	}
	files, err := globTree(ctx, store, path+"/", "**")
	if err == nil && len(files) == 0 {
		err = missing
	}
	return files, err
}

// globTree returns the visible files below base that match glob.
func globTree(ctx context.Context, store tree, base, glob string) ([]File, error) {
	parts := strings.Split(glob, "/")
	files, err := candidates(ctx, store, base, parts)
	return slices.DeleteFunc(files, func(f File) bool {
		relative := strings.TrimPrefix(f.Path, base)
		names := strings.Split(relative, "/")
		for i, name := range names {
			if isHidden(name, i < len(names)-1, parts) {
				return true
			}
		}
		// Hadoop marks a directory with an empty object of this name.
		return strings.HasSuffix(relative, "_$folder$") || !doublestar.MatchUnvalidated(glob, relative)
	}), err
}

// candidates descends one level for each part of a glob, into the directories that match it.
func candidates(ctx context.Context, store tree, base string, parts []string) ([]File, error) {
	level := []string{base}
	for i := 0; ; i++ {
		part, last := parts[i], i == len(parts)-1
		prefix := part[:strings.IndexAny(part+"*", `*?[{\`)]
		if prefix == part && !last {
			for j := range level {
				level[j] += part + "/"
			}
			continue
		}
		// A part that is not valid alone is the start of {a/b,c}.
		deep := strings.Contains(part, "**") || !doublestar.ValidatePattern(part)
		files, next, err := entriesOfAll(ctx, store, level, prefix, deep)
		if err != nil || deep || last {
			return files, err
		}
		next = slices.DeleteFunc(next, func(directory string) bool {
			directory = strings.TrimSuffix(directory, "/")
			name := directory[strings.LastIndexByte(directory, '/')+1:]
			return isHidden(name, true, parts) || !doublestar.MatchUnvalidated(part, name)
		})
		if len(next) > maxBranches {
			files, _, err = entriesOfAll(ctx, store, level, prefix, true)
			return files, err
		}
		level = next
	}
}

func entriesOfAll(ctx context.Context, store tree, level []string, prefix string, deep bool) ([]File, []string, error) {
	files, directories := make([][]File, len(level)), make([][]string, len(level))
	group, ctx := errgroup.WithContext(ctx)
	for i, directory := range level {
		group.Go(func() (err error) {
			files[i], directories[i], err = store.entries(ctx, directory, prefix, deep)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	return slices.Concat(files...), slices.Concat(directories...), nil
}

var errEndlessListing = errors.New("the server repeats a page of its listing")
