package storage

import "context"

// failing is the local disk with [Config.Faults] asked before each step.
type failing struct {
	local
	fail func(step string) error
}

func (f failing) open(ctx context.Context, file File) (Reader, error) {
	if err := f.fail("open"); err != nil {
		return nil, err
	}
	r, err := f.local.open(ctx, file)
	return failingReader{r, f.fail}, err
}

func (f failing) create(ctx context.Context, path string) (Writer, error) {
	if err := f.fail("create"); err != nil {
		return nil, err
	}
	w, err := f.local.create(ctx, path)
	return failingWriter{w, f.fail}, err
}

func (f failing) createIfAbsent(ctx context.Context, path string, data []byte) error {
	if err := f.fail("create"); err != nil {
		return err
	}
	return f.local.createIfAbsent(ctx, path, data)
}

func (f failing) move(ctx context.Context, from File, to string) error {
	if err := f.fail("rename"); err != nil {
		return err
	}
	return f.local.move(ctx, from, to)
}

type failingReader struct {
	Reader
	fail func(step string) error
}

func (r failingReader) ReadAt(data []byte, offset int64) (int, error) {
	if err := r.fail("read"); err != nil {
		return 0, err
	}
	return r.Reader.ReadAt(data, offset)
}

type failingWriter struct {
	Writer
	fail func(step string) error
}

func (w failingWriter) Write(data []byte) (int, error) {
	if err := w.fail("write"); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

func (w failingWriter) Commit() error {
	if err := w.fail("rename"); err != nil {
		w.Abort()
		return err
	}
	return w.Writer.Commit()
}
