package link

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
)

// loopbackTLS returns the standard library's certificate for 127.0.0.1, and trusts it.
func loopbackTLS() *tls.Config {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return &tls.Config{Certificates: server.TLS.Certificates, RootCAs: roots}
}

func TestOnlyThoseWithTheSecretAreServed(t *testing.T) {
	const large = 5 << 20 // which is over gRPC's usual limit
	secure := loopbackTLS()
	for name, test := range map[string]struct {
		server, client Credentials
		served         bool
	}{
		"the secret":     {Credentials{Secret: "open"}, Credentials{Secret: "open"}, true},
		"another secret": {Credentials{Secret: "open"}, Credentials{Secret: "opem"}, false},
		"none":           {Credentials{Secret: "open"}, Credentials{}, false},
		"TLS":            {Credentials{"open", secure}, Credentials{"open", secure}, true},
		"TLS on one end": {Credentials{"open", secure}, Credentials{Secret: "open"}, false},
		"no trust":       {Credentials{"open", secure}, Credentials{"open", &tls.Config{RootCAs: x509.NewCertPool()}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			server, err := Listen("127.0.0.1", test.server, Handlers{
				Get: func(_ context.Context, ticket task.Ticket, send func([]byte) error) error {
					return send([]byte(strings.Repeat(ticket.Query, large)))
				},
				Converse: func(c *Conversation) error { return c.Send("hello") },
			})
			if err != nil {
				t.Fatal(err)
			}
			defer server.Close()
			client := &Client{Credentials: test.client}
			defer client.Close()

			next := client.Get(t.Context(), server.Address, task.Ticket{Query: "q"})
			chunk, err := next()
			if _, end := next(); test.served != (len(chunk) == large && errors.Is(end, io.EOF)) || test.served != (err == nil) {
				t.Errorf("got %d bytes, %v and %v", len(chunk), err, end)
			}
			var greeting string
			conversation, err := client.Converse(t.Context(), server.Address)
			if err == nil {
				err = conversation.Receive(&greeting)
			}
			if test.served != (greeting == "hello") {
				t.Errorf("got %q and %v", greeting, err)
			}
		})
	}
}
