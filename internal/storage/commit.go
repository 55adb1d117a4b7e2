package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Mode says what a write does about data that is there already.
type Mode string

// The modes.
const (
	ErrorIfExists       Mode = "error"
	Append              Mode = "append"
	Overwrite           Mode = "overwrite"
	OverwritePartitions Mode = "overwrite_partitions" // only those that the write has rows for
)

// Modes returns the names of all modes.
func Modes() []string {
	return []string{string(ErrorIfExists), string(Append), string(Overwrite), string(OverwritePartitions)}
}

// Destination is a file or a directory to be written.
type Destination struct {
	Path    string
	OneFile bool
	Mode    Mode

	// The rest is for a directory.
	PartitionBy []string               // a column for each level of directories
	Extension   string                 // of the files to be written
	IsData      func(path string) bool // whether a file is in the same format as they
}

// Transaction writes files that appear all at once, or not at all. One goroutine calls its methods, and its
// errors leave it to the caller to name the destination.
//
// A directory's files are staged under hidden names. A record in the directory's [journal] then commits them,
// and after that they are moved into place and the files that they replace are removed.
type Transaction struct {
	Destination
	ctx     context.Context
	journal journal // for one file, only its store is used
	id      string
	files   []*Staged
	// tidy removes the directories that were made for the transaction, if they are empty.
	tidy func()
	// recorded is set while a record may name the staged files, which must then stay.
	recorded bool
	shared   bool // other processes stage parts of it

	// These are set for the commit of a [Checkpoint].
	receipt string
	check   func() error // asked after each plan, whose failure it may explain
}

// Staged is a file of a transaction, and may be written by another goroutine.
type Staged struct {
	// Path is set by the transaction's Commit, unless the file turns out not to be needed.
	Path string
	Size int64
	Rows int64 // counted by its writer

	name      string // within the journal
	writer    Writer // nil once the file is in the store
	alone     bool   // it is the destination itself, so closing must not show it yet
	partition string // its directory within the destination, with a final slash, or nothing
	isEmpty   bool
}

// Begin starts a transaction, which must end with Abort. It first finishes or clears what a crash left at
// the destination, and fails early if the mode would not allow the commit.
func (c *Client) Begin(ctx context.Context, d Destination) (*Transaction, error) {
	d.Path = Resolve(d.Path)
	store, err := c.writableOf(d.Path)
	if err != nil {
		return nil, err
	}
	return begin(ctx, store, d, newWriterID())
}

func begin(ctx context.Context, store writable, d Destination, id string) (*Transaction, error) {
	t := &Transaction{Destination: d, ctx: ctx, journal: newJournal(store, d.Path), id: id}
	if d.OneFile {
		t.tidy = tidier(parentOf(t.journal.dir))
		clearTemporaries(parentOf(t.journal.dir))
		return t, t.checkOneFile()
	}
	t.tidy = tidier(t.journal.path(journalName))
	if _, err := store.stat(ctx, d.Path); err == nil {
		return nil, errors.New("it is a file, but only a name with a format's extension is written as one: remove it, or choose another path")
	}
	if _, err := t.plan(); err != nil {
		return nil, err
	}
	return t, t.journal.clearAbandoned(ctx)
}

func (t *Transaction) checkOneFile() error {
	if isLocalDirectory(t.Path) {
		return errors.New("it is a directory: end the path with / to write into it")
	}
	if t.Mode != ErrorIfExists {
		return nil
	}
	_, err := t.journal.store.stat(t.ctx, t.Path)
	if err == nil {
		return errors.New("the file exists: set mode to overwrite, or choose another path")
	}
	return ignoring(fs.ErrNotExist, err)
}

// Create starts the next file of the partition that has the given values.
func (t *Transaction) Create(values []types.Value) (*Staged, error) {
	partition, err := partitionPath(t.PartitionBy, values)
	if err != nil {
		return nil, err
	}
	return t.create(&Staged{partition: partition})
}

// CreateEmpty starts a file that has only a schema, for a transaction that has no other. A directory keeps
// such a file only for as long as it has no data.
func (t *Transaction) CreateEmpty() (*Staged, error) { return t.create(&Staged{isEmpty: true}) }

func (t *Transaction) create(file *Staged) (_ *Staged, err error) {
	path := t.Path
	if file.alone = t.OneFile; !file.alone {
		file.name = stagedName(t.id, len(t.files))
		path = t.journal.entryPath(file.name)
	}
	if file.writer, err = t.journal.store.create(t.ctx, path); err != nil {
		return nil, err
	}
	t.files = append(t.files, file)
	return file, nil
}

// Write implements [io.Writer].
func (s *Staged) Write(data []byte) (int, error) {
	n, err := s.writer.Write(data)
	s.Size += int64(n)
	return n, err
}

// Close ends the file.
func (s *Staged) Close() error {
	if s.alone {
		return nil
	}
	err := s.writer.Commit()
	s.writer = nil
	return err
}

// IsEmpty reports whether no file has been created.
func (t *Transaction) IsEmpty() bool { return len(t.files) == 0 }

// Written is a file that has been committed.
type Written struct {
	Path       string
	Rows, Size int64
}

// Written returns the files that Commit has made appear.
func (t *Transaction) Written() (files []Written) {
	for _, file := range t.files {
		if file.Path != "" {
			files = append(files, Written{file.Path, file.Rows, file.Size})
		}
	}
	return files
}

// Commit makes the files appear. All must have been closed.
func (t *Transaction) Commit() error {
	if t.OneFile {
		return t.commitOneFile()
	}
	r, err := t.record()
	if err != nil || r == nil {
		return err
	}
	// The write has happened, so it is too late to cancel it.
	if err := t.journal.finish(context.WithoutCancel(t.ctx), r); err != nil {
		return fmt.Errorf("%w (the write is committed and Tailrace reads it whole, but other programs "+
			"should not until the next write to the directory has put its files in place)", err)
	}
	return nil
}

func (t *Transaction) commitOneFile() error {
	if err := errors.Join(t.ctx.Err(), t.checkOneFile()); err != nil {
		return err
	}
	if err := t.files[0].writer.Commit(); err != nil {
		return err
	}
	t.files[0].Path = t.Path
	return syncDirectories(parentOf(t.journal.dir))
}

// record commits the transaction, and plans it anew whenever another gets in first. It returns nil if there
// is nothing to change.
func (t *Transaction) record() (*record, error) {
	for {
		r, err := t.plan()
		if t.check != nil {
			err = cmp.Or(t.check(), err)
		}
		if err != nil || len(r.Added) == 0 {
			return nil, err
		}
		if err := t.journal.checkStaged(t.ctx, r); err != nil {
			return nil, err
		}
		if t.recorded, err = t.journal.add(t.ctx, r); err != nil {
			return nil, err
		}
		if t.recorded {
			for i, name := range r.Added {
				t.files[i].Path = t.journal.path(name)
			}
			return r, nil
		}
	}
}

// Abort discards the files, unless they are committed. What it cannot remove stays hidden until a later write does.
func (t *Transaction) Abort() {
	var staged []string
	for _, file := range t.files {
		if file.writer != nil {
			file.writer.Abort()
		}
		staged = append(staged, t.journal.entryPath(file.name))
	}
	if !t.OneFile && !t.recorded && len(staged) > 0 {
		_ = t.journal.store.remove(context.WithoutCancel(t.ctx), staged...)
	}
	if t.shared {
		t.clearParts()
	}
	t.tidy()
}

// ignoring returns err, unless it is of the harmless kind.
func ignoring(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
