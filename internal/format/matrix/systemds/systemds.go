// Package systemds reads and writes the files of Apache SystemDS.
//
// A frame or a matrix is one file, or a directory of parts. A JSON sidecar at its path plus ".mtd" gives its format,
// shape and types. Where there is none, the first bytes or the extension tell the format.
//
// The binary format is a Hadoop SequenceFile of blocks, with big-endian numbers and no checksum. So every length and
// index is checked before it is used, and what was read is held against the sidecar's counts.
package systemds

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// The formats, as sidecars name them. A frame can have the first three.
const (
	Binary       = "binary"
	CSV          = "csv"
	Text         = "text"
	MatrixMarket = "mm"
	LIBSVM       = "libsvm"
)

var (
	matrixFormats = []string{Binary, CSV, Text, MatrixMarket, LIBSVM}
	frameFormats  = matrixFormats[:3]
)

// formatOf returns the format that a path's extension stands for, or nothing.
func formatOf(name string) string {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst")
	return map[string]string{".csv": CSV, ".ijv": Text, ".mtx": MatrixMarket, ".mm": MatrixMarket, ".libsvm": LIBSVM, ".svm": LIBSVM}[path.Ext(name)]
}

func checkFormat(name string, known []string) error {
	if !slices.Contains(known, name) {
		return fmt.Errorf("the format must be one of %s, but is %q", strings.Join(known, ", "), name)
	}
	return nil
}

// Format describes the files to the engine, which reads a frame as its columns and a matrix as DOUBLE columns.
func Format() format.Format {
	return format.Format{Name: "systemds", OpenAll: open, ReadOptions: textfile.ReadOptions(
		format.Option{Name: "format", Type: types.String, Choices: matrixFormats, Doc: "the format of a file that has no sidecar"},
		format.Option{Name: "null_padding", Type: types.Bool, Doc: "whether a short row of a CSV frame is filled with NULLs"},
	)}
}

func open(ctx context.Context, env *format.Env, from format.Source) (format.Table, error) {
	s := &source{ctx: ctx, env: env, path: from.Name, files: from.Files, options: from.Options}
	if err := cmp.Or(env.BadRows.Prepare(from), s.describe(from.Options.String("format", ""), kindMatrix)); err != nil {
		return nil, err
	}
	if s.Kind == kindFrame {
		return s.openFrame()
	}
	m, err := s.readMatrix(env.Pool.Account("reading a matrix"), 0, true)
	if err != nil {
		return nil, err
	}
	table, err := m.AsColumns()
	return table, s.named(err)
}

// source is the files of one frame or matrix, while they are being opened or read whole.
type source struct {
	sidecar
	ctx     context.Context
	env     *format.Env
	path    string
	files   []storage.File
	options format.Options
}

func newSource(ctx context.Context, env *format.Env, path, formatName, kind string) (_ *source, err error) {
	s := &source{ctx: ctx, env: env, path: path}
	if s.files, err = env.Storage.List(ctx, path); err != nil {
		return nil, err
	}
	return s, s.describe(formatName, kind)
}

func (s *source) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", storage.Redact(s.path), err)
}

// describe finds out what the files hold. The kind is what to take text without a sidecar for.
func (s *source) describe(formatName, kind string) error {
	s.files = slices.DeleteFunc(slices.Clone(s.files), func(f storage.File) bool { return f.HasExtension(".mtd") || f.HasExtension(".crc") })
	if len(s.files) == 0 {
		return s.named(errors.New("there is no data here: name the file beside the sidecar"))
	}
	s.sidecar = newSidecar()
	switch text, err := s.readSidecar(); {
	case err != nil:
		return err
	case text != nil:
		if err := s.parse(text); err != nil {
			return fmt.Errorf("%s: %w", storage.Redact(sidecarPath(s.path)), err)
		}
	default:
		if err := s.sniff(formatName, kind); err != nil {
			return s.named(err)
		}
	}
	if formatName != "" && formatName != s.Format {
		return s.named(fmt.Errorf("the format is %s, not %s", s.Format, formatName))
	}
	if s.Kind == kindFrame {
		return s.named(checkFormat(s.Format, frameFormats))
	}
	return s.named(checkFormat(s.Format, matrixFormats))
}

// readSidecar returns nil if there is none.
func (s *source) readSidecar() ([]byte, error) {
	if storage.IsGlob(s.path) && s.files[0].Path != storage.Resolve(s.path) || storage.IsStdin(s.path) {
		return nil, nil
	}
	files, err := s.env.Storage.List(s.ctx, sidecarPath(s.path))
	if errors.Is(err, fs.ErrNotExist) || err != nil && storage.IsGlob(s.path) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if files[0].Size > maxSidecarBytes {
		return nil, fmt.Errorf("%s: a sidecar can have at most %d MiB", files[0].Path, maxSidecarBytes>>20)
	}
	return s.head(files[0], maxSidecarBytes)
}

// head returns the first bytes of a file.
func (s *source) head(file storage.File, n int64) ([]byte, error) {
	reader, err := s.env.Storage.Open(s.ctx, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	defer reader.Close() //nolint:errcheck // it was only read
	data := make([]byte, min(n, file.Size))
	if _, err := io.ReadFull(io.NewSectionReader(reader, 0, file.Size), data); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return data, nil
}

// sniff stands in for a sidecar.
func (s *source) sniff(formatName, kind string) error {
	head, err := s.head(s.files[0], 256)
	s.Kind, s.Format, s.guessed = kindMatrix, cmp.Or(formatName, formatOf(s.files[0].Path)), true
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(head, []byte(sequenceMagic)) && bytes.Contains(head, []byte(frameClass)):
		s.Kind, s.Format = kindFrame, Binary
	case bytes.HasPrefix(head, []byte(sequenceMagic)) || s.Format == Binary:
		return errors.New("a binary matrix needs its .mtd sidecar, which gives its shape")
	case bytes.HasPrefix(bytes.TrimPrefix(head, byteOrderMark), []byte(marketBanner)):
		s.Format = MatrixMarket
	case kind == kindFrame:
		s.Kind, s.Format, s.Header = kindFrame, CSV, true
	case s.Format == "":
		return errors.New("there is no .mtd sidecar, and the extension does not tell the format: name that")
	}
	return nil
}

// eachLine visits the lines of a text file that are not blank, without the spaces around them. It adds the place to errors.
func (s *source) eachLine(file storage.File, visit func(line []byte) error) error {
	return s.withText(file, func(buffer *textfile.Buffer) error {
		for number := 1; ; {
			line, _, whole := bytes.Cut(buffer.Bytes(), []byte("\n"))
			var err error
			if !whole && !buffer.AtEnd() {
				if err = cmp.Or(s.ctx.Err(), buffer.Fill()); err == nil {
					continue
				}
			} else if text := bytes.Trim(line, " \r"); len(text) > 0 {
				err = visit(text)
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			} else if !whole {
				return nil
			}
			buffer.Discard(len(line) + 1)
			number++
		}
	})
}

func (s *source) withText(file storage.File, read func(*textfile.Buffer) error) error {
	text, err := textfile.Open(s.ctx, s.env, file, s.options)
	if err == nil {
		buffer := text.NewBuffer(s.ctx, s.env.Pool.Account("reading "+s.Format))
		defer buffer.Close()
		if err = buffer.Move(0, math.MaxInt64); err == nil {
			err = read(buffer)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	return nil
}
