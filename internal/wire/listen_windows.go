package wire

import (
	"crypto/rand"
	"net"
	"os/user"

	"github.com/Microsoft/go-winio"
)

const pipeBuffer = 1 << 20

// Listen returns a listener that only this user can reach, and a function that removes all trace of it.
func Listen() (net.Listener, func(), error) {
	me, err := user.Current()
	if err != nil {
		return nil, nil, err
	}
	listener, err := winio.ListenPipe(`\\.\pipe\tailrace-`+rand.Text(), &winio.PipeConfig{
		SecurityDescriptor: "D:P(A;;GA;;;" + me.Uid + ")", // all access for this user, and nothing inherited
		InputBufferSize:    pipeBuffer,
		OutputBufferSize:   pipeBuffer,
	})
	return listener, func() { _ = listener.Close() }, err
}
