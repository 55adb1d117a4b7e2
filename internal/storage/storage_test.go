package storage_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

var client = storage.NewClient(storage.Config{})

// enterTree makes the working directory a new one with the given files, each of which holds its own name.
func enterTree(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(name), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestList(t *testing.T) {
	enterTree(t, "d/b.parquet", "d/a/z.parquet", "d/a.PARQUET", "d/notes.txt", "d/_SUCCESS", "d/.b.parquet",
		"d/_temporary/c.parquet", "d/_k=1/p.parquet", "odd[1]/x[1].parquet", "odd[1]/x1.parquet", "bare/0", "bare/1", "none/_SUCCESS")
	for pattern, want := range map[string]string{
		"d":                   "d/_k=1/p.parquet d/a.PARQUET d/a/z.parquet d/b.parquet d/notes.txt",
		"d/*":                 "d/a.PARQUET d/b.parquet d/notes.txt",
		"**/?.parquet":        "d/_k=1/p.parquet d/a/z.parquet d/b.parquet",
		"d/{b,b,a/z}.parquet": "d/a/z.parquet d/b.parquet",
		"d/.b.parquet":        "d/.b.parquet",
		"d/_t*/*":             "d/_temporary/c.parquet",
		"odd[1]/x[1].parquet": "odd[1]/x[1].parquet",
		"odd[1]":              "odd[1]/x1.parquet odd[1]/x[1].parquet",
		"bare":                "bare/0 bare/1",
	} {
		files, err := client.List(t.Context(), pattern)
		var paths []string
		for _, file := range files {
			if paths = append(paths, filepath.ToSlash(file.Path)); file.Size != int64(len(file.Path)) {
				t.Errorf("%s has size %d", file.Path, file.Size)
			}
		}
		if got := strings.Join(paths, " "); got != want || err != nil {
			t.Errorf("%s: got %s (error %v), want %s", pattern, got, err, want)
		}
	}
	for pattern, want := range map[string]string{
		"missing.parquet": "", "d/*.csv": "no file matches", "missing/*": "no file matches", "none": "no data files",
		"d/[": "syntax error", "ftp://bucket/key": "not supported",
	} {
		_, err := client.List(t.Context(), pattern)
		if err == nil || !strings.HasPrefix(err.Error(), pattern+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one that names it and says %q", pattern, err, want)
		}
	}
}

func TestListFollowsLinksToFilesButNotCycles(t *testing.T) {
	enterTree(t, "d/a", "target")
	if err := errors.Join(os.Symlink(".", "d/loop"), os.Symlink("../target", "d/link")); err != nil {
		t.Skipf("needs symbolic links: %v", err)
	}
	if files, err := client.List(t.Context(), "d"); err != nil || len(files) != 2 || files[1].Size != int64(len("target")) {
		t.Errorf("got %v (error %v), want d/a and d/link", files, err)
	}
}

func TestListStopsWhenCancelled(t *testing.T) {
	enterTree(t, "d/a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.List(ctx, "d"); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
}

func TestOpenReadsRangesUntilTheFileChanges(t *testing.T) {
	enterTree(t, "abcdef")
	files, err := client.List(t.Context(), "abcdef")
	if err != nil {
		t.Fatal(err)
	}
	reader, err := client.Open(t.Context(), files[0])
	if err != nil {
		t.Fatal(err)
	}
	got := make([]byte, 3)
	if _, err := reader.ReadAt(got, 2); err != nil || string(got) != "cde" || reader.Verify() != nil {
		t.Errorf("got %q (error %v), want cde", got, err)
	}
	if err := os.WriteFile("abcdef", []byte("other"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := client.Open(t.Context(), files[0]); err == nil || reader.Verify() == nil {
		t.Error("the change went unnoticed")
	}
	if err := reader.Close(); err != nil {
		t.Error(err)
	}
}
