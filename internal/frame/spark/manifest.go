package spark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/version"
)

const (
	manifestName    = "_manifest.json" // readers of a directory pass over names that begin so
	manifestVersion = 1
)

// Manifest describes a directory of parts to a program that is to read them in order.
type Manifest struct {
	Version int      `json:"version"`
	Rows    int64    `json:"rows"`
	Vectors []string `json:"vectors"` // the columns that hold Spark ML's vectors
	Parts   []Part   `json:"parts"`
}

// Part is one file of the directory.
type Part struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"` // of its first row, from 0
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
}

func nameOf(file string) string { return path.Base(filepath.ToSlash(file)) }

func manifestPath(directory string) string {
	return strings.TrimSuffix(directory, "/") + "/" + manifestName
}

// Add lists the next part.
func (m *Manifest) Add(file string, rows, bytes int64) {
	m.Parts, m.Rows = append(m.Parts, Part{nameOf(file), m.Rows, rows, bytes}), m.Rows+rows
}

// Write puts the manifest in its directory.
func (m *Manifest) Write(ctx context.Context, client *storage.Client, directory string) error {
	w, err := client.Create(ctx, manifestPath(directory))
	if err == nil {
		defer w.Abort()
		if err = json.NewEncoder(w).Encode(m); err == nil {
			err = w.Commit()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", storage.Redact(manifestPath(directory)), err)
	}
	return nil
}

// Arrange puts a directory's files, which are sorted by path, in the order of their rows. If there is a manifest, they
// must be just those that it lists.
func Arrange(ctx context.Context, client *storage.Client, directory string, files []storage.File) ([]storage.File, error) {
	m, err := readManifest(ctx, client, directory, files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", storage.Redact(manifestPath(directory)), err)
	}
	files = slices.Clone(files)
	if m == nil {
		slices.SortStableFunc(files, func(a, b storage.File) int { return cmp.Compare(digitsOf(a), digitsOf(b)) })
		return files, nil
	}
	listed, arranged := map[string]storage.File{}, []storage.File(nil)
	for _, file := range files {
		listed[nameOf(file.Path)] = file
	}
	var rows int64
	for _, part := range m.Parts {
		if file, ok := listed[part.Name]; !ok || file.Size != part.Bytes || part.Offset != rows {
			break
		}
		arranged, rows = append(arranged, listed[part.Name]), rows+part.Rows
		delete(listed, part.Name)
	}
	if len(arranged) != len(m.Parts) || len(arranged) != len(files) {
		return nil, fmt.Errorf("%s does not describe the parts beside it: write the frame again, or remove it to read them in the order of their names",
			storage.Redact(manifestPath(directory)))
	}
	return arranged, nil
}

// digitsOf returns the length of a part's number, which Spark pads to only five digits.
func digitsOf(file storage.File) int {
	number := strings.TrimPrefix(nameOf(file.Path), "part-")
	return len(number) - len(strings.TrimLeft(number, "0123456789"))
}

// readManifest returns nil if there is none.
func readManifest(ctx context.Context, client *storage.Client, directory string, parts []storage.File) (*Manifest, error) {
	if storage.IsGlob(directory) || parts[0].Path == storage.Resolve(directory) {
		return nil, nil
	}
	files, err := client.List(ctx, manifestPath(directory))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	reader, err := client.Open(ctx, files[0])
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // it was only read
	m := &Manifest{}
	switch err := json.NewDecoder(io.NewSectionReader(reader, 0, files[0].Size)).Decode(m); {
	case m.Version > manifestVersion:
		return nil, version.TooNew("it", m.Version, manifestVersion)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case m.Version < 1:
		return nil, errors.New("it is damaged: it has no version")
	}
	return m, nil
}
