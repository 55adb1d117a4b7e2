package engine

import "github.com/tailrace-engine/tailrace/internal/storage"

// Storage returns the client through which the session reaches files.
func (s *Session) Storage() *storage.Client { return s.storage }
