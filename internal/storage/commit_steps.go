package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
)

// parallelMoves hides the round trips of a remote store.
const parallelMoves = 16

// checkStaged fails unless all of a record's files are staged, for good.
func (j journal) checkStaged(ctx context.Context, r *record) error {
	all, _, err := j.read(ctx)
	if err != nil {
		return err
	}
	for i := range r.Added {
		if _, ok := all[j.stagedPath(r, i)]; !ok {
			return fmt.Errorf("the staged file %s has been removed: run the write again", j.stagedPath(r, i))
		}
	}
	return syncDirectories(j.path(journalName))
}

// add tries to commit a record, and reports whether it did. With an error, true means that it may have.
func (j journal) add(ctx context.Context, r *record) (bool, error) {
	data, err := json.Marshal(r)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return false, err
	}
	ctx = context.WithoutCancel(ctx)
	created := j.store.createIfAbsent(ctx, j.recordPath(r.generation), data)
	// Neither outcome is proof. A reply can be lost, and a name is free again once a later record is carried out.
	ours, err := j.holds(ctx, r)
	switch {
	case err != nil:
		return true, fmt.Errorf("%w (the write may have been committed, whole: read the directory to find out)", errors.Join(created, err))
	case ours:
		return true, nil
	}
	return false, ignoring(fs.ErrExist, created)
}

// holds reports whether a record is the pending one, or has been carried out.
func (j journal) holds(ctx context.Context, r *record) (bool, error) {
	_, last, err := j.read(ctx)
	if err != nil {
		return false, err
	}
	if last == (head{r.generation, true}) {
		if pending, err := j.load(ctx, r.generation); pending != nil || err != nil {
			return err == nil && pending.Writer == r.Writer, err
		}
	}
	_, err = j.store.stat(ctx, j.stagedPath(r, 0))
	return err != nil, ignoring(fs.ErrNotExist, err)
}

// finish carries out a record. Each step is on the disk before the next begins.
func (j journal) finish(ctx context.Context, r *record) error {
	if err := syncDirectories(j.path(journalName), j.dir); err != nil {
		return err
	}
	all, last, err := j.read(ctx)
	if err != nil || last != (head{r.generation, true}) {
		return err
	}
	if err := j.moveAdded(ctx, r, all); err != nil {
		if _, now, again := j.read(ctx); again == nil && now != last {
			return nil // another writer has finished it
		}
		return err
	}
	if err := j.removeReplaced(ctx, r); err != nil {
		return err
	}
	if err := j.leaveReceipt(ctx, r); err != nil {
		return err
	}
	emptied, err := j.store.create(ctx, j.recordPath(r.generation))
	if err != nil {
		return err
	}
	if err := emptied.Commit(); err != nil {
		return err
	}
	return j.removeEntries(ctx, all, func(file File) bool {
		generation := recordNumber(file.Path)
		return 0 < generation && generation < r.generation
	})
}

func (j journal) leaveReceipt(ctx context.Context, r *record) error {
	if r.Receipt == "" {
		return nil
	}
	if _, err := (ledger{j}).put(ctx, journalName+"/"+r.Receipt, r.Written); err != nil {
		return err
	}
	return syncDirectories(j.entryPath(path.Dir(r.Receipt)))
}

func (j journal) moveAdded(ctx context.Context, r *record, all entries) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelMoves)
	for i, name := range r.Added {
		group.Go(func() error {
			if staged, ok := all[j.stagedPath(r, i)]; ok {
				err := j.store.move(ctx, staged, j.path(name))
				if err == nil || !j.isGone(ctx, staged) { // if it is, another writer has moved it
					return err
				}
			}
			_, err := j.moved(ctx, r, name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return syncDirectories(j.directoriesOf(r.Added)...)
}

func (j journal) isGone(ctx context.Context, file File) bool {
	_, err := j.store.stat(ctx, file.Path)
	return errors.Is(err, fs.ErrNotExist)
}

// moved describes a file of a record that is no longer staged.
func (j journal) moved(ctx context.Context, r *record, name string) (File, error) {
	file, err := j.store.stat(ctx, j.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s of an unfinished write is lost: delete %s to keep the files that are left", name, j.recordPath(r.generation))
	}
	return file, err
}

func (j journal) removeReplaced(ctx context.Context, r *record) error {
	if len(r.Removed) == 0 {
		return nil
	}
	paths := make([]string, len(r.Removed))
	for i, name := range r.Removed {
		paths[i] = j.path(name)
	}
	if err := j.store.remove(ctx, paths...); err != nil {
		return err
	}
	directories := j.directoriesOf(r.Removed)
	removeIfEmpty(directories...)
	return syncDirectories(directories...)
}

// directoriesOf returns the directories that hold some files, and those above them up to the journal's, deepest first.
func (j journal) directoriesOf(names []string) (directories []string) {
	for _, name := range names {
		for name != "." {
			name = path.Dir(name)
			directories = append(directories, j.path(name))
		}
	}
	slices.Sort(directories)
	slices.Reverse(directories)
	return slices.Compact(directories)
}

// clearAbandoned removes the files of writers that died before they committed.
func (j journal) clearAbandoned(ctx context.Context) error {
	all, _, err := j.read(ctx)
	if err != nil {
		return err
	}
	abandoned := abandonedAmong(all)
	if len(abandoned) == 0 {
		return nil
	}
	// One of them may have committed just before it died.
	if _, _, err := j.contents(ctx); err != nil {
		return err
	}
	return j.removeEntries(ctx, all, func(file File) bool { return abandoned[writerOf(file.Path)] })
}

func (j journal) removeEntries(ctx context.Context, all entries, unwanted func(File) bool) error {
	var paths []string
	for name, file := range all {
		if unwanted(file) {
			paths = append(paths, name)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return j.store.remove(ctx, paths...)
}
