package profile

import (
	"context"
	"math"
	"runtime/pprof"
	"strconv"
)

// Meter is the counters of one operator. It is safe for concurrent use.
type Meter struct {
	recorder *Recorder
	labels   context.Context // for pprof

	// The rest is under the recorder's lock.
	op    Operator
	probe func() Counters
	stage *stage  // whose source it is
	load  float64 // busy time since the recorder last settled, as a part of each pipeline's workers
	keys  heavyKeys
	wall  float64
}

// Meter returns the meter of an operator. The first call for an ID lists the operator in the profile, as described.
func (r *Recorder) Meter(id int, describe func() Operator) *Meter {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.byID[id]
	if m == nil {
		op := describe()
		op.ID, op.Detail, op.EstimatedRows = id, clip(op.Detail, maxDetail), min(op.EstimatedRows, math.MaxFloat64)
		labels := pprof.Labels("query", strconv.FormatInt(r.query.ID, 10), "operator", op.Name, "operator_id", strconv.Itoa(op.ID))
		m = &Meter{recorder: r, op: op, labels: pprof.WithLabels(context.Background(), labels)}
		r.byID[op.ID], r.meters = m, append(r.meters, m)
	}
	return m
}

// Reader returns a meter for whoever reads the result, which is not listed among the operators.
func (r *Recorder) Reader() *Meter {
	if r == nil {
		return nil
	}
	return &r.reader
}

// Add counts something that the operator has done.
func (m *Meter) Add(c Counters) {
	if m == nil {
		return
	}
	m.recorder.mu.Lock()
	defer m.recorder.mu.Unlock()
	m.op.Add(c)
}

// Probe names a function that gives counters which are kept elsewhere. It is called under the recorder's lock.
func (m *Meter) Probe(probe func() Counters) {
	if m == nil {
		return
	}
	m.recorder.mu.Lock()
	defer m.recorder.mu.Unlock()
	if earlier := m.probe; earlier != nil {
		m.probe = func() Counters {
			c := earlier()
			c.Add(probe())
			return c
		}
	} else {
		m.probe = probe
	}
}
