package sqltest

import (
	"testing"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/clustertest"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/profile/report"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

func TestAProfileOnAClusterHasEachRowOnceAndTheSpreadOverTasks(t *testing.T) {
	settings := engine.Settings{Threads: 2, SpillDir: t.TempDir()}
	session := engine.NewSession(settings)
	defer session.Close()
	session.SetCluster(clustertest.New(t, 3, worker.Config{Settings: settings}).Runner(cluster.Options{Fine: true}))
	statements, err := sql.Parse("EXPLAIN ANALYZE SELECT a.i % 7, count(*) FROM range(300000) a(i) JOIN range(1000) b(j) ON a.i % 2000 = j GROUP BY 1")
	if err != nil {
		t.Fatal(err)
	}
	var p *profile.Profile
	result, err := session.Execute(engine.Watch(t.Context(), engine.Watcher{Ended: func(last *profile.Profile) { p = last }}), statements[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range result.Batches {
		if err != nil {
			t.Fatal(err)
		}
	}
	joins := 0
	for _, op := range p.Operators {
		if op.Kind == profile.Join && op.Rows == 150000 && op.Spread.Tasks > 1 && op.Spread.MaxRows < op.Rows {
			joins++
		}
	}
	if joins != 1 || p.Rows != 7 || !p.OnCluster() || p.Totals().BytesShuffled == 0 || p.Bottleneck == nil {
		t.Errorf("the join should give 150,000 rows in several tasks, and the query 7:\n%s", report.Text(p))
	}
}
