package server

import (
	"sync"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// skippedRows gathers what a call's queries left out, which Python makes one warning of.
type skippedRows struct {
	mu    sync.Mutex
	files []map[string]any
}

func (s *skippedRows) add(file format.Skipped) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fate := "bad"
	if file.PassedOver {
		fate = "blank"
	} else if file.Nulled {
		fate = "null"
	}
	s.files = append(s.files, map[string]any{"rows": file.Rows, "fate": fate, "first": storage.Redact(file.First.String())})
}
