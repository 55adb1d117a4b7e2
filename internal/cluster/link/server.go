package link

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
)

// Handlers answer the calls of those who hold the secret.
type Handlers struct {
	// Get sends chunks, which send borrows.
	Get func(ctx context.Context, ticket task.Ticket, send func([]byte) error) error
	// Converse is nil on a driver.
	Converse func(*Conversation) error
}

// Server is a Flight server.
type Server struct {
	Address string
	grpc    *grpc.Server
}

// Listen serves on a free port of the host.
func Listen(host string, c Credentials, handlers Handlers) (*Server, error) {
	if c.Secret == "" {
		return nil, errors.New("a cluster needs a secret")
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the cluster: %w", err)
	}
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessage), grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingEvery, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingEvery / 2, PermitWithoutStream: true}),
		grpc.StreamInterceptor(c.admit), grpc.WaitForHandlers(true),
	}
	if c.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(c.TLS)))
	}
	s := &Server{listener.Addr().String(), grpc.NewServer(options...)}
	flight.RegisterFlightServiceServer(s.grpc, service{handlers: handlers})
	go s.grpc.Serve(listener) //nolint:errcheck // it ends with Close, and callers see any other end
	return s, nil
}

// Close cancels all calls, and waits for them.
func (s *Server) Close() { s.grpc.Stop() }

func (c Credentials) admit(server any, call grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	shown := strings.Join(metadata.ValueFromIncomingContext(call.Context(), secretHeader), "")
	if subtle.ConstantTimeCompare([]byte(shown), []byte(c.header())) != 1 {
		return status.Error(codes.Unauthenticated, "the call does not have this cluster's secret")
	}
	return handle(server, call)
}

func (c Credentials) header() string { return "Bearer " + c.Secret }

type service struct {
	flight.UnimplementedFlightServiceServer
	handlers Handlers
}

func (s service) DoGet(encoded *flight.Ticket, out flight.FlightService_DoGetServer) error {
	var ticket task.Ticket
	if err := json.Unmarshal(encoded.Ticket, &ticket); err != nil {
		return err
	}
	return s.handlers.Get(out.Context(), ticket, func(chunk []byte) error { return out.Send(&flight.FlightData{DataBody: chunk}) })
}

func (s service) DoExchange(exchange flight.FlightService_DoExchangeServer) error {
	if s.handlers.Converse == nil {
		return s.UnimplementedFlightServiceServer.DoExchange(exchange)
	}
	return s.handlers.Converse(newConversation(exchange))
}
