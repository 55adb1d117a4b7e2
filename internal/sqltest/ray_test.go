package sqltest

import (
	"context"
	"log"
	"os"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/cluster/ray"
	"github.com/tailrace-engine/tailrace/internal/engine"
)

var onRay engine.Cluster

// TestMain makes Ray the only variant if TAILRACE_RAY has a cluster's address, as python/tests/cluster gives it.
func TestMain(m *testing.M) {
	ray.ServeIfWorker(ray.Functions{})
	if address := os.Getenv("TAILRACE_RAY"); address != "" {
		cluster, err := ray.Attach(context.Background(), engine.NewSession(engine.Settings{}), ray.Options{Address: address})
		if err != nil {
			log.Fatal(err)
		}
		defer cluster.Close()
		onRay, variants = cluster.Runner, []variant{{name: "ray", onRay: true}}
	}
	m.Run()
}
