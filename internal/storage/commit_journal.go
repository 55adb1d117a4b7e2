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

	"github.com/tailrace-engine/tailrace/internal/version"
)

// journal is the hidden directory through which writes to a directory are made one at a time. It holds:
//
//	00000007      a record, named after its generation; emptied once it has been carried out
//	WRITER.12     a staged file, with no extension for a glob to match
//	job_ID/       the staged files of a [Checkpoint]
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
	// jobRecordVersion is that of a record that names its staged files.
	jobRecordVersion = 2
	// maxRecordBytes is room for millions of files.
	maxRecordBytes = 1 << 30
)

// record is one commit. Its names are relative to the directory.
type record struct {
	Version int
	Writer  string
	Added   []string // the i'th is the writer's i'th staged file
	Removed []string

	// A job's files have many writers, so Staged names them within the journal. Written is kept there as Receipt.
	Staged  []string  `json:",omitempty"`
	Written []Written `json:",omitempty"`
	Receipt string    `json:",omitempty"`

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

func (j journal) entryPath(name string) string { return j.path(journalName + "/" + name) }

func stagedName(writer string, i int) string { return fmt.Sprintf("%s.%d", writer, i) }

// stagedPath returns where the i'th file that a record adds was staged.
func (j journal) stagedPath(r *record, i int) string {
	if i < len(r.Staged) {
		return j.entryPath(r.Staged[i])
	}
	return j.entryPath(stagedName(r.Writer, i))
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

func (j journal) readFile(ctx context.Context, path string) ([]byte, error) {
	file, err := j.store.stat(ctx, path)
	if err != nil {
		return nil, err
	}
	return j.readAll(ctx, file)
}

func (j journal) readAll(ctx context.Context, file File) ([]byte, error) {
	reader, err := j.store.open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	return io.ReadAll(io.NewSectionReader(reader, 0, min(file.Size, maxRecordBytes)))
}

func (j journal) decode(ctx context.Context, file File, r *record) error {
	data, err := j.readAll(ctx, file)
	if err != nil {
		return err
	}
	switch err := json.Unmarshal(data, r); {
	case r.Version > jobRecordVersion:
		return version.TooNew("it", r.Version, jobRecordVersion)
	case err != nil:
		return err
	case r.Version < recordVersion:
		return errors.New("it has no version")
	}
	for _, name := range slices.Concat(r.Added, r.Removed, []string{r.Writer}) {
		if !isOfTable(name) {
			return fmt.Errorf("it names %q, which is not a file of the table", name)
		}
	}
	for _, name := range append(r.Staged, r.Receipt) {
		if name != "" && !filepath.IsLocal(name) {
			return fmt.Errorf("it names %q, which is not a staged file", name)
		}
	}
	return nil
}

func isOfTable(name string) bool {
	partition, base := path.Split(name)
	_, ok := partitionColumns(partition)
	return ok && filepath.IsLocal(name) && !isHidden(base, false, nil)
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
