package profile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// MaxRecent is how many ended queries a registry keeps.
const MaxRecent = 100

// Registry lists the running and recent queries of one session or of several. The zero value is ready, and is safe
// for concurrent use.
type Registry struct {
	lastID atomic.Int64

	mu      sync.Mutex
	running map[int64]*Recorder
	recent  []*Profile // in the order in which they ended
	totals  Totals
}

// Totals sums up all the queries that have ended.
type Totals struct {
	Queries map[State]int64
	Seconds float64
	Counters
}

// NextID returns an ID that no query of the registry has had.
func (g *Registry) NextID() int64 { return g.lastID.Add(1) }

// Add lists a query as running.
func (g *Registry) Add(r *Recorder) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running == nil {
		g.running, g.totals.Queries = map[int64]*Recorder{}, map[State]int64{}
	}
	g.running[r.query.ID] = r
}

// Remove takes back Add. If the query's last profile is given, that is listed from now on.
func (g *Registry) Remove(r *Recorder, last *Profile) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.running, r.query.ID)
	if last == nil {
		return
	}
	if g.recent = append(g.recent, last); len(g.recent) > MaxRecent {
		g.recent = slices.Delete(g.recent, 0, 1)
	}
	g.totals.Queries[last.State]++
	g.totals.Seconds += (last.Planning + last.Elapsed).Seconds()
	g.totals.Add(last.Totals())
}

// List returns the running and recent queries, the newest first.
func (g *Registry) List() []Summary {
	g.mu.Lock()
	defer g.mu.Unlock()
	all := make([]Summary, 0, len(g.running)+len(g.recent))
	for _, r := range g.running {
		all = append(all, r.Summary())
	}
	for _, p := range g.recent {
		all = append(all, p.Summary)
	}
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Compare(b.ID, a.ID) })
	return all
}

// Get returns a query's profile as it is now, or nil. It must not be changed.
func (g *Registry) Get(id int64) *Profile {
	g.mu.Lock()
	r := g.running[id]
	var ended *Profile
	if i := slices.IndexFunc(g.recent, func(p *Profile) bool { return p.ID == id }); i >= 0 {
		ended = g.recent[i]
	}
	g.mu.Unlock()
	return cmp.Or(r.Snapshot(), ended)
}

// Cancel asks a query to stop, and reports whether it was running.
func (g *Registry) Cancel(id int64) bool {
	g.mu.Lock()
	r := g.running[id]
	g.mu.Unlock()
	if r == nil || r.query.Cancel == nil {
		return false
	}
	r.query.Cancel()
	return true
}

// Totals returns the sums over the queries that have ended, and the profiles of those that have not.
func (g *Registry) Totals() (ended Totals, running []*Profile) {
	g.mu.Lock()
	recorders := slices.Collect(maps.Values(g.running))
	ended = g.totals
	ended.Queries = maps.Clone(ended.Queries)
	g.mu.Unlock()
	for _, r := range recorders {
		running = append(running, r.Snapshot())
	}
	return ended, running
}
