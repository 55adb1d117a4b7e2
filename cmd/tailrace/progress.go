package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/profile/report"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// bars is standard error with one statement's progress at its foot. It takes the bars away for whatever is written to it.
type bars struct {
	stderr io.Writer

	mu          sync.Mutex
	shown, over bool
}

const (
	barWidth   = 16
	clearBelow = "\r\x1b[J"
)

// withProgress returns a context whose queries show their progress, if standard error is a terminal. They do not
// if the result goes down a pipe, whose other end may be drawing on the same terminal.
func withProgress(ctx context.Context, stdout, stderr io.Writer) (context.Context, *bars) {
	b := &bars{stderr: stderr}
	fd, ok := terminalOf(stderr)
	if !ok || os.Getenv("TERM") == "dumb" || isPipe(stdout) {
		return ctx, b
	}
	return engine.Watch(ctx, engine.Watcher{
		Progress: func(p *profile.Profile) { b.draw(fd, report.Bars(p)) },
		Ended:    func(*profile.Profile) { _, _ = b.Write(nil) },
	}), b
}

func isPipe(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// draw leaves the cursor at the top of the bars, so that one code clears them all.
func (b *bars) draw(fd int, all []report.Bar) {
	b.mu.Lock()
	defer b.mu.Unlock()
	width, height, err := term.GetSize(fd)
	if err != nil || width < 2 || height < 2 {
		width, height = 80, 24
	}
	if b.over {
		return
	}
	all = all[max(len(all)-height+1, 0):]
	var lines strings.Builder
	for _, bar := range all {
		lines.WriteString(barLine(bar, width-1) + "\n")
	}
	_, _ = fmt.Fprintf(b.stderr, "%s%s\x1b[%dA", clearBelow, &lines, len(all))
	b.shown = true
}

// barLine has the name last, since that is what can best be cut.
func barLine(bar report.Bar, room int) string {
	filled, percent := int(bar.Fraction*barWidth), ""
	if bar.Fraction > 0 {
		percent = fmt.Sprintf("%d%%", int(100*bar.Fraction))
	}
	name := strings.Join(strings.Fields(printer.Harmless(bar.Name)), " ")
	line := []rune(fmt.Sprintf("%s%s %4s %s  %s", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), percent, bar.Figures, name))
	if line = line[:min(len(line), room+1)]; printer.Width(string(line)) <= room {
		return string(line)
	}
	for printer.Width(string(line)) >= room {
		line = line[:len(line)-1]
	}
	return string(line) + "…"
}

func (b *bars) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.shown {
		b.shown = false
		_, _ = io.WriteString(b.stderr, clearBelow)
	}
	if len(p) == 0 {
		return 0, nil
	}
	return b.stderr.Write(p)
}

// stop takes the bars away for good.
func (b *bars) stop() {
	b.mu.Lock()
	b.over = true
	b.mu.Unlock()
	_, _ = b.Write(nil)
}

// until returns batches that stop the bars at the first, for rows that are printed on the terminal as they come.
func (b *bars) until(batches iter.Seq2[*vector.Batch, error]) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		for batch, err := range batches {
			if b.stop(); !yield(batch, err) {
				return
			}
		}
	}
}
