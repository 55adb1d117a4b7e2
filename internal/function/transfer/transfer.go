// Package transfer declares the functions that move whole files, and those of references to files.
//
// A function that reaches a store works on one row at a time, and its stage runs many of them at once: see
// [function.Batching.Apart]. It finds the session's storage client in its context. [Reaching] is what they all share.
package transfer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// DefaultConnections is how many files a call reaches at once.
const DefaultConnections = 32

const (
	maxConnections             = 1024
	defaultSeconds, maxSeconds = 300, 7 * 24 * 3600
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	return append([]function.Scalar{
		{Name: "download", Bind: bindDownload, Doc: function.Describe("download(url, option := value, ...)",
			"The contents of a local file, or of one in S3 or behind HTTP, as a BLOB.",
			"download('https://example.com/a.png', allow := 's3://pictures')",
			"error: download: https://example.com/a.png: the option allow does not list https://example.com"+hint)},
		{Name: "upload", Bind: bindUpload, Doc: function.Describe("upload(data, url, option := value, ...)",
			"Writes a BLOB or text to a file and gives its URL. If that ends in `/`, the file gets a random name there.",
			"upload('abc', 's3://pictures/a.txt', max_bytes := 2)",
			"error: upload: s3://pictures/a.txt: the file is larger than the limit of 2 bytes: raise max_bytes"+hint)},
	}, references()...)
}

const hint = " (on_error 'null' gives NULL for such rows)"

// Reaching is a call that reaches a file for each row.
type Reaching struct {
	Name        string
	Args        []types.Type // the first ones, which are not options
	Result      types.Type
	Concurrency int
	// Path is the argument that is a path or a reference.
	Path int
	// Row sets a row of the result, given arguments that are not NULL.
	Row func(ctx context.Context, result *vector.Vector, args []*vector.Vector, row int) error
}

// Bind returns the call with the given arguments, whose options may have on_error and rejects.
func (r Reaching) Bind(args []function.Arg, options *function.Options) (function.Bound, error) {
	rejects, hasRejects := options.Text("rejects")
	policies := []string{"raise", "null"}
	if hasRejects {
		policies = policies[1:]
	}
	nulls := options.Choice("on_error", policies...) == "null"
	if hasRejects && rejects == "" {
		options.Failf("option rejects takes the path of a file")
	}
	return function.Bound{
		Args: slices.Concat(r.Args, function.Types(args[len(r.Args):])), Result: r.Result,
		Properties:  function.Properties{CanFail: true, Expensive: true, Waits: true},
		Concurrency: r.Concurrency, Batching: function.Batching{Least: 1, Most: 1, Apart: true},
		NewKernel: func(ctx context.Context) function.Kernel {
			var bad function.BadValues
			if nulls {
				if bad = function.BadValuesOf(ctx); bad != nil {
					bad.Expect(rejects)
				}
			}
			return func(result *vector.Vector, args []*vector.Vector) error {
				return r.run(ctx, result, args[:len(r.Args)], bad, rejects)
			}
		},
	}, options.Err
}

// Fatal is an error that is no fault of the row's, so on_error does not make a NULL of it.
type Fatal struct{ Err error }

func (f Fatal) Error() string { return f.Err.Error() }

func (r Reaching) run(ctx context.Context, result *vector.Vector, args []*vector.Vector, bad function.BadValues, rejects string) error {
	for row := range result.Len {
		if slices.ContainsFunc(args, func(arg *vector.Vector) bool { return arg.IsNull(row) }) {
			result.SetNull(row)
			continue
		}
		err := r.Row(ctx, result, args, row)
		if err == nil {
			continue
		}
		path := storage.RedactPath(ReferenceAt(args[r.Path], row).URL)
		switch _, fatal := errors.AsType[Fatal](err); {
		case ctx.Err() != nil:
			return ctx.Err()
		case fatal:
			return fmt.Errorf("%s: %w", r.Name, err)
		case bad == nil:
			return fmt.Errorf("%s: %s: %w%s", r.Name, path, err, hint)
		}
		result.SetNull(row)
		if err := bad.Null(function.BadValue{Function: r.Name, Arguments: path, Reason: path + ": " + err.Error()}, rejects); err != nil {
			return err
		}
	}
	return nil
}

// moving is the options of download and upload.
type moving struct {
	*function.Options
	storage.Transfer
	profiles
	connections int
}

func readMoving(pairs []function.Arg) moving {
	o := function.ReadOptions(pairs, "max_connections", "on_error", "rejects", "timeout", "max_bytes", "allow", "profile", "s3_profile")
	m := moving{Options: o, profiles: readProfiles(o), connections: o.Int("max_connections", DefaultConnections, 1, maxConnections)}
	m.Timeout = time.Duration(o.Float("timeout", defaultSeconds, 0.001, maxSeconds) * float64(time.Second))
	m.MaxBytes = o.Int("max_bytes", function.MaxValueBytes, 0, vector.MaxValueLen-1)
	if text, given := o.Text("allow"); given {
		var err error
		if m.Allowed, err = storage.ParseAllowlist(text); err != nil {
			o.Failf("%w", err)
		}
	}
	return m
}

// profiles names the credentials of one call, as [storage.Client.As] takes them.
type profiles struct{ s3, others int }

func readProfiles(o *function.Options) profiles {
	return profiles{o.Int("s3_profile", 0, 0, math.MaxInt32), o.Int("profile", 0, 0, math.MaxInt32)}
}

func (p profiles) of(path string) int {
	if strings.HasPrefix(storage.Resolve(path), "s3://") {
		return p.s3
	}
	return p.others
}

func (p profiles) client(ctx context.Context, path string) (*storage.Client, error) {
	client, err := storage.ClientOf(ctx)
	if err == nil {
		client, err = client.As(p.of(path))
	}
	if err != nil {
		return nil, Fatal{err}
	}
	return client, nil
}

func bindDownload(args []function.Arg) (function.Bound, error) {
	if len(args) < 1 || !function.Match(args[:1], types.String) {
		return function.Bound{}, function.Mismatch("VARCHAR, options")
	}
	m := readMoving(args[1:])
	return Reaching{
		Name: "download", Args: []types.Type{types.String}, Result: types.Binary, Concurrency: m.connections,
		Row: func(ctx context.Context, result *vector.Vector, args []*vector.Vector, row int) error {
			path, bounds := ReferenceAt(args[0], row).URL, m.Transfer
			client, err := m.client(ctx, path)
			if err != nil {
				return err
			}
			bounds.Reserve = func(bytes int) error { return function.Reserve(ctx, bytes) }
			data, err := client.Download(ctx, path, bounds)
			if err == nil {
				Adopt(result, row, data)
			}
			return err
		},
	}.Bind(args, m.Options)
}

// Adopt sets a row of a binary vector to data, without copying it.
func Adopt(v *vector.Vector, row int, data []byte) {
	vector.Values[vector.View](v)[row] = vector.NewView(data, v.AddBuffer(data), 0)
}

func bindUpload(args []function.Arg) (function.Bound, error) {
	wanted := []types.Type{types.Binary, types.String}
	if len(args) >= 2 && args[0].Type.Kind == types.KindString {
		wanted[0] = types.String
	}
	if len(args) < 2 || !function.Match(args[:2], wanted...) {
		return function.Bound{}, function.Mismatch("BLOB, VARCHAR, options", "VARCHAR, VARCHAR, options")
	}
	m := readMoving(args[2:])
	bound, err := Reaching{
		Name: "upload", Args: wanted, Result: types.String, Concurrency: m.connections, Path: 1,
		Row: func(ctx context.Context, result *vector.Vector, args []*vector.Vector, row int) error {
			path := ReferenceAt(args[1], row).URL
			if strings.HasSuffix(path, "/") {
				path += strings.ToLower(rand.Text())
			}
			client, err := m.client(ctx, path)
			if err != nil {
				return err
			}
			result.SetBytes(row, []byte(storage.RedactPath(path)))
			return client.Upload(ctx, path, args[0].Bytes(function.Element(args[0], row)), m.Transfer)
		},
	}.Bind(args, m.Options)
	return bound.AsVolatile(), err
}
