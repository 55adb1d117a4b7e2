package av

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	// maxBytes bounds what one file is decoded to: over two hours of speech.
	maxBytes = 1 << 30
	maxRate  = 768_000
)

var errTooLarge = fmt.Errorf("decoded, it would pass the limit of %d GiB for one value: ask for less of it, or stream frames with read_video_frames", maxBytes>>30)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	doc := func(name, args, summary string) function.Doc {
		return function.Describe(name+"(file, "+args+"option := value, ...)", summary, name+"('no such file', on_error := 'null')", "NULL")
	}
	return []function.Scalar{
		{Name: "audio_metadata", Bind: transfer.Bind("audio_metadata", audioFacts, 0, metadata(firstAudio, audioFacts, stream.audioFacts)),
			Doc: doc("audio_metadata", "", "A struct of sample_rate, channels, frames, format and subtype.")},
		{Name: "resample", Bind: bindResample,
			Doc: doc("resample", "sample_rate := rate, ", "The sound as a tensor of DOUBLE, of frames by channels, or only frames if it has one channel.")},
		{Name: "video_metadata", Bind: transfer.Bind("video_metadata", videoFacts, 0, metadata(firstVideo, videoFacts, stream.videoFacts)),
			Doc: doc("video_metadata", "", "A struct of width, height, fps, frame_count and time_base.")},
		{Name: "video_frames", Bind: bindFrames("video_frames", false),
			Doc: doc("video_frames", "[start, end,] ", "A list of the frames between two times in seconds, each a struct of its place, its time and its image.")},
		{Name: "video_keyframes", Bind: bindFrames("video_keyframes", true),
			Doc: doc("video_keyframes", "[start, end,] ", "A list of the images of the key frames between two times in seconds.")},
	}
}

func bindResample(args []function.Arg) (function.Bound, error) {
	file, ok := transfer.FileArg(args)
	if !ok {
		return function.Bound{}, function.Mismatch("a file or its path, options")
	}
	options := function.ReadOptions(args[1:], "sample_rate", "on_error", "rejects")
	rate := options.Int("sample_rate", 0, 1, maxRate)
	return transfer.Reaching{
		Name: "resample", Args: []types.Type{file}, Result: types.Tensor(types.Float64),
		Row: func(ctx context.Context, result *vector.Vector, args []*vector.Vector, row int) error {
			return use(ctx, transfer.ReferenceAt(args[0], row), func(in Input) error { return in.decode(ctx, rate, result, row) })
		},
	}.Bind(args, options)
}

// decode sets a row of tensors to the sound, at its own rate if that is 0.
func (in Input) decode(ctx context.Context, rate int, tensors *vector.Vector, row int) error {
	s, err := in.probe(ctx, firstAudio)
	if err != nil {
		return err
	}
	p, err := in.start(ctx, "ffmpeg", nil, "-nostdin", "-nostats", "-map", "0:"+firstAudio,
		"-ar", strconv.Itoa(cmp.Or(rate, int(s.SampleRate))), "-ac", strconv.FormatInt(s.Channels, 10), "-f", "f64le", "pipe:1")
	if err != nil {
		return err
	}
	defer p.stop()
	const step = 1 << 15 // samples
	samples := tensors.Children[0].Children[0]
	first, count := samples.Len, 0
	for err == nil {
		if count > maxBytes/8 {
			return errTooLarge
		}
		if err := function.Reserve(ctx, 8*step); err != nil {
			return err
		}
		var n int
		at := samples.Grow(step)
		n, err = io.ReadFull(p, vector.BytesOf(vector.Values[float64](samples)[at:]))
		count += n / 8
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	shape := []types.Value{types.IntValue(types.Uint64, int64(count)/max(s.Channels, 1)), types.IntValue(types.Uint64, s.Channels)}
	vector.Values[vector.Span](tensors.Children[0])[row] = vector.Span{Start: uint32(first), Len: uint32(count)}
	tensors.Children[1].SetValue(row, types.Value{Type: tensors.Children[1].Type, Items: shape[:min(s.Channels, 2)]})
	return p.wait()
}

func bindFrames(name string, keyImages bool) function.Binder {
	image := types.Image(types.ImageShape{})
	element := types.Struct(FrameFields(image)...)
	if keyImages {
		element = image
	}
	return func(args []function.Arg) (function.Bound, error) {
		file, ok := transfer.FileArg(args)
		if !ok {
			return function.Bound{}, function.Mismatch("a file or its path, options", "a file or its path, DOUBLE, DOUBLE, options")
		}
		wanted := []types.Type{file}
		if len(args) >= 3 && function.Match(args[1:3], types.Float64, types.Float64) {
			wanted = append(wanted, types.Float64, types.Float64)
		}
		o := function.ReadOptions(args[len(wanted):], "width", "height", "is_key_frame", "sample_interval_seconds", "on_error", "rejects")
		all := readSelection(o, keyImages)
		return transfer.Reaching{
			Name: name, Args: wanted, Result: types.List(element),
			Row: func(ctx context.Context, result *vector.Vector, args []*vector.Vector, row int) error {
				s := all
				if len(args) > 1 {
					s.Start, s.End = args[1].Value(row).Float(), args[2].Value(row).Float()
				}
				return use(ctx, transfer.ReferenceAt(args[0], row), func(in Input) error { return in.list(ctx, s, image, result, row) })
			},
		}.Bind(args, o)
	}
}

func readSelection(o *function.Options, onlyKeys bool) Selection {
	s := Selection{
		End: math.Inf(1), Interval: o.Float("sample_interval_seconds", 0, 1e-6, 1e9),
		Width: o.Int("width", 0, 1, MaxSide), Height: o.Int("height", 0, 1, MaxSide),
	}
	if _, given := o.Text("is_key_frame"); given || onlyKeys {
		s.Key = new(o.Choice("is_key_frame", "true", "false") == "true")
	}
	if (s.Width == 0) != (s.Height == 0) {
		o.Failf("give both width and height, or neither")
	}
	return s
}

// list sets a row of lists, whose elements are frames or only their images.
func (in Input) list(ctx context.Context, s Selection, image types.Type, lists *vector.Vector, row int) error {
	frames, err := in.Frames(ctx, s)
	if err != nil {
		return err
	}
	defer frames.Close()
	elements, span := lists.Children[0], &vector.Values[vector.Span](lists)[row]
	*span = vector.Span{Start: uint32(elements.Len)}
	for total := 0; total <= maxBytes; span.Len++ {
		fields, err := frames.Next(image)
		if fields == nil {
			return err
		}
		value := fields[len(fields)-1]
		size := len(value.Items[0].Bytes)
		if !elements.Type.Equal(image) {
			value = types.Value{Type: elements.Type, Items: fields}
		}
		if err := function.Reserve(ctx, size); err != nil {
			return err
		}
		elements.SetValue(elements.Grow(1), value)
		total += size
	}
	return errTooLarge
}
