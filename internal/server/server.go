// Package server is the engine behind the Python package: one session, served on a private socket.
//
// A connection carries one call, in the messages of package wire. The client sends {"call": name, ...}, and the
// server answers with any number of {"rows": true} and {"notice": kind, "payload": ...}, and then one {"done":
// true, "result": ...} or {"error": message, "kind": ..., "payload": ...}. Closing the connection cancels its
// call, and not reading it holds the query back.
//
// Python keeps its plans, and sends one whole with each call. The server keeps only what a plan cannot hold,
// such as rows and functions. Python knows each by a number, and releases it when no plan refers to it. Each
// process is a client with its own claims: a forked child starts with its parent's, and all of them end with it.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"runtime/debug"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/pyworker"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// Server serves one session.
type Server struct {
	session *engine.Session
	heap    *heap
	python  *pyworker.Pool
	env     environment
	runner  runner
	holdings
}

// A handler carries out a call, and returns its result.
type handler func(c *call) (any, error)

// handle returns the handler that reads the call's header as an A.
func handle[A any](f func(c *call, args A) (any, error)) handler {
	return func(c *call) (any, error) {
		var args A
		if err := json.Unmarshal(c.Header, &args); err != nil {
			return nil, err
		}
		return f(c, args)
	}
}

// families lists the handlers, by the names of their calls.
var families = []map[string]handler{queryCalls, planCalls, fileCalls, heldCalls, settingCalls, typeCalls, udfCalls, transformCalls, frameCalls, rayCalls}

// call is one request that is being served.
type call struct {
	*Server
	wire.Message
	client   int64
	ctx      context.Context // ends when the client hangs up
	conn     *wire.Conn
	incoming <-chan wire.Message // closed when the client hangs up
}

// Serve answers calls until ctx ends, and then waits for them to stop. It takes the process as its own: it
// follows Python's working directory and credentials, and calls limitHeap whenever the session's memory limit changes.
func Serve(ctx context.Context, listener net.Listener, session *engine.Session, limitHeap func(int64)) error {
	s := &Server{session: session, heap: newHeap(session.Pool(), limitHeap), python: pyworker.NewPool(session.Threads)}
	defer s.heap.stop()
	defer s.python.Close()
	defer s.runner.leave()
	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		connections.Go(func() { s.serve(ctx, conn) })
	}
}

func (s *Server) serve(ctx context.Context, stream net.Conn) {
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = stream.Close() })
	if socket, ok := stream.(*net.UnixConn); ok {
		_ = socket.SetWriteBuffer(messageBytes) // so that the next message is made while one is read
	}
	conn, incoming := wire.NewConn(stream), make(chan wire.Message)
	// Reading goes on during a call, as that is how a hang-up shows.
	reading.Go(func() {
		defer close(incoming)
		defer cancel()
		for ctx.Err() == nil {
			message, err := conn.Receive()
			if err != nil {
				return
			}
			select {
			case incoming <- message:
			case <-ctx.Done():
			}
		}
	})
	if message, ok := <-incoming; ok {
		(&call{Server: s, Message: message, ctx: ctx, conn: conn, incoming: incoming}).answer()
	}
}

// answer ignores failures to send, as they mean that nobody is listening.
func (c *call) answer() {
	c.ctx = wire.WithNotices(c.ctx, func(kind string, payload any) {
		_ = c.conn.Send(map[string]any{"notice": kind, "payload": payload})
	})
	var skipped skippedRows
	c.ctx = engine.WithBadRows(withTransformCounts(c.ctx), skipped.add)
	c.ctx = write.WithProgress(c.ctx, func(p write.Progress) {
		if p.Finished {
			wire.Notify(c.ctx, "warning", p.String())
		}
	})
	c.heap.calls.Add(1)
	result, err := c.dispatch()
	c.heap.calls.Add(-1)
	c.heap.changed()
	if len(skipped.files) > 0 {
		wire.Notify(c.ctx, "skipped", skipped.files)
	}
	if err == nil {
		err = c.conn.Send(map[string]any{"done": true, "result": result})
	}
	if err != nil {
		_ = c.conn.Send(c.describe(err))
	}
}

func (c *call) dispatch() (_ any, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error: %v\n%s", p, debug.Stack())
		}
	}()
	var head struct {
		Call, Directory string
		Client          int64
		Environment     map[string]string
	}
	if err := json.Unmarshal(c.Header, &head); err != nil {
		return nil, err
	}
	if c.client = head.Client; head.Directory != "" {
		_ = os.Chdir(head.Directory) // only a relative path needs it, and that will be reported as missing
	}
	if head.Environment != nil { // a worker that opens a file sends none
		c.env.follow(head.Environment, c.session.Storage().Reconnect)
	}
	for _, family := range families {
		if handler := family[head.Call]; handler != nil {
			return handler(c)
		}
	}
	return nil, fmt.Errorf("internal error: there is no call %q", head.Call)
}

// reword puts the remedies in a message as Python has them.
func (c *call) reword(message string) string {
	var args planned
	_ = json.Unmarshal(c.Header, &args) // a call with no plan has no SQL
	return daft.Reword(message, args.Plan.HasSQL())
}

// describe returns the reply that has Python raise err.
func (c *call) describe(err error) map[string]any {
	reply := map[string]any{"error": c.reword(storage.Redact(err.Error()))}
	if own, ok := errors.AsType[*wire.Error](err); ok {
		reply["kind"], reply["payload"] = own.Kind, own.Payload
	} else if errors.Is(err, fs.ErrNotExist) {
		reply["kind"] = "not_found"
	} else if errors.Is(err, fs.ErrPermission) {
		reply["kind"] = "permission"
	}
	return reply
}
