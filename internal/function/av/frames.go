package av

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// MaxSide bounds the width and height of frames.
const MaxSide = 1 << 14

// Selection says which frames of a video are wanted, and at what size.
type Selection struct {
	Start, End    float64 // in seconds, both included
	Interval      float64 // if positive, only the first frame at or after each multiple of it from Start
	Key           *bool
	Width, Height int // or zero, for their own
}

// Frames reads the frames of a video in the order in which they are shown.
type Frames struct {
	Selection
	process *process
	notes   chan frameNote
	index   int64
	due     float64
}

// frameNote is what ffmpeg's filter showinfo logs of a frame, before it is written.
type frameNote struct {
	pts, duration types.Value
	above, below  int64 // the time base
	key           bool
}

var logPatterns = sync.OnceValues(func() (base, frame *regexp.Regexp) {
	const filter = `^\[Parsed_showinfo_0 @ \w+\] \[info\] `
	return regexp.MustCompile(filter + `config in time_base: (\d+)/(\d+)`),
		regexp.MustCompile(filter + `n: *\d+ pts: *(\S+) (?:.* duration: *(\S+) )?.* iskey:(\d)`)
})

// maxNotes is far more than the frames that ffmpeg has between its filters and its output.
const maxNotes = 1 << 10

// Frames starts to decode. The result must be closed.
func (in Input) Frames(ctx context.Context, s Selection) (_ *Frames, err error) {
	f := &Frames{Selection: s, notes: make(chan frameNote, maxNotes), due: s.Start}
	filters := "showinfo=checksum=0"
	if s.Width > 0 {
		filters += fmt.Sprintf(",format=rgb24,scale=%d:%d:flags=bilinear", s.Width, s.Height)
	}
	var note frameNote
	base, frame := logPatterns()
	f.process, err = in.start(ctx, "ffmpeg", func(ctx context.Context, line string) {
		if found := base.FindStringSubmatch(line); found != nil {
			note.above, note.below = integer(found[1]).Int(), integer(found[2]).Int()
		} else if found := frame.FindStringSubmatch(line); found != nil {
			note.pts, note.duration, note.key = integer(found[1]), integer(found[2]), found[3] == "1"
			select {
			case f.notes <- note:
			case <-ctx.Done():
			}
		}
	}, "-nostdin", "-nostats", "-copyts", "-map", "0:"+firstVideo, "-vf", filters, "-fps_mode", "passthrough", "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1")
	return f, err
}

func integer(text string) types.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.IntValue(types.Int64, n)
	}
	return types.NullValue(types.Int64)
}

// Close stops the decoding.
func (f *Frames) Close() { f.process.stop() }

// FrameFields returns the parts of a frame, the last of which is an image of the given type.
func FrameFields(image types.Type) []types.Field {
	return []types.Field{
		field("frame_index", types.Int64), field("frame_time", types.Float64), field("frame_time_base", types.String), field("frame_pts", types.Int64),
		field("frame_dts", types.Int64), field("frame_duration", types.Int64), field("is_key_frame", types.Bool), field("data", image),
	}
}

// Next returns the [FrameFields] of the next frame that is wanted, or nil after the last.
func (f *Frames) Next(image types.Type) ([]types.Value, error) {
	for {
		if _, err := f.process.Peek(1); errors.Is(err, io.EOF) {
			return nil, f.process.wait()
		}
		var width, height int64
		if _, err := fmt.Fscanf(f.process, "P6\n%d %d\n255\n", &width, &height); err != nil {
			return nil, fmt.Errorf("ffmpeg gave something that is not a frame: %w", err)
		}
		if 3*width*height > function.MaxValueBytes {
			return nil, function.ErrValueSize
		}
		var note frameNote
		select {
		case note = <-f.notes:
		case <-time.After(time.Minute):
			return nil, errors.New("ffmpeg does not log frames as expected: install version 5.1 or later")
		}
		f.index++
		seconds := float64(note.pts.Int()) * float64(note.above) / float64(max(note.below, 1))
		if seconds > f.End {
			return nil, nil
		}
		if !f.wants(seconds, note.key) {
			if _, err := f.process.Discard(int(3 * width * height)); err != nil {
				return nil, err
			}
			continue
		}
		pixels := make([]byte, 3*width*height)
		if _, err := io.ReadFull(f.process, pixels); err != nil {
			return nil, err
		}
		at := types.FloatValue(types.Float64, seconds)
		at.Null = note.pts.Null
		return []types.Value{
			types.IntValue(types.Int64, f.index-1), at, types.StringValue(fmt.Sprintf("%d/%d", note.above, note.below)), note.pts,
			types.NullValue(types.Int64), note.duration, types.BoolValue(note.key),
			{Type: image, Items: []types.Value{
				{Type: types.Binary, Bytes: pixels}, types.IntValue(types.Uint32, height), types.IntValue(types.Uint32, width), types.IntValue(types.Uint8, int64(types.ModeRGB)),
			}},
		}, nil
	}
}

func (f *Frames) wants(seconds float64, key bool) bool {
	const slack = 1e-9 // three times 0.1 is more than 0.3
	if seconds+slack < f.due || f.Key != nil && key != *f.Key {
		return false
	}
	if f.Interval > 0 {
		f.due = f.Start + float64((math.Floor((seconds+slack-f.Start)/f.Interval)+1)*f.Interval)
	}
	return true
}
