package format

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// fileFormat is a format that is kept in files.
type fileFormat struct{ name, extension string }

// A format's usual extension comes before its others.
var fileFormats = []fileFormat{{"parquet", ".parquet"}, {"parquet", ".parq"}, {"parquet", ".pq"}}

// NewSource lists the files that patterns name, each a file, a directory or a glob. If formatName is
// empty, their extension picks the format.
func NewSource(ctx context.Context, formatName string, patterns ...string) (Source, error) {
	if len(patterns) == 0 || slices.Contains(patterns, "") {
		return Source{}, errors.New("no path was given: name a file, a directory or a glob")
	}
	source := Source{Format: formatName, Name: strings.Join(patterns, ", ")}
	wanted := slices.IndexFunc(fileFormats, func(f fileFormat) bool { return formatName == "" || f.name == formatName })
	if wanted < 0 {
		return Source{}, fmt.Errorf("%s: unknown file format %q", source.Name, formatName)
	}
	for _, pattern := range patterns {
		files, err := storage.NewClient(storage.Config{}).List(ctx, pattern)
		if err != nil {
			return Source{}, err
		}
		isWanted := func(f storage.File) bool { return f.HasExtension(fileFormats[wanted].extension) }
		if !storage.IsGlob(pattern) && slices.ContainsFunc(files, isWanted) {
			files = slices.DeleteFunc(files, func(f storage.File) bool { return !isWanted(f) })
		}
		source.Files = append(source.Files, files...)
	}
	slices.SortStableFunc(source.Files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	if formatName != "" {
		return source, nil
	}
	for _, file := range source.Files {
		found := slices.IndexFunc(fileFormats, func(f fileFormat) bool { return file.HasExtension(f.extension) })
		if found < 0 {
			return Source{}, fmt.Errorf("%s: the extension is not that of a format that can be read: "+
				"if the file is Parquet, use read_parquet or rename it to end in .parquet", file.Path)
		}
		source.Format = fileFormats[found].name
	}
	return source, nil
}
