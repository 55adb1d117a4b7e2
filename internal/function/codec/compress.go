package codec

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// compression is one codec. Its writers and readers have large tables, so they are kept between rows.
type compression struct {
	newWriter func() writer
	// open starts to read src, with a reader that it returned before if there is one.
	open             func(used io.Reader, src io.Reader) (io.Reader, error)
	writers, readers sync.Pool
}

type writer interface {
	io.WriteCloser
	Reset(io.Writer)
}

// The options below are constants that the libraries accept, so their errors are dropped.
var compressions = sync.OnceValue(func() map[string]*compression {
	return map[string]*compression{
		"gzip": {newWriter: func() writer { return gzip.NewWriter(nil) }, open: openGzip},
		"zlib": {newWriter: func() writer { return zlib.NewWriter(nil) }, open: openZlib},
		"deflate": {open: openDeflate, newWriter: func() writer {
			w, _ := flate.NewWriter(nil, flate.DefaultCompression)
			return w
		}},
		"zstd": {open: openZstd, newWriter: func() writer {
			w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithLowerEncoderMem(true))
			return w
		}},
	}
})

func openGzip(used, src io.Reader) (io.Reader, error) {
	if r, ok := used.(*gzip.Reader); ok {
		return r, r.Reset(src)
	}
	return gzip.NewReader(src)
}

func openZlib(used, src io.Reader) (io.Reader, error) {
	if r, ok := used.(zlib.Resetter); ok {
		return used, r.Reset(src, nil)
	}
	return zlib.NewReader(src)
}

func openDeflate(used, src io.Reader) (io.Reader, error) {
	if r, ok := used.(flate.Resetter); ok {
		return used, r.Reset(src, nil)
	}
	return flate.NewReader(src), nil
}

// maxWindow is the most that the zstd command reads without being asked to.
const maxWindow = 128 << 20

func openZstd(used, src io.Reader) (io.Reader, error) {
	if r, ok := used.(*zstd.Decoder); ok {
		return r, r.Reset(src)
	}
	return zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)) // starts no goroutine
}

func bindCodec(run func(c *compression, dst, src []byte) ([]byte, error), try bool) function.Binder {
	compiler := function.Compiler{Settings: []int{1}, CanFail: true, Compile: func(settings []string) (function.RowFunc, error) {
		c := compressions()[strings.ToLower(settings[0])]
		if c == nil {
			return nil, fmt.Errorf("unknown codec %s; use gzip, zlib, deflate or zstd", function.Brief(settings[0]))
		}
		return func(r *function.Row) error {
			value, err := run(c, r.Buffer(), r.Bytes(0))
			return finish(r, value, err, try)
		}, nil
	}}
	return function.Overload(compiler.Forms(types.Binary, 2, types.Binary, types.String), compiler.Forms(types.Binary, 2, types.String, types.String))
}

func compress(c *compression, dst, src []byte) ([]byte, error) {
	w, ok := c.writers.Get().(writer)
	if !ok {
		w = c.newWriter()
	}
	defer c.writers.Put(w)
	out := bytes.NewBuffer(dst)
	w.Reset(out)
	if _, err := w.Write(src); err != nil {
		return nil, err
	}
	err := w.Close()
	return out.Bytes(), err
}

// trustedBytes is how much is kept of a stream whose length is not yet known. A longer one is measured
// first, so that one past the limit is refused without being held.
const trustedBytes = 16 << 20

func decompress(c *compression, dst, src []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	size, err := c.copy(out, src, trustedBytes)
	if err != nil || size <= trustedBytes {
		return out.Bytes(), err
	}
	if size, err = c.copy(io.Discard, src, function.MaxValueBytes); err != nil {
		return nil, err
	} else if size > function.MaxValueBytes {
		return nil, function.ErrValueSize
	}
	out.Reset()
	out.Grow(int(size) + bytes.MinRead)
	_, err = c.copy(out, src, size)
	return out.Bytes(), err
}

// copy decompresses src to its end, or to one byte past the limit.
func (c *compression) copy(dst io.Writer, src []byte, limit int64) (int64, error) {
	if len(src) == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	used, _ := c.readers.Get().(io.Reader)
	r, err := c.open(used, bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	defer c.readers.Put(r)
	return io.Copy(dst, io.LimitReader(r, limit+1))
}
