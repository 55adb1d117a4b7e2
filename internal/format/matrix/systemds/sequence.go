package systemds

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// A SequenceFile is a header, which names the classes of keys and values and ends with a sync marker, and then records.
// A record is its length, its key's length, the key and the value. A length of -1 is followed by the marker instead.
const (
	sequenceMagic = "SEQ\x06"
	syncBytes     = 16
	syncInterval  = 100 << 10 // Hadoop can split a file only at a marker
	maxHeader     = 64 << 10

	frameKeyClass  = "org.apache.hadoop.io.LongWritable"
	frameClass     = "org.apache.sysds.runtime.frame.data.FrameBlock"
	matrixKeyClass = "org.apache.sysds.runtime.matrix.data.MatrixIndexes"
	matrixClass    = "org.apache.sysds.runtime.matrix.data.MatrixBlock"
)

var (
	bigEndian = binary.BigEndian
	errShort  = damaged("it ends too soon")
)

func damaged(why string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+why, args...)
}

// decoder reads what Java's DataOutput wrote. After its first error it gives zeros.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) fail(err error) { d.data, d.err = nil, cmp.Or(d.err, err) }

// take returns n items of a size, or nil.
func (d *decoder) take(n, size int) []byte {
	if n < 0 || n > len(d.data)/size {
		d.fail(errShort)
		return nil
	}
	taken := d.data[:n*size]
	d.data = d.data[n*size:]
	return taken
}

func (d *decoder) unsigned(size int) (n uint64) {
	for _, b := range d.take(1, size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (d *decoder) int8() int        { return int(int8(d.unsigned(1))) }
func (d *decoder) int32() int       { return int(int32(d.unsigned(4))) }
func (d *decoder) int64() int64     { return int64(d.unsigned(8)) }
func (d *decoder) float64() float64 { return math.Float64frombits(d.unsigned(8)) }

// text reads Hadoop's Text, whose length takes one byte, or else a byte that says how many follow.
func (d *decoder) text() string {
	n := d.int8()
	if n < -112 && n >= -116 {
		n = int(d.unsigned(-112 - n))
	}
	return string(d.take(n, 1))
}

// end returns the error, and refuses bytes that are left over.
func (d *decoder) end() error {
	if d.err == nil && len(d.data) > 0 {
		return damaged("a block has %d bytes too many", len(d.data))
	}
	return d.err
}

// sequence reads the records of one file.
type sequence struct {
	storage.File
	reader storage.Reader
	buffer []byte
	at     int64 // the buffer's offset
}

// record is where a value is in a file.
type record struct {
	file         *storage.File
	offset, size int64
}

// read returns some bytes of the file, which are valid until the next call.
func (q *sequence) read(offset, n int64) ([]byte, error) {
	if n > q.Size-offset {
		return nil, errShort
	}
	if offset < q.at || offset+n > q.at+int64(len(q.buffer)) {
		ahead := int64(4 << 10)
		if q.Remote() {
			ahead = 4 << 20 // a round trip costs more than the blocks that are passed over
		}
		size := int(min(max(n, ahead), q.Size-offset))
		q.buffer, q.at = slices.Grow(q.buffer[:0], size)[:size], offset
		if _, err := io.ReadFull(io.NewSectionReader(q.reader, offset, int64(size)), q.buffer); err != nil {
			q.buffer = nil
			return nil, cmp.Or(q.reader.Verify(), err)
		}
	}
	return q.buffer[offset-q.at:][:n], nil
}

// header returns the sync marker, and the offset of the first record.
func (q *sequence) header(class string) ([]byte, int64, error) {
	head, err := q.read(0, min(q.Size, maxHeader))
	if err != nil {
		return nil, 0, err
	}
	d := decoder{data: head}
	if string(d.take(len(sequenceMagic), 1)) != sequenceMagic {
		return nil, 0, errors.New("it is not in SystemDS's binary format: check the format in its sidecar")
	}
	_, values := d.text(), d.text()
	switch compressed := d.unsigned(2) != 0; {
	case d.err != nil:
	case values != class:
		return nil, 0, fmt.Errorf("its blocks are of the class %q, not %s: write it again with SystemDS 3", values, class)
	case compressed:
		return nil, 0, errors.New("it is compressed, which is not supported: write it again with sysds.io.compression.encoding set to none")
	}
	for pairs := d.int32(); pairs > 0 && d.err == nil; pairs-- {
		_, _ = d.text(), d.text()
	}
	return bytes.Clone(d.take(syncBytes, 1)), int64(len(head) - len(d.data)), d.err
}

// eachRecord visits the records of all files, with their keys. It names the place in errors.
func (s *source) eachRecord(class string, keySize int, visit func(q *sequence, key *decoder, r record) error) error {
	for i := range s.files {
		reader, err := s.env.Storage.Open(s.ctx, s.files[i])
		if err == nil {
			err = cmp.Or(s.walk(&sequence{File: s.files[i], reader: reader}, class, keySize, visit), reader.Verify(), reader.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.files[i].Path, err)
		}
	}
	return nil
}

func (s *source) walk(q *sequence, class string, keySize int, visit func(*sequence, *decoder, record) error) error {
	marker, offset, err := q.header(class)
	for file := new(q.File); err == nil && offset < q.Size; {
		head, readErr := q.read(offset, min(int64(8+max(keySize, syncBytes)), q.Size-offset))
		d := &decoder{data: head, err: cmp.Or(readErr, s.ctx.Err())}
		size := int64(d.int32())
		if size == -1 && bytes.Equal(d.take(syncBytes, 1), marker) {
			offset += 4 + syncBytes
			continue
		}
		if d.int32() != keySize || size < int64(keySize) {
			d.fail(damaged("no record starts here"))
		} else if size > q.Size-offset-8 {
			d.fail(errShort)
		}
		if err = d.err; err == nil {
			err = visit(q, d, record{file, offset + 8 + int64(keySize), size - int64(keySize)})
		}
		if err != nil {
			return fmt.Errorf("byte %d: %w", offset, err)
		}
		offset += 8 + size
	}
	return err
}

// sequenceWriter writes one file.
type sequenceWriter struct {
	*bufio.Writer
	marker   [syncBytes]byte
	unsynced int
}

func newSequenceWriter(w *bufio.Writer, keyClass, class string) *sequenceWriter {
	q := &sequenceWriter{Writer: w}
	_, _ = rand.Read(q.marker[:]) // it never fails
	_, _ = fmt.Fprintf(w, "%s%c%s%c%s\x00\x00\x00\x00\x00\x00%s", sequenceMagic, len(keyClass), keyClass, len(class), class, q.marker[:])
	return q
}

// add writes a record, whose first bytes are its key.
func (q *sequenceWriter) add(record []byte, keySize int) error {
	if len(record) > math.MaxInt32 {
		return errors.New("a block takes over 2 GiB")
	}
	head := q.AvailableBuffer()
	if q.unsynced >= syncInterval {
		head, q.unsynced = append(appendInt32(head, -1), q.marker[:]...), 0
	}
	_, _ = q.Write(appendInt32(appendInt32(head, len(record)), keySize)) // the next call repeats an error
	n, err := q.Write(record)
	q.unsynced += n
	return err
}

func appendInt32(dst []byte, n int) []byte   { return bigEndian.AppendUint32(dst, uint32(n)) }
func appendInt64(dst []byte, n int64) []byte { return bigEndian.AppendUint64(dst, uint64(n)) }

func appendFloat64(dst []byte, f float64) []byte {
	return bigEndian.AppendUint64(dst, math.Float64bits(f))
}
