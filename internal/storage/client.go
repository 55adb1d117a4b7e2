package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// Config holds the endpoints and credentials of a session. The zero value takes them from the environment.
type Config struct {
	S3 S3Config
}

// S3Config says how to reach S3. What is left empty comes from the environment and the AWS files.
type S3Config struct {
	Endpoint, Region                           string
	AccessKeyID, SecretAccessKey, SessionToken string
	Anonymous                                  bool // send unsigned requests
}

// Client reaches every kind of store. It is safe for concurrent use.
type Client struct {
	config Config
}

// NewClient returns a client. It does no work until a store is first used.
func NewClient(config Config) *Client { return &Client{config: config} }

// Close frees the client's connections and temporary files.
func (c *Client) Close() {}

func (c *Client) backendOf(path string) (backend, error) {
	if scheme := schemeOf(path); scheme != "" {
		return nil, fmt.Errorf("%s:// is not supported: copy the data to a local disk", scheme)
	}
	return local{}, nil
}

func (c *Client) writableOf(path string) (writable, error) {
	store, err := c.backendOf(path)
	if err != nil {
		return nil, err
	}
	if store, ok := store.(writable); ok {
		return store, nil
	}
	return nil, errors.New("only local disks and S3 can be written to")
}

// List returns the files that a path names, in sorted path order. The path is a file, a directory,
// which is searched to any depth, or a glob, in which ** crosses directories. Names that a search or a
// wildcard finds are left out if they start with "." or "_". Finding nothing is an error.
func (c *Client) List(ctx context.Context, pattern string) ([]File, error) {
	files, err := c.list(ctx, pattern)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", pattern, err)
	case len(files) == 0 && IsGlob(pattern):
		return nil, fmt.Errorf("%s: no file matches the pattern", pattern)
	case len(files) == 0:
		return nil, fmt.Errorf("%s: the directory has no data files", pattern)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), nil
}

func (c *Client) list(ctx context.Context, pattern string) ([]File, error) {
	store, err := c.backendOf(pattern)
	if err != nil {
		return nil, err
	}
	return store.list(ctx, pattern)
}

// Open opens a listed file, for as long as ctx lasts. Its errors leave it to the caller to name the file.
func (c *Client) Open(ctx context.Context, file File) (Reader, error) {
	store, err := c.backendOf(file.Path)
	if err != nil {
		return nil, err
	}
	return store.open(ctx, file)
}

// Create starts a file, and the directories above it. Its errors leave it to the caller to name the file.
func (c *Client) Create(ctx context.Context, path string) (Writer, error) {
	store, err := c.writableOf(path)
	if err != nil {
		return nil, err
	}
	return store.create(ctx, path)
}

// Prefetch reads ranges of a remote file into the account's memory, from where readers are served until
// release is called. For a local file it does nothing.
func (c *Client) Prefetch(context.Context, File, []Range, *memory.Account) (release func(), err error) {
	return func() {}, nil
}
