package tailrace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestWrite(t *testing.T) {
	s := newSession(t, Options{})
	t.Chdir(t.TempDir())
	df := FromColumns(Column{"a", []int{1, 2}}, Column{"b", []string{"x", "y"}}).In(s)
	options := WriteOptions{Format: "csv", Mode: Append, FileSize: 1 << 20, FormatOptions: map[string]any{"separator": ";", "header": false}}
	files, err := df.Write(t.Context(), "out", options)
	check(t, err)
	if want := []WrittenFile{{filepath.Join("out", "part-00000001-00000.csv"), 2, 8}}; !slices.Equal(files, want) {
		t.Fatalf("got %v, want %v", files, want)
	}
	if text, _ := os.ReadFile(files[0].Path); string(text) != "1;x\n2;y\n" {
		t.Errorf("wrote %q", text)
	}
	for want, options := range map[string]WriteOptions{
		"the directory has data":      {},
		`unknown column "A"`:          {PartitionBy: []string{"A"}},
		"takes a positive size":       {FileSize: -1},
		"option mode is given twice":  {Mode: Append, FormatOptions: map[string]any{"mode": "overwrite"}},
		`did you mean "compression"?`: {FormatOptions: map[string]any{"kompression": "zstd"}},
	} {
		if _, err := df.Write(t.Context(), "out", options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", options, err, want)
		}
	}
	if _, err := (DataFrame{}).Write(t.Context(), "other", WriteOptions{}); err == nil {
		t.Error("the zero DataFrame was written")
	}
}

func TestAWriteWithACheckpointResumes(t *testing.T) {
	s := newSession(t, Options{})
	t.Chdir(t.TempDir())
	_, err := numbers(s, 4).Write(t.Context(), "in.parquet", WriteOptions{FormatOptions: map[string]any{"row_group_size": 2}})
	check(t, err)
	var failing atomic.Bool
	failing.Store(true)
	double := NewFunc("twice", func(n int) (int, error) {
		if n < 2 && !failing.Load() {
			t.Errorf("row %d is seen again", n)
		}
		for n >= 2 && failing.Load() && t.Context().Err() == nil {
			if _, err := os.Stat("ck/splits/0"); err == nil {
				return 0, errors.New("stopped on purpose")
			}
			time.Sleep(time.Millisecond)
		}
		return 2 * n, nil
	})
	df, options := ReadParquet("in.parquet").In(s).Select(double.Call(Col("n"))), WriteOptions{Checkpoint: "ck"}
	if _, err := df.Write(t.Context(), "out", options); err == nil || !strings.Contains(err.Error(), "on purpose") {
		t.Fatalf("got %v", err)
	}
	failing.Store(false)
	_, err = df.Write(t.Context(), "out", options)
	check(t, err)
	expect(t, ReadParquet("out").In(s), 0, 2, 4, 6)
}
