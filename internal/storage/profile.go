package storage

import (
	"errors"
	"slices"
	"sync"
	"time"
)

// Access is endpoints and credentials for some reads and writes, in place of those of their session.
type Access struct {
	S3               S3Config
	HuggingFace      HuggingFaceConfig
	BearerToken      string
	Timeout, Backoff time.Duration
	Attempts         int
}

// profiles has a client for each [Access] that has been used. A plan holds only its number, which counts from 1.
type profiles struct {
	mu       sync.Mutex
	accesses []Access
	clients  []*Client
}

// Profile returns the number under which [Client.As] finds an access.
func (c *Client) Profile(a Access) int {
	p := c.profiles
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.accesses, a); i >= 0 {
		return i + 1
	}
	config := c.config
	config.S3, config.HuggingFace, config.BearerToken = a.S3, a.HuggingFace, a.BearerToken
	config.Timeout, config.Backoff, config.Attempts = a.Timeout, a.Backoff, a.Attempts
	client := NewClient(config)
	client.profiles, client.profile, client.stdin = p, len(p.clients)+1, c.stdin
	p.accesses, p.clients = append(p.accesses, a), append(p.clients, client)
	return client.profile
}

// As returns the client of a profile, or c for 0. The files that it lists are read through it, whichever of the
// session's clients is asked.
func (c *Client) As(profile int) (*Client, error) {
	if profile == 0 {
		return c, nil
	}
	c.profiles.mu.Lock()
	defer c.profiles.mu.Unlock()
	if profile < 0 || profile > len(c.profiles.clients) {
		return nil, errors.New("its credentials are known only to the session that planned the query")
	}
	return c.profiles.clients[profile-1], nil
}

func (p *profiles) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, client := range p.clients {
		client.s3.close()
		client.web.close()
	}
}
