package memory

import "sync"

// Spares keeps things for use again, and is safe for concurrent use. Unlike a [sync.Pool] it drops nothing at a
// collection, so it suits an owner that ends with its query and whose things are costly to make.
type Spares[T any] struct {
	New func() T

	mu    sync.Mutex
	items []T
}

// Get returns the thing that was last put back, or else a new one.
func (s *Spares[T]) Get() T {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.items) - 1
	if last < 0 {
		return s.New()
	}
	item := s.items[last]
	s.items = s.items[:last]
	return item
}

// Put gives a thing back.
func (s *Spares[T]) Put(item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, item)
}
