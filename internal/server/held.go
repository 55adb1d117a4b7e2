package server

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/profile"
)

var heldCalls = map[string]handler{"attend": handle(attend)}

var errGone = errors.New("the data is gone, as the engine that held it has stopped: make the DataFrame again")

// held is something that the server keeps for Python.
type held struct {
	daft.Held                  // what it is in a plan, if it can be in one
	value     any              // what it is to the calls that made it
	free      func()           // may be nil
	profile   *profile.Profile // of the query that gave it, if any
}

// holdings numbers what is held, and knows which clients claim each. Its zero value is empty.
type holdings struct {
	mu      sync.Mutex
	things  map[int64]*claimed
	clients map[int64]map[int64]*claimed
	last    int64
}

type claimed struct {
	held
	claims int
}

// next returns a new number. They start from the clock, so that none from an earlier engine means anything here.
func (h *holdings) next() int64 {
	if h.last == 0 {
		h.last, h.things, h.clients = time.Now().UnixMicro(), map[int64]*claimed{}, map[int64]map[int64]*claimed{}
	}
	h.last++
	return h.last
}

// hold keeps a thing until the caller releases it or ends, and returns its number.
func (c *call) hold(thing held) int64 {
	h := &c.holdings
	h.mu.Lock()
	id, claims := h.next(), h.clients[c.client]
	wanted := claims != nil && c.ctx.Err() == nil
	if wanted {
		claims[id] = &claimed{thing, 1}
		h.things[id] = claims[id]
	}
	h.mu.Unlock()
	if !wanted && thing.free != nil {
		thing.free()
	}
	return id
}

func (h *holdings) find(id int64) (held, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if thing := h.things[id]; thing != nil {
		return thing.held, nil
	}
	return held{}, errGone
}

// join adds a client that claims all that its parent does.
func (h *holdings) join(parent int64) int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	client, claims := h.next(), map[int64]*claimed{}
	for id, thing := range h.clients[parent] {
		claims[id] = thing
		thing.claims++
	}
	h.clients[client] = claims
	return client
}

// release ends a client's claim on one thing.
func (h *holdings) release(client, id int64) {
	h.mu.Lock()
	claims := h.clients[client]
	h.mu.Unlock()
	h.unclaim(claims, id)
}

// leave ends a client and all its claims.
func (h *holdings) leave(client int64) {
	h.mu.Lock()
	claims := h.clients[client]
	ids := slices.Collect(maps.Keys(claims))
	delete(h.clients, client)
	h.mu.Unlock()
	for _, id := range ids {
		h.unclaim(claims, id)
	}
}

func (h *holdings) unclaim(claims map[int64]*claimed, id int64) {
	h.mu.Lock()
	thing, last := claims[id], false
	if delete(claims, id); thing != nil {
		thing.claims--
		if last = thing.claims == 0; last {
			delete(h.things, id)
		}
	}
	h.mu.Unlock()
	if last && thing.free != nil {
		thing.free()
	}
}

// attend makes a client of the caller's new process, which lasts as long as the connection. After the reply, each
// message on that is the number of a thing to release, and gets no answer.
func attend(c *call, _ struct{}) (any, error) {
	client := c.join(c.client)
	defer c.leave(client)
	c.heap.calls.Add(-1) // this one is no work
	defer c.heap.calls.Add(1)
	if err := c.conn.Send(map[string]any{"done": true, "result": client}); err != nil {
		return nil, err
	}
	for message := range c.incoming {
		var dropped struct{ Release int64 }
		if err := json.Unmarshal(message.Header, &dropped); err != nil {
			return nil, err
		}
		c.release(client, dropped.Release)
		c.heap.changed()
	}
	return nil, nil
}
