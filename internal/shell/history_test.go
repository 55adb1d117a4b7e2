package shell

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestStoredHistory(t *testing.T) {
	const sample = "../compatibility/testdata/0.1.0/history.jsonl"
	h, err := loadHistory(sample)
	if want := []string{"SELECT 1;", "SELECT 'é' < 'z';"}; err != nil || !slices.Equal(h.entries, want) {
		t.Errorf("got %q and the error %v, want %q", h.entries, err, want)
	}

	text, _ := os.ReadFile(sample)
	later := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(later, bytes.ReplaceAll(text, []byte(`"version":1`), []byte(`"version":9`)), 0o600); err != nil {
		t.Fatal(err)
	}
	if h, err = loadHistory(later); err == nil || !strings.Contains(err.Error(), "that this version can read") || h.path != "" {
		t.Errorf("a later version gives the error %v, and is saved to %q", err, h.path)
	}
}
