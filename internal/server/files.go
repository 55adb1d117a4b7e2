package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

var fileCalls = map[string]handler{"file_open": handle(openFile), "file_token": handle(fileToken)}

// maxRead bounds the answer to one read.
const maxRead = 4 << 20

func fileToken(c *call, args struct{ Profile int }) (any, error) {
	return c.session.Storage().Token(args.Profile), nil
}

// openFile keeps a file open for as long as the connection. The first answer is its size. Each message after that
// asks for a range, or for the media type, and gets one answer.
func openFile(c *call, args struct{ File transfer.Reference }) (any, error) {
	c.heap.calls.Add(-1) // this one is no work
	defer c.heap.calls.Add(1)
	err := args.File.Use(storage.WithClient(c.ctx, c.session.Storage()), func(file *storage.Single) error {
		if err := c.conn.Send(map[string]any{"result": file.Size()}); err != nil {
			return err
		}
		for message := range c.incoming {
			if err := c.readFile(file, message.Header); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		err = fmt.Errorf("%s: %w", storage.RedactPath(args.File.URL), err)
	}
	return nil, err
}

func (c *call) readFile(file *storage.Single, header []byte) error {
	var asked struct {
		storage.Range
		MimeType bool
	}
	if err := json.Unmarshal(header, &asked); err != nil {
		return err
	}
	if asked.MimeType {
		found, err := transfer.MimeTypeOf(file)
		if err != nil {
			return err
		}
		return c.conn.Send(map[string]any{"result": found})
	}
	data := make([]byte, max(0, min(asked.Length, file.Size()-asked.Offset, maxRead)))
	n, err := file.ReadAt(data, asked.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return c.conn.Send(map[string]any{"result": n}, data[:n])
}
