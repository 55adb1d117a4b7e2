package profile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

// diagnose names what takes most of a query's time.
func diagnose(p *Profile) *Bottleneck {
	if len(p.Operators) == 0 {
		return nil
	}
	// Planning is quicker than this unless it waits for storage, or has very many files to open.
	const slowPlanning = 100 * time.Millisecond
	switch {
	case p.Planning > max(p.Elapsed, slowPlanning):
		return &Bottleneck{
			Cause: SlowPlanning, Summary: fmt.Sprintf("planning, which lists files and reads their metadata, took %s", Duration(p.Planning)),
			Advice: "name the files more narrowly, or keep the data in fewer files or on a nearer server",
		}
	case p.ReaderShare > 0.5:
		return &Bottleneck{Cause: SlowReader, Summary: fmt.Sprintf("reading the result takes %s of the time", Percent(p.ReaderShare))}
	}
	top := slices.MaxFunc(p.Operators, func(a, b Operator) int { return cmp.Compare(a.Share, b.Share) })
	if top.Share == 0 {
		return nil
	}
	for _, rule := range []func(*Profile, *Operator) *Bottleneck{slowServer, slowFunction, skew, spill} {
		if b := rule(p, &top); b != nil {
			return b
		}
	}
	return compute(p, &top)
}

func blame(op *Operator, cause Cause, advice, format string, args ...any) *Bottleneck {
	return &Bottleneck{Operator: op.ID, Cause: cause, Advice: advice, Summary: fmt.Sprintf("#%d %s ", op.ID, op.Title()) + fmt.Sprintf(format, args...)}
}

func slowServer(_ *Profile, op *Operator) *Bottleneck {
	if op.Requests == 0 || op.Storage <= op.Busy()/2 {
		return nil
	}
	advice := "read fewer columns, filter on those that the files are sorted by, or run nearer to the data"
	if op.Kind == Call {
		advice = "raise the call's max_connections, if the server can take more"
	}
	if op.Retries > op.Requests/10 {
		advice = "the server fails or refuses many requests: send fewer at once"
	}
	return blame(op, SlowServer, advice, "takes %s of the time, waiting for a server (requests: %d, retries: %d)", Percent(op.Share), op.Requests, op.Retries)
}

func slowFunction(_ *Profile, op *Operator) *Bottleneck {
	if op.Kind != Call || op.Calls+op.Storage <= op.Busy()/2 {
		return nil
	}
	return blame(op, SlowFunction, "raise the function's concurrency, or filter rows before it",
		"takes %s of the time, in calls of %s a row", Percent(op.Share), Duration((op.Calls+op.Storage)/time.Duration(max(op.Rows, 1))))
}

// skewed reports whether one task gave most of the operator's rows and took most of its time. Time alone would
// blame a task that the system had only set aside.
func (op *Operator) skewed() bool {
	const fewestTasks = 4
	s := op.Spread
	return s.Tasks >= fewestTasks && s.MaxRows > op.Rows/2 && s.Max > s.Total/2
}

// skew looks below the slowest operator too, since that may only be taking the rows that a join gives.
func skew(p *Profile, op *Operator) *Bottleneck {
	const (
		advice      = "filter out the commonest keys, aggregate before the join, or join those keys apart"
		fewestPairs = 100_000
	)
	rows := op.Rows
	// A cluster's task may have one ID at two places, so the walk is bounded.
	for at, steps := op, 0; at != nil && len(at.Inputs) > 0 && steps < len(p.Operators); at, steps = p.Operator(at.Inputs[0]), steps+1 {
		switch rows = max(rows, at.Rows); {
		case at.Kind != Join:
		case at.HotKeyPairs > max(rows/3, fewestPairs):
			return blame(at, Skew, advice, "is skewed: one key has about %s pairs of rows, and the join gives %s", humanize.Comma(at.HotKeyPairs), humanize.Comma(at.Rows))
		case at.skewed() && at.Rows > rows/2 && at.Rows > fewestPairs:
			return blame(at, Skew, advice, "is skewed: one of its %d tasks gave %s of its rows, and took %s where the mean is %s",
				at.Spread.Tasks, Percent(float64(at.Spread.MaxRows)/float64(at.Rows)), Duration(at.Spread.Max), Duration(at.Spread.Mean()))
		}
	}
	return nil
}

// spill counts an operator's neighbours with it, since an aggregate spills through the exchange between its halves.
func spill(p *Profile, _ *Operator) *Bottleneck {
	most, involved := slices.MaxFunc(p.Operators, func(a, b Operator) int { return cmp.Compare(a.BytesSpilled, b.BytesSpilled) }), 0.0
	for _, op := range p.Operators {
		neighbour := most.Name == "Exchange" && (slices.Contains(op.Inputs, most.ID) || slices.Contains(most.Inputs, op.ID))
		if op.BytesSpilled > 0 || neighbour {
			involved += op.Share
		}
	}
	if most.BytesSpilled == 0 || involved < 1.0/3 {
		return nil
	}
	return blame(&most, Spill, "raise memory_limit (--memory-limit) from "+Bytes(p.MemoryLimit),
		"spilled %s to disk, and what spills takes %s of the time", Bytes(most.BytesSpilled), Percent(involved))
}

func compute(p *Profile, op *Operator) *Bottleneck {
	advice := ""
	// An estimate this far off may have led to a poor order of joins.
	const farOff = 100
	if op.Kind == Join && float64(op.Rows) > farOff*max(op.EstimatedRows, 1000) {
		advice = fmt.Sprintf("it gives %s rows where %s were expected: check that its keys are complete", humanize.Comma(op.Rows), op.Estimate())
	} else if op.Kind == Scan && op.Spread.Tasks > 0 && op.Spread.Tasks < p.Threads && op.CPU > time.Second {
		advice = fmt.Sprintf("it has %d splits for %d threads: write smaller row groups or more files", op.Spread.Tasks, p.Threads)
	}
	return blame(op, Compute, advice, "takes %s of the time, computing", Percent(op.Share))
}
