package formats_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

func TestNewSource(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.parquet", "b.PQ", "c.xlsx"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ format, patterns, want string }{
		{"", "b.PQ a.parquet", "parquet a.parquet b.PQ"},
		{"parquet", "c.xlsx", "parquet c.xlsx"},
		{"", "*", "c.xlsx: the extension is not that of a format that can be read: name the format with read_parquet"},
		{"", "a.parquet d.parquet", "d.parquet: "},
		{"xlsx", "c.xlsx", `c.xlsx: unknown file format "xlsx"`},
		{"", "", "no path was given"},
	} {
		source, err := formats.NewSource(t.Context(), &format.Env{Storage: storage.NewClient(storage.Config{})}, c.format, strings.Fields(c.patterns)...)
		got := source.Format
		for _, file := range source.Files {
			got += " " + file.Path
		}
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.patterns, got, c.want)
		}
	}
}
