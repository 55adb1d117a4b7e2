package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster/schedule"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
)

var (
	errLeft   = errors.New("its node has left the cluster, or it has stopped")
	errNoNode = errors.New("the cluster has no node with CPUs")
)

// members is the workers of a job.
type members struct {
	peers    map[*schedule.Worker]*peer
	known    map[string]bool // the IDs of all that have ever joined
	lastLoss error
	stranded *time.Timer // runs while some stage has no worker
	talking  context.Context
	hangUp   context.CancelFunc
}

func (n Node) worker() *schedule.Worker {
	return &schedule.Worker{CPUs: n.CPUs, GPUs: n.GPUs, Memory: n.Memory}
}

// followFleet keeps the job's workers those of the fleet, and returns the first of them.
func (j *job) followFleet() []Node {
	j.peers, j.known = map[*schedule.Worker]*peer{}, map[string]bool{}
	j.talking, j.hangUp = context.WithCancel(context.WithoutCancel(j.ctx))
	nodes, changed := j.meet()
	j.running.Go(func() {
		for j.ctx.Err() == nil {
			select {
			case <-changed:
				_, changed = j.meet()
			case <-j.ctx.Done():
			}
		}
	})
	return nodes
}

func (j *job) meet() ([]Node, <-chan struct{}) {
	nodes, changed, err := j.lease.Nodes()
	if err != nil {
		j.fail(err)
	}
	j.update(func() {
		first := int(j.turn.Add(1)) // so that queries of one task do not all go to one node
		for i := range nodes {
			if node := nodes[(first+i)%len(nodes)]; !j.known[node.ID] {
				p := &peer{job: j, Node: node, worker: node.worker(), flights: map[task.Attempt]*flight{}, placed: map[int]int{}}
				j.known[node.ID], j.peers[p.worker] = true, p
				j.scheduler.Join(p.worker)
			}
		}
		for _, p := range j.peers {
			if !slices.ContainsFunc(nodes, func(n Node) bool { return n.ID == p.ID }) {
				j.lose(p, errLeft)
			}
		}
	})
	return nodes, changed
}

// lose takes a worker out of the job.
func (j *job) lose(p *peer, cause error) {
	if j.peers[p.worker] == nil {
		return
	}
	delete(j.peers, p.worker)
	if p.hangUp != nil {
		p.hangUp()
	}
	j.lastLoss = fmt.Errorf("lost the worker on %s (%s): %w", p.Name, p.Address, cause)
	ended, givenUp := j.scheduler.Leave(p.worker)
	for _, a := range ended {
		p.flights[a.ID].land(j.lastLoss)
	}
	if givenUp != nil {
		j.fail(fmt.Errorf("%d workers have been lost while they ran task %d of stage %d, which may be why: see if they run out of memory. At last, %w",
			schedule.MaxCrashes, givenUp.Number, givenUp.Stage.ID, j.lastLoss))
	}
}

// comebackTime is how long the fleet has to start a worker again when a stage has lost its last.
const comebackTime = 20 * time.Second

// askFleet says what the job needs, and fails it if some stage can never run.
func (j *job) askFleet() {
	cpus, gpus, homeless := j.scheduler.Need()
	need := Need{CPUs: cpus, GPUs: gpus}
	for _, p := range j.peers {
		if p.worker.IsNeeded() {
			need.Keep = append(need.Keep, p.ID)
		}
	}
	j.lease.Ask(need)
	switch loss := j.lastLoss; {
	case homeless == nil || j.lease.CanGrow(homeless.CPUs, homeless.GPUs):
		if j.stranded != nil {
			j.stranded.Stop()
			j.stranded = nil
		}
	case loss == nil:
		j.fail(lacking(homeless))
	case j.stranded == nil:
		j.stranded = time.AfterFunc(comebackTime, func() { j.fail(fmt.Errorf("%w, since the query %w", lacking(homeless), loss)) })
	}
}

func lacking(s *schedule.Stage) error {
	switch {
	case s.GPUs > 0:
		return fmt.Errorf("a function asks for gpus=%v, and no node of the cluster has that many", s.GPUs)
	case s.CPUs > 1:
		return fmt.Errorf("a function asks for cpus=%v, and no node of the cluster has that many", s.CPUs)
	}
	return errNoNode
}
