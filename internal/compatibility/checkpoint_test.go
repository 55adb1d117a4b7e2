package compatibility

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// The samples are of one job at each point where a crash may leave it. Its first split is bad.csv, which has 1, a bad
// row and 3, and its second is 4. The job is taken from the record, since a later release may plan the query otherwise.
func TestStoredCheckpoint(t *testing.T) {
	for _, point := range []string{"begun", "committed", "moved", "finished"} {
		t.Run(point, func(t *testing.T) {
			inSamples(t)
			t.Chdir("job-" + point)
			k, err := openCheckpoint(t)
			check(t, err)
			if point == "begun" {
				doSecondSplit(t, k)
			}
			files, finished, err := k.Finished(t.Context())
			if err != nil || !finished || len(files) != 2 {
				t.Fatalf("finished: %v, with %v and the error %v", finished, files, err)
			}
			expectRows(t, tailrace.SQL("SELECT n FROM 'out'"), "1; 3; 4")

			var bad format.BadRows
			check(t, k.Notes(t.Context(), bad.Restore))
			if all := bad.Skipped(); len(all) != 1 || all[0].Rows != 1 || all[0].First.File != "bad.csv" || all[0].First.Line != 3 || all[0].First.Column != "n" {
				t.Errorf("the bad rows are %+v", all)
			}

			edit(t, "checkpoint/job", `{"Version":1,`, `{"Version":9,"Checksum":0,`)
			_, err = openCheckpoint(t)
			expectRefusal(t, err, "job is of version 9")
		})
	}
}

func openCheckpoint(t *testing.T) (*storage.Checkpoint, error) {
	var record struct{ Content storage.Job }
	check(t, json.Unmarshal([]byte(read(t, "checkpoint/job")), &record))
	client := storage.NewClient(storage.Config{})
	t.Cleanup(client.Close)
	out := storage.Destination{Path: "out", Mode: storage.ErrorIfExists, Extension: ".csv", IsData: func(path string) bool { return strings.HasSuffix(path, ".csv") }}
	return client.Checkpoint(t.Context(), out, client, "checkpoint", record.Content)
}

func doSecondSplit(t *testing.T, k *storage.Checkpoint) {
	pending, err := k.Pending(t.Context())
	if err != nil || !slices.Equal(pending, []int{1}) {
		t.Fatalf("the splits %v are pending, with the error %v", pending, err)
	}
	transaction := k.Begin(t.Context())
	defer transaction.Abort()
	file, err := transaction.Create(nil)
	check(t, err)
	_, err = io.WriteString(file, "n\n4\n")
	check(t, err)
	check(t, file.Close())
	_, err = k.Record(1, transaction, nil)
	check(t, err)
	check(t, k.Commit(t.Context(), nil))
}
