//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// process is the command, running with a small memory limit and a spill directory of its own.
type process struct {
	*exec.Cmd
	stdout   io.ReadCloser
	stderr   strings.Builder
	spillDir string
	hung     <-chan struct{}
}

func start(t *testing.T, query string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute) // only turns a hang into a failure
	t.Cleanup(cancel)
	p := &process{spillDir: t.TempDir(), hung: ctx.Done()}
	p.Cmd = exec.CommandContext(ctx, os.Args[0], "sql", query, "--format", "csv", "--memory-limit", "8MiB", "--threads", "2", "--spill-dir", p.spillDir)
	p.Env, p.Stderr = append(os.Environ(), asCommand+"=1"), &p.stderr
	var err error
	if p.stdout, err = p.StdoutPipe(); err == nil {
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for !happened() {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.hung:
			t.Fatalf("there never was %s", what)
		}
	}
}

// spilling reports whether there is a spill file. One may be unlinked as soon as it is open, which Linux shows.
func (p *process) spilling() bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Process.Pid))
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, p.spillDir+"/") {
			return true
		}
	}
	files, _ := os.ReadDir(p.spillDir)
	return len(files) > 0
}

func (p *process) expectEnd(t *testing.T, status int, stderr string) {
	t.Helper()
	_ = p.Wait()
	if files, _ := os.ReadDir(p.spillDir); p.ProcessState.ExitCode() != status || p.stderr.String() != stderr || len(files) > 0 {
		t.Errorf("ended with %v, errors %q and the spill files %v", p.ProcessState, &p.stderr, files)
	}
}

func TestASignalDuringASpillingSortLeavesNoFile(t *testing.T) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("needs /proc to see the files that a process has open")
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		p := start(t, "SELECT * FROM range(1000000000000) ORDER BY range % 1000")
		p.await(t, "a spill file", p.spilling)
		_ = p.Process.Signal(signal)
		p.expectEnd(t, exitFailure, "tailrace: interrupted\n")
	}
}

func TestAReaderThatStops(t *testing.T) {
	for _, closes := range []bool{true, false} {
		p := start(t, "SELECT * FROM range(1000000) ORDER BY range % 1000")
		if header, err := bufio.NewReader(p.stdout).ReadString('\n'); header != "range\n" {
			t.Fatalf("read %q: %v", header, err)
		}
		if closes {
			_ = p.stdout.Close()
			p.expectEnd(t, 0, "")
		} else {
			_ = p.Process.Signal(os.Interrupt)
			p.expectEnd(t, exitFailure, "tailrace: interrupted\n")
		}
	}
}
