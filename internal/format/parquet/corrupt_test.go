package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/oracle"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// readBytes reads data as a file, touching every value and statistic. An error must name the file.
func readBytes(t *testing.T, path string, data []byte, random *rand.Rand) error {
	must(t, os.WriteFile(path, data, 0o600))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	table, err := tryOpen(t, path)
	if err == nil {
		for column := range table.Schema() {
			for split := range table.Splits() {
				table.Stats(split, column)
			}
		}
		_, err = scan{random: random, mayMatch: skipAtRandom(table, random), visit: func(_ int, v *vector.Vector, rows []int) {
			for row := range rows {
				v.Value(row)
			}
		}}.run(t, table)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
		t.Errorf("reading %d bytes allocated %d: %v", len(data), after.TotalAlloc-before.TotalAlloc, err)
	}
	if err != nil && !strings.Contains(err.Error(), path) {
		t.Errorf("the error does not name the file: %v", err)
	}
	return err
}

// skipAtRandom wants most row groups and pages. It asks for all that a filter could.
func skipAtRandom(table format.Table, random *rand.Rand) func(func(int) format.Stats) bool {
	if random == nil {
		return nil
	}
	return func(stats func(int) format.Stats) bool {
		s := stats(random.IntN(len(table.Schema())))
		return s.MayContain != nil && s.Min != nil && s.MayContain(*s.Min) || random.IntN(4) > 0
	}
}

func FuzzRead(f *testing.F) {
	for seed, path := range samples(f, "small/*") {
		data, err := os.ReadFile(path)
		must(f, err)
		f.Add(data, uint64(seed))
	}
	path := filepath.Join(f.TempDir(), "fuzzed.parquet")
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		_ = readBytes(t, path, data, rand.New(rand.NewPCG(seed, 1))) // any error will do, if it names the file
	})
}

// damage changes a few bytes, mostly to values that make extreme lengths and counts.
func damage(data []byte, random *rand.Rand) []byte {
	data = slices.Clone(data)
	for range 1 + random.IntN(3) {
		at := random.IntN(len(data))
		switch random.IntN(4) {
		case 0:
			data[at] ^= 1 << random.IntN(8)
		case 1:
			data[at] = []byte{0, 1, 0x7f, 0x80, 0xff}[random.IntN(5)]
		case 2:
			copy(data[at:], "\xfe\xff\xff\xff\x07")
		default:
			data[at] = byte(random.Uint32())
		}
	}
	return data
}

func TestDamagedFilesFailCleanly(t *testing.T) { damageFiles(t, 100) }

func TestManyDamagedFilesFailCleanly(t *testing.T) {
	oracle.Long(t)
	damageFiles(t, 4000)
}

func damageFiles(t *testing.T, rounds uint64) {
	path := filepath.Join(t.TempDir(), "damaged.parquet")
	for _, original := range samples(t, "small/*") {
		data, err := os.ReadFile(original)
		must(t, err)
		failures := uint64(0)
		for seed := range rounds {
			random := rand.New(rand.NewPCG(seed, 1))
			damaged := damage(data, random)
			if seed%2 == 0 {
				random = nil
			}
			if readBytes(t, path, damaged, random) != nil {
				failures++
			}
			if t.Failed() {
				t.Fatalf("%s, seed %d", original, seed)
			}
		}
		if failures < rounds/4 {
			t.Errorf("%s: only %d of %d damaged copies were refused", original, failures, rounds)
		}
	}
}

func TestTruncatedFilesAreErrors(t *testing.T) {
	data, err := os.ReadFile(sample(t, "special/ab"))
	must(t, err)
	path := filepath.Join(t.TempDir(), "truncated.parquet")
	for n := 0; n < len(data); n += 7 {
		wantError(t, readBytes(t, path, data[:n], nil), "not a Parquet file")
	}
	wantError(t, readBytes(t, path, data[20:], nil), "corrupt")
}

func TestHostileFootersAreErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "footer.parquet")
	const unknownField = 0xf0
	for reason, footer := range map[string][]byte{
		"unexpected EOF":      {0x29, 0xfc, 0xff, 0xff, 0xff, 0xff, 0x07}, // a schema of two billion elements
		"more than 1048576":   append([]byte{0x29, 0xfc, 0x81, 0x80, 0x40}, make([]byte, 2<<20)...),
		"nest more than":      bytes.Repeat([]byte{unknownField | 0x0c}, 1<<20),
		"list of collections": append([]byte{unknownField | 0x09}, bytes.Repeat([]byte{0x19}, 1<<20)...),
		"set or map":          append([]byte{unknownField | 0x0a}, bytes.Repeat([]byte{0x1a}, 1<<20)...),
	} {
		data := binary.LittleEndian.AppendUint32(append([]byte(magic), footer...), uint32(len(footer)))
		wantError(t, readBytes(t, path, append(data, magic...), nil), reason)
	}
}

func TestChecksumsAreVerified(t *testing.T) {
	data, err := os.ReadFile(sample(t, "special/checksum"))
	must(t, err)
	path := filepath.Join(t.TempDir(), "checksum.parquet")
	must(t, readBytes(t, path, data, nil))
	wantError(t, readBytes(t, path, bytes.Replace(data, []byte("intact"), []byte("broken"), 1), nil), "fails its checksum", `column "v"`)
	_, err = scan{}.run(t, open(t, oracle.Shared(t, "data/parquet/rle-dict-uncompressed-corrupt-checksum.parquet")))
	wantError(t, err, "fails its checksum")
}

func TestTextMustBeUTF8(t *testing.T) {
	for _, path := range samples(t, "special/bad_*") {
		_, err := scan{}.run(t, open(t, path))
		wantError(t, err, path, `column "v"`, "not valid UTF-8")
	}
}

func TestAnUnsupportedColumnSparesTheOthers(t *testing.T) {
	table := open(t, sample(t, "special/wide_decimal"))
	_, err := scan{}.run(t, table)
	wantError(t, err, `column "wide"`, "DECIMAL(50,0)", "leave the column out")
	if got := readAll(t, table, 1); len(got) != 1 || got[0].Int() != 1 {
		t.Errorf("got %v, want 1", got)
	}
}

// A page that fails its checksum shows whether it was read.
func TestPagesThatAreNotWantedAreNotRead(t *testing.T) {
	data, err := os.ReadFile(sample(t, "special/checksum"))
	must(t, err)
	path := filepath.Join(t.TempDir(), "lazy.parquet")
	must(t, os.WriteFile(path, bytes.Replace(data, []byte("intact"), []byte("broken"), 1), 0o600))
	reader := open(t, path).NewReader(format.Request{Context: t.Context(), Account: memory.NewPool(1 << 30).Account("scan"), Columns: []int{0}})
	defer reader.Close()
	must(t, reader.Seek(0))
	for range 2 {
		_, err := reader.Next(1)
		must(t, err)
	}
	v, err := reader.Column(0, nil)
	if must(t, err); string(v.Value(0).Bytes) != "second page" {
		t.Errorf("got %s", v.Value(0).Bytes)
	}
}

func TestAnImplausiblePageSizeIsRefusedBeforeAllocation(t *testing.T) {
	zeros := make([]byte, 1<<20)
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	_, err := writer.Write(zeros)
	must(t, errors.Join(err, writer.Close()))
	for codec, src := range map[spec.CompressionCodec][]byte{
		spec.Gzip: gzipped.Bytes(), spec.Zstd: zstd.EncodeTo(nil, zeros), spec.Snappy: snappy.Encode(nil, zeros),
		spec.Lz4Raw: zeros[:1000], spec.Brotli: zeros[:1000],
	} {
		if checkSize(codec, src, 1<<30) == nil || checkSize(codec, src, len(zeros)) != nil {
			t.Errorf("%s: want 1 GiB refused and 1 MiB allowed", codec)
		}
	}
}

func TestADeepSchemaIsRefused(t *testing.T) {
	group := spec.SchemaElement{Name: "g", NumChildren: thrift.New[int32](1)}
	nested := func(depth int) []spec.SchemaElement {
		return append(slices.Repeat([]spec.SchemaElement{group}, depth), spec.SchemaElement{Type: thrift.New(spec.Int32)})
	}
	_, err := parseSchema(nested(maxSchemaDepth))
	must(t, err)
	_, err = parseSchema(nested(1 << 16))
	wantError(t, err, "nests more than")
}
