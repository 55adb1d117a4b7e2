package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

const (
	restBeforeTrim = 300 * time.Millisecond // calls that follow each other sooner reuse the memory
	worthTrimming  = 32 << 20

	// Tables and queues are live heap, so by default as much garbage again could pile up. They have no pointers, and a
	// collection costs only by what has, so the room for garbage goes by that.
	leastGarbage, garbagePerScanned = 16 << 20, 4
	leastPercent                    = 15
)

// heap keeps the process's memory in step with the pool's. An idle Go program would not collect for minutes.
type heap struct {
	pool      *memory.Pool
	limitHeap func(int64)
	limit     atomic.Int64
	calls     atomic.Int64 // that are running, and would soon take the memory back
	stopped   atomic.Bool
	rest      *time.Timer
}

func newHeap(pool *memory.Pool, limitHeap func(int64)) *heap {
	h := &heap{pool: pool, limitHeap: limitHeap}
	h.rest = time.AfterFunc(restBeforeTrim, h.trim)
	if h.changed(); os.Getenv("GOGC") == "" {
		h.pace()
	}
	return h
}

// pace sets when the next collection starts, and runs again after it.
func (h *heap) pace() {
	if h.stopped.Load() {
		return
	}
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(sizes)
	garbage := leastGarbage + garbagePerScanned*sizes[1].Value.Uint64()
	debug.SetGCPercent(int(min(max(100*garbage/max(sizes[0].Value.Uint64(), 1), leastPercent), 100)))
	runtime.AddCleanup(new(*heap), (*heap).pace, h)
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

func (h *heap) stop() {
	h.stopped.Store(true)
	h.rest.Stop()
}
