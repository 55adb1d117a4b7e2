package format

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

const (
	rejectsVersion = 1
	// rejectsRunBytes is how much of a rejects file is held in memory and sorted at once.
	rejectsRunBytes = 4 << 20
)

// rejected is a line of a rejects file.
type rejected struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	Line    int64  `json:"line,omitempty"`
	Column  string `json:"column,omitempty"`
	Reason  string `json:"reason"`
	Text    string `json:"text"`
	Bytes   []byte `json:"bytes,omitempty"` // where Text is not UTF-8, which JSON cannot hold
}

// rejects is a rejects file that is yet to be written.
type rejects struct {
	seen placeSet

	run      []encodedRow
	runBytes int
	spill    *memory.SpillFile
	spilled  []spilledRun
}

type encodedRow struct {
	place
	line []byte
}

type spilledRun struct {
	extent memory.Extent
	size   int
}

func (b *BadRows) rejectsAt(path string) *rejects {
	if b.rejects == nil {
		b.rejects = map[string]*rejects{}
	}
	if b.rejects[path] == nil {
		b.rejects[path] = &rejects{seen: placeSet{}, spill: b.Account.NewSpillFile()}
	}
	return b.rejects[path]
}

// Prepare notes that a source is to be read, so that its rejects file is written even if it stays empty.
func (b *BadRows) Prepare(source Source) error {
	if !source.Options.Has("rejects") {
		return nil
	}
	path := source.Options.String("rejects", "")
	switch {
	case path == "":
		return errors.New("option rejects takes the path of a file")
	case !source.Options.SkipsBadRows():
		return errors.New("with on_error = 'raise' no row is skipped, so there can be no rejects file: leave one of them out")
	case isAmong(storage.Resolve(path), source.Files):
		return fmt.Errorf("the rejects file %s is among the files to be read: keep it elsewhere", storage.Redact(path))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rejectsAt(path)
	return nil
}

// isAmong reports whether path names one of the files, however it is spelled.
func isAmong(path string, files []storage.File) bool {
	info, err := os.Stat(path)
	return slices.ContainsFunc(files, func(f storage.File) bool {
		if err != nil || f.Size != info.Size() {
			return f.Path == path
		}
		other, err := os.Stat(f.Path)
		return err == nil && os.SameFile(info, other)
	})
}

func (r *rejects) add(row BadRow) error {
	if !r.seen.add(row.place()) {
		return nil
	}
	record := rejected{rejectsVersion, row.File, row.Line, row.Column, row.Reason, row.Text, nil}
	if !utf8.ValidString(row.Text) {
		record.Bytes = []byte(row.Text)
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return err
	}
	r.run = append(r.run, encodedRow{row.place(), line.Bytes()})
	if r.runBytes += line.Len(); r.runBytes < rejectsRunBytes {
		return nil
	}
	run := r.takeRun()
	extent, err := r.spill.Write(run)
	r.spilled = append(r.spilled, spilledRun{extent, len(run)})
	return err
}

// takeRun returns the lines that are in memory, in order, and forgets them.
func (r *rejects) takeRun() []byte {
	slices.SortFunc(r.run, func(a, b encodedRow) int { return a.compare(b.place) })
	lines := make([]byte, 0, r.runBytes)
	for _, row := range r.run {
		lines = append(lines, row.line...)
	}
	r.run, r.runBytes = nil, 0
	return lines
}

func (r *rejects) writeTo(w io.Writer) error {
	for _, run := range r.spilled {
		lines := make([]byte, run.size)
		if err := r.spill.Read(lines, run.extent); err != nil {
			return err
		}
		if _, err := w.Write(lines); err != nil {
			return err
		}
	}
	_, err := w.Write(r.takeRun())
	return err
}

func (r *rejects) save(ctx context.Context, client *storage.Client, path string) error {
	file, err := client.Create(ctx, path)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := r.writeTo(file); err != nil {
		return err
	}
	return file.Commit()
}

// Save writes the rejects files. Each appears whole, in place of any file that had its name.
func (b *BadRows) Save(ctx context.Context, client *storage.Client) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(b.rejects)) {
		if err := b.rejects[path].save(ctx, client, path); err != nil {
			return fmt.Errorf("cannot write the rejects file %s: %w", storage.Redact(path), err)
		}
	}
	return nil
}

// Release frees what was kept for the rejects files.
func (b *BadRows) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.rejects {
		r.spill.Close()
	}
	b.rejects = nil
}
