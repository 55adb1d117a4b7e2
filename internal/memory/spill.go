package memory

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"sync"
)

// SpillFile holds blocks that did not fit in the pool. The file is created by the first write, and is
// private to this process. It is safe for concurrent use.
type SpillFile struct {
	dir string

	mu       sync.Mutex
	file     *os.File
	size     int64
	unlinked bool
}

// Extent is a stretch of a spill file.
type Extent struct {
	offset   int64
	checksum uint32
}

// NewSpillFile returns an empty spill file in dir, or in the system's temporary directory if dir is empty.
func NewSpillFile(dir string) *SpillFile { return &SpillFile{dir: dir} }

// Write appends data.
func (f *SpillFile) Write(data []byte) (Extent, error) {
	offset, err := f.reserve(len(data))
	if err == nil {
		_, err = f.file.WriteAt(data, offset)
	}
	if err != nil {
		return Extent{}, fmt.Errorf("cannot spill to disk: %w: choose another --spill-dir, or raise --memory-limit", err)
	}
	return Extent{offset, crc32.ChecksumIEEE(data)}, nil
}

func (f *SpillFile) reserve(n int) (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		if err := f.create(); err != nil {
			return 0, err
		}
	}
	f.size += int64(n)
	return f.size - int64(n), nil
}

func (f *SpillFile) create() (err error) {
	if f.dir != "" {
		if err := os.MkdirAll(f.dir, 0o700); err != nil {
			return err
		}
	}
	if f.file, err = os.CreateTemp(f.dir, "tailrace-spill-"); err != nil {
		return err
	}
	// A file with no name vanishes however the process ends. Windows refuses, and waits for Close.
	f.unlinked = os.Remove(f.file.Name()) == nil
	return nil
}

// Read fills data, which has the length that was written.
func (f *SpillFile) Read(data []byte, extent Extent) error {
	_, err := f.file.ReadAt(data, extent.offset)
	if err == nil && crc32.ChecksumIEEE(data) != extent.checksum {
		err = errors.New("its checksum does not match")
	}
	if err != nil {
		return fmt.Errorf("cannot read back the spill file %s: %w", f.file.Name(), err)
	}
	return nil
}

// Close removes the file. Its contents are no longer wanted, so a failure to close is no error.
func (f *SpillFile) Close() {
	if f.file == nil {
		return
	}
	_ = f.file.Close()
	if !f.unlinked {
		_ = os.Remove(f.file.Name())
	}
}
