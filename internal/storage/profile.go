package storage

import (
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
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
	prefix   string // of tokens; random
}

// Profile returns the number under which [Client.As] finds an access.
func (c *Client) Profile(a Access) int {
	p := c.profiles
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.accesses, a); i >= 0 {
		return i + 1
	}
	return c.addProfile(a)
}

func (c Config) with(a Access) Config {
	c.S3, c.HuggingFace, c.BearerToken = a.S3, a.HuggingFace, a.BearerToken
	c.Timeout, c.Backoff, c.Attempts = a.Timeout, a.Backoff, a.Attempts
	return c
}

func (c *Client) addProfile(a Access) int {
	p, client := c.profiles, NewClient(c.config.with(a))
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

// Token returns a name for a profile that rows can hold. It means nothing to any other session.
func (c *Client) Token(profile int) string { return c.profiles.key() + strconv.Itoa(profile) }

// AsToken returns the client of the profile that a token names, or c if it is no token of this session's.
func (c *Client) AsToken(token string) (*Client, error) {
	number, ours := strings.CutPrefix(token, c.profiles.key())
	if profile, err := strconv.Atoi(number); ours && err == nil {
		return c.As(profile)
	}
	return c, nil
}

func (p *profiles) key() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.prefix == "" {
		p.prefix = rand.Text() + "-"
	}
	return p.prefix
}

func (p *profiles) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, client := range p.clients {
		client.s3.close()
		client.web.close()
	}
}
