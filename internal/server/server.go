// Package server is the engine behind the Python package: one session, served on a private socket.
//
// A connection carries one call at a time, in the messages of package wire. The client sends {"call": name,
// ...}, and the server answers with any number of {"rows": true} and {"notice": ...}, and then one {"done":
// true, "result": ...} or {"error": ...}. Closing the connection cancels its call, and not reading it holds the
// query back. Threads and forked children open connections of their own.
//
// Python keeps its plans, and sends one whole with each call. The server keeps only what a plan cannot hold,
// such as rows and functions. Python knows each by a number, and releases it when no plan refers to it.
package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// Server serves one session.
type Server struct {
	session *engine.Session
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
var families = []map[string]handler{queryCalls, heldCalls, typeCalls}

// call is one request that is being served.
type call struct {
	*Server
	wire.Message
	ctx      context.Context // ends when the client hangs up
	conn     *wire.Conn
	incoming <-chan wire.Message // closed when the client hangs up
}

// Serve answers calls until ctx ends, and then waits for them to stop and frees all that it holds.
func Serve(ctx context.Context, listener net.Listener, session *engine.Session) error {
	s := &Server{session: session}
	defer s.releaseAll()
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
	for message := range incoming {
		result, err := (&call{s, message, ctx, conn, incoming}).dispatch()
		reply := map[string]any{"done": true, "result": result}
		if err != nil {
			reply = map[string]any{"error": storage.Redact(err.Error())}
		}
		if conn.Send(reply, nil) != nil {
			return
		}
	}
}

func (c *call) dispatch() (any, error) {
	var head struct{ Call string }
	if err := json.Unmarshal(c.Header, &head); err != nil {
		return nil, err
	}
	for _, family := range families {
		if handler := family[head.Call]; handler != nil {
			return handler(c)
		}
	}
	return nil, fmt.Errorf("internal error: there is no call %q", head.Call)
}
