package storage

import (
	"context"
	"math"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// Fault is what happens to a store from one of its operations on. Each fails as a full disk does.
type Fault string

const (
	Refusal   Fault = "refusal"    // one operation fails
	LostReply Fault = "lost reply" // one operation is done, and then fails
	FullDisk  Fault = "full disk"  // no more bytes can be written
	Crash     Fault = "crash"      // nothing more is done, and the writer's process is gone
)

// Faulty is a store with a fault. It moves files in two steps, as S3 does.
type Faulty struct {
	Fault
	At int64 // the first operation to fail, from 1

	writable
	count atomic.Int64
}

// Struck reports whether the fault's turn came.
func (f *Faulty) Struck() bool { return f.count.Load() >= f.At }

// Begin is [Client.Begin] on the faulty store.
func (f *Faulty) Begin(ctx context.Context, c *Client, d Destination) (_ *Transaction, err error) {
	if f.writable, err = c.writableOf(d.Path); err != nil {
		return nil, err
	}
	// No process has this id, so that whatever the transaction leaves is taken for abandoned.
	id := strings.Replace(newWriterID(), "-"+strconv.Itoa(os.Getpid())+"-", "-"+strconv.Itoa(math.MaxInt32-3)+"-", 1)
	return begin(ctx, f, d, id)
}

func (f *Faulty) do(takesRoom bool, operation func() error) error {
	turn := f.count.Add(1)
	if turn == f.At && f.Fault == LostReply {
		_ = operation()
	}
	if turn == f.At && f.Fault != FullDisk || turn >= f.At && (f.Fault == Crash || f.Fault == FullDisk && takesRoom) {
		return syscall.ENOSPC
	}
	return operation()
}

func (f *Faulty) stat(ctx context.Context, path string) (file File, err error) {
	err = f.do(false, func() error { file, err = f.writable.stat(ctx, path); return err })
	return file, err
}

func (f *Faulty) walk(ctx context.Context, directory string) (files []File, err error) {
	err = f.do(false, func() error { files, err = f.writable.walk(ctx, directory); return err })
	return files, err
}

func (f *Faulty) open(ctx context.Context, file File) (Reader, error) {
	if err := f.do(false, func() error { return nil }); err != nil {
		return nil, err
	}
	return f.writable.open(ctx, file)
}

func (f *Faulty) createIfAbsent(ctx context.Context, path string, data []byte) error {
	return f.do(true, func() error { return f.writable.createIfAbsent(ctx, path, data) })
}

func (f *Faulty) remove(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		if err := f.do(false, func() error { return f.writable.remove(ctx, path) }); err != nil {
			return err
		}
	}
	return nil
}

func (f *Faulty) move(ctx context.Context, from File, to string) error {
	if from.Remote() {
		return f.do(true, func() error { return f.writable.move(ctx, from, to) })
	}
	data, err := os.ReadFile(from.Path)
	if err != nil {
		return err
	}
	w, err := f.create(ctx, to)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.(faultyWriter).Writer.Write(data); err != nil {
		return err
	}
	if err := w.Commit(); err != nil {
		return err
	}
	return f.remove(ctx, from.Path)
}

func (f *Faulty) create(ctx context.Context, path string) (Writer, error) {
	if err := f.do(true, func() error { return nil }); err != nil {
		return nil, err
	}
	w, err := f.writable.create(ctx, path)
	return faultyWriter{w, f}, err
}

type faultyWriter struct {
	Writer
	store *Faulty
}

func (w faultyWriter) Write(data []byte) (n int, err error) {
	err = w.store.do(true, func() error { n, err = w.Writer.Write(data); return err })
	return n, err
}

func (w faultyWriter) Commit() error {
	defer w.Abort()
	return w.store.do(true, w.Writer.Commit)
}
