package encode

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var codecs = map[string]spec.CompressionCodec{
	"snappy": spec.Snappy, "zstd": spec.Zstd, "gzip": spec.Gzip, "lz4_raw": spec.Lz4Raw, "lz4": spec.Lz4Raw,
	"brotli": spec.Brotli, "uncompressed": spec.Uncompressed, "none": spec.Uncompressed,
}

// brotliLevel compresses about as fast as gzip's default. The library's own is several times slower.
const brotliLevel = 4

var (
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithWindowSize(pageBytes))
	})
	gzipWriters   = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	brotliWriters = sync.Pool{New: func() any { return brotli.NewWriterLevel(nil, brotliLevel) }}
)

// compressedBound is room for n bytes after any of the codecs.
func compressedBound(n int) int { return n + n/6 + 64 }

// compress returns src compressed, in dst if it has [compressedBound] bytes.
func compress(codec spec.CompressionCodec, dst, src []byte) ([]byte, error) {
	switch codec {
	case spec.Snappy:
		return s2.EncodeSnappy(dst, src), nil
	case spec.Zstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(src, dst[:0]), nil
	case spec.Lz4Raw:
		n, err := lz4.CompressBlock(src, dst, nil)
		return dst[:n], err
	case spec.Gzip:
		return compressStream(&gzipWriters, dst, src)
	case spec.Brotli:
		return compressStream(&brotliWriters, dst, src)
	}
	return src, nil
}

func compressStream(writers *sync.Pool, dst, src []byte) ([]byte, error) {
	w := writers.Get().(interface {
		io.WriteCloser
		Reset(io.Writer)
	})
	defer writers.Put(w)
	out := bytes.NewBuffer(dst[:0])
	w.Reset(out)
	_, err := w.Write(src)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}
