//go:build linux

package cluster_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/clustertest"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/oracle"
)

const (
	workerLimit    = 32 << 20
	workerVariable = "TAILRACE_TEST_WORKER" // its spill directory
)

// TestAsWorker is the process of a worker, whose memory can then be measured.
func TestAsWorker(t *testing.T) {
	if os.Getenv(workerVariable) == "" {
		t.Skip("only another test runs this")
	}
	engine.LimitHeap(workerLimit)
	w, err := worker.Start(worker.Config{Host: "127.0.0.1", Secret: "open", Settings: engine.Settings{MemoryLimit: workerLimit, SpillDir: os.Getenv(workerVariable)}})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	fmt.Println(w.Address())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// processes is a fleet of workers in processes of their own.
type processes struct {
	*clustertest.Fleet
	nodes []cluster.Node
}

func (p *processes) Lease(context.Context) (cluster.Lease, error) { return p, nil }

func (p *processes) Nodes() ([]cluster.Node, <-chan struct{}, error) { return p.nodes, nil, nil }

func (p *processes) start(t *testing.T) {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestAsWorker")
	command.Env = append(os.Environ(), workerVariable+"="+t.TempDir())
	_, _ = command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	address, _ := bufio.NewReader(out).ReadString('\n')
	id := strconv.Itoa(command.Process.Pid)
	p.nodes = append(p.nodes, cluster.Node{ID: id, Name: id, Address: strings.TrimSpace(address), CPUs: 1, Memory: workerLimit})
}

func TestAThousandMapsByAThousandPartitionsKeepToTheLimit(t *testing.T) {
	oracle.Long(t)
	fleet := &processes{Fleet: clustertest.New(t, 0, worker.Config{})}
	for range 3 {
		fleet.start(t)
	}
	runner := cluster.NewRunner(cluster.Options{Fleet: fleet, Host: "127.0.0.1", Secret: "open"})
	defer runner.Close()
	// The optimizer would see that the sums need neither shuffle.
	b := &bench{T: t, Session: engine.NewSession(engine.Settings{NoOptimizer: true}), Fleet: fleet.Fleet}
	b.SetCluster(runner)

	const rows = 12_000_000
	maps := repartitioned(b.relation(fmt.Sprintf("SELECT i, sha256(i::VARCHAR) text FROM range(%d) t(i)", rows)), 1000)
	b.Register("shuffled", repartitioned(maps, 1000, "text"))
	b.expect("SELECT count(*), sum(i), sum(length(text)) FROM shuffled", fmt.Sprintf("%d,%d,%d", rows, rows*(rows-1)/2, 64*rows))
	each := b.last().Totals().BytesShuffled / 2
	if tasks := b.tasks(); !slices.Equal(tasks[1:], []int{1000, 1000, 1}) || each < 10*3*workerLimit {
		t.Errorf("%d bytes were shuffled, in stages of %v tasks", each, tasks)
	}
	for _, node := range fleet.nodes {
		status, _ := os.ReadFile("/proc/" + node.ID + "/status")
		peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
		if t.Logf("%d MiB shuffled, and %d MiB resident in a worker", each>>20, peak>>10); peak<<10 > workerLimit+workerLimit/4+48<<20 {
			t.Error("that is more than 1.25 times the limit plus 48 MiB")
		}
	}
}
