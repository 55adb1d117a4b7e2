package dataset

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// counting is a format whose file holds one row, the second of its modification. It counts its open readers.
type counting struct{ open, most, made int }

func (c *counting) format() format.Format {
	return format.Format{Open: func(_ context.Context, _ *format.Env, file storage.File, _ format.Options) (format.Table, error) {
		if strings.HasPrefix(file.Version, "damaged") {
			return nil, fmt.Errorf("%s is damaged", file.Path)
		}
		row := vector.FromValues(types.Int64, types.IntValue(types.Int64, file.Modified.Unix()))
		batch := &vector.Batch{Len: 1, Columns: []*vector.Vector{row}}
		return countedTable{inmemory.New(types.Schema{{Name: "n", Type: types.Int64}}, []*vector.Batch{batch}), c}, nil
	}}
}

type countedTable struct {
	format.Table
	*counting
}

func (t countedTable) NewReader(request format.Request) format.Reader {
	t.open++
	t.most, t.made = max(t.most, t.open), t.made+1
	return countedReader{t.Table.NewReader(request), t.counting}
}

type countedReader struct {
	format.Reader
	*counting
}

func (r countedReader) Close() { r.open-- }

// numbered returns n files of a size, a hundred to a partition.
func numbered(n int, size int64) format.Source {
	source := format.Source{Roots: []string{""}, Options: format.Options{"filename": types.BoolValue(true)}}
	for i := range n {
		path := fmt.Sprintf("p=%d/%05d", 100+i/100, i)
		source.Files = append(source.Files, storage.File{Path: path, Size: size, Modified: time.Unix(int64(i), 0)})
	}
	return source
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// firstColumn reads a whole table.
func firstColumn(table format.Table, request format.Request) (all []int64) {
	reader := table.NewReader(request)
	defer reader.Close()
	for split := range table.Splits() {
		must(0, reader.Seek(split))
		for must(reader.Next(vector.BatchRows)) > 0 {
			all = append(all, must(reader.Column(0, nil)).Value(0).Int())
		}
	}
	return all
}

func TestSmallFilesShareSplitsAndAreReadOneAtATime(t *testing.T) {
	for _, c := range []struct {
		files, splits int
		size          int64
	}{{10_000, 400, 1}, {200, 50, packBytes / 4}, {200, 200, packBytes}} {
		var counts counting
		table := must(Open(t.Context(), &format.Env{Threads: 4}, counts.format(), numbered(c.files, c.size)))
		got := firstColumn(table, format.Request{Context: t.Context(), Columns: []int{0}})
		if table.Splits() != c.splits || len(slices.Compact(got)) != c.files || !slices.IsSorted(got) || counts != (counting{0, 1, c.files}) {
			t.Errorf("%+v: got %d splits, %d rows and the readers %+v", c, table.Splits(), len(got), counts)
		}
	}
}

func TestAFileIsPrunedWithinItsSplit(t *testing.T) {
	var counts counting
	table := must(Open(t.Context(), &format.Env{}, counts.format(), numbered(100, 1)))
	got := firstColumn(table, format.Request{Context: t.Context(), Columns: []int{0, 2}, MayMatch: func(stats func(int) format.Stats) bool {
		return stats(1).Min.String() == "p=100/00042"
	}})
	if !slices.Equal(got, []int64{42}) || counts.made != 1 {
		t.Errorf("got %v from %d readers, want 42 from one", got, counts.made)
	}
}

func TestALoneFileIsNotWrapped(t *testing.T) {
	source := format.Source{Files: numbered(1, 1).Files}
	if table, ok := must(Open(t.Context(), &format.Env{}, new(counting).format(), source)).(countedTable); !ok {
		t.Errorf("got a %T", table)
	}
}

func TestTheFirstDamagedFileIsReported(t *testing.T) {
	source := numbered(500, 1)
	for i := 250; i < 500; i++ {
		source.Files[i].Version = "damaged"
	}
	if _, err := Open(t.Context(), &format.Env{Threads: 16}, new(counting).format(), source); fmt.Sprint(err) != "p=102/00250 is damaged" {
		t.Errorf("got %v", err)
	}
}

func randomType(r *rand.Rand, depth int) types.Type {
	switch kind := r.IntN(4); {
	case depth > 0 && kind == 0:
		return types.List(randomType(r, depth-1))
	case depth > 0 && kind == 1:
		return types.FixedList(randomType(r, depth-1), 2)
	case depth > 0:
		var fields []types.Field
		for _, i := range r.Perm(3)[:1+r.IntN(2)] {
			fields = append(fields, types.Field{Name: "abc"[i : i+1], Type: randomType(r, depth-1)})
		}
		return types.Struct(fields...)
	}
	leaves := []types.Type{types.Null, types.Int8, types.Uint8, types.Int64, types.Uint64, types.Float32, types.Decimal(5, 0), types.Decimal(30, 0)}
	return leaves[r.IntN(len(leaves))]
}

func randomValue(r *rand.Rand, t types.Type) types.Value {
	v := types.Value{Type: t}
	switch {
	case t.Kind == types.KindNull || r.IntN(5) == 0:
		return types.NullValue(t)
	case t.Kind == types.KindStruct:
		for _, field := range t.Fields {
			v.Items = append(v.Items, randomValue(r, field.Type))
		}
	case t.IsNested():
		for range max(int(t.Size), r.IntN(3)) {
			v.Items = append(v.Items, randomValue(r, t.Elem()))
		}
	default:
		return must(types.Parse(fmt.Sprint(r.IntN(100)), t))
	}
	return v
}

// spell leaves out what widening may change: the types, the order of fields, and fields that are NULL.
func spell(v types.Value) string {
	if v.Null || !v.Type.IsNested() {
		return strings.TrimSuffix(v.String(), ".0")
	}
	var parts []string
	for i, item := range v.Items {
		if v.Type.Kind != types.KindStruct {
			parts = append(parts, fmt.Sprint(i, ":", spell(item)))
		} else if !item.Null {
			parts = append(parts, v.Type.Fields[i].Name+":"+spell(item))
		}
	}
	slices.Sort(parts)
	return fmt.Sprint(parts)
}

func TestWideningKeepsValues(t *testing.T) {
	r, widened := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		depth := r.IntN(4)
		from, other := randomType(r, depth), randomType(r, depth)
		to, ok := unite(other, from, false)
		if _, reverse := unite(from, other, false); ok != reverse {
			t.Fatalf("%s and %s unite in one order only", from, other)
		}
		if !ok {
			continue
		}
		widened++
		widen := newWidener(from, to)
		for range 2 { // the second window reuses the first's buffers
			src := vector.New(from)
			src.SetIndexed(vector.FromValues(from, randomValue(r, from), randomValue(r, from), randomValue(r, from)), []uint32{2, 0, 2})
			got := vector.New(to)
			got.Append(must(widen.apply(src)), 0, src.Len)
			for row := range src.Len {
				if spell(got.Value(row)) != spell(src.Value(row)) {
					t.Fatalf("%s became %s as %s", src.Value(row), got.Value(row), to)
				}
			}
		}
	}
	if widened < 1000 {
		t.Errorf("only %d pairs of types united", widened)
	}
}
