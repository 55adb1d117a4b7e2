package tailrace

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/profile/report"
)

// Progress is how far a query has come.
type Progress struct {
	Elapsed time.Duration
	// Stages has those that have started or are known to follow. It is empty while the query is being planned.
	Stages []StageProgress
}

// StageProgress is how far one stage of a query has come. A stage is steps that run together, on the same rows.
type StageProgress struct {
	Name        string // for people; it may change
	Rows, Bytes int64  // that it has read
	Elapsed     time.Duration
	Fraction    float64       // from 0 to 1, and 0 if there is no telling
	Left        time.Duration // at its pace so far, or 0 if there is no telling
	Ended       bool
}

// WithProgress returns a context whose queries call report a few times a second, once they have run for a second.
// The calls for one query come one at a time from another goroutine, and are over when the query is.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return engine.Watch(ctx, engine.Watcher{Progress: func(p *profile.Profile) {
		progress := Progress{Elapsed: p.Planning + p.Elapsed}
		for _, s := range p.Stages {
			progress.Stages = append(progress.Stages, StageProgress{s.Name, s.Rows, s.Bytes, s.Elapsed, s.Fraction, s.Left, s.Ended})
		}
		report(progress)
	}})
}

// Profile is what each step of a query did.
type Profile struct{ profile *profile.Profile }

// WithProfile returns a context whose queries call report as they end, also if they fail.
func WithProfile(ctx context.Context, report func(Profile)) context.Context {
	return engine.Watch(ctx, engine.Watcher{Ended: func(p *profile.Profile) { report(Profile{p}) }})
}

// String returns the text of EXPLAIN ANALYZE. It is for people, and may change.
func (p Profile) String() string { return report.Text(p.orEmpty()) }

// MarshalJSON returns the JSON of EXPLAIN ANALYZE. A file with it can be opened in the dashboard.
func (p Profile) MarshalJSON() ([]byte, error) { return json.Marshal(p.orEmpty()) }

func (p Profile) orEmpty() *profile.Profile {
	if p.profile == nil {
		return &profile.Profile{Version: profile.Version}
	}
	return p.profile
}
