package storage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
)

// abandonedAfter is how long a writer that cannot be asked may leave all its files untouched. If it was alive
// after all, its commit fails and changes nothing.
const abandonedAfter = 24 * time.Hour

// A temporary file is named temporaryPrefix + WRITER + ".tmp".
const temporaryPrefix = ".tailrace-"

// machine names the set of processes whose ids this one shares. Containers may share a host's name and not its ids.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%016x", xxh3.HashString(host+namespace))
})

// newWriterID returns MACHINE-PROCESS-RANDOM.
func newWriterID() string { return fmt.Sprintf("%s-%d-%.12s", machine(), os.Getpid(), rand.Text()) }

// writerOf returns the id in the name of a staged or temporary file, or nothing for any other file.
func writerOf(path string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(path), temporaryPrefix), ".")
	if strings.Count(id, "-") != 2 {
		return ""
	}
	return id
}

// abandonedAmong returns the writers of some files that will never commit them.
func abandonedAmong(files entries) map[string]bool {
	lastSeen := map[string]time.Time{}
	for name, file := range files {
		if id := writerOf(name); id != "" && !file.Modified.Before(lastSeen[id]) {
			lastSeen[id] = file.Modified
		}
	}
	abandoned := map[string]bool{}
	for id, seen := range lastSeen {
		if hasEnded(id) || time.Since(seen) > abandonedAfter {
			abandoned[id] = true
		}
	}
	return abandoned
}

// hasEnded reports whether a writer was a process of this machine that no longer runs.
func hasEnded(id string) bool {
	parts := strings.Split(id, "-")
	pid, err := strconv.Atoi(parts[1])
	if err != nil || parts[0] != machine() {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil { // only on Windows
		return !errors.Is(err, fs.ErrPermission)
	}
	defer process.Release() //nolint:errcheck // there is nothing to do about it
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func isTemporary(path string) bool { return strings.HasPrefix(filepath.Base(path), temporaryPrefix) }
