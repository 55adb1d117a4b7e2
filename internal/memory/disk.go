package memory

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"
)

// disk is where a pool's spill files go, and how much of it they take.
type disk struct {
	dir           atomic.Pointer[string]
	limit         atomic.Int64 // or 0
	used, written atomic.Int64
}

const spillPrefix = "tailrace-spill-"

// SetDisk says where new spill files go, and how many bytes all may take together. By default that is the
// system's temporary directory, and a limit of 0 is none.
func (p *Pool) SetDisk(dir string, limit int64) {
	p.disk.limit.Store(limit)
	if old := p.disk.dir.Swap(&dir); old == nil || *old != dir {
		sweep(cmp.Or(dir, os.TempDir()))
	}
}

// DiskUsed returns how many bytes the spill files take now.
func (p *Pool) DiskUsed() int64 { return p.disk.used.Load() }

// Spilled returns how many bytes were ever written to spill files.
func (p *Pool) Spilled() int64 { return p.disk.written.Load() }

// sweep removes the spill files that a crash has left. One that is in use comes to no harm: either the system
// refuses, or its owner was about to take its name away too.
func sweep(dir string) {
	listing, err := os.Open(dir)
	if err != nil {
		return
	}
	defer listing.Close() //nolint:errcheck // it is only read
	names, _ := listing.Readdirnames(0)
	for _, name := range names {
		if number, ok := strings.CutPrefix(name, spillPrefix); ok && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

// create makes a file that only this user can read.
func (d *disk) create() (*os.File, error) {
	dir := os.TempDir()
	if chosen := d.dir.Load(); chosen != nil {
		dir = cmp.Or(*chosen, dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, spillPrefix)
}

var errSpillLimit = errors.New("the spill limit is reached")

func (d *disk) take(n int64) error {
	if limit := d.limit.Load(); d.used.Add(n) > limit && limit > 0 {
		d.used.Add(-n)
		return errSpillLimit
	}
	d.written.Add(n)
	return nil
}

// explain adds the operator and the remedy to the reason why a write failed.
func (f *SpillFile) explain(err error) error {
	operator := f.account.name
	if errors.Is(err, errSpillLimit) {
		return fmt.Errorf("%s needs more disk than the spill limit of %s: raise --spill-limit or --memory-limit",
			operator, humanize.IBytes(uint64(f.account.pool.disk.limit.Load())))
	}
	return fmt.Errorf("%s cannot spill to disk: %w: choose another --spill-dir, or raise --memory-limit", operator, err)
}

const (
	diskPage = 4 << 10
	// Space goes back in lots of at least this size, since neighbours then go in one call.
	discardLot = 64 << 20
	// A hole costs about the same whatever its size, so a smaller one waits to grow, unless disk is short.
	minHole = 4 << 20
)

// stretch is the bytes of a file from one offset up to another.
type stretch struct{ from, to int64 }

// Discard says that some data will not be read again, so that its disk space can be given back.
func (f *SpillFile) Discard(data Extent) {
	pieces, _ := f.piecesOf(data) // if they cannot be found, their space goes back with the file
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, extent := range pieces {
		if extent.size == 0 {
			continue
		}
		f.discarded, f.pending = append(f.discarded, stretch{extent.offset, extent.offset + int64(extent.size)}), f.pending+int64(extent.size)
	}
	disk := &f.account.pool.disk
	if limit := disk.limit.Load(); limit > 0 && disk.used.Load() > limit/2 && f.pending >= limit/32 {
		f.giveBack(diskPage)
	} else if f.pending >= max(discardLot, f.size/32) {
		f.giveBack(minHole)
	}
}

func (f *SpillFile) giveBack(least int64) {
	slices.SortFunc(f.discarded, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	kept := f.discarded[:0]
	for rest := f.discarded; len(rest) > 0; {
		s := rest[0]
		for rest = rest[1:]; len(rest) > 0 && rest[0].from == s.to; rest = rest[1:] {
			s.to = rest[0].to
		}
		if from, to := (s.from+diskPage-1)&^(diskPage-1), s.to&^(diskPage-1); to-from < least {
			kept = append(kept, s)
		} else if punchHole(f.file, from, to-from) {
			f.held -= to - from
			f.account.pool.disk.used.Add(from - to)
		}
	}
	f.discarded, f.pending = kept, 0
}
