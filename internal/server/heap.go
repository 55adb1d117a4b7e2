package server

import (
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

const (
	restBeforeTrim = 300 * time.Millisecond // calls that follow each other sooner reuse the memory
	worthTrimming  = 32 << 20
)

// heap keeps the process's memory in step with the pool's. An idle Go program would not collect for minutes.
type heap struct {
	pool      *memory.Pool
	limitHeap func(int64)
	limit     atomic.Int64
	calls     atomic.Int64 // that are running, and would soon take the memory back
	rest      *time.Timer
}

func newHeap(pool *memory.Pool, limitHeap func(int64)) *heap {
	h := &heap{pool: pool, limitHeap: limitHeap}
	h.rest = time.AfterFunc(restBeforeTrim, h.trim)
	h.changed()
	return h
}

// changed is called after anything that may have freed memory or changed its limit.
func (h *heap) changed() {
	if limit := h.pool.Limit(); h.limit.Swap(limit) != limit {
		h.limitHeap(limit)
	}
	h.rest.Reset(restBeforeTrim)
}

func (h *heap) trim() {
	sizes := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(sizes)
	if int64(sizes[0].Value.Uint64()-sizes[1].Value.Uint64()) > h.pool.Used()+worthTrimming && h.calls.Load() == 0 {
		h.pool.Trim()
		debug.FreeOSMemory()
	}
}

func (h *heap) stop() { h.rest.Stop() }
