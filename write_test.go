package tailrace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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
