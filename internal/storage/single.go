package storage

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
)

var errDirectory = errors.New("the path names a directory, not a file")

// Single is one open file, or a part of one.
type Single struct {
	*io.SectionReader
	io.Closer
}

// OpenOne opens the file that a row names, for as long as ctx lasts. The path is taken literally, and unlike after
// [Client.List] the client keeps nothing of it. Its errors leave it to the caller to name the file.
func (c *Client) OpenOne(ctx context.Context, path string) (*Single, error) {
	path = Resolve(path)
	store, err := c.storeOfOne(path)
	if err != nil {
		return nil, err
	}
	var file File
	var done io.Closer
	switch store {
	case c.web:
		// A backend of its own shares the connections, and takes its copy of the file, if it needs one, with it.
		own := &web{fetcher: c.fetcher, client: c.web.client, numbers: map[string]int{}, spools: map[string]*spool{}}
		file, err = onlyOne(own.list(ctx, path))
		store, done = own, closer(own.dropSpools)
	case c.s3:
		file, err = c.s3.stat(ctx, path)
	default:
		if schemeOf(path) != "" {
			file, err = onlyOne(store.list(ctx, path))
		} else {
			file, err = regularFile(path)
		}
	}
	if err != nil {
		return nil, err
	}
	reader, err := store.open(ctx, file)
	if err != nil {
		return nil, err
	}
	if done == nil {
		done = reader
	}
	return &Single{io.NewSectionReader(reader, 0, file.Size), done}, nil
}

type closer func()

func (f closer) Close() error { f(); return nil }

func onlyOne(files []File, err error) (File, error) {
	switch {
	case err != nil:
		return File{}, err
	case len(files) == 0:
		return File{}, &statusError{status: http.StatusNotFound}
	case len(files) > 1:
		return File{}, errDirectory
	}
	return files[0], nil
}

// regularFile refuses pipes and devices, which could block for ever.
func regularFile(path string) (File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return File{}, withoutPath(err)
	case info.IsDir():
		return File{}, errDirectory
	case !info.Mode().IsRegular():
		return File{}, errors.New("not a regular file")
	}
	return localFile(path, info), nil
}
