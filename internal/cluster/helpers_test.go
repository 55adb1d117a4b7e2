package cluster_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/tailrace-engine/tailrace/internal/cluster"
	"github.com/tailrace-engine/tailrace/internal/cluster/clustertest"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/cluster/worker"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelError)
	goleak.VerifyTestMain(m)
}

// hook is told of each batch that a worker passes to one of the test's functions, which all give their argument
// unless it changes that.
type hook func(ctx context.Context, name, node string, values []int64) error

// The functions are see, which is cheap, call, which waits, and infer, which also needs a GPU.
func functionsOn(node string, current *atomic.Pointer[hook]) (all []function.Scalar) {
	for _, name := range []string{"see", "call", "infer"} {
		bound := function.Bound{
			Args: []types.Type{types.Int64}, Result: types.Int64,
			Properties: function.Properties{Strict: true, CanFail: true, Expensive: name != "see", Waits: name != "see"},
			NewKernel: func(ctx context.Context) function.Kernel {
				return func(result *vector.Vector, args []*vector.Vector) error {
					values := vector.Values[int64](result)[:result.Len]
					copy(values, vector.Values[int64](args[0]))
					if h := current.Load(); h != nil {
						return (*h)(ctx, name, node, values)
					}
					return nil
				}
			},
		}
		f := function.Scalar{Name: name, Bind: func([]function.Arg) (function.Bound, error) { return bound, nil }}
		if name == "infer" {
			f.Foreign = &function.Foreign{Pack: func() ([]byte, error) { return nil, nil }, GPUs: 1}
		}
		all = append(all, f)
	}
	return all
}

type library []function.Scalar

func (l library) Open([]task.Parcel) ([]function.Scalar, []function.Aggregate, func(), error) {
	return l, nil, func() {}, nil
}

// bench is a session on a cluster, in an empty directory.
type bench struct {
	*testing.T
	*engine.Session
	*clustertest.Fleet
	hook atomic.Pointer[hook]
}

func newBench(t *testing.T, nodes int, options cluster.Options, config worker.Config) *bench {
	t.Chdir(t.TempDir())
	b := &bench{T: t, Session: engine.NewSession(engine.Settings{SpillDir: t.TempDir()}), Fleet: clustertest.New(t, 0, config)}
	t.Cleanup(b.Session.Close)
	for _, f := range functionsOn("driver", &b.hook) {
		if err := b.RegisterFunction(f); err != nil {
			t.Fatal(err)
		}
	}
	for range nodes {
		b.addNode(1, 0)
	}
	b.SetCluster(b.Runner(options))
	return b
}

func threeNodes(t *testing.T) *bench { return newBench(t, 3, cluster.Options{}, worker.Config{}) }

func (b *bench) addNode(cpus int, gpus float64) string {
	return b.Add(cpus, gpus, func(name string, c *worker.Config) { c.Library = library(functionsOn(name, &b.hook)) })
}

func (b *bench) watch(h hook) { b.hook.Store(&h) }

func (b *bench) start(ctx context.Context, text string) (result *engine.Result, _ error) {
	statements, err := sql.Parse(text)
	for i := 0; i < len(statements) && err == nil; i++ {
		result, err = b.Execute(ctx, statements[i])
	}
	return result, err
}

// run returns a statement's rows, with commas between values and spaces between rows, or else its error.
func (b *bench) run(text string) string {
	b.Helper()
	before := b.Pool().Used()
	rows, err := b.rowsOf(b.Context(), text)
	if memory, disk := b.Held(); memory+disk != 0 || b.Pool().DiskUsed() != 0 || rows != nil && b.Pool().Used() != before {
		b.Errorf("%s left %d bytes of memory and %d of disk on workers, and %d on the driver", text, memory, disk, b.Pool().Used()-before)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(rows, " ")
}

func (b *bench) rowsOf(ctx context.Context, text string) (rows []string, _ error) {
	result, err := b.start(ctx, text)
	if err != nil || result.Batches == nil {
		return nil, err
	}
	for batch, err := range result.Batches {
		if err != nil {
			return nil, err
		}
		for row := range batch.Len {
			var values []string
			for _, column := range batch.Columns {
				values = append(values, column.Value(row).String())
			}
			rows = append(rows, strings.Join(values, ","))
		}
	}
	return rows, nil
}

func (b *bench) expect(text, want string) {
	b.Helper()
	if got := b.run(text); got != want {
		b.Errorf("%s\ngot  %.500s\nwant %.500s", text, got, want)
	}
}

// expectIn is expect for some words of the answer.
func (b *bench) expectIn(text string, words ...string) string {
	b.Helper()
	got := b.run(text)
	for _, word := range words {
		if !strings.Contains(got, word) {
			b.Errorf("%s\ngot %.3000s\nwant %q in it", text, got, word)
		}
	}
	return got
}

// last returns the profile of the latest query.
func (b *bench) last() *profile.Profile { return b.Queries().Get(b.Queries().List()[0].ID) }

// tasks returns how many tasks of each stage of the latest query were done.
func (b *bench) tasks() (done []int) {
	for _, s := range b.last().Stages {
		if s.Remote {
			done = append(done, s.Done)
		}
	}
	return done
}

func (b *bench) relation(query string) unbound.Relation {
	statements, err := sql.Parse(query)
	if err != nil {
		b.Fatal(err)
	}
	return statements[0].(*sql.Query).Relation
}

// repartitioned is what only a DataFrame can ask for.
func repartitioned(input unbound.Relation, count int, keys ...string) unbound.Relation {
	r := &unbound.Repartition{Input: input, Count: count}
	for _, key := range keys {
		r.Keys = append(r.Keys, &unbound.Column{Path: []unbound.Name{{Text: key}}})
	}
	return r
}
