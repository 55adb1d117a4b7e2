package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

const (
	// maxParts and maxDeletes are S3's limits on one upload and on one request.
	maxParts   = 10_000
	maxDeletes = 1000
	// firstPartSize doubles every thousand parts, so that a small file needs little memory and the largest still fits.
	firstPartSize = 8 << 20
	// maxUploads is how many parts a client sends at once, over all of its files.
	maxUploads = 4
	// uploadShare is the part of the memory limit that they may take.
	uploadShare = 4
	// copyPartSize is the most that one request copies. S3 allows 5 GB, but takes minutes over that.
	copyPartSize = 256 << 20
	maxCopies    = 8
)

func (s *s3Store) create(ctx context.Context, path string) (Writer, error) {
	at := objectAt(path)
	if at.key == "" || strings.HasSuffix(at.key, "/") {
		return nil, errors.New("the path names a directory, not a file")
	}
	return &s3Writer{ctx: ctx, store: s, at: at}, nil
}

// put writes an object in one request, and reports how many attempts that took.
func (s *s3Store) put(ctx context.Context, at object, data []byte, ifNoneMatch *string) (attempts int, err error) {
	err = s.config.retry(ctx, func() error {
		attempts++
		input := &s3.PutObjectInput{Bucket: &at.bucket, Key: &at.key, Body: bytes.NewReader(data), IfNoneMatch: ifNoneMatch}
		_, err := attemptS3(ctx, s, at, (*s3.Client).PutObject, input)
		return err
	})
	return attempts, err
}

func (s *s3Store) createIfAbsent(ctx context.Context, path string, data []byte) error {
	attempts, err := s.put(ctx, objectAt(path), data, new("*"))
	if !hasStatus(err, http.StatusPreconditionFailed) {
		return err
	}
	if attempts == 1 {
		return fs.ErrExist
	}
	// What took the name may be an earlier attempt, whose answer was lost.
	return s.config.retry(ctx, func() error {
		at := objectAt(path)
		output, err := attemptS3(ctx, s, at, (*s3.Client).GetObject, &s3.GetObjectInput{Bucket: &at.bucket, Key: &at.key})
		if err != nil {
			return err
		}
		defer func() { _ = output.Body.Close() }()
		found, err := io.ReadAll(io.LimitReader(output.Body, int64(len(data))+1))
		if err == nil && !bytes.Equal(found, data) {
			return fs.ErrExist
		}
		return err
	})
}

func (s *s3Store) move(ctx context.Context, from File, to string) error {
	if err := s.copy(ctx, from, objectAt(to)); err != nil {
		return err
	}
	return s.remove(ctx, from.Path)
}

func (s *s3Store) copy(ctx context.Context, from File, to object) error {
	// Some servers read a + as a space, and all read %20 as one.
	source := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(from.Path[len("s3://"):]))
	if from.Size <= copyPartSize {
		_, err := callS3(ctx, s, to, (*s3.Client).CopyObject, &s3.CopyObjectInput{Bucket: &to.bucket, Key: &to.key, CopySource: &source})
		return err
	}
	u, err := s.beginUpload(ctx, to)
	if err != nil {
		return err
	}
	defer u.abort()
	u.group.SetLimit(maxCopies)
	size := max(copyPartSize, from.Size/maxParts+1)
	for offset := int64(0); offset < from.Size; offset += size {
		u.add(func(ctx context.Context, number *int32) (*string, error) {
			output, err := callS3(ctx, s, to, (*s3.Client).UploadPartCopy, &s3.UploadPartCopyInput{
				Bucket: &to.bucket, Key: &to.key, UploadId: u.id, PartNumber: number,
				CopySource: &source, CopySourceRange: new(Range{offset, min(size, from.Size-offset)}.header()),
			})
			if err != nil || output.CopyPartResult == nil {
				return nil, err
			}
			return output.CopyPartResult.ETag, nil
		})
	}
	return u.complete()
}

// remove takes paths in one bucket.
func (s *s3Store) remove(ctx context.Context, paths ...string) error {
	for batch := range slices.Chunk(paths, maxDeletes) {
		at := objectAt(batch[0])
		input := &s3.DeleteObjectsInput{Bucket: &at.bucket, Delete: &types.Delete{Quiet: new(true)}}
		for _, path := range batch {
			input.Delete.Objects = append(input.Delete.Objects, types.ObjectIdentifier{Key: new(objectAt(path).key)})
		}
		if len(batch) > 1 {
			if output, err := callS3(ctx, s, at, (*s3.Client).DeleteObjects, input); err == nil && len(output.Errors) == 0 {
				continue
			}
		}
		// Not every server can delete in bulk, and one that can may fail on some keys.
		if err := s.removeEach(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *s3Store) removeEach(ctx context.Context, paths []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for _, path := range paths {
		group.Go(func() error {
			at := objectAt(path)
			_, err := callS3(ctx, s, at, (*s3.Client).DeleteObject, &s3.DeleteObjectInput{Bucket: &at.bucket, Key: &at.key})
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("cannot remove %s: %w", path, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// upload is a multipart upload, whose parts are sent in the background.
type upload struct {
	ctx   context.Context
	store *s3Store
	at    object
	id    *string // nil once it is complete or aborted

	parts    []*types.CompletedPart
	group    *errgroup.Group
	partsCtx context.Context // ends when a part fails
	cancel   context.CancelFunc
}

func (s *s3Store) beginUpload(ctx context.Context, at object) (*upload, error) {
	output, err := callS3(ctx, s, at, (*s3.Client).CreateMultipartUpload, &s3.CreateMultipartUploadInput{Bucket: &at.bucket, Key: &at.key})
	if err != nil {
		return nil, err
	}
	u := &upload{ctx: ctx, store: s, at: at, id: new(aws.ToString(output.UploadId))}
	ctx, u.cancel = context.WithCancel(ctx)
	u.group, u.partsCtx = errgroup.WithContext(ctx)
	return u, nil
}

// add starts the next part. The function sends it and returns its ETag.
func (u *upload) add(send func(ctx context.Context, number *int32) (*string, error)) {
	part := &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	u.group.Go(func() (err error) {
		part.ETag, err = send(u.partsCtx, part.PartNumber)
		return err
	})
}

func (u *upload) complete() error {
	if err := u.group.Wait(); err != nil {
		return err
	}
	var all types.CompletedMultipartUpload
	for _, part := range u.parts {
		all.Parts = append(all.Parts, *part)
	}
	_, err := callS3(u.ctx, u.store, u.at, (*s3.Client).CompleteMultipartUpload,
		&s3.CompleteMultipartUploadInput{Bucket: &u.at.bucket, Key: &u.at.key, UploadId: u.id, MultipartUpload: &all})
	if err == nil {
		u.id = nil
	}
	return err
}

// abort frees the parts, even of a query that was cancelled. If it fails they stay, unseen, until the
// bucket's lifecycle rules remove them.
func (u *upload) abort() {
	u.cancel()
	_ = u.group.Wait()
	if u.id == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), u.store.config.Timeout)
	defer cancel()
	_, _ = callS3(ctx, u.store, u.at, (*s3.Client).AbortMultipartUpload,
		&s3.AbortMultipartUploadInput{Bucket: &u.at.bucket, Key: &u.at.key, UploadId: u.id})
	u.id = nil
}

// s3Writer writes a small file in one request, and a large one in parts.
type s3Writer struct {
	ctx    context.Context
	store  *s3Store
	at     object
	buffer []byte
	upload *upload // nil until the first part is full
	err    error   // why nothing more can be written
}

func (w *s3Writer) Write(data []byte) (written int, _ error) {
	for written < len(data) && w.err == nil {
		size := firstPartSize
		if w.upload != nil {
			size <<= len(w.upload.parts) / 1000
			w.buffer = slices.Grow(w.buffer, size-len(w.buffer))
		}
		n := min(len(data)-written, size-len(w.buffer))
		w.buffer, written = append(w.buffer, data[written:written+n]...), written+n
		if w.store.config.Uploads.Charge(n); len(w.buffer) == size {
			w.err = w.sendPart()
		}
	}
	return written, w.err
}

func (w *s3Writer) sendPart() (err error) {
	if w.upload == nil {
		if w.upload, err = w.store.beginUpload(w.ctx, w.at); err != nil {
			return err
		}
	}
	s, u, data := w.store, w.upload, w.buffer
	select {
	case s.uploads <- struct{}{}:
	case <-u.partsCtx.Done():
		return context.Cause(u.partsCtx)
	}
	w.buffer = nil
	account, sent := s.config.Uploads, make(chan struct{})
	u.add(func(ctx context.Context, number *int32) (tag *string, err error) {
		defer func() {
			account.Charge(-len(data))
			<-s.uploads
			close(sent)
		}()
		err = s.config.retry(ctx, func() error {
			input := &s3.UploadPartInput{Bucket: &u.at.bucket, Key: &u.at.key, UploadId: u.id, PartNumber: number, Body: bytes.NewReader(data)}
			output, err := attemptS3(ctx, s, u.at, (*s3.Client).UploadPart, input)
			if err == nil {
				tag = output.ETag
			}
			return err
		})
		return tag, err
	})
	if account.Used()+int64(len(data)) > account.Limit()/uploadShare { // there is no room to fill the next meanwhile
		<-sent
	}
	return context.Cause(u.partsCtx)
}

func (w *s3Writer) Commit() error {
	defer w.Abort()
	if w.err == nil && w.upload != nil && len(w.buffer) > 0 {
		w.err = w.sendPart()
	}
	switch {
	case w.err != nil:
		return w.err
	case w.upload != nil:
		return w.upload.complete()
	}
	_, err := w.store.put(w.ctx, w.at, w.buffer, nil)
	return err
}

func (w *s3Writer) Abort() {
	if w.upload != nil {
		w.upload.abort()
	}
	w.store.config.Uploads.Charge(-len(w.buffer))
	w.buffer, w.err = nil, fs.ErrClosed
}
