package write_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

const (
	killVariable = "TAILRACE_TEST_KILL_AT"
	killOptions  = "MODE append, PARTITION_BY (k)"
	killThreads  = 2
)

// runUntilKilled is the job's process. It logs the rows that its model sees, and is killed at one of its steps.
func runUntilKilled(t *testing.T, at int64) {
	var steps atomic.Int64
	step := func() {
		if steps.Add(1) == at {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	}
	log, err := os.OpenFile("seen.log", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	s := session{t, engine.NewSession(engine.Settings{Threads: killThreads, BatchRows: 4, Storage: storage.Config{Faults: func(string) error {
		step()
		return nil
	}}})}
	s.defineModel(func(_ context.Context, id int64) (err error) {
		if id < 1000 {
			_, err = fmt.Fprintln(log, id)
			step()
		}
		return err
	})
	s.do("COPY " + mapped + " TO 'out' (CHECKPOINT 'ck', " + killOptions + ")")
}

func TestResumeAfterKills(t *testing.T) {
	if at, err := strconv.ParseInt(os.Getenv(killVariable), 10, 64); err == nil {
		runUntilKilled(t, at)
		return
	}
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s, random := newSession(t, engine.Settings{}), rand.New(rand.NewPCG(8, 50))
	s.makeInput(8)
	s.defineModel(func(context.Context, int64) error { return nil })
	const first = "COPY (SELECT -1::BIGINT AS id, 0 AS k, 0::BIGINT AS v) TO '%s' (" + killOptions + "); FROM '%[1]s'"
	old := s.do(fmt.Sprintf(first, "unbroken"))
	fresh := s.do("COPY " + mapped + " TO 'unbroken' (" + killOptions + "); FROM 'unbroken'")

	for kills := 0; kills < 50 && !t.Failed(); {
		_, _ = os.RemoveAll("out"), os.RemoveAll("ck")
		s.do(fmt.Sprintf(first, "out"))
		for committed := false; ; kills++ {
			done := recorded()
			_ = os.WriteFile("seen.log", nil, 0o600)
			job := exec.CommandContext(t.Context(), program, "-test.run=^TestResumeAfterKills$")
			job.Env = append(os.Environ(), fmt.Sprint(killVariable, "=", 1+random.IntN(130)))
			output, err := job.CombinedOutput()
			if len(output) > 0 && err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			s.expectOnlyInFlightLost(done)
			rows := s.do("FROM 'out'")
			if committed = committed || err == nil || rows != old; committed && rows != fresh {
				t.Fatalf("after %d kills the rows are %s", kills, rows)
			}
			if err == nil {
				break
			}
		}
		s.expectNothingStaged("out")
	}
}

// expectOnlyInFlightLost checks the rows that a run saw against the splits that were done before it.
func (s session) expectOnlyInFlightLost(before map[int]bool) {
	after, seen, lost := recorded(), map[int]bool{}, map[int]bool{}
	for text := range strings.FieldsSeq(s.contents("seen.log")) {
		id, _ := strconv.Atoi(text)
		if before[id/splitRows] || seen[id] {
			s.Fatalf("row %d is seen again", id)
		}
		if seen[id] = true; !after[id/splitRows] {
			lost[id/splitRows] = true
		}
	}
	if len(lost) > killThreads+1 {
		s.Fatalf("the splits %v are half done", lost)
	}
}
