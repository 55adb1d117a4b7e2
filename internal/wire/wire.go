// Package wire is how the engine and Python talk: between a user's program and the server, and between the
// engine and the workers that run Python functions.
//
// A message is a JSON header and a body, after their lengths:
//
//	uint32 header length | uint64 body length | header | body     (little-endian)
//
// A body that holds rows is a whole Arrow IPC stream, so each message can be read on its own. Both ends are
// of the same release, which the greeting checks, so nothing here is a stored format.
package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
)

// Release is the version that both ends must have. The Python package has it in _wire.py.
const Release = "0.1.0"

// The limits on a message are far above a plan or a batch, and stop stray bytes from passing for a length.
const (
	maxHeader = 1 << 30
	maxBody   = 1 << 34
)

// Message is what was received.
type Message struct {
	Header json.RawMessage
	Body   []byte
}

// Conn carries messages. Many goroutines may send while one receives.
type Conn struct {
	reader  *bufio.Reader
	sending sync.Mutex
	writer  io.Writer
	spare   chan []byte // bodies to receive into
}

// NewConn returns a connection over a stream, which stays its caller's to close.
func NewConn(stream io.ReadWriter) *Conn {
	return &Conn{reader: bufio.NewReader(stream), writer: stream, spare: make(chan []byte, 2)}
}

// Send writes a message, with header as JSON and a body in any number of pieces.
func (c *Conn) Send(header any, body ...[]byte) error {
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	size := 0
	for _, piece := range body {
		size += len(piece)
	}
	head := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), uint64(size))
	pieces := append(net.Buffers{append(head, text...)}, body...)
	c.sending.Lock()
	defer c.sending.Unlock()
	_, err = pieces.WriteTo(c.writer)
	return err
}

// Receive reads the next message. It returns [io.EOF] if the stream has ended between two.
func (c *Conn) Receive() (Message, error) {
	var lengths [12]byte
	if _, err := io.ReadFull(c.reader, lengths[:]); err != nil {
		return Message{}, err
	}
	header, body := binary.LittleEndian.Uint32(lengths[:]), binary.LittleEndian.Uint64(lengths[4:])
	if header > maxHeader || body > maxBody {
		return Message{}, fmt.Errorf("a message with a header of %d bytes and a body of %d is over the limit", header, body)
	}
	m := Message{Header: make([]byte, header)}
	select {
	case m.Body = <-c.spare:
	default:
	}
	m.Body = slices.Grow(m.Body[:0], int(body))[:body]
	_, err := io.ReadFull(c.reader, m.Header)
	if err == nil {
		_, err = io.ReadFull(c.reader, m.Body)
	}
	return m, err
}

// Recycle lets a later message be received into a body that is no longer needed.
func (c *Conn) Recycle(body []byte) {
	select {
	case c.spare <- body:
	default:
	}
}
