package profile

// heavyKeys finds the keys that have many of a join's pairs, by the method of Misra and Gries. A key's count is never
// too high, and is too low by at most the total over one more than the number of slots.
type heavyKeys [8]struct {
	hash  uint64
	pairs int64
}

func (h *heavyKeys) add(hash uint64, pairs int64) {
	least := 0
	for i := range h {
		if h[i].hash == hash {
			h[i].pairs += pairs
			return
		}
		if h[i].pairs < h[least].pairs {
			least = i
		}
	}
	cancelled := min(h[least].pairs, pairs)
	for i := range h {
		h[i].pairs -= cancelled
	}
	if pairs > cancelled {
		h[least].hash, h[least].pairs = hash, pairs-cancelled
	}
}

func (h *heavyKeys) most() (pairs int64) {
	for i := range h {
		pairs = max(pairs, h[i].pairs)
	}
	return pairs
}

// NoteKey says that a join has found so many pairs, of which one taken as a sample has a key with this hash.
func (m *Meter) NoteKey(hash uint64, pairs int) {
	if m == nil {
		return
	}
	m.recorder.mu.Lock()
	defer m.recorder.mu.Unlock()
	m.keys.add(hash, int64(pairs))
}
