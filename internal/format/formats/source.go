package formats

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/dataset"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// ReadOptions returns all the options that reading the named format takes.
func ReadOptions(name string) []format.Option {
	f, _ := Named(name)
	if f.OpenAll != nil {
		return slices.Concat(f.ReadOptions, format.BadRowOptions())
	}
	return slices.Concat(f.ReadOptions, dataset.Options(), format.BadRowOptions())
}

// concurrentListings bounds the requests that a long list of URLs makes at once.
const concurrentListings = 32

// NewSource lists the files that patterns name, each a file, a directory or a glob. If formatName is
// empty, their extension picks the format.
func NewSource(ctx context.Context, env *format.Env, formatName string, patterns ...string) (format.Source, error) {
	if len(patterns) == 0 || slices.Contains(patterns, "") {
		return format.Source{}, errors.New("no path was given: name a file, a directory or a glob")
	}
	source := format.Source{Format: formatName, Name: nameOf(patterns)}
	if _, ok := Named(formatName); !ok && formatName != "" {
		return source, fmt.Errorf("%s: unknown file format %q", source.Name, formatName)
	}
	listings, errs := make([]listing, len(patterns)), make([]error, len(patterns))
	var group errgroup.Group
	group.SetLimit(concurrentListings)
	for i, pattern := range patterns {
		group.Go(func() error {
			listings[i], errs[i] = list(ctx, env.Storage, pattern, formatName)
			return nil
		})
	}
	_ = group.Wait() // the error to report is the first in order, and not in time
	var files []storage.File
	for i, l := range listings {
		if errs[i] != nil {
			return source, errs[i]
		}
		if files = append(files, l.files...); l.hasRoot {
			source.Roots = append(source.Roots, l.root)
		}
	}
	slices.SortStableFunc(files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	source.SetFiles(files)
	if formatName != "" {
		return source, nil
	}
	var err error
	source.Format, err = formatOfAll(files)
	return source, err
}

// nameOf returns what plans and errors call a list of patterns.
func nameOf(patterns []string) string {
	const shown = 3
	name := storage.Redact(strings.Join(patterns[:min(len(patterns), shown)], ", "))
	if len(patterns) > shown {
		name += fmt.Sprintf(" and %d more", len(patterns)-shown)
	}
	return name
}

// listing is what one pattern names.
type listing struct {
	files   []storage.File
	root    string // the directory that was searched, as the files' paths begin
	hasRoot bool   // false if the pattern is a file's name
}

func list(ctx context.Context, client *storage.Client, pattern, formatName string) (listing, error) {
	files, err := client.List(ctx, pattern)
	if err != nil {
		return listing{}, err
	}
	pattern = filepath.ToSlash(storage.Resolve(pattern))
	if root, ok := rootOf(files[0], pattern); ok && (root != "" || !storage.IsGlob(pattern)) {
		return listing{withoutStrays(files, formatName), root, true}, nil
	}
	base, _ := doublestar.SplitPattern(pattern)
	root, ok := rootOf(files[0], base)
	return listing{files, root, ok && storage.IsGlob(pattern)}, nil
}

// rootOf returns directory as a listing spells it, and whether file is beneath it.
func rootOf(file storage.File, directory string) (string, bool) {
	if !file.Remote() {
		directory = filepath.ToSlash(filepath.Clean(directory))
	}
	root := strings.TrimSuffix(directory, "/") + "/"
	if directory == "." {
		root = ""
	}
	return root, strings.HasPrefix(filepath.ToSlash(file.Path), root)
}

// withoutStrays returns those of a directory's files that are in the named format, or all if none seems to be.
// With no name, Parquet is the data wherever there is some, and notes in plain text only where nothing else is.
func withoutStrays(files []storage.File, formatName string) []storage.File {
	all := All()
	preferences := []func(name string) bool{func(name string) bool { return name == formatName }}
	if formatName == "" {
		preferences = []func(string) bool{
			func(name string) bool { return name == "parquet" },
			func(name string) bool { return name != "lines" },
			func(string) bool { return true },
		}
	}
	for _, isPreferred := range preferences {
		kept := slices.DeleteFunc(slices.Clone(files), func(file storage.File) bool {
			return !slices.ContainsFunc(all, func(f format.Format) bool { return isPreferred(f.Name) && f.Matches(file.Path) })
		})
		if len(kept) > 0 {
			return kept
		}
	}
	return files
}

// formatOfAll returns the one format that the files' extensions stand for.
func formatOfAll(files []storage.File) (string, error) {
	const readers = "read_parquet, read_csv, read_json, read_arrow, read_text or read_blob"
	first, ok := Of(files[0].Path)
	for _, file := range files {
		if ok && first.Matches(file.Path) {
			continue
		}
		switch other, known := Of(file.Path); {
		case known:
			return "", fmt.Errorf("%s is %s but %s is %s: pick one format with a glob, or with %s",
				files[0].Path, first.Name, file.Path, other.Name, readers)
		case storage.IsStdin(file.Path):
			return "", errors.New("standard input has no extension to tell its format by: name that, as in read_csv('-')")
		default:
			return "", fmt.Errorf("%s: the extension is not that of a format that can be read: name the format with %s", file.Path, readers)
		}
	}
	return first.Name, nil
}
