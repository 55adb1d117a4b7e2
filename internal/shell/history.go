package shell

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// remembered is how many entries a new shell recalls. The file is cut back to that when it has twice as many.
const remembered = 1000

// entry is a line of the history's file.
type entry struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

const historyVersion = 1

// history is what has been entered, in this shell and before. Each entry is appended to the file at once, so
// shells that run together lose none.
type history struct {
	path    string // empty for none
	entries []string
}

// loadHistory always returns a history. After an error it is one that saves nothing.
func loadHistory(path string) (*history, error) {
	h := &history{}
	if path == "" {
		return h, nil
	}
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return h, err
	}
	lines := bytes.SplitAfter(saved, []byte("\n"))
	recent := lines[max(0, len(lines)-1-remembered):]
	for _, line := range recent {
		if e := (entry{}); json.Unmarshal(line, &e) == nil && e.Version == historyVersion {
			h.entries = append(h.entries, printer.Harmless(e.Text))
		}
	}
	if len(saved) > 0 && len(h.entries) == 0 {
		return h, errors.New(path + " is not a history that this version can read")
	}
	if h.path = path; len(lines) > 2*remembered {
		err = os.WriteFile(path, bytes.Join(recent, nil), 0o600)
	}
	return h, err
}

// Write adds an entry. One that has a URL with a secret in it stays off the disk.
func (h *history) Write(text string) (int, error) {
	h.entries = append(h.entries, strings.TrimSpace(text))
	if h.path == "" || storage.Redact(text) != text {
		return h.Len(), nil
	}
	file, err := os.OpenFile(h.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return h.Len(), err
	}
	return h.Len(), errors.Join(json.NewEncoder(file).Encode(entry{historyVersion, strings.TrimSpace(text)}), file.Close())
}

func (h *history) GetLine(i int) (string, error) {
	if i < 0 || i >= h.Len() {
		return "", errors.New("no such entry in the history")
	}
	return h.entries[i], nil
}

func (h *history) Len() int { return len(h.entries) }

func (h *history) Dump() any { return h.entries }
