package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

// A page that claims more than both of these must prove its size before memory is set aside for it.
const (
	plausibleSize  = 16 << 20
	plausibleRatio = 32
)

var errWrongSize = errors.New("it does not decompress to the size in its header")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func checkCodec(codec spec.CompressionCodec) error {
	if codec < spec.Uncompressed || codec > spec.Lz4Raw || codec == spec.LZO {
		return fmt.Errorf("compression %s is not supported: rewrite the file with Snappy or Zstd", codec)
	}
	return nil
}

// checkSize fails if src is sure not to decompress to size bytes, and finding that out later would be costly.
func checkSize(codec spec.CompressionCodec, src []byte, size int) error {
	const maxLZ4Ratio = 255
	switch {
	case size <= max(plausibleSize, plausibleRatio*len(src)):
		return nil
	case codec == spec.Gzip || codec == spec.Brotli || codec == spec.Zstd:
		return stream(codec, src, func(r io.Reader) error {
			_, err := io.CopyN(io.Discard, r, int64(size))
			return err
		})
	case (codec == spec.Lz4 || codec == spec.Lz4Raw) && size <= maxLZ4Ratio*len(src):
		return nil
	}
	return errWrongSize
}

// decompress fills dst exactly.
func decompress(codec spec.CompressionCodec, dst, src []byte) error {
	if len(dst) == 0 {
		return nil
	}
	switch codec {
	case spec.Snappy:
		if !kernel.Unsnappy(dst, src) {
			return errWrongSize
		}
		return nil
	case spec.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return err
		}
		out, err := decoder.DecodeAll(src, dst[:0:len(dst)+padding]) // spare room lets it copy in wide steps
		return filled(dst, len(out), err)
	case spec.Lz4, spec.Lz4Raw:
		if codec == spec.Lz4 && decompressHadoop(dst, src) {
			return nil
		}
		n, err := lz4.UncompressBlock(src, dst)
		return filled(dst, n, err)
	}
	return stream(codec, src, func(r io.Reader) error {
		if _, err := io.ReadFull(r, dst); err != nil {
			return err
		}
		extra, err := io.Copy(io.Discard, io.LimitReader(r, 1)) // reaching the end verifies the checksum
		return filled(dst, len(dst)+int(extra), err)
	})
}

func filled(dst []byte, n int, err error) error {
	if err == nil && n != len(dst) {
		return errWrongSize
	}
	return err
}

func stream(codec spec.CompressionCodec, src []byte, read func(io.Reader) error) error {
	switch codec {
	case spec.Brotli:
		return read(brotli.NewReader(bytes.NewReader(src)))
	case spec.Zstd:
		r, err := zstd.NewReader(bytes.NewReader(src), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer r.Close()
		return read(r)
	}
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return read(r)
}

// decompressHadoop reports whether src is LZ4 blocks that each follow their two sizes. Other writers put
// one bare block under the same codec number.
func decompressHadoop(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > len(dst) || stored > len(src) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:stored], dst[:size]); err != nil || n != size {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(dst) == 0
}
