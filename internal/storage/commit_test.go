package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// table is a directory that is partitioned by k. Each of its files holds a word, whose first letter is its partition.
type table struct {
	*testing.T
	client *storage.Client
	dir    string
}

func localTable(t *testing.T) table {
	return table{t, storage.NewClient(storage.Config{}), filepath.Join(t.TempDir(), "table")}
}

func (t table) destination(mode storage.Mode) storage.Destination {
	isData := func(path string) bool { return strings.HasSuffix(path, ".word") }
	return storage.Destination{Path: t.dir, Mode: mode, PartitionBy: []string{"k"}, Extension: ".word", IsData: isData}
}

func stageWords(transaction *storage.Transaction, words string) error {
	for word := range strings.FieldsSeq(words) {
		file, err := transaction.Create([]types.Value{types.StringValue(word[:1])}[:len(transaction.PartitionBy)])
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, word); err != nil {
			return err
		}
		if err := file.Close(); err != nil {
			return err
		}
	}
	return nil
}

func commitWords(words string) func(*storage.Transaction, error) error {
	return func(transaction *storage.Transaction, err error) error {
		if err != nil {
			return err
		}
		defer transaction.Abort()
		if err := stageWords(transaction, words); err != nil {
			return err
		}
		return transaction.Commit()
	}
}

func (t table) write(mode storage.Mode, words string) error {
	return commitWords(words)(t.client.Begin(t.Context(), t.destination(mode)))
}

func (t table) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read returns the words of the files that a pattern names, in order.
func (t table) read(pattern string) (string, error) {
	files, err := t.client.List(t.Context(), pattern)
	if err != nil {
		return "", err
	}
	return t.wordsOf(files)
}

func (t table) wordsOf(files []storage.File) (string, error) {
	var words []string
	for _, file := range files {
		reader, err := t.client.Open(t.Context(), file)
		if err != nil {
			return "", err
		}
		word := make([]byte, file.Size)
		_, err = reader.ReadAt(word, 0)
		if err = errors.Join(err, reader.Close()); err != nil {
			return "", err
		}
		words = append(words, string(word))
	}
	return strings.Join(words, " "), nil
}

func (t table) expect(pattern, want string) {
	t.Helper()
	if got, err := t.read(pattern); got != want || err != nil {
		t.Fatalf("%s holds %q (%v), want %q", pattern, got, err, want)
	}
}

func (t table) put(name, text string) {
	t.must(os.MkdirAll(filepath.Dir(filepath.Join(t.dir, name)), 0o777))
	t.must(os.WriteFile(filepath.Join(t.dir, name), []byte(text), 0o666))
}

// onDisk returns the files below the directory, hidden ones too.
func (t table) onDisk() (names []string) {
	t.must(fs.WalkDir(os.DirFS(t.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

const oldWords, newWords = "a1 a2 b1", "b3 b4 c3"

var modeOutcomes = map[storage.Mode]string{
	storage.Append:              "a1 a2 b1 b3 b4 c3",
	storage.Overwrite:           "b3 b4 c3",
	storage.OverwritePartitions: "a1 a2 b3 b4 c3",
}

func TestAFaultAtEachStepLeavesTheOldDataOrTheNew(t *testing.T) {
	for mode, faults := range map[storage.Mode][]storage.Fault{
		storage.Append:              {storage.Crash},
		storage.Overwrite:           {storage.Crash},
		storage.OverwritePartitions: {storage.Refusal, storage.LostReply, storage.FullDisk, storage.Crash},
	} {
		for _, fault := range faults {
			t.Run(fmt.Sprint(mode, " ", fault), func(t *testing.T) {
				t.Parallel()
				for at := int64(1); localTable(t).survives(mode, &storage.Faulty{Fault: fault, At: at}); at++ {
					t.Log("survived at step", at)
				}
			})
		}
	}
}

func TestCommitsOnAnS3Server(t *testing.T) {
	bucket := storagetest.S3(t)
	client := storage.NewClient(bucket.Config)
	defer client.Close()
	for at := int64(1); (table{t, client, fmt.Sprintf("%s/crash%d/table", bucket.URL, at)}).survives(storage.OverwritePartitions, &storage.Faulty{Fault: storage.Crash, At: at}); at++ {
		t.Log("survived at step", at)
	}
	table{t, client, bucket.URL + "/shared"}.appendsAtOnce()
	bucket.Proxy.SetFaults(storagetest.Every(5, storagetest.LostReply))
	table{t, client, bucket.URL + "/lossy"}.survives(storage.Append, &storage.Faulty{At: 1000})
}

// survives checks a write through a faulty store and the next write, and reports whether the fault struck.
func (t table) survives(mode storage.Mode, faulty *storage.Faulty) bool {
	t.must(t.write(storage.ErrorIfExists, oldWords))
	failure := commitWords(newWords)(faulty.Begin(t.Context(), t.client, t.destination(mode)))
	got, err := t.read(t.dir)
	t.must(err)
	switch said := fmt.Sprint(failure); {
	case failure != nil && !faulty.Struck():
		t.Fatal(failure)
	case failure == nil, strings.Contains(said, "is committed"), strings.Contains(said, "may have been committed") && got != oldWords:
		t.expect(t.dir, modeOutcomes[mode])
	default:
		t.expect(t.dir, oldWords)
	}
	t.expect(t.dir+"/k=*/*.word", got)
	t.expect(filepath.ToSlash(t.dir)+"*/**/*.word", got)
	if got != oldWords {
		t.expect(t.dir+"/k=c", "c3")
	}
	listed, err := t.client.List(t.Context(), t.dir)
	t.must(err)

	t.must(t.write(storage.Append, "d5"))
	t.expect(t.dir, got+" d5")
	if words, err := t.wordsOf(listed); words != got {
		t.Fatalf("the files listed before the recovery hold %q (%v), want %q", words, err, got)
	}
	if !listed[0].Remote() && len(t.onDisk()) != len(listed)+2 {
		t.Fatalf("want only the files of %q, d5 and one record, but found %q", got, t.onDisk())
	}
	return faulty.Struck()
}

func TestAFaultAtEachStepLeavesOneFileWhole(t *testing.T) {
	for _, fault := range []storage.Fault{storage.Refusal, storage.FullDisk} {
		for at, struck := int64(1), true; struck; at++ {
			tb, faulty := localTable(t), &storage.Faulty{Fault: fault, At: at}
			tb.put("one.word", "old")
			d := storage.Destination{Path: filepath.Join(tb.dir, "one.word"), OneFile: true, Mode: storage.Overwrite}
			want := "new"
			if err := commitWords(want)(faulty.Begin(t.Context(), tb.client, d)); err != nil {
				want = "old"
			}
			tb.expect(d.Path, want)
			if struck = faulty.Struck(); struck != (want == "old") || len(tb.onDisk()) != 1 {
				t.Fatalf("%s at step %d: the file is %s, among %q", fault, at, want, tb.onDisk())
			}
		}
	}
}

func TestWritersAtOnceAllSucceed(t *testing.T) { localTable(t).appendsAtOnce() }

func (t table) appendsAtOnce() {
	var group errgroup.Group
	var want []string
	for writer := range 6 {
		words := fmt.Sprintf("a%d b%[1]d", writer)
		want = append(want, strings.Fields(words)...)
		group.Go(func() error { return errors.Join(t.write(storage.Append, words), t.write(storage.Append, words)) })
	}
	t.must(group.Wait())
	got, err := t.read(t.dir)
	t.must(err)
	if want = slices.Concat(want, want); !slices.Equal(slices.Sorted(strings.FieldsSeq(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("got %q, want %q in any order", got, want)
	}
}

func TestAReaderNeverListsAMix(t *testing.T) {
	tb := localTable(t)
	tb.must(tb.write(storage.Overwrite, "a b c d"))
	writers, ctx := errgroup.WithContext(t.Context())
	for _, words := range []string{"a b c d", "c d e f"} {
		writers.Go(func() (err error) {
			for i := 0; i < 40 && err == nil; i++ {
				err = tb.write(storage.Overwrite, words)
			}
			return err
		})
	}
	var reader errgroup.Group
	reader.Go(func() error {
		for ctx.Err() == nil {
			files, err := tb.client.List(t.Context(), tb.dir)
			if err != nil {
				return err
			}
			generation := func(i int) string { return filepath.Base(files[i].Path)[:len("part-00000001")] }
			if len(files) != 4 || generation(0) != generation(1) || generation(1) != generation(2) || generation(2) != generation(3) {
				return fmt.Errorf("listed %v", files)
			}
		}
		return nil
	})
	tb.must(errors.Join(writers.Wait(), reader.Wait()))
}

func TestAWriteSparesAnotherThatIsStaging(t *testing.T) {
	for mode, want := range map[storage.Mode]string{storage.Append: "a1 b2", storage.Overwrite: "a1", storage.ErrorIfExists: "b2"} {
		tb := localTable(t)
		slow, err := tb.client.Begin(t.Context(), tb.destination(mode))
		tb.must(err)
		tb.must(stageWords(slow, "a1"))
		tb.must(tb.write(storage.Overwrite, "b2"))
		if err := slow.Commit(); (err != nil) != (mode == storage.ErrorIfExists) {
			t.Errorf("%s: %v", mode, err)
		}
		slow.Abort()
		tb.expect(tb.dir, want)
	}
}

func TestAWriterThatWasTakenForDeadChangesNothing(t *testing.T) {
	tb := localTable(t)
	slow, err := tb.client.Begin(t.Context(), tb.destination(storage.Overwrite))
	tb.must(err)
	defer slow.Abort()
	tb.must(stageWords(slow, "a1"))
	tb.must(os.Chtimes(filepath.Join(tb.dir, tb.onDisk()[0]), time.Time{}, time.Now().Add(-25*time.Hour)))
	tb.must(tb.write(storage.Append, "b2"))
	if err := slow.Commit(); err == nil || !strings.Contains(err.Error(), "run the write again") {
		t.Errorf("got %v", err)
	}
	tb.expect(tb.dir, "b2")
}

func TestACancelledCommitLeavesNothing(t *testing.T) {
	tb := localTable(t)
	ctx, cancel := context.WithCancel(t.Context())
	transaction, err := tb.client.Begin(ctx, tb.destination(storage.Append))
	tb.must(err)
	tb.must(stageWords(transaction, "a1"))
	cancel()
	if err := transaction.Commit(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	transaction.Abort()
	if _, err := os.Stat(tb.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the directory is left, with %q", tb.onDisk())
	}
}

func TestFilesOfOtherPrograms(t *testing.T) {
	for _, c := range []struct {
		mode       storage.Mode
		name, want string // "kept", "removed", or part of an error
	}{
		{storage.Overwrite, "README.md", "kept"},
		{storage.Overwrite, "k=a/notes.txt", "kept"},
		{storage.Overwrite, "_SUCCESS", "kept"},
		{storage.Overwrite, ".backup/x.word", "kept"},
		{storage.Overwrite, "x.word", "removed"},
		{storage.Overwrite, "j=1/i=2/x.word", "removed"},
		{storage.Overwrite, "k=a/part-00000003-00000.csv", "removed"},
		{storage.Overwrite, "archive/x.word", "archive/x.word is not in a partition's directory"},
		{storage.OverwritePartitions, "k=%61/x.word", "removed"},
		{storage.OverwritePartitions, "k=b/x.word", "kept"},
		{storage.OverwritePartitions, "x.word", "partitioned by (), not (k)"},
		{storage.Append, "j=1/x.word", "partitioned by (j), not (k)"},
		{storage.Append, "k=a/part-00000003-00000.csv", "in another format"},
		{storage.ErrorIfExists, "README.md", "set mode to append, overwrite or overwrite_partitions"},
		{storage.ErrorIfExists, "_SUCCESS", "kept"},
		{storage.Append, ".tailrace/00000001", "cannot read the commit record"},
	} {
		tb := localTable(t)
		tb.put(c.name, "theirs")
		err := tb.write(c.mode, "a1")
		got := map[bool]string{true: "kept", false: "removed"}[slices.Contains(tb.onDisk(), c.name)]
		if err != nil && len(tb.onDisk()) == 1 {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s over %s: %s (%v), want %s", c.mode, c.name, got, err, c.want)
		}
	}
}

func TestARecordCannotReachOutsideItsDirectory(t *testing.T) {
	for _, name := range []string{"../kept.word", "k=a/../../kept.word", "/kept.word", "other/kept.word"} {
		tb := localTable(t)
		tb.put("../kept.word", "kept")
		tb.put(".tailrace/00000001", fmt.Sprintf(`{"Version": 1, "Writer": "w", "Removed": [%q]}`, name))
		if err := tb.write(storage.Append, "a1"); err == nil || !strings.Contains(err.Error(), "not a file of the table") {
			t.Errorf("%s: got %v", name, err)
		}
		tb.expect(filepath.Join(tb.dir, "../kept.word"), "kept")
	}
}

func TestPartitionsThatAFileSystemWouldConfuse(t *testing.T) {
	tb := localTable(t)
	tb.must(tb.write(storage.Append, "a1"))
	// Where case is ignored, this name exists already.
	if err := os.Symlink(".tailrace", filepath.Join(tb.dir, ".TAILRACE")); err != nil && !errors.Is(err, fs.ErrExist) {
		t.Skip(err)
	}
	if err := tb.write(storage.Append, "A2"); err == nil || !strings.Contains(err.Error(), "cannot keep k=A apart from k=a") {
		t.Errorf("got %v", err)
	}
	tb.expect(tb.dir, "a1")
}
