package engine

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// These two steer the garbage collector, and so are only for a process that is all ours.

// LimitHeap makes the collector work harder before the process outgrows its promise of 1.25 times the pool plus
// 48 MiB. The margin is for the program's code, and for the limit being soft.
func LimitHeap(poolLimit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		const code = 36 << 20 // as much of the program's file as the system has been seen to map
		debug.SetMemoryLimit(min(poolLimit+poolLimit/8+18<<20, poolLimit+poolLimit/4+48<<20-code))
	}
}

// PaceHeap has the room for garbage go by what a collection costs. By default there would be several in a short query's
// first megabytes, and later as much garbage as there are tables and queues, although those have no pointers to follow.
var PaceHeap = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		pace(firstGarbage)
	}
})

const (
	firstGarbage, leastGarbage, garbagePerScanned = 48 << 20, 16 << 20, 2
	leastPercent                                  = 15
	// leastHeap is what the runtime takes a smaller heap for.
	leastHeap = 4 << 20
)

// pace sets when the next collection starts, and runs again after it.
func pace(garbage uint64) {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(sizes)
	garbage += garbagePerScanned * sizes[1].Value.Uint64()
	debug.SetGCPercent(int(max(100*garbage/max(sizes[0].Value.Uint64(), leastHeap), leastPercent)))
	runtime.AddCleanup(new(*byte), pace, leastGarbage)
}
