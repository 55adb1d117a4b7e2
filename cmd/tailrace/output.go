package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"syscall"

	"golang.org/x/term"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
)

func checkFormat(format string) error {
	if format != "table" && format != "csv" && format != "jsonl" {
		return fmt.Errorf("format %q is unknown: use table, csv or jsonl", format)
	}
	return nil
}

// printResult writes a result in a format. For a terminal, a table is made to fit and control characters are escaped.
func printResult(ctx context.Context, stdout io.Writer, format string, result *engine.Result) error {
	w, screen := io.Writer(interruptibleWriter{ctx, stdout}), math.MaxInt32
	if fd, ok := terminalOf(stdout); ok {
		w = printer.Terminal{Writer: w}
		if width, _, err := term.GetSize(fd); err == nil && width > 0 {
			screen = width
		}
	}
	switch {
	case format == "csv":
		return printer.CSV(w, result.Schema, result.Batches)
	case format == "jsonl":
		return printer.JSONLines(w, result.Schema, result.Batches)
	case result.IsPlan:
		return printer.Lines(w, result.Schema, result.Batches)
	}
	return printer.TableWithin(screen, w, result.Schema, result.Batches)
}

// terminalOf returns the descriptor of a stream that is a terminal.
func terminalOf(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// isClosedPipe reports whether the reader of our output has gone, as head does when it has seen enough.
func isClosedPipe(err error) bool {
	const windowsNoData = syscall.Errno(232) // ERROR_NO_DATA, and no error number anywhere else
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsNoData)
}

// interruptibleWriter gives up on a write when the context ends. A full pipe, as to a pager, would otherwise
// hold off Ctrl-C. The abandoned write ends with the process.
type interruptibleWriter struct {
	ctx context.Context
	w   io.Writer
}

func (w interruptibleWriter) Write(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = w.w.Write(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-w.ctx.Done():
		return 0, w.ctx.Err()
	}
}
