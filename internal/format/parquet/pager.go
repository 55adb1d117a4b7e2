package parquet

import (
	"errors"
	"hash/crc32"
	"io"

	spec "github.com/parquet-go/parquet-go/format"
)

const (
	readAhead     = 4 << 10  // holds most headers, and spares a read for each of many tiny pages
	maxHeaderSize = 64 << 20 // a header's statistics can hold two whole values
)

// page is a page's header, and the place of its body in the file.
type page struct {
	pageHeader
	offset int64
}

// pager walks the pages of a column chunk.
type pager struct {
	*workspace
	codec       spec.CompressionCodec
	offset, end int64 // of the pages yet to come

	ahead       []byte // the file's bytes at aheadOffset
	aheadOffset int64
	aheadBuffer buffer
}

func (p *pager) start(c *chunk) error {
	p.codec, p.offset, p.ahead = c.Codec, c.start(), nil
	if p.offset < 0 || c.CompressedSize < 0 || c.CompressedSize > p.file.table.Size-p.offset {
		return corrupt("its pages lie outside the file")
	}
	p.end = p.offset + c.CompressedSize
	return checkCodec(c.Codec)
}

// next reads the next page's header, and steps over its body.
func (p *pager) next(into *page) error {
	if p.offset >= p.end {
		return corrupt("the pages end before the rows do")
	}
	for want := int64(readAhead); ; want *= 4 {
		data := p.buffered(p.offset)
		into.pageHeader = pageHeader{}
		if len(data) > 0 {
			n, err := p.thrift.decode(data, &into.pageHeader)
			if err == nil {
				return p.stepOver(into, n)
			}
			cutShort := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
			if !cutShort || int64(len(data)) >= min(p.end-p.offset, maxHeaderSize) {
				return corrupt("page header at byte %d: %w", p.offset, err)
			}
		}
		var err error
		if p.ahead, err = p.aheadBuffer.reserve(p.account, int(min(want, p.end-p.offset))); err != nil {
			return err
		}
		p.aheadOffset = p.offset
		if _, err := p.file.ReadAt(p.ahead, p.offset); err != nil {
			return err
		}
	}
}

func (p *pager) stepOver(pg *page, headerSize int) error {
	pg.offset = p.offset + int64(headerSize)
	if pg.CompressedSize < 0 || pg.UncompressedSize < 0 || int64(pg.CompressedSize) > p.end-pg.offset {
		return corrupt("the page at byte %d does not fit in its column", p.offset)
	}
	p.offset = pg.offset + int64(pg.CompressedSize)
	return nil
}

// buffered returns the bytes from offset on that have been read already.
func (p *pager) buffered(offset int64) []byte {
	if at := offset - p.aheadOffset; at >= 0 && at < int64(len(p.ahead)) {
		return p.ahead[at:]
	}
	return nil
}

// body returns a page's contents, decompressed, at shift bytes into a buffer.
func (p *pager) body(pg *page, into *buffer, shift int) ([]byte, error) {
	bare, compressed := 0, p.codec != spec.Uncompressed
	if pg.Type == spec.DataPageV2 { // its levels are never compressed
		bare = int(pg.V2.RepetitionBytes) + int(pg.V2.DefinitionBytes)
		compressed = compressed && (pg.V2.Compressed.V || !pg.V2.Compressed.Valid)
		if min(pg.V2.RepetitionBytes, pg.V2.DefinitionBytes) < 0 || bare > int(min(pg.CompressedSize, pg.UncompressedSize)) {
			return nil, corrupt("the levels of the page at byte %d do not fit in it", pg.offset)
		}
	}
	if !compressed {
		return p.stored(pg, into, shift)
	}
	src, err := p.stored(pg, &p.compressed, 0)
	if err != nil {
		return nil, err
	}
	if err := checkSize(p.codec, src[bare:], int(pg.UncompressedSize)-bare); err != nil {
		return nil, corrupt("%s page at byte %d: %w", p.codec, pg.offset, err)
	}
	data, err := into.reserve(p.account, shift+int(pg.UncompressedSize))
	if err != nil {
		return nil, err
	}
	data = data[shift:]
	copy(data, src[:bare])
	if err := decompress(p.codec, data[bare:], src[bare:]); err != nil {
		return nil, corrupt("%s page at byte %d: %w", p.codec, pg.offset, err)
	}
	return data, nil
}

// stored returns a page's body as it is in the file.
func (p *pager) stored(pg *page, into *buffer, shift int) ([]byte, error) {
	data, err := into.reserve(p.account, shift+int(pg.CompressedSize))
	if err != nil {
		return nil, err
	}
	data = data[shift:]
	if n := copy(data, p.buffered(pg.offset)); n < len(data) {
		if _, err := p.file.ReadAt(data[n:], pg.offset+int64(n)); err != nil {
			return nil, err
		}
	}
	if pg.Checksum.Valid && crc32.ChecksumIEEE(data) != uint32(pg.Checksum.V) {
		return nil, corrupt("the page at byte %d fails its checksum", pg.offset)
	}
	return data, nil
}
