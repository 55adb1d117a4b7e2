package tailrace

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/cluster/ray"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// Options configure a [Session]. Zero values are the defaults. No option changes the answer to a query.
type Options struct {
	// Threads is how many threads each query uses. The default is GOMAXPROCS.
	Threads int
	// MemoryLimit is how many bytes the session's queries share. What needs more spills
	// to disk. The default is 80% of the cgroup's or the machine's memory.
	MemoryLimit int64
	// SpillDir is where queries spill. The default is the system's temporary directory.
	SpillDir string
	// SpillLimit is how many bytes of disk the session's spill files may take together. The default is no limit.
	SpillLimit int64
	// S3 and HuggingFace say how to reach s3:// and hf:// paths.
	S3          S3Options
	HuggingFace HuggingFaceOptions
	// Ray names a cluster on which queries run. By default they run in this process.
	Ray RayOptions
}

// S3Options say how to reach S3, or a store that speaks its protocol. What is left empty comes from the AWS
// environment variables and files.
type S3Options struct {
	Endpoint, Region                           string
	AccessKeyID, SecretAccessKey, SessionToken string
	Anonymous                                  bool // send unsigned requests, as to a public bucket
}

// HuggingFaceOptions say how to reach the Hugging Face Hub. What is left empty comes from HF_ENDPOINT and HF_TOKEN.
type HuggingFaceOptions struct{ Endpoint, Token string }

// Session runs queries within one memory limit, and holds the names of tables, views and functions. It is
// safe for concurrent use. One that reads only local files keeps nothing open between queries, and need not be closed.
type Session struct {
	engine *engine.Session
	ray    *ray.Cluster // or nil
}

// NewSession returns a session with no names in it.
func NewSession(options Options) (*Session, error) {
	if options.Threads < 0 || options.Threads > engine.MaxThreads {
		return nil, fmt.Errorf("the number of threads must be from 0 to %d, but is %d", engine.MaxThreads, options.Threads)
	}
	if options.MemoryLimit < 0 {
		return nil, fmt.Errorf("the memory limit cannot be negative, but is %d", options.MemoryLimit)
	}
	if options.SpillLimit < 0 {
		return nil, fmt.Errorf("the spill limit cannot be negative, but is %d", options.SpillLimit)
	}
	settings := engine.Settings{Threads: options.Threads, MemoryLimit: options.MemoryLimit, SpillDir: options.SpillDir, SpillLimit: options.SpillLimit}
	s3, hub := options.S3, options.HuggingFace
	settings.Storage = storage.Config{
		S3: storage.S3Config{
			Endpoint: s3.Endpoint, Region: s3.Region, Anonymous: s3.Anonymous,
			AccessKeyID: s3.AccessKeyID, SecretAccessKey: s3.SecretAccessKey, SessionToken: s3.SessionToken,
		},
		HuggingFace: storage.HuggingFaceConfig{Endpoint: hub.Endpoint, Token: hub.Token}, TempDir: options.SpillDir,
	}
	s := &Session{engine: engine.NewSession(settings)}
	if err := s.attach(options.Ray); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close frees the rows of the session's CREATE TABLE statements, its idle connections,
// and its copy of standard input if it has read that. It stops its workers on a cluster.
func (s *Session) Close() {
	if s.ray != nil {
		s.ray.Close()
	}
	s.engine.Close()
}

var defaultSession = sync.OnceValue(func() *Session { return &Session{engine: engine.NewSession(engine.Settings{})} })

// DefaultSession returns the session that runs [SQL], and any DataFrame that belongs to no other.
func DefaultSession() *Session { return defaultSession() }

// SQL is [Session.SQL] in the default session.
func SQL(query string, args ...any) DataFrame { return DefaultSession().SQL(query, args...) }

// SQL returns the result of one query. Its names are looked up each time that it runs.
//
// The args are Go values, as [Lit] takes them, for the parameters $1, $2 and so on, or for each ? in turn. A
// [NamedArg] is for a parameter with a name. They stay values, and are never read as SQL.
func (s *Session) SQL(query string, args ...any) DataFrame {
	statements, err := parse(query, args)
	if err != nil {
		return failed(err)
	}
	if len(statements) == 1 {
		if query, ok := statements[0].(*sql.Query); ok {
			return DataFrame{session: s, relation: query.Relation}
		}
	}
	return failed(errors.New("SQL takes exactly one query: use Session.Exec for other statements, and DataFrame.Explain for a plan"))
}

// ReadParquet is short for ReadParquet(paths...).In(s).
func (s *Session) ReadParquet(paths ...string) DataFrame { return ReadParquet(paths...).In(s) }

// Exec runs statements that are separated by semicolons, such as CREATE TABLE and SET, up to the first that fails. It
// discards any rows that they give. The args are as in [Session.SQL], and serve the whole script.
func (s *Session) Exec(ctx context.Context, script string, args ...any) error {
	result, err := s.upToLast(ctx, script, args)
	if err != nil {
		return err
	}
	return discard(result)
}

// Register lets SQL read df as a view, in place of any with that name. DROP VIEW removes it.
func (s *Session) Register(name string, df DataFrame) error {
	if name == "" {
		return errors.New("a view needs a name")
	}
	df = df.In(s)
	if df.err == nil {
		s.engine.Register(name, df.relation, df.attachments...)
	}
	return df.err
}

// RegisterFunc lets SQL and [Call] reach f by its name, in place of any function registered under it before.
// The name cannot be that of a built-in function.
func (s *Session) RegisterFunc(f *Func) error {
	if f.err != nil {
		return f.err
	}
	return s.engine.RegisterFunction(f.scalar)
}
