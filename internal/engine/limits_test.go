package engine

import (
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTheDefaultLimitIsOfTheLesserMemory(t *testing.T) {
	unlimited := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for _, c := range []struct {
		container, machine memlimit.Provider
		want               int64
	}{
		{memlimit.Limit(1000), memlimit.Limit(5000), 800},
		{memlimit.Limit(9000), memlimit.Limit(5000), 4000},
		{unlimited, memlimit.Limit(5000), 4000},
		{unlimited, unlimited, unknownMemory / 5 * 4},
	} {
		if got := defaultMemoryLimit(c.container, c.machine); got != c.want {
			t.Errorf("got %d, want %d", got, c.want)
		}
	}
}
