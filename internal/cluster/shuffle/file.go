// Package shuffle writes and reads the file of a map task.
//
// The file is a spill file, so it is private, counts against the disk quota, and vanishes with its process. It holds
// blocks of the row format as frames, in runs that are each sorted by partition, and then an index of the frames by
// partition. A worker keeps in memory only where the index's pages are, so a file costs it a few hundred bytes
// however many partitions there are. Frames go to their reader as they are on disk.
package shuffle

import (
	"cmp"
	"io"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// entry is where a frame is.
type entry struct {
	offset          int64
	size, partition uint32
}

// page is where some entries are.
type page struct {
	extent        memory.Extent
	entries, last uint32 // and the partition of the last
}

const (
	pageEntries = 128
	// chunkSize is about how much is sent at once.
	chunkSize = 256 << 10
)

// File is a map task's rows. It is safe for concurrent use, and is removed when the last who holds it lets go.
type File struct {
	data    *memory.SpillFile
	pages   []page
	holders atomic.Int64
}

func (f *File) writeIndex(entries []entry) error {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.partition, b.partition) })
	for entries := range slices.Chunk(entries, pageEntries) {
		extent, err := f.data.WriteRecords(vector.BytesOf(entries), len(vector.BytesOf(entries[:1])))
		if err != nil {
			return err
		}
		f.pages = append(f.pages, page{extent, uint32(len(entries)), entries[len(entries)-1].partition})
	}
	return nil
}

// Hold keeps the file until a matching Release. Whoever wrote it holds it already.
func (f *File) Hold() { f.holders.Add(1) }

// Release lets go of the file.
func (f *File) Release() {
	if f.holders.Add(-1) < 0 {
		f.data.Close()
	}
}

// Cursor reads some partitions of several files, one file after another.
type Cursor struct {
	Files      []*File
	Partitions task.Span

	started bool // with the first file
	pages   []page
	entries []entry
	loaded  [pageEntries]entry
	chunk   []byte
}

// Next returns the next chunk, which is valid until the next call, or io.EOF. A chunk is whole frames, with an
// end mark after each file's: see [CutAtEnd].
func (c *Cursor) Next() ([]byte, error) {
	if len(c.Files) == 0 {
		return nil, io.EOF
	}
	c.chunk = c.chunk[:0]
	for len(c.Files) > 0 && len(c.chunk) < chunkSize {
		if err := c.step(c.Files[0]); err != nil {
			return nil, err
		}
	}
	return c.chunk, nil
}

func (c *Cursor) step(f *File) error {
	switch {
	case !c.started:
		c.started, c.pages = true, f.pages[sort.Search(len(f.pages), func(i int) bool { return int(f.pages[i].last) >= c.Partitions.From }):]
	case len(c.entries) > 0:
		return c.readFrames(f)
	case len(c.pages) > 0:
		return c.readPage(f)
	default:
		c.chunk, c.Files, c.started = append(c.chunk, endMark...), c.Files[1:], false
	}
	return nil
}

func (c *Cursor) readPage(f *File) error {
	p := c.pages[0]
	if c.pages = c.pages[1:]; int(p.last) >= c.Partitions.To {
		c.pages = nil
	}
	entries := c.loaded[:p.entries]
	err := f.data.Read(vector.BytesOf(entries), p.extent)
	c.entries = slices.DeleteFunc(entries, func(e entry) bool { return int(e.partition) < c.Partitions.From || int(e.partition) >= c.Partitions.To })
	return err
}

// readFrames reads the next frame, and with it those that lie right behind it.
func (c *Cursor) readFrames(f *File) error {
	offset, size := c.entries[0].offset, 0
	for len(c.entries) > 0 && c.entries[0].offset == offset+int64(size) && (size == 0 || len(c.chunk)+size < chunkSize) {
		size, c.entries = size+int(c.entries[0].size), c.entries[1:]
	}
	start := len(c.chunk)
	c.chunk = slices.Grow(c.chunk, size+len(endMark)+memory.PackedSlack)[:start+size]
	_, err := f.data.ReadAt(c.chunk[start:], offset)
	return err
}
