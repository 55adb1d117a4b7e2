package transform

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Counts says how often one column's cells were not as fitting had led an encoder to expect.
type Counts struct {
	Column  string `json:"column"`
	Unseen  int64  `json:"unseen"`  // categories or words
	Clamped int64  `json:"clamped"` // numbers outside every bin, which got the nearest
	Omitted int64  `json:"omitted"` // cells that made their rows be left out
}

// Add adds the counts of another worker.
func (c *Counts) Add(o Counts) {
	*c = Counts{o.Column, c.Unseen + o.Unseen, c.Clamped + o.Clamped, c.Omitted + o.Omitted}
}

// Any reports whether anything was counted.
func (c Counts) Any() bool { return c != Counts{Column: c.Column} }

func (c Counts) String() string {
	var parts []string
	add := func(count int64, one, many string) {
		if count > 0 {
			parts = append(parts, english.Plural(int(count), one, many))
		}
	}
	add(c.Unseen, "value was not seen in fitting", "values were not seen in fitting")
	add(c.Clamped, "number was outside the bins", "numbers were outside the bins")
	add(c.Omitted, "value made its row be omitted", "values made their rows be omitted")
	return fmt.Sprintf("column %q: %s", c.Column, strings.Join(parts, ", "))
}

type reportKey struct{}

// WithReport returns a context under which [Report] calls report.
func WithReport(ctx context.Context, report func(Counts)) context.Context {
	return context.WithValue(ctx, reportKey{}, report)
}

// Report gives the columns that counted anything to the context's function, or else to the log.
func Report(ctx context.Context, columns []Counts) {
	report, _ := ctx.Value(reportKey{}).(func(Counts))
	for _, c := range columns {
		switch {
		case !c.Any():
		case report != nil:
			report(c)
		default:
			slog.WarnContext(ctx, "tailrace: "+c.String())
		}
	}
}
