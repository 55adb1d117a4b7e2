package ray

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// rig plays the bridge, on synctest's clock. The tests on real Ray are in python/tests/cluster.
type rig struct {
	*fleet
	t       *testing.T
	limits  engine.Limits
	pending []order
	running map[string]order // by the machine's ID
	request resources
	broken  map[string]bool // machines on which no worker starts
}

func withRig(t *testing.T, c census, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, running: map[string]order{}, broken: map[string]bool{}}
		options := Options{Startup: defaultStartup, Idle: defaultIdle}
		r.fleet = newFleet(options, func() engine.Limits { return r.limits }, func(o any) { r.pending = append(r.pending, o.(order)) })
		r.handle(event{Cluster: &c})
		test(r)
	})
}

func (r *rig) obey() {
	for synctest.Wait(); len(r.pending) > 0; synctest.Wait() {
		o := r.pending[0]
		switch r.pending = r.pending[1:]; {
		case o.Request != nil:
			r.request = *o.Request
		case o.Stop != "":
			maps.DeleteFunc(r.running, func(_ string, started order) bool { return started.Start == o.Stop })
			r.handle(event{Run: o.Stop, Down: "stopped"})
		case r.broken[o.On]:
			r.handle(event{Run: o.Start, Down: "no room on the disk", Hopeless: true})
		default:
			r.running[o.On] = o
			r.handle(event{Run: o.Start, Up: &greeting{Release: wire.Release}})
		}
	}
}

func (r *rig) lease() (l cluster.Lease, err error) {
	go func() { l, err = r.Lease(r.t.Context()) }()
	r.obey()
	return l, err
}

func (r *rig) pass(d time.Duration) {
	for range d / tick {
		time.Sleep(tick)
		r.update(nil)
		r.obey()
	}
}

func (r *rig) expect(machines string, request resources) {
	r.t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(r.running)), " "); got != machines || r.request != request {
		r.t.Errorf("got workers on %q and a request for %v, want %q and %v", got, r.request, machines, request)
	}
}

func three(groups ...group) census {
	c := census{Machines: []machine{
		{ID: "head", Head: true},
		{ID: "a", Group: "cpu", Memory: 1000, resources: resources{4, 0}},
		{ID: "b", Group: "gpu", Memory: 1000, resources: resources{2, 1}},
	}}
	c.Autoscaling.Groups, c.Autoscaling.Most = groups, 5
	return c
}

func TestAFixedClusterKeepsItsWorkers(t *testing.T) {
	withRig(t, three(), func(r *rig) {
		l, _ := r.lease()
		if got, want := r.running["a"].Assignment.Limits, (engine.Limits{Threads: 4, MemoryLimit: 800}); got != want || l.CanGrow(1, 0) {
			t.Errorf("got %+v, want %+v and no room", got, want)
		}
		l.Ask(cluster.Need{CPUs: 100})
		r.pass(2 * patience)
		r.expect("a b", resources{})
		l.Close()
		r.pass(2 * defaultIdle)
		r.expect("a b", resources{})

		r.limits = engine.Limits{Threads: 1, MemoryLimit: 5, SpillDir: "d"}
		if _, err := r.lease(); err != nil || r.running["a"].Assignment.Limits != r.limits {
			t.Errorf("got %+v, %v after the limits changed", r.running["a"].Assignment, err)
		}
	})
}

func TestWorkersFollowTheNeed(t *testing.T) {
	withRig(t, three(group{"cpu", 3, resources{4, 0}}, group{"gpu", 1, resources{2, 1}}), func(r *rig) {
		l, _ := r.lease()
		if !l.CanGrow(4, 0) || l.CanGrow(5, 0) || l.CanGrow(0, 1) {
			t.Error("only a machine with 4 CPUs could be added")
		}
		l.Ask(cluster.Need{CPUs: 100})
		r.pass(patience / 2)
		r.expect("a b", resources{})
		r.pass(patience)
		r.expect("a b", resources{CPUs: 14})

		l.Ask(cluster.Need{CPUs: 1, Keep: []string{r.running["a"].Start}})
		r.pass(2 * defaultIdle)
		r.expect("a", resources{})
		if !l.CanGrow(0, 1) {
			t.Error("the machine with a GPU is only resting")
		}
		l.Ask(cluster.Need{GPUs: 1})
		r.pass(tick)
		r.expect("a b", resources{})

		l.Close()
		r.pass(2 * defaultIdle)
		r.expect("", resources{})
		_, _ = r.lease()
		r.expect("a b", resources{})
	})
}

func TestAWorkerIsStartedAgainUpToACap(t *testing.T) {
	withRig(t, three(), func(r *rig) {
		l, _ := r.lease()
		runs := map[string]bool{}
		for r.running["a"].Start != "" {
			run := r.running["a"].Start
			runs[run] = true
			delete(r.running, "a")
			r.handle(event{Run: run, Down: "killed"})
			r.obey()
		}
		if nodes, _, err := l.Nodes(); len(runs) != mostDeaths || len(nodes) != 1 || err != nil {
			t.Errorf("got the runs %v, and then %v, %v", runs, nodes, err)
		}
		lost := errors.New("lost")
		r.end(lost)
		if _, _, err := l.Nodes(); !errors.Is(err, lost) {
			t.Errorf("got %v once the cluster had gone", err)
		}
	})
}

func TestAClusterThatCannotWorkSaysWhy(t *testing.T) {
	withRig(t, three(), func(r *rig) {
		r.broken["a"], r.broken["b"] = true, true
		if _, err := r.lease(); !strings.Contains(fmt.Sprint(err), "no room on the disk") {
			t.Errorf("got %v", err)
		}
		clear(r.broken)
		if _, err := r.lease(); err != nil {
			t.Errorf("got %v once it was mended", err)
		}
	})
	withRig(t, census{Machines: []machine{{ID: "head", Head: true}}}, func(r *rig) {
		if _, err := r.lease(); !strings.Contains(fmt.Sprint(err), "has a CPU or a GPU") {
			t.Errorf("got %v", err)
		}
	})
}

// However the autoscaler fills its room, it meets a request, and asking again and again makes it use all that room.
func TestRequestsCanBeMet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var c census
		c.Autoscaling.Most = 1 + random.IntN(8)
		for i := range 1 + random.IntN(3) {
			c.Autoscaling.Groups = append(c.Autoscaling.Groups, group{fmt.Sprint(i), random.IntN(5), resources{CPUs: float64(1 + random.IntN(16))}})
		}
		for have := 0.0; ; {
			request := c.attainable(resources{CPUs: 1000})
			groups, _ := c.room()
			if (request.CPUs > have) != (len(groups) > 0) {
				t.Fatalf("%+v: asked for %v", c, request)
			} else if len(groups) == 0 {
				break
			}
			for ; have < request.CPUs; groups, _ = c.room() {
				if len(groups) == 0 {
					t.Fatalf("%+v cannot give %v", c, request)
				}
				g := groups[random.IntN(len(groups))]
				c.Machines, have = append(c.Machines, machine{Group: g.Name, resources: g.resources}), have+g.CPUs
			}
		}
	}
}
