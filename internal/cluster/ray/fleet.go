package ray

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

const (
	// mostDeaths is how many workers in a row may die young on a machine before it is left out.
	mostDeaths = 5
	youth      = time.Minute
	// patience is how long queries must be short of CPUs before machines are asked for. Most end sooner.
	patience = 2 * time.Second
)

// fleet is the [cluster.Fleet] of a Ray cluster. It decides where workers run, and the bridge carries that out.
type fleet struct {
	options     Options
	credentials credentials
	chosen      func() engine.Limits
	send        func(any)

	mu         sync.Mutex
	census     *census
	members    []*member
	leases     map[*lease]bool
	limits     engine.Limits
	nodes      []cluster.Node
	changed    chan struct{}
	gone       error
	runs       int
	shortSince time.Time
	requested  resources
}

// member is a machine that could have a worker.
type member struct {
	machine
	run     string // empty while it has no worker
	node    *cluster.Node
	started time.Time
	used    time.Time
	resting bool // its worker was stopped for being idle
	deaths  int
	failure error // why it is left out
}

func newFleet(options Options, chosen func() engine.Limits, send func(any)) *fleet {
	return &fleet{options: options, chosen: chosen, send: send, limits: chosen(), leases: map[*lease]bool{}, changed: make(chan struct{})}
}

// update makes a change, and then whatever follows from it.
func (f *fleet) update(change func(now time.Time)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if change != nil {
		change(now)
	}
	if f.census != nil && f.gone == nil {
		f.steer(now)
	}
}

func (f *fleet) announce() {
	f.nodes = nil
	for _, m := range f.members {
		if m.node != nil {
			f.nodes = append(f.nodes, *m.node)
		}
	}
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *fleet) handle(e event) {
	f.update(func(now time.Time) {
		defer f.announce()
		if e.Cluster != nil {
			f.follow(e.Cluster, now)
			return
		}
		switch at := slices.IndexFunc(f.members, func(m *member) bool { return m.run == e.Run }); {
		case at < 0: // it has been stopped
		case e.Up == nil:
			f.members[at].lose(e.Down, e.Hopeless, now)
		case e.Up.Release != wire.Release:
			f.stop(f.members[at])
			f.members[at].lose(fmt.Sprintf("its engine is release %s, but the driver is %s", e.Up.Release, wire.Release), true, now)
		default:
			m := f.members[at]
			m.used = now
			m.node = &cluster.Node{ID: m.run, Name: m.name(), Address: e.Up.Address, CPUs: f.threads(m), GPUs: m.GPUs, Memory: e.Up.Memory}
		}
	})
}

func (f *fleet) follow(c *census, now time.Time) {
	known := map[string]*member{}
	for _, m := range f.members {
		known[m.ID] = m
	}
	f.census, f.members = c, nil
	for _, each := range c.Machines {
		if each.canWork() {
			m := cmp.Or(known[each.ID], &member{used: now})
			m.machine = each
			f.members = append(f.members, m)
			delete(known, each.ID)
		}
	}
	for _, left := range known {
		f.stop(left)
	}
}

func (m *member) lose(why string, hopeless bool, now time.Time) {
	if m.node != nil && now.Sub(m.started) > youth {
		m.deaths = 0
	}
	m.run, m.node = "", nil
	if m.deaths++; hopeless || m.deaths >= mostDeaths {
		m.failure = fmt.Errorf("the node %s cannot run a worker: %s", m.name(), why)
		slog.Warn("tailrace leaves out a node", "node", m.name(), "why", why)
	}
}

func (f *fleet) threads(m *member) int {
	return cmp.Or(f.limits.Threads, min(max(1, int(math.Round(m.CPUs))), engine.MaxThreads))
}

func (f *fleet) start(m *member, now time.Time) {
	f.runs++
	m.run, m.started, m.resting = fmt.Sprintf("%s#%d", m.name(), f.runs), now, false
	limits := f.limits
	limits.Threads, limits.MemoryLimit = f.threads(m), cmp.Or(limits.MemoryLimit, m.Memory/5*4)
	f.send(order{Start: m.run, On: m.ID, Assignment: &assignment{Host: m.Host, GPUs: m.GPUs, Limits: limits, Credentials: f.credentials}})
}

func (f *fleet) stop(m *member) {
	if m.run != "" {
		f.send(order{Stop: m.run})
	}
	m.run, m.node = "", nil
}

// steer starts and stops workers, and tells the autoscaler what the leases need.
func (f *fleet) steer(now time.Time) {
	var need, have resources
	var keepAll bool
	kept, working := map[string]bool{}, 0
	for l := range f.leases {
		need, keepAll = need.plus(resources{l.need.CPUs, l.need.GPUs}, 1), keepAll || !l.asked
		for _, run := range l.need.Keep {
			kept[run] = true
		}
	}
	for _, m := range f.members {
		if m.run != "" && m.node == nil && now.Sub(m.started) > f.options.Startup {
			f.stop(m)
			m.lose(fmt.Sprintf("it did not start one in %s", f.options.Startup), true, now)
			f.announce()
		}
		if m.run == "" && m.failure == nil && !m.resting {
			f.start(m, now)
		}
		if m.run != "" {
			have, working = have.plus(m.resources, 1), working+1
		}
	}
	if !f.census.scales() { // an idle worker then holds no machine back, and has its models loaded
		return
	}
	for _, m := range f.members {
		wantedBeside := func(others resources) bool {
			return m.CPUs > 0 && need.CPUs > others.CPUs || m.GPUs > 0 && need.GPUs > others.GPUs
		}
		switch {
		case m.resting && wantedBeside(have):
			f.start(m, now)
			have, working = have.plus(m.resources, 1), working+1
		case m.node == nil:
		case keepAll || kept[m.run] || wantedBeside(have.plus(m.resources, -1)):
			m.used = now
		case !m.Head && working > f.options.Survivors && now.Sub(m.used) >= f.options.Idle:
			f.stop(m) // any actor, even one with no CPUs, keeps Ray from counting its node as idle
			m.resting, m.deaths, have, working = true, 0, have.plus(m.resources, -1), working-1
			f.announce()
		}
	}
	f.request(need, now)
}

// request keeps asking until the workers are up, since a new machine with no actor yet is idle and may be removed.
func (f *fleet) request(need resources, now time.Time) {
	var have, request resources
	for _, m := range f.members {
		if m.node != nil {
			have = have.plus(m.resources, 1)
		}
	}
	if have.covers(need) {
		f.shortSince = time.Time{}
	} else if f.shortSince = cmp.Or(f.shortSince, now); now.Sub(f.shortSince) >= patience {
		for _, m := range f.members { // the autoscaler counts these too
			if m.failure != nil {
				need = need.plus(m.resources, 1)
			}
		}
		request = f.census.attainable(need)
	}
	if request != f.requested {
		f.requested = request
		f.send(order{Request: &request})
	}
}

// canGrow counts the machines whose workers are not up, as well as those that could be added.
func (f *fleet) canGrow(least resources) bool {
	groups, _ := f.census.room()
	return slices.ContainsFunc(groups, func(g group) bool { return g.covers(least) }) ||
		slices.ContainsFunc(f.members, func(m *member) bool { return m.node == nil && m.failure == nil && m.covers(least) })
}

// trouble returns why no query can run, or nil.
func (f *fleet) trouble() error {
	switch {
	case f.gone != nil:
		return f.gone
	case slices.ContainsFunc(f.members, func(m *member) bool { return m.failure == nil }):
		return nil
	case len(f.members) > 0: // more machines would fare no better
		return f.members[0].failure
	case !f.canGrow(resources{}):
		return errors.New("no node of the Ray cluster has a CPU or a GPU, and none can be added")
	}
	return nil
}

// end fails every lease from now on.
func (f *fleet) end(why error) {
	f.update(func(time.Time) {
		f.gone, f.members = cmp.Or(f.gone, why), nil
		f.announce()
	})
}

// await returns once a condition holds, or the cluster has gone.
func (f *fleet) await(ctx context.Context, condition func() bool) error {
	for {
		f.mu.Lock()
		changed, err := f.changed, f.gone
		done := err != nil || condition()
		f.mu.Unlock()
		if done {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Lease implements [cluster.Fleet]. Workers take on changed limits when no other query is using them.
func (f *fleet) Lease(ctx context.Context) (cluster.Lease, error) {
	l, limits := &lease{fleet: f}, f.chosen()
	f.update(func(time.Time) {
		renew := len(f.leases) == 0 && (limits != f.limits || f.trouble() != nil)
		for _, m := range f.members {
			if m.resting = false; renew {
				f.stop(m)
				m.deaths, m.failure = 0, nil
			}
		}
		if f.leases[l] = true; renew {
			f.limits = limits
			f.announce()
		}
	})
	err := f.await(ctx, func() bool {
		// A worker that died may have gone with its machine, which Ray takes a while to notice.
		return !slices.ContainsFunc(f.members, func(m *member) bool {
			return m.run != "" && m.node == nil && (m.deaths == 0 || len(f.nodes) == 0)
		})
	})
	if err == nil {
		_, _, err = l.Nodes()
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

type lease struct {
	*fleet
	need  cluster.Need
	asked bool
}

func (l *lease) Nodes() ([]cluster.Node, <-chan struct{}, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.nodes), l.changed, l.trouble()
}

// Ask leaves acting on the need to the next tick, as it may be called for every task.
func (l *lease) Ask(need cluster.Need) {
	l.mu.Lock()
	defer l.mu.Unlock()
	need.Keep = slices.Clone(need.Keep)
	l.need, l.asked = need, true
}

func (l *lease) CanGrow(cpus, gpus float64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.canGrow(resources{cpus, gpus})
}

func (l *lease) Close() { l.update(func(time.Time) { delete(l.leases, l) }) }
