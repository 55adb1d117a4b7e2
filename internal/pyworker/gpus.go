package pyworker

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	visibleDevices = "CUDA_VISIBLE_DEVICES"
	// slack lets three workers that each ask for a third share a GPU.
	slack = 1e-6
	// driverTime is far longer than a sound driver takes to list its devices.
	driverTime = 30 * time.Second
)

// machine lists the GPUs that the driver knows, once.
type machine struct {
	once sync.Once
	gpus []string
}

// visibleGPUs returns the devices that the user's program may use.
func (p *Pool) visibleGPUs() []string {
	p.mu.Lock()
	setting := p.setting
	p.mu.Unlock()
	if list, ok := setting.lookup(visibleDevices); ok {
		gpus := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		if end := slices.Index(gpus, "-1"); end >= 0 { // CUDA ignores all from an invalid index on
			return gpus[:end]
		}
		return gpus
	}
	p.machine.once.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), driverTime)
		defer cancel()
		// CUDA and the driver number devices differently, but agree on these names.
		if list, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader").Output(); err == nil {
			p.machine.gpus = strings.Fields(string(list))
		}
	})
	return p.machine.gpus
}

// fits returns how many of the crew's workers so many GPUs hold.
func (c *Crew) fits(gpus int) int {
	if c.GPUs < 1 {
		return gpus * int(1/c.GPUs+slack)
	}
	return gpus / int(c.GPUs)
}

// checkGPUs returns the devices to choose from, if they can hold so many workers.
func (c *Crew) checkGPUs(workers int) ([]string, error) {
	if c.GPUs == 0 {
		return nil, nil
	}
	gpus := c.pool.visibleGPUs()
	if c.fits(len(gpus)) < workers {
		return nil, fmt.Errorf("it asks for gpus=%v in each of %d workers, but the number of GPUs is %d (by %s, or else nvidia-smi): "+
			"lower gpus or max_concurrency", c.GPUs, workers, len(gpus), visibleDevices)
	}
	return gpus, nil
}

func (c *Crew) noteUser(ctx context.Context) {
	if c.GPUs > 0 && !slices.Contains(c.users, ctx) {
		c.users = append(slices.DeleteFunc(c.users, hasEnded), ctx)
	}
}

func hasEnded(ctx context.Context) bool { return ctx.Err() != nil }

func (c *Crew) inUse() bool {
	c.users = slices.DeleteFunc(c.users, hasEnded)
	return len(c.users) > 0
}

// claimGPUs returns the devices for one more worker of a crew that has so many. If none has room it returns nil, and
// sends away a worker that another crew can spare: one that no query needs or, for a first worker, one of several.
func (c *Crew) claimGPUs(gpus []string, workers int) ([]string, error) {
	taken, sizes, leaving := map[string]float64{}, map[*Crew]int{}, false
	for _, w := range c.pool.workers {
		for _, gpu := range w.gpus {
			taken[gpu] += min(w.crew.GPUs, 1)
			leaving = leaving || w.retiring
		}
		sizes[w.crew]++
	}
	free := slices.DeleteFunc(slices.Clone(gpus), func(gpu string) bool { return taken[gpu]+min(c.GPUs, 1) > 1+slack })
	// The fullest go first, which leaves whole ones for those who need them.
	slices.SortStableFunc(free, func(a, b string) int { return int((taken[b] - taken[a]) / slack) })
	if need := max(1, int(c.GPUs)); len(free) >= need {
		return free[:need], nil
	}
	if leaving {
		return nil, nil
	}
	for _, w := range slices.Backward(c.pool.workers) {
		if w.gpus != nil && w.crew != c && (!w.crew.inUse() || workers == 0 && sizes[w.crew] > 1) {
			w.retire()
			return nil, nil
		}
	}
	if workers > 0 {
		return nil, nil
	}
	return nil, fmt.Errorf("it asks for gpus=%v, but other functions that are running hold all %d: "+
		"give each a fraction, or collect the results of one first", c.GPUs, len(gpus))
}
