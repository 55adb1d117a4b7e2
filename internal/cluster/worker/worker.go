// Package worker is the engine on a node of a cluster.
//
// A driver opens a conversation for each query. The worker runs the tasks that it is told to, each as a local plan in
// the worker's one memory pool, and keeps their files for other workers to fetch. All that belongs to a query ends
// with its conversation, so a driver that dies leaves nothing behind.
package worker

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/cluster/link"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/function"
)

// Config says how a worker runs.
type Config struct {
	Host, Secret string
	TLS          *tls.Config
	Settings     engine.Settings
	Library      Library // nil if there are only the built-in functions
	// Enter, if set, is called with the driver's working directory as each query starts.
	Enter func(dir string)
}

// Library gives a query the functions that are not built in, under their parcels' names.
type Library interface {
	Open(parcels []task.Parcel) (scalars []function.Scalar, aggregates []function.Aggregate, release func(), err error)
}

// Worker serves drivers and other workers.
type Worker struct {
	config  Config
	session *engine.Session
	server  *link.Server
	peers   *link.Client
	queries sync.Map // of *query, by ID
}

// Start returns a worker that is listening.
func Start(config Config) (_ *Worker, err error) {
	credentials := link.Credentials{Secret: config.Secret, TLS: config.TLS}
	w := &Worker{config: config, session: engine.NewSession(config.Settings), peers: &link.Client{Credentials: credentials}}
	if w.server, err = link.Listen(config.Host, credentials, link.Handlers{Get: w.get, Converse: w.converse}); err != nil {
		w.session.Close()
		return nil, err
	}
	return w, nil
}

// Address returns where the worker listens.
func (w *Worker) Address() string { return w.server.Address }

// MemoryLimit returns the size of the pool that its tasks share.
func (w *Worker) MemoryLimit() int64 { return w.session.Pool().Limit() }

// Session returns the engine that runs its tasks.
func (w *Worker) Session() *engine.Session { return w.session }

// Close ends all queries, and waits for their tasks.
func (w *Worker) Close() {
	w.server.Close()
	w.peers.Close()
	w.session.Close()
}

func (w *Worker) converse(driver *link.Conversation) error {
	var orders task.Orders
	if err := driver.Receive(&orders); err != nil || orders.Query == nil {
		return errors.Join(errors.New("expected a query"), err)
	}
	q := w.open(driver.Context(), *orders.Query, func(m task.Message) { _ = driver.Send(m) }) // Receive fails too
	w.queries.Store(q.ID, q)
	defer q.close()
	defer w.queries.CompareAndDelete(q.ID, q)
	for {
		if err := q.obey(orders); err != nil {
			return err
		}
		orders = task.Orders{}
		if err := driver.Receive(&orders); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

var errNoQuery = errors.New("the worker has no such query")

func (w *Worker) get(ctx context.Context, ticket task.Ticket, send func([]byte) error) error {
	found, ok := w.queries.Load(ticket.Query)
	if !ok {
		return errNoQuery
	}
	q := found.(*query)
	if ticket.Files == nil {
		return q.attach(ctx, ticket.Stream, send)
	}
	next, release := q.read(*ticket.Files)
	defer release()
	for {
		chunk, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = send(chunk)
		}
		if err != nil {
			return err
		}
	}
}
