package transfer

import (
	"context"
	"io"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Contents names the function that gives the bytes of a reference, with the options on_error and rejects.
const Contents = "file.contents"

// Unlisted returns the functions that only plans call.
func Unlisted() []function.Scalar {
	return []function.Scalar{{Name: Contents, Bind: Bind("reading a file", types.Binary, DefaultConnections, contents)}}
}

func contents(ctx context.Context, r Reference) (value types.Value, err error) {
	err = r.Use(ctx, func(file *storage.Single) (err error) {
		value.Type = types.Binary
		value.Bytes, err = Head(ctx, file, file.Size())
		return err
	})
	return value, err
}

// Head returns up to so many of a file's first bytes, once the row has room for them.
func Head(ctx context.Context, file *storage.Single, size int64) ([]byte, error) {
	if size = min(size, file.Size()); size > function.MaxValueBytes {
		return nil, function.ErrValueSize
	}
	if err := function.Reserve(ctx, int(size)); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(file, 0, size), data)
	return data, err
}
