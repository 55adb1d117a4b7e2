package records

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const mcapMagic = "\x89MCAP0\r\n"

// The kinds of record that matter here. Each record is its kind, its length in eight bytes, and its fields.
const mcapFooter, mcapChannel, mcapMessage, mcapChunk, mcapDataEnd = 0x02, 0x04, 0x05, 0x06, 0x0f

var mcapSchema = types.Schema{
	{Name: "topic", Type: types.String},
	{Name: "log_time", Type: types.Int64},
	{Name: "publish_time", Type: types.Int64},
	{Name: "sequence", Type: types.Uint32},
	{Name: "data", Type: types.Binary},
}

// MCAP returns the format of robots' logs, with a row for each message, in the file's order.
func MCAP() format.Format {
	open := func(_ context.Context, env *format.Env, file storage.File, _ format.Options) (format.Table, error) {
		return &table{env.Storage, file, mcapSchema, decodeMCAP}, nil
	}
	return format.Format{Name: "mcap", Extensions: []string{".mcap"}, Open: open}
}

type mcapLog struct {
	in     *input
	emit   func([]types.Value) error
	topics map[uint16]types.Value
}

func decodeMCAP(in *input, emit func([]types.Value) error) error {
	if magic, err := in.take(in, int64(len(mcapMagic))); err != nil || string(magic) != mcapMagic {
		return errors.New("it is not an MCAP file")
	}
	return mcapLog{in, emit, map[uint16]types.Value{}}.records(in, false)
}

func fixed[T any](from io.Reader) (fields T, err error) {
	err = binary.Read(from, binary.LittleEndian, &fields)
	return fields, err
}

func (l mcapLog) records(from io.Reader, inChunk bool) error {
	for {
		head, err := fixed[struct {
			Kind   byte
			Length int64
		}](from)
		if errors.Is(err, io.EOF) && inChunk {
			return nil
		} else if err != nil || head.Kind == mcapDataEnd || head.Kind == mcapFooter {
			return err
		}
		body := &io.LimitedReader{R: from, N: head.Length}
		switch {
		case head.Kind == mcapChannel:
			err = l.channel(body)
		case head.Kind == mcapMessage:
			err = l.message(body)
		case head.Kind == mcapChunk && !inChunk:
			err = l.chunk(body)
		}
		if err == nil {
			_, err = io.CopyN(io.Discard, body, body.N)
		}
		if err != nil {
			return cutShort(err)
		}
	}
}

func (l mcapLog) channel(body io.Reader) error {
	channel, err := fixed[struct {
		ID, Schema  uint16
		TopicLength uint32
	}](body)
	if err != nil {
		return err
	}
	topic, err := l.in.take(body, int64(channel.TopicLength))
	l.topics[channel.ID] = text(string(topic))
	return err
}

func (l mcapLog) message(body *io.LimitedReader) error {
	message, err := fixed[struct {
		Channel           uint16
		Sequence          uint32
		Logged, Published int64
	}](body)
	if err != nil {
		return err
	}
	topic, ok := l.topics[message.Channel]
	if !ok {
		return fmt.Errorf("a message comes before its channel, number %d", message.Channel)
	}
	data, err := l.in.take(body, body.N)
	if err != nil {
		return err
	}
	return l.emit([]types.Value{
		topic, types.IntValue(types.Int64, message.Logged), types.IntValue(types.Int64, message.Published),
		types.UintValue(types.Uint32, uint64(message.Sequence)), {Type: types.Binary, Bytes: data},
	})
}

func (l mcapLog) chunk(body io.Reader) error {
	chunk, err := fixed[struct {
		Start, End, Size       int64
		Checksum, CodecsLength uint32
	}](body)
	if err != nil {
		return err
	}
	codec, err := l.in.take(body, int64(chunk.CodecsLength))
	if err != nil {
		return err
	}
	length, err := fixed[int64](body)
	if err != nil {
		return err
	}
	switch body = io.LimitReader(body, length); string(bytes.ToLower(codec)) {
	case "":
	case "lz4":
		body = lz4.NewReader(body)
	case "zstd":
		plain, _ := zstd.NewReader(body, zstd.WithDecoderConcurrency(1)) // only a wrong option could fail
		defer plain.Close()
		body = plain
	default:
		return fmt.Errorf("a chunk is compressed with %.20q, and only zstd and lz4 can be read", codec)
	}
	sum := crc32.NewIEEE()
	if err = l.records(io.TeeReader(io.LimitReader(body, chunk.Size), sum), true); err == nil && chunk.Checksum != 0 && chunk.Checksum != sum.Sum32() {
		err = errors.New("a chunk does not match its checksum")
	}
	return err
}
