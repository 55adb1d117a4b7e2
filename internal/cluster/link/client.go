package link

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
)

// idleAfter is when a connection with no calls is closed, as its peer may have left the cluster.
const idleAfter = 5 * time.Minute

// Client calls any number of servers, over one connection to each. It is safe for concurrent use.
type Client struct {
	Credentials

	mu          sync.Mutex
	connections map[string]*grpc.ClientConn
}

func (c *Client) service(ctx context.Context, address string) (context.Context, flight.FlightServiceClient, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.connections[address] == nil {
		security := insecure.NewCredentials()
		if c.TLS != nil {
			security = credentials.NewTLS(c.TLS)
		}
		connection, err := grpc.NewClient("passthrough:///"+address,
			grpc.WithTransportCredentials(security), grpc.WithNoProxy(), grpc.WithIdleTimeout(idleAfter),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
			grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connectionWindow),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingTimeout}))
		if err != nil {
			return nil, nil, err
		}
		if c.connections == nil {
			c.connections = map[string]*grpc.ClientConn{}
		}
		c.connections[address] = connection
	}
	return metadata.AppendToOutgoingContext(ctx, secretHeader, c.header()), flight.NewFlightServiceClient(c.connections[address]), nil
}

// Chunks returns the next chunk each time that it is called, and io.EOF after the last.
type Chunks func() ([]byte, error)

// Get asks for a ticket's chunks. Cancel ctx if they are not read to their end.
func (c *Client) Get(ctx context.Context, address string, ticket task.Ticket) Chunks {
	var in flight.FlightService_DoGetClient
	encoded, err := json.Marshal(ticket)
	if err == nil {
		var service flight.FlightServiceClient
		if ctx, service, err = c.service(ctx, address); err == nil {
			in, err = service.DoGet(ctx, &flight.Ticket{Ticket: encoded})
		}
	}
	return func() ([]byte, error) {
		if err != nil {
			return nil, Plain(err)
		}
		message, err := in.Recv()
		return message.GetDataBody(), Plain(err)
	}
}

// Converse begins a conversation, which lasts as long as ctx.
func (c *Client) Converse(ctx context.Context, address string) (*Conversation, error) {
	ctx, service, err := c.service(ctx, address)
	if err != nil {
		return nil, err
	}
	exchange, err := service.DoExchange(ctx)
	if err != nil {
		return nil, Plain(err)
	}
	return newConversation(exchange), nil
}

// Close ends all calls.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, connection := range c.connections {
		_ = connection.Close()
	}
	clear(c.connections)
}

// Plain returns an error without gRPC's codes.
func Plain(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return errors.New(status.Convert(err).Message())
}
