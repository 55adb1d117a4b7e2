package engine

import (
	"os"
	"runtime/debug"
)

// Limits are the settings whose defaults depend on the machine. Zero values are those defaults.
type Limits struct {
	Threads                 int
	MemoryLimit, SpillLimit int64
	SpillDir                string
}

// Chosen returns the limits that the user has set, which hold on other machines too.
func (s *Session) Chosen() Limits {
	settings := s.catalog.Load().settings
	settings.chosen.SpillLimit = settings.SpillLimit
	return settings.chosen
}

// Ballast counts as live heap but is never touched, so it takes no memory. Without it the collector would run
// several times in a query's first few megabytes, which is a tenth of a short one's time.
func Ballast(poolLimit int64) []byte { return make([]byte, min(32<<20, poolLimit/256)) }

// LimitHeap makes the garbage collector work harder before the process outgrows its promise of 1.25 times
// the pool plus 48 MiB. The margin is for the program's code, and for the limit being soft. It is only for
// a process that is all ours.
func LimitHeap(poolLimit int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		const code = 36 << 20 // as much of the program's file as the system has been seen to map
		debug.SetMemoryLimit(min(poolLimit+poolLimit/8+18<<20, poolLimit+poolLimit/4+48<<20-code))
	}
}
