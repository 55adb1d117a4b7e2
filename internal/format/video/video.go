// Package video reads the frames of a video as rows, while ffmpeg decodes them. A file is one split.
package video

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function/av"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Format returns the format, which no extension stands for.
func Format() format.Format {
	return format.Format{Name: "video_frames", Open: open, ReadOptions: []format.Option{
		{Name: "image_height", Type: types.Int64, Doc: "the height to which frames are scaled"},
		{Name: "image_width", Type: types.Int64, Doc: "the width to which frames are scaled"},
		{Name: "is_key_frame", Type: types.Bool, Doc: "whether to give only key frames, or only others"},
		{Name: "sample_interval_seconds", Type: types.Float64, Doc: "the time from one frame that is given to the next"},
		{Name: "start_time", Type: types.Float64, Doc: "the seconds before which no frame is given"},
		{Name: "end_time", Type: types.Float64, Doc: "the seconds after which no frame is given"},
	}}
}

type table struct {
	env       *format.Env
	file      storage.File
	selection av.Selection
	image     types.Type
}

func open(_ context.Context, env *format.Env, file storage.File, options format.Options) (format.Table, error) {
	s := av.Selection{End: math.Inf(1), Width: int(options.Int("image_width", 0)), Height: int(options.Int("image_height", 0))}
	if (options.Has("image_width") || options.Has("image_height")) && (min(s.Width, s.Height) < 1 || max(s.Width, s.Height) > av.MaxSide) {
		return nil, fmt.Errorf("give both image_height and image_width, from 1 to %d, or neither", av.MaxSide)
	}
	if s.Start = options["start_time"].Float(); options.Has("end_time") {
		s.End = options["end_time"].Float()
	}
	if options.Has("is_key_frame") {
		s.Key = new(options.Bool("is_key_frame", false))
	}
	if s.Interval = options["sample_interval_seconds"].Float(); options.Has("sample_interval_seconds") && !(s.Interval > 0) {
		return nil, fmt.Errorf("sample_interval_seconds must be positive, not %v", s.Interval)
	}
	return &table{env, file, s, types.Image(types.ImageShape{Mode: types.ModeRGB, Height: s.Height, Width: s.Width})}, nil
}

func (t *table) Schema() types.Schema {
	return append(types.Schema{{Name: "path", Type: types.String}}, av.FrameFields(t.image)...)
}

// frameBytes is a guess at a compressed frame, by which to estimate the rows.
const frameBytes = 8 << 10

func (t *table) Splits() int                 { return 1 }
func (t *table) Rows(int) int64              { return 1 + t.file.Size/frameBytes }
func (t *table) Exact() bool                 { return false }
func (t *table) Stats(_, _ int) format.Stats { return format.Stats{Nulls: -1} }

func (t *table) NewReader(request format.Request) format.Reader {
	return &reader{table: t, request: request}
}

// reader gives a frame at a time.
type reader struct {
	*table
	request format.Request
	input   av.Input
	frames  *av.Frames
	row     []types.Value
}

func (r *reader) Seek(int) error {
	r.Close()
	file, err := r.env.Storage.Open(r.request.Context, r.file)
	if err != nil {
		return r.blame(err)
	}
	defer func() { _ = file.Close() }()
	if r.input, err = av.NewInput(r.file.Path, io.NewSectionReader(file, 0, r.file.Size)); err != nil {
		return r.blame(err)
	}
	frames, err := r.input.Frames(r.request.Context, r.selection)
	if err == nil {
		r.frames = frames
	}
	return err
}

func (r *reader) blame(err error) error {
	if err == nil || r.request.Context.Err() != nil {
		return r.request.Context.Err()
	}
	return fmt.Errorf("%s: %w", r.file.Path, err)
}

func (r *reader) Next(int) (int, error) {
	fields, err := r.frames.Next(r.image)
	if fields == nil {
		return 0, r.blame(err)
	}
	r.row = append([]types.Value{types.StringValue(r.file.Path)}, fields...)
	return 1, nil
}

func (r *reader) Column(i int, _ []uint32) (*vector.Vector, error) {
	value := r.row[r.request.Columns[i]]
	return vector.FromValues(value.Type, value), nil
}

func (r *reader) Close() {
	if r.frames != nil {
		r.frames.Close()
	}
	r.input.Close()
	r.input, r.frames = av.Input{}, nil
}
