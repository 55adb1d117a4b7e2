package format_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

type rejectedLine struct {
	Line  int64
	Text  string
	Bytes []byte
}

// rejectTwice rejects each row twice, from two goroutines in two orders, and returns the rejects file.
func rejectTwice(t *testing.T, rows []format.BadRow) (lines []rejectedLine) {
	path := filepath.Join(t.TempDir(), "rejects.jsonl")
	options := format.Options{"rejects": types.StringValue(path)}
	bad := &format.BadRows{Account: memory.NewPool(1 << 20).Account("rejects")}
	defer bad.Release()
	var scans sync.WaitGroup
	for seed := range uint64(2) {
		scans.Go(func() {
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(rows)) {
				if err := bad.Reject(rows[i], options); err != nil {
					t.Error(err)
				}
			}
		})
	}
	scans.Wait()
	if got := bad.Skipped(); len(got) != 1 || got[0].Rows != int64(len(rows)) || got[0].First.Line != rows[0].Line {
		t.Errorf("got %v, want %d rows from line %d on", got, len(rows), rows[0].Line)
	}
	if err := bad.Save(t.Context(), storage.NewClient(storage.Config{})); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	for line := range bytes.Lines(data) {
		if lines = append(lines, rejectedLine{}); err == nil {
			err = json.Unmarshal(line, &lines[len(lines)-1])
		}
	}
	if err != nil || len(lines) != len(rows) {
		t.Fatalf("got %d lines for %d rows: %v", len(lines), len(rows), err)
	}
	return lines
}

func TestRejectsAreInOrderAndEachOnce(t *testing.T) {
	var rows []format.BadRow
	for line := range int64(130) {
		for _, offset := range []int64{0, 1, 63, 64, 127} {
			rows = append(rows, format.BadRow{File: "f", Line: line + 1, Offset: offset, Text: string([]byte{'"', byte(offset * 2)})})
		}
	}
	for i, line := range rejectTwice(t, rows) {
		if line.Bytes != nil {
			line.Text = string(line.Bytes)
		}
		if line.Line != rows[i].Line || line.Text != rows[i].Text {
			t.Fatalf("line %d is %v, want %v", i, line, rows[i])
		}
	}
}

func TestRejectsBeyondMemoryAreAllKept(t *testing.T) {
	rows, text := make([]format.BadRow, 100), strings.Repeat("x", 100<<10)
	for i := range rows {
		rows[i] = format.BadRow{File: "f", Line: int64(i + 1), Text: text}
	}
	lines := rejectTwice(t, rows)
	slices.SortFunc(lines, func(a, b rejectedLine) int { return int(a.Line - b.Line) })
	for i, line := range lines {
		if line.Line != rows[i].Line || line.Text != text {
			t.Fatalf("line %d is missing or damaged", i+1)
		}
	}
}
