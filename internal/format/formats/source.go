package formats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// NewSource lists the files that patterns name, each a file, a directory or a glob. If formatName is
// empty, their extension picks the format.
func NewSource(ctx context.Context, env *format.Env, formatName string, patterns ...string) (format.Source, error) {
	if len(patterns) == 0 || slices.Contains(patterns, "") {
		return format.Source{}, errors.New("no path was given: name a file, a directory or a glob")
	}
	source := format.Source{Format: formatName, Name: strings.Join(patterns, ", ")}
	wanted, ok := Named(formatName)
	if formatName == "" {
		wanted = All()[0]
	} else if !ok {
		return source, fmt.Errorf("%s: unknown file format %q", source.Name, formatName)
	}
	var all []storage.File
	for _, pattern := range patterns {
		files, err := env.Storage.List(ctx, pattern)
		if err != nil {
			return source, err
		}
		isWanted := func(f storage.File) bool { return wanted.Matches(f.Path) }
		if !storage.IsGlob(pattern) && slices.ContainsFunc(files, isWanted) {
			files = slices.DeleteFunc(files, func(f storage.File) bool { return !isWanted(f) })
		}
		all = append(all, files...)
	}
	slices.SortStableFunc(all, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	source.SetFiles(all)
	if formatName != "" {
		return source, nil
	}
	for _, file := range all {
		found, ok := Of(file.Path)
		if !ok {
			return source, fmt.Errorf("%s: the extension is not that of a format that can be read: "+
				"if the file is Parquet, use read_parquet or rename it to end in .parquet", file.Path)
		}
		source.Format = found.Name
	}
	return source, nil
}
