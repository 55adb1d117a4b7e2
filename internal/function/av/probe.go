package av

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// stream is what ffprobe tells of the first stream of a kind, and of its container.
type stream struct {
	Width, Height, Channels int64
	Codec                   string   `json:"codec_name"`
	Bits                    quantity `json:"bits_per_raw_sample"`
	SampleRate              quantity `json:"sample_rate"`
	AverageRate             quantity `json:"avg_frame_rate"`
	BaseRate                quantity `json:"r_frame_rate"`
	Frames                  quantity `json:"nb_frames"`
	TimeBase                quantity `json:"time_base"`
	Duration                quantity

	container string
}

// quantity is a number or a fraction, which ffprobe writes as text. It is 0 if unknown.
type quantity float64

func (q *quantity) UnmarshalText(text []byte) error {
	above, below, _ := strings.Cut(string(text), "/")
	x, _ := strconv.ParseFloat(above, 64)
	if y, _ := strconv.ParseFloat(cmp.Or(below, "1"), 64); y > 0 && x > 0 {
		*q = quantity(x / y)
	}
	return nil
}

func (q quantity) value(t types.Type) types.Value {
	switch {
	case q == 0:
		return types.NullValue(t)
	case t.IsInteger():
		return types.IntValue(t, int64(math.Round(float64(q))))
	}
	return types.FloatValue(t, float64(q))
}

// The first stream of each kind, as ffmpeg names it. Cover art does not count as video.
const firstAudio, firstVideo = "a:0", "V:0"

func (in Input) probe(ctx context.Context, which string) (stream, error) {
	p, err := in.start(ctx, "ffprobe", nil, "-of", "json", "-select_streams", which, "-show_entries",
		"format=format_name,duration:stream=width,height,channels,codec_name,bits_per_raw_sample,sample_rate,avg_frame_rate,r_frame_rate,nb_frames,time_base,duration")
	if err != nil {
		return stream{}, err
	}
	defer p.stop()
	var found struct {
		Streams []stream
		Format  struct {
			Name     string `json:"format_name"`
			Duration quantity
		}
	}
	text, err := io.ReadAll(p)
	if err := cmp.Or(err, p.wait(), json.Unmarshal(text, &found)); err != nil {
		return stream{}, err
	}
	if len(found.Streams) == 0 {
		return stream{}, fmt.Errorf("it has no %s", map[string]string{firstAudio: "audio", firstVideo: "video"}[which])
	}
	s := found.Streams[0]
	s.container, _, _ = strings.Cut(found.Format.Name, ",")
	s.Duration = cmp.Or(s.Duration, found.Format.Duration)
	return s, nil
}

func metadata(which string, t types.Type, fields func(stream) []types.Value) func(context.Context, transfer.Reference) (types.Value, error) {
	return func(ctx context.Context, r transfer.Reference) (value types.Value, err error) {
		err = use(ctx, r, func(in Input) error {
			s, err := in.probe(ctx, which)
			value = types.Value{Type: t, Items: fields(s)}
			return err
		})
		return value, err
	}
}

func field(name string, t types.Type) types.Field { return types.Field{Name: name, Type: t} }

var (
	audioFacts = types.Struct(field("sample_rate", types.Int64), field("channels", types.Int64), field("frames", types.Float64),
		field("format", types.String), field("subtype", types.String))
	videoFacts = types.Struct(field("width", types.Int64), field("height", types.Int64), field("fps", types.Float64),
		field("frame_count", types.Int64), field("time_base", types.Float64))
)

// subtypes has libsndfile's names for codecs, which Daft gives, where they are not ffmpeg's in capitals.
var subtypes = map[string]string{
	"pcm_s16": "PCM_16", "pcm_s24": "PCM_24", "pcm_s32": "PCM_32", "pcm_f32": "FLOAT", "pcm_f64": "DOUBLE",
	"pcm_mulaw": "ULAW", "pcm_alaw": "ALAW", "mp3": "MPEG_LAYER_III",
}

func (s stream) audioFacts() []types.Value {
	subtype := cmp.Or(subtypes[strings.TrimSuffix(strings.TrimSuffix(s.Codec, "le"), "be")], strings.ToUpper(s.Codec))
	if s.Codec == "flac" {
		subtype = fmt.Sprint("PCM_", s.Bits)
	}
	frames := quantity(math.Round(float64(s.Duration * s.SampleRate)))
	return []types.Value{
		s.SampleRate.value(types.Int64), types.IntValue(types.Int64, s.Channels), frames.value(types.Float64),
		types.StringValue(strings.ToUpper(s.container)), types.StringValue(subtype),
	}
}

func (s stream) videoFacts() []types.Value {
	rate := cmp.Or(s.AverageRate, s.BaseRate)
	return []types.Value{
		types.IntValue(types.Int64, s.Width), types.IntValue(types.Int64, s.Height), rate.value(types.Float64),
		cmp.Or(s.Frames, s.Duration*rate).value(types.Int64), s.TimeBase.value(types.Float64),
	}
}
