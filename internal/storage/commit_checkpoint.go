package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Checkpoint is the record of a write that is made one split at a time, by any number of runs. Its location holds:
//
//	job          the [Job]
//	splits/12    the files of a finished split
//	finished     the files that were committed
//
// Each is created only if absent, so of two runs that do one split the first counts, and nobody holds a lock.
// The files wait in a subdirectory of the destination's [journal], and one record there commits them all. Whoever
// carries that out leaves a receipt in their place, which tells a later run of the commit until `finished` does.
//
// [Checkpoint.Begin], [Checkpoint.Has] and [Checkpoint.Record] are safe for concurrent use, also by other processes.
type Checkpoint struct {
	ledger      ledger
	destination Destination
	journal     journal
	header
}

type header struct {
	ID string
	// Staging depends on the location alone, so a job that is started over clears what the earlier one left.
	Staging string
	Job
}

const (
	jobName      = "job"
	finishedName = "finished"
)

func splitName(split int) string { return "splits/" + strconv.Itoa(split) }

type splitRecord struct {
	Job   string
	Split int
	Files []PartFile
	Notes []byte `json:",omitempty"`
}

// Checkpoint opens the record of a job that writes to a directory, or else starts one. The client of the location
// is keeper. It fails if the record is of another job.
func (c *Client) Checkpoint(ctx context.Context, d Destination, keeper *Client, location string, job Job) (*Checkpoint, error) {
	d.Path, location = Resolve(d.Path), Resolve(location)
	store, err := c.writableOf(d.Path)
	if err != nil {
		return nil, err
	}
	kept, err := keeper.writableOf(location)
	if err != nil {
		return nil, fmt.Errorf("the checkpoint %s: %w", Redact(location), err)
	}
	k := &Checkpoint{ledger: ledger{newJournal(kept, location)}, destination: d, journal: newJournal(store, d.Path)}
	found, err := k.ledger.get(ctx, jobName, &k.header)
	if err == nil && !found {
		err = k.start(ctx, job)
	}
	if err != nil {
		return nil, err
	}
	if !isPlainName(k.ID) || !isPlainName(k.Staging) {
		return nil, k.ledger.damaged(jobName)
	}
	if err := job.changeSince(k.Job); err != nil {
		return nil, fmt.Errorf("the checkpoint %s is of another job, as %w. Undo that to resume, or choose another checkpoint, or %s",
			k.ledger.dir, err, k.ledger.remedy())
	}
	return k, nil
}

func isPlainName(name string) bool { return name != "" && !strings.ContainsAny(name, `./\`) }

func (k *Checkpoint) start(ctx context.Context, job Job) error {
	location := absolute(k.ledger.dir)
	if rest, inside := relativeTo(absolute(k.journal.dir), location+"/"); inside && !isHidden(strings.Split(rest, "/")[0], true, nil) {
		return fmt.Errorf("the checkpoint %s would be among the data: keep it elsewhere, or start its name with _", k.ledger.dir)
	}
	if _, err := begin(ctx, k.journal.store, k.destination, newWriterID()); err != nil {
		// A run beside this one may have started the job and committed it since.
		if found, _ := k.ledger.get(ctx, jobName, &k.header); !found {
			return err
		}
		return nil
	}
	if schemeOf(location) == "" {
		host, _ := os.Hostname()
		location = host + location
	}
	k.header = header{rand.Text(), "job_" + checksum([]byte(location)), job}
	created, err := k.ledger.put(ctx, jobName, k.header)
	if err == nil && !created {
		k.header = header{}
		_, err = k.ledger.get(ctx, jobName, &k.header)
	}
	return cmp.Or(err, syncDirectories(k.ledger.dir, parentOf(k.ledger.dir)))
}

func absolute(dir string) string {
	if whole, err := filepath.Abs(dir); err == nil && schemeOf(dir) == "" {
		return filepath.ToSlash(whole)
	}
	return dir
}

func (k *Checkpoint) stagingPath() string { return k.journal.entryPath(k.Staging) }

func (k *Checkpoint) receipt() string { return k.Staging + "/receipt_" + k.ID }

// Pending returns the splits that are not finished. It fails if the files of the others are gone, or if the mode
// would not allow the commit.
func (k *Checkpoint) Pending(ctx context.Context) (pending []int, _ error) {
	if _, err := begin(ctx, k.journal.store, k.destination, newWriterID()); err != nil {
		return nil, err
	}
	clearTemporaries(k.ledger.dir)
	clearTemporaries(k.ledger.path("splits"))
	listed, err := k.ledger.store.walk(ctx, k.ledger.path("splits"))
	if err != nil {
		return nil, err
	}
	isListed := map[string]bool{}
	for _, file := range listed {
		isListed[filepath.Base(file.Path)] = true
	}
	var done []int
	for split := range k.Splits {
		if isListed[strconv.Itoa(split)] {
			done = append(done, split)
		} else {
			pending = append(pending, split)
		}
	}
	staged, _, err := k.journal.read(ctx)
	if err != nil {
		return nil, err
	}
	return pending, k.each(ctx, done, func(r splitRecord) error {
		for _, file := range r.Files {
			if name := k.journal.entryPath(file.Name); staged[name].Path == "" || staged[name].Size != file.Size {
				return fmt.Errorf("%s, which holds finished rows, has been removed or changed: %s", name, k.ledger.remedy())
			}
		}
		return nil
	})
}

// each reads the records of some splits, several at a time, and visits them in order.
func (k *Checkpoint) each(ctx context.Context, splits []int, visit func(splitRecord) error) error {
	for chunk := range slices.Chunk(splits, parallelMoves) {
		records := make([]splitRecord, len(chunk))
		var group errgroup.Group
		for i, split := range chunk {
			group.Go(func() error {
				_, err := k.ledger.get(ctx, splitName(split), &records[i])
				if err == nil && !k.isSound(records[i], split) {
					err = k.ledger.damaged(splitName(split))
				}
				return err
			})
		}
		err := group.Wait()
		for i := 0; i < len(records) && err == nil; i++ {
			err = visit(records[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *Checkpoint) isSound(r splitRecord, split int) bool {
	return r.Job == k.ID && r.Split == split && !slices.ContainsFunc(r.Files, func(file PartFile) bool {
		return path.Dir(file.Name) != k.Staging || !isOfTable(file.Partition+namePrefix)
	})
}

func (k *Checkpoint) allSplits() []int {
	splits := make([]int, k.Splits)
	for i := range splits {
		splits[i] = i
	}
	return splits
}

// Has reports whether a split is finished, as it may have been by another run.
func (k *Checkpoint) Has(ctx context.Context, split int) (bool, error) {
	_, err := k.ledger.store.stat(ctx, k.ledger.path(splitName(split)))
	return err == nil, ignoring(fs.ErrNotExist, err)
}

// Begin starts the files of one split. The transaction is given to [Checkpoint.Record] in place of being
// committed, and must end with Abort.
func (k *Checkpoint) Begin(ctx context.Context) *Transaction {
	// The id is no writer's, so the files are never taken for abandoned.
	return &Transaction{Destination: k.destination, ctx: ctx, journal: k.journal, id: k.Staging + "/rows_" + rand.Text(), tidy: func() {}}
}

// Record finishes a split with the closed files of a transaction, and with notes of the caller's. It reports false
// if another run has been quicker.
func (k *Checkpoint) Record(split int, t *Transaction, notes []byte) (bool, error) {
	r := splitRecord{Job: k.ID, Split: split, Files: t.partFiles(), Notes: notes}
	if err := syncDirectories(k.stagingPath(), k.journal.path(journalName), k.journal.dir); err != nil {
		return false, err
	}
	created, err := k.ledger.put(context.WithoutCancel(t.ctx), splitName(split), r) // the work is done, so it is worth keeping
	t.recorded = created || err != nil
	return created, err
}

// Notes visits the notes of each split that has any, in order. All splits must be finished.
func (k *Checkpoint) Notes(ctx context.Context, visit func([]byte) error) error {
	return k.each(ctx, k.allSplits(), func(r splitRecord) error {
		if len(r.Notes) == 0 {
			return nil
		}
		return visit(r.Notes)
	})
}

var errCommitted = errors.New("another run has committed the job")

// Commit makes the files of all splits appear. If there are none, it first calls stageEmpty.
func (k *Checkpoint) Commit(ctx context.Context, stageEmpty func(*Transaction) error) error {
	t, err := k.gather(ctx)
	if err != nil {
		return err
	}
	if t.IsEmpty() {
		defer t.Abort()
		if err := stageEmpty(t); err != nil {
			return err
		}
	}
	t.receipt, t.check = k.receipt(), func() error {
		_, isCommitted, err := k.committed(ctx)
		if isCommitted {
			return errCommitted
		}
		return err
	}
	if err := t.Commit(); err != nil || t.recorded {
		return ignoring(errCommitted, err)
	}
	_, err = k.ledger.put(ctx, finishedName, outcome{Job: k.ID}) // there was nothing to change
	return err
}

// gather returns a transaction that has the files of all splits.
func (k *Checkpoint) gather(ctx context.Context) (*Transaction, error) {
	t := k.Begin(ctx)
	return t, k.each(ctx, k.allSplits(), func(r splitRecord) error {
		for _, file := range r.Files {
			t.Adopt(file)
		}
		return nil
	})
}

// outcome is what a job has committed. Its paths are relative to the destination.
type outcome struct {
	Job   string
	Files []Written
}

// committed looks for the receipt first, since that is removed only after the ledger says the same.
func (k *Checkpoint) committed(ctx context.Context) (o outcome, found bool, err error) {
	if found, err = (ledger{k.journal}).get(ctx, journalName+"/"+k.receipt(), &o.Files); found || err != nil {
		return outcome{k.ID, o.Files}, found, err
	}
	if found, err = k.ledger.get(ctx, finishedName, &o); found && o.Job != k.ID {
		return o, false, k.ledger.damaged(finishedName)
	}
	return o, found, err
}

// Finished reports whether the job has been committed, and with which files. It completes a commit that was cut short.
func (k *Checkpoint) Finished(ctx context.Context) ([]Written, bool, error) {
	if _, _, err := k.journal.contents(ctx); err != nil {
		return nil, false, err
	}
	o, found, err := k.committed(ctx)
	if !found {
		return nil, false, err
	}
	if err := k.close(ctx, o); err != nil {
		return nil, false, fmt.Errorf("%w (the write is committed: run it again to finish its checkpoint)", err)
	}
	for i, file := range o.Files {
		o.Files[i].Path = k.journal.path(file.Path)
	}
	return o.Files, true, nil
}

// close notes that the job is committed, and removes the receipt and the files of splits that were cut short.
func (k *Checkpoint) close(ctx context.Context, o outcome) error {
	left, _, err := k.journal.read(ctx)
	if err != nil {
		return err
	}
	if _, err := k.ledger.store.stat(ctx, k.ledger.path(finishedName)); err != nil {
		if _, err := k.ledger.put(ctx, finishedName, o); err != nil {
			return err
		}
	}
	if err := syncDirectories(k.ledger.dir); err != nil {
		return err
	}
	defer removeIfEmpty(k.stagingPath())
	return k.journal.removeEntries(ctx, left, func(file File) bool { return parentOf(slashed(file.Path)) == slashed(k.stagingPath()) })
}
