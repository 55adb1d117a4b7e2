package tailrace

import (
	"context"
	"fmt"
	"io"

	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// File is a reference that SQL's file() makes, as a parameter of a function from [NewFunc].
type File struct {
	URL            string
	Profile        *string // names credentials that the session has
	Position, Size *int64  // of a part of the file
}

// FileReader is an open [File]. It fetches only what is read, and a little more.
type FileReader interface {
	io.ReadSeekCloser
	io.ReaderAt
	Size() int64
}

// Open opens the file. The context is the one that the function was called with, or is derived from it.
func (f File) Open(ctx context.Context) (FileReader, error) {
	reference := transfer.Reference{URL: f.URL, Position: f.Position, Size: f.Size}
	if f.Profile != nil {
		reference.Profile = *f.Profile
	}
	file, err := reference.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", storage.RedactPath(f.URL), err)
	}
	return file, nil
}
