package csv

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Types are inferred from all of a file of up to wholeBytes, and from so much of the start of one that is
// streamed. Of any other, they come from its head and from samples at even steps up to its end.
const (
	wholeBytes  = 4 << 20
	headBytes   = 256 << 10
	sampleBytes = 16 << 10
	sampleCount = 32
)

func (o *opener) sampleOffsets() (offsets []int64) {
	if size := o.file.Size(); size > wholeBytes && o.file.Seekable() && !o.options.Has("sample_size") {
		for i := range int64(sampleCount) {
			offsets = append(offsets, headBytes+(size-sampleBytes-headBytes)*(i+1)/sampleCount)
		}
	}
	return offsets
}

// prefetchSamples asks for all samples of a remote file at once.
func (o *opener) prefetchSamples(client *storage.Client) (release func(), err error) {
	offsets := o.sampleOffsets()
	ranges := []storage.Range{o.file.Range(0, wholeBytes)}
	if offsets != nil {
		ranges[0] = o.file.Range(0, headBytes)
	}
	for _, offset := range offsets {
		ranges = append(ranges, o.file.Range(offset, offset+sampleBytes))
	}
	if !o.file.Seekable() || !o.file.Stored.Remote() {
		return func() {}, nil
	}
	return client.Prefetch(o.ctx, o.file.Stored, ranges, o.scanner.account)
}

// sample gathers evidence from the rows below the table's first.
func (o *opener) sample() error {
	offsets, end, rows := o.sampleOffsets(), int64(wholeBytes), int64(math.MaxInt64)
	if o.options.Has("sample_size") {
		if end = math.MaxInt64; o.options.Int("sample_size", 0) >= 0 {
			rows = o.options.Int("sample_size", 0)
		}
	} else if offsets != nil {
		end = headBytes
	}
	if err := o.sampleUpTo(max(end, o.buffer.Offset()+1), rows); err != nil {
		return err
	}
	o.whole = o.buffer.AtEnd() && len(o.buffer.Bytes()) == 0
	for _, offset := range offsets {
		if offset < o.buffer.Offset() {
			continue
		}
		if err := o.sampleAt(offset); err != nil {
			return err
		}
	}
	return nil
}

// sampleAt takes the whole records in a stretch of text, if its start can be told from that text alone. If
// it has no quotes, it is taken to be outside them: that could only widen a type.
func (o *opener) sampleAt(offset int64) error {
	if err := o.buffer.Move(offset, offset+sampleBytes); err != nil {
		return err
	}
	if err := o.buffer.Fill(); err != nil {
		return err
	}
	s := o.scanner
	lead := o.buffer.Bytes()[:sampleBytes/4]
	o.buffer.Discard(len(lead))
	if err := s.skipRecord(o.buffer, s.advance(inPlainField, lead), offset+sampleBytes); err != nil {
		return err
	}
	if s.offset = o.buffer.Offset(); s.offset < offset+sampleBytes {
		s.scan(o.buffer.Bytes(), o.buffer.AtEnd(), int(offset+sampleBytes-s.offset), sampleBytes)
		o.buffer.Discard(s.consumed)
		o.weigh()
	}
	return nil
}

func (o *opener) sampleUpTo(end, rows int64) error {
	for o.sampledRows < rows {
		err := o.nextRecords(end, int(min(rows-o.sampledRows, vector.BatchRows)))
		if err != nil || len(o.scanner.records) == 0 {
			return err
		}
		o.weigh()
	}
	return nil
}

// weigh adds the scanner's records to the evidence, but for those that will be bad rows.
func (o *opener) weigh() {
	s, pads := o.scanner, o.options.Bool("null_padding", false)
	cuts := pads && o.asDaft
	o.sampledText += int64(s.consumed)
	o.sampledRows += int64(len(s.records))
	for _, r := range s.records {
		fields := int(r.fields)
		if r.flaw != flawless || fields < o.topWidth && !pads || fields > len(o.top) && s.width(r) > len(o.top) && !cuts {
			continue
		}
		for column := range min(fields, len(o.top)) {
			e, field := &o.evidence[column], s.field(r, column)
			if e.bytes += int64(len(field)); o.asDaft {
				text, _ := s.inQuotes(field)
				e.addAsDaft(text)
			} else if e.kinds&kindText == 0 || o.typesGiven {
				e.add(o.spelling, s.cell(field), s.offset+int64(s.start(r)))
			}
		}
	}
}
