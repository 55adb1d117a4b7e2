package server

import (
	"errors"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/daft"
)

var heldCalls = map[string]handler{"release": handle(release)}

// held is something that the server keeps for Python.
type held struct {
	daft.Held        // what it is in a plan, if it can be in one
	value     any    // what it is to the calls that made it
	free      func() // may be nil
}

// holdings numbers what is held. Its zero value is empty.
type holdings struct {
	mu   sync.Mutex
	byID map[int64]held
	last int64
}

func (h *holdings) hold(thing held) int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byID == nil {
		h.byID = map[int64]held{}
	}
	h.last++
	h.byID[h.last] = thing
	return h.last
}

func (h *holdings) find(id int64) (held, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	thing, ok := h.byID[id]
	if !ok {
		return thing, errors.New("the data or function is gone: the process that made it has dropped it")
	}
	return thing, nil
}

func (h *holdings) release(id int64) {
	h.mu.Lock()
	thing := h.byID[id]
	delete(h.byID, id)
	h.mu.Unlock()
	if thing.free != nil {
		thing.free()
	}
}

func (h *holdings) releaseAll() {
	for id := range h.byID {
		h.release(id)
	}
}

func release(c *call, args struct{ IDs []int64 }) (any, error) {
	for _, id := range args.IDs {
		c.release(id)
	}
	return nil, nil
}
