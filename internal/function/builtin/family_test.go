package builtin

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// TestNoNameIsShadowed holds that each name and alias leads to its own function.
func TestNoNameIsShadowed(t *testing.T) {
	for _, family := range Families() {
		for _, f := range family.Scalars {
			for _, name := range append([]string{f.Name}, f.Aliases...) {
				if found := Registry().Scalar(name); found.Name != f.Name || Registry().Aggregate(name) != nil {
					t.Errorf("%s, a name of %s, is also that of another function", name, f.Name)
				}
			}
		}
	}
}

func blob(data []byte) types.Value { return types.Value{Type: types.Binary, Bytes: data} }

func bigint(n int) types.Value { return types.IntValue(types.Int64, int64(n)) }

func mustCall(t *testing.T, name string, values ...types.Value) types.Value {
	t.Helper()
	value, err := callAs(t, binder(t, name), values, -1, -1)
	if err != nil {
		t.Fatal(name, err)
	}
	return value
}

// TestCompressionWithPython has Python read what we wrote, and then reads what Python wrote of that.
func TestCompressionWithPython(t *testing.T) {
	const script = `
import gzip, sys, zlib, pyarrow as pa
g, z, d, s = map(bytes.fromhex, sys.argv[1:])
s = pa.CompressedInputStream(pa.BufferReader(s), "zstd").read()
raw = zlib.compressobj(wbits=-15)
for data in (gzip.compress(gzip.decompress(g)), zlib.compress(zlib.decompress(z)),
             raw.compress(zlib.decompress(d, -15)) + raw.flush(), pa.compress(s, "zstd", asbytes=True)):
    print(data.hex())`
	codecs, data := []string{"gzip", "zlib", "deflate", "zstd"}, bytes.Repeat([]byte("tailrace \x00\xff"), 500)
	var ours []string
	for _, codec := range codecs {
		ours = append(ours, hex.EncodeToString(mustCall(t, "compress", blob(data), types.StringValue(codec)).Bytes))
	}
	theirs := strings.Fields(string(oracle.Run(t, script, ours...)))
	for i, codec := range codecs {
		packed, name := mustCall(t, "unhex", types.StringValue(theirs[i])), types.StringValue(codec)
		for size := range len(packed.Bytes) {
			if got := mustCall(t, "try_decompress", blob(packed.Bytes[:size]), name); !got.Null {
				t.Errorf("%s cut to %d bytes gave %s", codec, size, got.Brief())
			}
		}
		if got := mustCall(t, "decompress", packed, name); !bytes.Equal(got.Bytes, data) {
			t.Errorf("%s gave %s", codec, got.Brief())
		}
	}
}

func TestDecompressionKeepsToTheLimit(t *testing.T) {
	var member bytes.Buffer // gzip's members may follow each other
	w := gzip.NewWriter(&member)
	_, err := w.Write(make([]byte, 1<<20))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	mebibytes := func(n int) []types.Value {
		return []types.Value{blob(bytes.Repeat(member.Bytes(), n)), types.StringValue("gzip")}
	}
	if got := mustCall(t, "decompress", mebibytes(17)...); len(got.Bytes) != 17<<20 {
		t.Errorf("17 MiB came back as %d bytes", len(got.Bytes))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = callAs(t, binder(t, "try_decompress"), mebibytes(10000), -1, -1)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, function.ErrValueSize) || allocated > function.MaxValueBytes {
		t.Errorf("got %v after allocating %d bytes", err, allocated)
	}
}

func TestMinHashEstimatesOverlap(t *testing.T) {
	const hashes = 2000
	signature := func(from, to int) []types.Value {
		var text []byte
		for word := from; word < to; word++ {
			text = fmt.Appendf(text, "w%d ", word)
		}
		return mustCall(t, "minhash", types.StringValue(string(text)), bigint(hashes), bigint(3)).Items
	}
	for _, shift := range []int{0, 10, 50, 100} { // each text has 100 runs
		a, b, agreed := signature(0, 102), signature(shift, 102+shift), 0.0
		for i := range a {
			if a[i].Identical(b[i]) {
				agreed++
			}
		}
		if want := float64(100-shift) / float64(100+shift); math.Abs(agreed/hashes-want) > 0.04 {
			t.Errorf("an overlap of %.2f was estimated as %.2f", want, agreed/hashes)
		}
	}
}

// TestMalformedSyntax gives every small language text made of its own punctuation. An error is fine, but
// not a panic, a broken promise, or an outcome that depends on what is a literal.
func TestMalformedSyntax(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 1))
	nested := types.Struct(types.Field{Name: "a", Type: types.List(types.String)}, types.Field{Name: "b", Type: types.Map(types.Int8, types.JSON)})
	text := types.StringValue
	for range 500 {
		jumble := func(tokens string) types.Value {
			var s string
			for choices, n := strings.Split(tokens, " "), r.IntN(7); n > 0; n-- {
				s += choices[r.IntN(len(choices))]
			}
			return text(s)
		}
		number := []types.Value{bigint(-1234), types.FloatValue(types.Float64, math.Inf(-1)), text("é"), types.BoolValue(true)}[r.IntN(4)]
		_, _ = call(t, "format", text("{:"+jumble("é < ^ + # 0 7 , .0 .3 x c % G s } {").String()+"}"), number)
		_, _ = call(t, "printf", text("%"+jumble("% 1$ - + # 0 7 , .0 .3 l d x c f s").String()), number)
		_, _ = call(t, "similar_to", text("a]"), jumble(`[ ] ^ [:alpha:] \ % _ ( ) a Q {2} `+"\xff"))
		_, _ = call(t, "regexp_full_match", text("a"), jumble(`\Q \E ( ) a | (?i) $`))
		_, _ = call(t, "regexp_replace", text("aé\xff"), jumble("a ( ) * . | é"), jumble(`\ 0 1 2 x`), jumble("g i l"))
		_, _ = call(t, "json_extract", jumble(`{ } [ ] "a" : , 1 null "\ud800" [1,{"a":2}]`), jumble(`$ . [ ] " ' a / ~ #- 1 -9223372036854775808`))
		_, _ = call(t, "to_camel_case", jumble("a B É 1 _ \u0301 \xff \xc3 \ufffd"))
		for _, to := range []types.Type{nested, nested.Fields[0].Type, nested.Fields[1].Type} {
			_, _ = cast.Value(jumble(`{ } [ ] {a: {1= a b : = , ' " \ null 1`), to)
		}
	}
}

func TestDeepJSON(t *testing.T) {
	for depth, want := range map[int]bool{9000: true, 5_000_000: false} {
		document := types.StringValue(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		if got := mustCall(t, "json_valid", document); got.Bool() != want {
			t.Errorf("at a depth of %d, json_valid gave %s", depth, got)
		}
	}
}
