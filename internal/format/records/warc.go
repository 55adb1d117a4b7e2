package records

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxHeaderBytes bounds the header of one record. Real ones have under a kilobyte, or a few with a long URL.
const maxHeaderBytes = 16 << 20

// The first columns are fields of the header, and the last has its other fields, as a JSON object.
var warcSchema = types.Schema{
	{Name: "WARC-Record-ID", Type: types.UUID},
	{Name: "WARC-Target-URI", Type: types.String},
	{Name: "WARC-Type", Type: types.String},
	{Name: "WARC-Date", Type: types.Type{Kind: types.KindTimestamp, Unit: types.Nano, Zone: "Etc/UTC"}},
	{Name: "Content-Length", Type: types.Int64},
	{Name: "WARC-Identified-Payload-Type", Type: types.String},
	{Name: "warc_content", Type: types.Binary},
	{Name: "warc_headers", Type: types.String},
}

const warcLength, warcContent, warcHeaders = 4, 6, 7

// WARC returns the format of web archives, ISO 28500.
func WARC() format.Format {
	open := func(_ context.Context, env *format.Env, file storage.File, _ format.Options) (format.Table, error) {
		return &table{env.Storage, file, warcSchema, decodeWARC}, nil
	}
	return format.Format{Name: "warc", Extensions: []string{".warc", ".wet", ".wat"}, Compressible: true, Open: open}
}

func decodeWARC(in *input, emit func([]types.Value) error) error {
	for {
		fields, err := warcHeader(in)
		if err != nil || fields == nil {
			return err
		}
		row, others := nulls(warcSchema), []byte{'{'}
		for _, field := range fields[1:] {
			name, value, _ := strings.Cut(field, ":")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			i := slices.IndexFunc(warcSchema[:warcContent], func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
			if i < 0 {
				others = append(text(value).AppendJSON(append(text(name).AppendJSON(others), ':')), ',')
			} else if row[i], err = warcValue(warcSchema[i].Type, value); err != nil {
				return fmt.Errorf("%s cannot be %.80q", name, value)
			}
		}
		if row[warcLength].Null {
			return errors.New("the record has no Content-Length")
		}
		content, err := in.take(in, row[warcLength].Int())
		if err != nil {
			return err
		}
		row[warcContent], row[warcHeaders] = types.Value{Type: types.Binary, Bytes: content}, text(strings.TrimSuffix(string(others), ",")+"}")
		if err := emit(row); err != nil {
			return err
		}
	}
}

// warcHeader returns the line with the version and then the fields, or nil at the end of the file.
func warcHeader(in *input) (lines []string, err error) {
	var line []byte
	for size := 0; size < maxHeaderBytes; {
		piece, more, err := in.ReadLine()
		if errors.Is(err, io.EOF) && lines == nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if line, size = append(line, piece...), size+len(piece)+1; more {
			continue
		}
		switch {
		case len(line) == 0 && lines != nil:
			return lines, in.reserve(size)
		case len(line) == 0:
		case lines == nil && !strings.HasPrefix(string(line), "WARC/"):
			return nil, fmt.Errorf("a record must start with WARC/, not %.20q", line)
		case line[0] == ' ' || line[0] == '\t':
			lines[len(lines)-1] += " " + strings.TrimSpace(string(line))
		default:
			lines = append(lines, string(line))
		}
		line = line[:0]
	}
	return nil, fmt.Errorf("the header is longer than the limit of %d MiB", maxHeaderBytes>>20)
}

func warcValue(t types.Type, value string) (types.Value, error) {
	switch t.Kind {
	case types.KindString:
		return text(value), nil
	case types.KindInt64:
		n, err := strconv.ParseInt(value, 10, 64)
		return types.IntValue(t, n), err
	case types.KindTimestamp:
		moment, err := time.Parse(time.RFC3339Nano, value)
		return types.IntValue(t, moment.UnixNano()), err
	}
	return cast.Value(text(strings.TrimPrefix(strings.Trim(value, "<>"), "urn:uuid:")), t)
}
