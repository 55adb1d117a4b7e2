package worker

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/cluster/link"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/physical"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// start returns a worker, and the orders that have a query write one file on it.
func start(t *testing.T) (*Worker, func(query string, file task.Attempt) task.Orders) {
	w, err := Start(Config{Host: "127.0.0.1", Secret: "open", Settings: engine.Settings{SpillDir: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	plan := &physical.Node{Op: &scan.Values{Rows: [][]types.Value{{types.StringValue("private")}}}, Columns: []expr.Column{{ID: 1, Type: types.String}}}
	stage, _ := json.Marshal(task.Stage{ID: 1, Tasks: 1, Fragments: []task.Fragment{{Plan: plan, Whole: true}}, Output: task.Output{Kind: task.Keep}})
	return w, func(query string, file task.Attempt) task.Orders {
		return task.Orders{
			Query:  &task.Query{ID: query, BatchRows: 10, Keyring: w.session.Storage().Keyring()},
			Stages: [][]byte{stage}, Starts: []task.Start{{Task: task.Task{Stage: 1}, Attempt: file, Threads: 1}},
		}
	}
}

// A reader has all its rows before the request that serves them has returned.
func TestAQueryOutlastsTheRequestsForItsFiles(t *testing.T) {
	w, writeFile := start(t)
	orders, reported := writeFile("only", 1), make(chan struct{})
	q := w.open(t.Context(), *orders.Query, func(task.Message) { close(reported) })
	if err := q.obey(orders); err != nil {
		t.Fatal(err)
	}
	<-reported
	_, release := q.read(task.Files{Attempts: []task.Attempt{1}, Partitions: task.Span{To: 1}})
	time.AfterFunc(50*time.Millisecond, release)
	q.close()
	if bytes := w.session.Pool().DiskUsed(); bytes != 0 {
		t.Errorf("the query ended with %d bytes on disk", bytes)
	}
}

func TestAFileIsServedOnlyToItsQueryAndEndsWithIt(t *testing.T) {
	w, writeFile := start(t)
	begin := func(id string, file task.Attempt) *link.Client {
		driver := &link.Client{Credentials: link.Credentials{Secret: "open"}}
		t.Cleanup(driver.Close)
		conversation, err := driver.Converse(t.Context(), w.Address())
		if err == nil {
			err = conversation.Send(writeFile(id, file))
		}
		var m task.Message
		if err != nil || conversation.Receive(&m) != nil || m.Report.Rows != 1 {
			t.Fatalf("got %+v and %v", m.Report, err)
		}
		return driver
	}
	first, second := begin("first", 1), begin("second", 2)
	for _, test := range []struct {
		query  string
		file   task.Attempt
		served bool
	}{{"first", 1, true}, {"second", 2, true}, {"second", 1, false}, {"third", 1, false}} {
		files := &task.Files{Attempts: []task.Attempt{test.file}, Partitions: task.Span{To: 1}}
		if chunk, err := second.Get(t.Context(), w.Address(), task.Ticket{Query: test.query, Files: files})(); strings.Contains(string(chunk), "private") != test.served {
			t.Errorf("%+v: got %q and %v", test, chunk, err)
		}
	}
	first.Close() // as when a driver dies
	second.Close()
	for deadline := time.Now().Add(time.Minute); w.session.Pool().DiskUsed() > 0; {
		if time.Now().After(deadline) {
			t.Fatal("the files are left")
		}
		time.Sleep(time.Millisecond)
	}
}
