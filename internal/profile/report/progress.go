package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// Bar is the progress of one stage. Its name is the user's text.
type Bar struct {
	Name     string  `json:"name"`
	Fraction float64 `json:"fraction"` // 0 if there is no telling
	Figures  string  `json:"figures"`
}

// MaxBars is how many stages are shown at once.
const MaxBars = 8

// Bars returns the stages that have started, and leaves out the earliest that have ended if they are too many.
func Bars(p *profile.Profile) []Bar {
	stages := slices.DeleteFunc(slices.Clone(p.Stages), func(s profile.Stage) bool { return s.Elapsed == 0 && !s.Ended })
	if len(stages) == 0 {
		return []Bar{{Name: string(p.State), Figures: seconds(p.Planning + p.Elapsed)}}
	}
	for len(stages) > MaxBars {
		drop := max(slices.IndexFunc(stages, func(s profile.Stage) bool { return s.Ended }), 0)
		stages = slices.Delete(stages, drop, drop+1)
	}
	bars := make([]Bar, len(stages))
	for i, s := range stages {
		figures := []string{count(float64(s.Rows)) + " rows"}
		if s.Bytes > 0 {
			figures = append(figures, profile.Bytes(s.Bytes))
		}
		switch {
		case s.Ended:
			figures = append(figures, "took "+profile.Duration(s.Elapsed.Round(time.Millisecond)))
		case s.Left > 0:
			figures = append(figures, count(s.Rate())+" rows/s", seconds(max(s.Left, time.Second))+" left")
		default:
			figures = append(figures, count(s.Rate())+" rows/s", "for "+seconds(s.Elapsed))
		}
		bars[i] = Bar{s.Name, s.Fraction, strings.Join(figures, ", ")}
	}
	return bars
}

func seconds(d time.Duration) string { return d.Round(time.Second).String() }

func count(n float64) string {
	if n < 1000 {
		return humanize.FtoaWithDigits(n, 1)
	}
	value, prefix := humanize.ComputeSI(n)
	return fmt.Sprintf("%.1f%s", value, prefix)
}
