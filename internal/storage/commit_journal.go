package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// journal is the hidden directory through which writes to a directory are made one at a time. It holds:
//
//	00000007      a record, named after its generation; emptied once it has been carried out
//	WRITER.12     a staged file, with no extension for a glob to match
//
// Only the highest record counts. A writer commits by creating the next, which only one can do, and it first
// carries out the one before if that is not empty. Carrying out a record twice, or from two processes at once,
// does no harm, so nobody waits for a lock or needs to know whether a record's writer is alive.
//
// The last record stays, so that a reader can tell that no write came between the start and end of its listing.
type journal struct {
	store writable
	dir   string // with forward slashes
}

const (
	journalName   = ".tailrace"
	recordVersion = 1
	// maxRecordBytes is room for millions of files.
	maxRecordBytes = 1 << 30
	// parallelMoves hides the round trips of a remote store.
	parallelMoves = 16
)

// record is one commit. Its names are relative to the directory.
type record struct {
	Version int
	Writer  string
	Added   []string // the i'th is the writer's i'th staged file
	Removed []string

	generation int
}

// head identifies the state of a journal. It is zero if there is no record.
type head struct {
	generation int
	pending    bool // the record has not been carried out
}

func newJournal(store writable, dir string) journal { return journal{store, slashed(dir)} }

// slashed returns a path in the one spelling in which paths are compared.
func slashed(name string) string {
	if schemeOf(name) != "" {
		return strings.TrimRight(name, "/")
	}
	return filepath.ToSlash(filepath.Clean(name))
}

func parentOf(dir string) string {
	if schemeOf(dir) != "" {
		return dir[:strings.LastIndexByte(dir, '/')]
	}
	return path.Dir(dir)
}

// relativeTo returns the rest of a slashed path after a slashed directory, or false if it is not beneath it.
func relativeTo(dir, name string) (string, bool) {
	if dir == "." {
		return name, true
	}
	return strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

func (j journal) path(name string) string {
	if schemeOf(j.dir) != "" {
		return j.dir + "/" + name
	}
	return filepath.Join(j.dir, name)
}

func (j journal) stagedPath(writer string, i int) string {
	return j.path(fmt.Sprintf("%s/%s.%d", journalName, writer, i))
}

func (j journal) recordPath(generation int) string {
	return j.path(fmt.Sprintf("%s/%0*d", journalName, generationDigits, generation))
}

// entries is the files in a journal at one time, by path.
type entries map[string]File

func (j journal) read(ctx context.Context) (entries, head, error) {
	files, err := j.store.walk(ctx, j.path(journalName))
	all, last := entries{}, head{}
	for _, file := range files {
		all[file.Path] = file
		if generation := recordNumber(file.Path); generation > last.generation {
			last = head{generation, file.Size > 0}
		}
	}
	return all, last, err
}

// recordNumber returns the generation of a record, or 0 for any other file of a journal.
func recordNumber(name string) int {
	generation, _ := strconv.Atoi(filepath.Base(name))
	return generation
}

// load returns a record, or nil if it has been carried out.
func (j journal) load(ctx context.Context, generation int) (*record, error) {
	file, err := j.store.stat(ctx, j.recordPath(generation))
	if err != nil || file.Size == 0 {
		return nil, ignoring(fs.ErrNotExist, err)
	}
	r := &record{generation: generation}
	if err = j.decode(ctx, file, r); err == nil {
		return r, nil
	}
	if _, now, again := j.read(ctx); again == nil && now != (head{generation, true}) {
		return nil, nil //nolint:nilnil // it was emptied while it was read
	}
	return nil, fmt.Errorf("cannot read the commit record %s: %w", file.Path, err)
}

func (j journal) decode(ctx context.Context, file File, r *record) error {
	reader, err := j.store.open(ctx, file)
	if err != nil {
		return err
	}
	defer reader.Close()
	data, err := io.ReadAll(io.NewSectionReader(reader, 0, min(file.Size, maxRecordBytes)))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, r); err != nil {
		return err
	}
	if r.Version != recordVersion {
		return fmt.Errorf("it is of version %d, and this build reads version %d", r.Version, recordVersion)
	}
	for _, name := range slices.Concat(r.Added, r.Removed, []string{r.Writer}) {
		partition, base := path.Split(name)
		if _, ok := partitionColumns(partition); !ok || !filepath.IsLocal(name) || isHidden(base, false, nil) {
			return fmt.Errorf("it names %q, which is not a file of the table", name)
		}
	}
	return nil
}

// contents carries out any pending record. It returns the last generation, and the sorted names of the
// directory's visible files as that left them.
func (j journal) contents(ctx context.Context) (generation int, names []string, err error) {
	_, before, err := j.read(ctx)
	for err == nil {
		var files []File
		if before.pending {
			err = j.recover(ctx, before.generation)
		} else {
			files, err = j.store.walk(ctx, j.path(""))
		}
		if err != nil {
			break
		}
		var after head
		if _, after, err = j.read(ctx); err == nil && after == before && !after.pending {
			return after.generation, j.visibleNames(files), nil
		}
		before = after
	}
	return 0, nil, err
}

func (j journal) visibleNames(files []File) (names []string) {
	isHiddenDirectory := func(name string) bool { return isHidden(name, true, nil) }
	for _, file := range files {
		name, _ := relativeTo(j.dir, filepath.ToSlash(file.Path))
		if dir, base := path.Split(name); !isHidden(base, false, nil) && !strings.HasSuffix(base, "_$folder$") && !slices.ContainsFunc(strings.Split(dir, "/"), isHiddenDirectory) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (j journal) recover(ctx context.Context, generation int) error {
	r, err := j.load(ctx, generation)
	if r == nil {
		return err
	}
	return j.finish(ctx, r)
}

// checkStaged fails unless all of a record's files are staged, for good.
func (j journal) checkStaged(ctx context.Context, r *record) error {
	all, _, err := j.read(ctx)
	if err != nil {
		return err
	}
	for i := range r.Added {
		if _, ok := all[j.stagedPath(r.Writer, i)]; !ok {
			return fmt.Errorf("the staged file %s has been removed: run the write again", j.stagedPath(r.Writer, i))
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
	_, err = j.store.stat(ctx, j.stagedPath(r.Writer, 0))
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

func (j journal) moveAdded(ctx context.Context, r *record, all entries) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelMoves)
	for i, name := range r.Added {
		group.Go(func() error {
			if staged, ok := all[j.stagedPath(r.Writer, i)]; ok {
				if err := j.store.move(ctx, staged, j.path(name)); !errors.Is(err, fs.ErrNotExist) {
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
