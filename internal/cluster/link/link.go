// Package link carries a cluster's messages and rows over Arrow Flight.
//
// There are two calls. DoGet takes a ticket and streams chunks of frames, with gRPC's flow control as back-pressure.
// DoExchange is a query's conversation between its driver and one worker, in gob; when it ends, for whatever reason,
// so does the query on that worker. Every call must show the cluster's secret.
package link

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/gob"
	"math"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
)

// Credentials are the same on the driver and on all of its workers.
type Credentials struct {
	Secret string
	TLS    *tls.Config // or nil
}

const (
	secretHeader = "authorization"
	// A row of any size goes in one message.
	maxMessage = math.MaxInt32
	// streamWindow is what a stream may send ahead of its reader. It is fixed, as it is outside the memory limit.
	streamWindow, connectionWindow = 1 << 20, 64 << 20
	// A peer that does not answer a ping is taken for dead. The time is long, as one that is merely busy loses its work.
	pingEvery, pingTimeout = 10 * time.Second, 50 * time.Second
)

type stream interface {
	Context() context.Context
	Send(*flight.FlightData) error
	Recv() (*flight.FlightData, error)
}

// Conversation carries values both ways. Many goroutines may send while one receives.
type Conversation struct {
	stream  stream
	decoder *gob.Decoder

	sending sync.Mutex
	encoded bytes.Buffer
	encoder *gob.Encoder
}

func newConversation(s stream) *Conversation {
	c := &Conversation{stream: s, decoder: gob.NewDecoder(&bodies{stream: s})}
	c.encoder = gob.NewEncoder(&c.encoded)
	return c
}

// Context ends with the conversation.
func (c *Conversation) Context() context.Context { return c.stream.Context() }

// Send sends a value.
func (c *Conversation) Send(value any) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	defer c.encoded.Reset()
	if err := c.encoder.Encode(value); err != nil {
		return err
	}
	return c.stream.Send(&flight.FlightData{DataBody: c.encoded.Bytes()})
}

// Receive waits for the next value. It returns io.EOF once the other end has finished.
func (c *Conversation) Receive(value any) error { return c.decoder.Decode(value) }

// Finish says that the end that began the conversation has no more to send.
func (c *Conversation) Finish() error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.stream.(flight.FlightService_DoExchangeClient).CloseSend()
}

// bodies reads a stream's messages as one run of bytes.
type bodies struct {
	stream stream
	rest   []byte
}

func (b *bodies) Read(into []byte) (int, error) {
	if len(b.rest) == 0 {
		message, err := b.stream.Recv()
		if err != nil {
			return 0, err
		}
		b.rest = message.DataBody
	}
	n := copy(into, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}
