package tailrace

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFunctionSeeksInAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "digits")
	check(t, os.WriteFile(path, []byte("0123456789"), 0o600))
	tail := NewFunc("tail", func(ctx context.Context, file File) ([]byte, error) {
		reader, err := file.Open(ctx)
		if err != nil {
			return nil, err
		}
		defer func() { check(t, reader.Close()) }()
		if _, err := reader.Seek(-3, io.SeekEnd); err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	})
	expect(t, newSession(t, Options{}).SQL("SELECT 1").Select(tail.Call(Call("file", path))), []byte("789"))
}
