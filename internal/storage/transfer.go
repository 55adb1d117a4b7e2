package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

type (
	clientKey    struct{}
	allowlistKey struct{}
)

// WithClient returns the context of a query whose functions reach files through the given client.
func WithClient(ctx context.Context, c *Client) context.Context {
	return context.WithValue(ctx, clientKey{}, c)
}

// ClientOf returns the client of the query with this context.
func ClientOf(ctx context.Context) (*Client, error) {
	if c, ok := ctx.Value(clientKey{}).(*Client); ok {
		return c, nil
	}
	return nil, errors.New("files can be reached only while a query runs")
}

// RedactPath is [Redact] for one whole path, which may have any characters in it.
func RedactPath(path string) string { return redactURL(path) }

// Transfer is the bounds on moving one whole file, whose path is taken literally. Its errors leave it to the caller
// to name the file.
type Transfer struct {
	Timeout  time.Duration // for all attempts together
	MaxBytes int
	Allowed  Allowlist // holds for redirects too
	// Reserve is told of more bytes that a download is about to hold. The clock stands still while it waits.
	Reserve func(bytes int) error
}

// run calls move under the transfer's deadline, with the path resolved and its store found.
func (t Transfer) run(ctx context.Context, c *Client, path string, move func(ctx context.Context, store backend, path string, d *deadline) error) error {
	path = Resolve(path)
	if err := t.Allowed.check(path); err != nil {
		return err
	}
	store, err := c.storeOfOne(path)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if store == c.web {
		ctx = context.WithValue(ctx, allowlistKey{}, t.Allowed)
	}
	d := &deadline{at: time.Now().Add(t.Timeout)}
	d.timer = time.AfterFunc(t.Timeout, func() { cancel(fmt.Errorf("the transfer did not end within its timeout of %s", t.Timeout)) })
	defer d.timer.Stop()
	if err = move(ctx, store, path, d); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// storeOfOne is for a path that comes from a row, which cannot stand for standard input.
func (c *Client) storeOfOne(path string) (backend, error) {
	if IsStdin(path) {
		return nil, errors.New("standard input is not a file")
	}
	return c.backendOf(path)
}

type deadline struct {
	at    time.Time
	timer *time.Timer
}

// except leaves the time that wait takes out of the count.
func (d *deadline) except(wait func() error) error {
	if left := time.Until(d.at); d.timer.Stop() {
		defer func() { d.at = time.Now().Add(left); d.timer.Reset(left) }()
	}
	return wait()
}

// Download returns the contents of a file.
func (c *Client) Download(ctx context.Context, path string, t Transfer) ([]byte, error) {
	into := &receiver{Transfer: t}
	err := t.run(ctx, c, path, func(ctx context.Context, store backend, path string, d *deadline) error {
		into.deadline = d
		return c.config.retry(ctx, func() error {
			body, size, err := c.whole(ctx, store, path)
			if err != nil {
				return err
			}
			defer func() { _ = body.Close() }()
			return into.receive(body, size)
		})
	})
	return into.data, err
}

// whole makes one attempt to start on a file. Its size is negative if the store does not tell it.
func (c *Client) whole(ctx context.Context, store backend, path string) (io.ReadCloser, int64, error) {
	switch store {
	case c.web:
		response, err := c.web.send(ctx, resource{path, c.config.BearerToken}, nil)
		if err != nil {
			return nil, 0, err
		}
		return response.Body, response.ContentLength, nil
	case c.s3:
		at := objectAt(path)
		if at.key == "" {
			return nil, 0, errDirectory
		}
		output, err := attemptS3(ctx, c.s3, at, (*s3.Client).GetObject, &s3.GetObjectInput{Bucket: &at.bucket, Key: &at.key})
		if err != nil {
			return nil, 0, err
		}
		if output.ContentLength == nil {
			return output.Body, -1, nil
		}
		return output.Body, aws.ToInt64(output.ContentLength), nil
	}
	file, err := c.OpenOne(ctx, path)
	if err != nil {
		return nil, 0, err
	}
	return file, file.Size(), nil
}

// receiver gathers a download. It keeps its room from one attempt to the next.
type receiver struct {
	Transfer
	*deadline
	data []byte
}

// firstGuess is the room for a download of unknown size, which doubles from there.
const firstGuess = 64 << 10

func (r *receiver) receive(body io.Reader, size int64) error {
	had := cap(r.data)
	r.data = r.data[:0]
	for int64(len(r.data)) != size {
		if size > int64(r.MaxBytes) || len(r.data) > r.MaxBytes {
			return r.tooLarge()
		}
		if len(r.data) == cap(r.data) {
			room := int(size)
			if size < 0 {
				room = min(max(2*len(r.data), firstGuess), r.MaxBytes+1)
			}
			if err := r.except(func() error { return r.Reserve(room - cap(r.data)) }); err != nil {
				return err
			}
			r.data = append(make([]byte, 0, room), r.data...)
		}
		n, err := body.Read(r.data[len(r.data):cap(r.data)])
		r.data = r.data[:len(r.data)+n]
		switch transient, ok := errors.AsType[*transientError](err); {
		case err == nil || int64(len(r.data)) == size || len(r.data) > r.MaxBytes:
		case ok: // the connection may have died of the wait for room, which is not the server's fault
			return &transientError{error: transient.error, advanced: cap(r.data) > had}
		case errors.Is(err, io.EOF) && size < 0:
			return nil
		case errors.Is(err, io.EOF):
			return &transientError{error: errCutShort}
		default:
			return err
		}
	}
	return nil
}

func (t Transfer) tooLarge() error {
	return fmt.Errorf("the file is larger than the limit of %d bytes: raise max_bytes", t.MaxBytes)
}

// Upload writes a file, which appears whole or not at all. To an HTTP server it is a PUT.
func (c *Client) Upload(ctx context.Context, path string, data []byte, t Transfer) error {
	if len(data) > t.MaxBytes {
		return t.tooLarge()
	}
	return t.run(ctx, c, path, func(ctx context.Context, store backend, path string, _ *deadline) error {
		if store == c.web {
			return c.config.retry(ctx, func() error { return c.web.put(ctx, resource{path, c.config.BearerToken}, data) })
		}
		file, err := c.Create(ctx, path)
		if err != nil {
			return err
		}
		defer file.Abort()
		if store == c.s3 { // the writer would copy the data, and share a few connections with all other files
			_, err := c.s3.put(ctx, objectAt(path), data, nil)
			return err
		}
		if _, err := file.Write(data); err != nil {
			return err
		}
		return file.Commit()
	})
}

// put makes one attempt.
func (w *web) put(ctx context.Context, at resource, data []byte) error {
	request, err := at.request(ctx, http.MethodPut, bytes.NewReader(data))
	if err != nil {
		return err
	}
	response, err := w.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	discard(response)
	if response.StatusCode/100 != 2 {
		return refusal(response, "")
	}
	return nil
}
