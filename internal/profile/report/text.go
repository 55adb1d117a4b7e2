// Package report turns profiles into text: the tree of EXPLAIN ANALYZE, and the figures of progress bars.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// Text draws a profile's plan with what each operator did, and ends with the bottleneck.
func Text(p *profile.Profile) string {
	var out strings.Builder
	if len(p.Operators) > 0 {
		drawOperator(&out, p, &p.Operators[0], "", "")
		out.WriteString("\n")
	}
	for _, bad := range p.BadRows {
		fmt.Fprintf(&out, "Bad rows: %s, first %s\n", humanize.Comma(bad.Rows), bad.First)
	}
	for _, f := range p.Failures {
		if f.Worker != "" {
			fmt.Fprintf(&out, "Failed task of stage %d on %s: %s\n", f.Stage, f.Worker, f.Error)
		}
	}
	if p.Error != "" {
		fmt.Fprintf(&out, "Error: %s\n", p.Error)
	}
	fmt.Fprintf(&out, "Rows: %s; planning: %s; running: %s; peak memory: %s of %s\n",
		humanize.Comma(p.Rows), profile.Duration(p.Planning), profile.Duration(p.Elapsed), profile.Bytes(p.PeakMemory), profile.Bytes(p.MemoryLimit))
	if b := p.Bottleneck; b != nil {
		if fmt.Fprintf(&out, "Bottleneck: %s\n", b.Summary); b.Advice != "" {
			fmt.Fprintf(&out, "Advice: %s\n", b.Advice)
		}
	}
	return out.String()
}

func drawOperator(out *strings.Builder, p *profile.Profile, op *profile.Operator, first, rest string) {
	fmt.Fprintf(out, "%s#%d %s\n", first, op.ID, strings.Join(strings.Fields(op.Name+" "+op.Detail), " "))
	margin := rest + "│    "
	if len(op.Inputs) == 0 {
		margin = rest + "     "
	}
	for _, line := range []facts{rowsAndTimes(op), sizes(op), spread(p, op)} {
		if len(line) > 0 {
			out.WriteString(margin + strings.Join(line, ", ") + "\n")
		}
	}
	for i, id := range op.Inputs {
		if i < len(op.Inputs)-1 {
			drawOperator(out, p, p.Operator(id), rest+"├─ ", rest+"│  ")
		} else {
			drawOperator(out, p, p.Operator(id), rest+"└─ ", rest+"   ")
		}
	}
}

// facts is the items of one line. Those that are zero are left out.
type facts []string

func (f facts) time(name string, d time.Duration) facts {
	if d == 0 {
		return f
	}
	return append(f, name+": "+profile.Duration(d))
}

func (f facts) number(name string, n int64, spell func(int64) string) facts {
	if n == 0 {
		return f
	}
	return append(f, name+": "+spell(n))
}

func rowsAndTimes(op *profile.Operator) facts {
	return facts{fmt.Sprintf("rows: %s (estimated %s)", humanize.Comma(op.Rows), op.Estimate()), "time: " + profile.Percent(op.Share)}.
		time("CPU", op.CPU).time("in calls", op.Calls).time("waiting for storage", op.Storage).
		time("waiting for input", op.Waiting).time("blocked on output", op.Blocked)
}

func sizes(op *profile.Operator) facts {
	return facts{}.number("peak memory", op.PeakMemory, profile.Bytes).
		number("read", op.BytesRead, profile.Bytes).number("pruned", op.BytesPruned, profile.Bytes).
		number("spilled", op.BytesSpilled, profile.Bytes).number("shuffled", op.BytesShuffled, profile.Bytes).
		number("requests", op.Requests, humanize.Comma).number("retries", op.Retries, humanize.Comma).number("bad rows", op.BadRows, humanize.Comma)
}

// spread is shown on a cluster, and in one process only where it is the trouble.
func spread(p *profile.Profile, op *profile.Operator) facts {
	s, b := op.Spread, p.Bottleneck
	if s.Tasks == 0 || !p.OnCluster() && (b == nil || b.Cause != profile.Skew || b.Operator != op.ID) {
		return nil
	}
	return facts{
		fmt.Sprintf("tasks: %d", s.Tasks), "shortest: " + profile.Duration(s.Min), "mean: " + profile.Duration(s.Mean()),
		"longest: " + profile.Duration(s.Max), "most rows: " + humanize.Comma(s.MaxRows),
	}
}
