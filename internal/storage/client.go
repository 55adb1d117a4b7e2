package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// Config holds the endpoints and credentials of a session. The zero value takes them from the environment.
type Config struct {
	S3          S3Config
	HuggingFace HuggingFaceConfig
	BearerToken string `json:"-"` // for http:// and https://

	Timeout  time.Duration // how long a request may stall
	Backoff  time.Duration // the wait before the first retry
	Attempts int           // how many failures in a row end a request
	Stdin    io.Reader     // in place of the process's standard input
	TempDir  string        // for copies of streams, in place of the system's
	// Uploads counts the parts of files on their way to a store, and sends fewer at once when its share is small.
	Uploads *memory.Account

	// Faults, if set, is asked before a local file is opened, read, created, written or renamed, so that a test can
	// make that step fail.
	Faults func(step string) error
}

const (
	defaultTimeout = 30 * time.Second
	defaultBackoff = 200 * time.Millisecond
)

// Client reaches every kind of store. It is safe for concurrent use.
type Client struct {
	config  Config
	s3      *s3Store
	web     *web
	stdin   *stdin
	fetcher *fetcher

	profiles *profiles
	profile  int
}

// NewClient returns a client. It looks for no credentials and opens nothing until a store is first used.
func NewClient(config Config) *Client {
	config.Timeout, config.Backoff = cmp.Or(config.Timeout, defaultTimeout), cmp.Or(config.Backoff, defaultBackoff)
	if config.Uploads == nil {
		config.Uploads = memory.NewPool(math.MaxInt64).Account("upload")
	}
	if config.Stdin == nil {
		config.Stdin = os.Stdin
	}
	c := &Client{config: config, profiles: &profiles{}}
	c.fetcher = &fetcher{config: &c.config, requests: make(chan struct{}, maxRequests)}
	c.s3 = &s3Store{fetcher: c.fetcher, uploads: make(chan struct{}, maxUploads)}
	c.web = newWeb(c.fetcher)
	c.stdin = &stdin{config: &c.config, done: make(chan struct{})}
	return c
}

// Close frees the client's connections and temporary files.
func (c *Client) Close() {
	c.s3.close()
	c.web.close()
	c.stdin.close()
	c.profiles.close()
}

func (c *Client) backendOf(path string) (backend, error) {
	switch scheme := schemeOf(path); {
	case IsStdin(path):
		return c.stdin, nil
	case scheme == "" && c.config.Faults != nil:
		return failing{fail: c.config.Faults}, nil
	case scheme == "":
		return local{}, nil
	case scheme == "http" || scheme == "https":
		return c.web, nil
	case scheme == "file":
		return nil, errors.New("a file:// URL cannot name another machine: write file:///path")
	case scheme != "s3" && scheme != "hf":
		return nil, fmt.Errorf("%s:// is not supported: use a local path, s3://, http://, https:// or hf://", scheme)
	case redactURL(path)[len(scheme):] != path[len(scheme):]:
		return nil, errors.New("the path cannot hold credentials: give them in the environment or to the session")
	case scheme == "hf":
		return newHub(c.web), nil
	case objectAt(path).bucket == "" || IsGlob(objectAt(path).bucket):
		return nil, errors.New("write an S3 path as s3://BUCKET/key, with no wildcard in the bucket")
	}
	return c.s3, nil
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
	files, err := c.list(ctx, Resolve(pattern))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", redactURL(pattern), err)
	case len(files) == 0 && IsGlob(pattern):
		return nil, nothingThere(pattern + ": no file matches the pattern")
	case len(files) == 0:
		return nil, nothingThere(pattern + ": the directory has no data files")
	}
	for i := range files {
		files[i].Profile = c.profile
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), nil
}

// nothingThere is [fs.ErrNotExist] in other words.
type nothingThere string

func (e nothingThere) Error() string { return string(e) }
func (nothingThere) Unwrap() error   { return fs.ErrNotExist }

func (c *Client) list(ctx context.Context, pattern string) ([]File, error) {
	store, err := c.backendOf(pattern)
	if err != nil {
		return nil, err
	}
	if store, ok := store.(writable); ok {
		return listCommitted(ctx, store, pattern)
	}
	return store.list(ctx, pattern)
}

// Open opens a listed file, for as long as ctx lasts. Its errors leave it to the caller to name the file.
func (c *Client) Open(ctx context.Context, file File) (Reader, error) {
	c, err := c.As(file.Profile)
	if err != nil {
		return nil, err
	}
	store, err := c.backendOf(file.Path)
	if err != nil {
		return nil, err
	}
	if file, err = c.locate(ctx, file); err != nil {
		return nil, err
	}
	return store.open(ctx, file)
}

// Create starts a file, and the directories above it. Its errors leave it to the caller to name the file.
func (c *Client) Create(ctx context.Context, path string) (Writer, error) {
	path = Resolve(path)
	store, err := c.writableOf(path)
	if err != nil {
		return nil, err
	}
	return store.create(ctx, path)
}
