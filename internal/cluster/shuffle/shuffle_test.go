package shuffle

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

func batchOf(t types.Type, values ...types.Value) *vector.Batch {
	return &vector.Batch{Len: len(values), Columns: []*vector.Vector{vector.FromValues(t, values...)}}
}

func TestFilesGiveBackEachPartitionInOrder(t *testing.T) {
	columns := []types.Type{types.String}
	rapid.Check(t, func(t *rapid.T) {
		pool := memory.NewPool(rapid.SampledFrom([]int64{64 << 10, 64 << 20}).Draw(t, "limit"))
		account, count := pool.Account("shuffle"), rapid.SampledFrom([]int{1, 3, 300}).Draw(t, "partitions")
		from := rapid.IntRange(0, count).Draw(t, "from")
		cursor := Cursor{Partitions: task.Span{From: from, To: rapid.IntRange(from, count).Draw(t, "to")}}
		var want []string
		for range rapid.IntRange(1, 3).Draw(t, "files") {
			writer, written := NewWriter(columns, account, account), make([][]string, count)
			lane := writer.NewLane(1, count)
			for i := range rapid.IntRange(0, 200).Draw(t, "rows") {
				length := rapid.SampledFrom([]int{0, 1, 1, 1, 1, 1, 30, 30, 30, 520}).Draw(t, "length")
				text, partition := strings.Repeat(string(rune('a'+i%26)), length*(1+i%2*length)), i*7%count
				written[partition] = append(written[partition], text)
				if err := lane.Write(batchOf(types.String, types.StringValue(text)), []uint32{uint32(partition)}); err != nil {
					t.Fatal(err)
				}
			}
			err := lane.Flush()
			file, _, finishErr := writer.Finish()
			if err := errors.Join(err, finishErr); err != nil {
				t.Fatal(err)
			}
			defer file.Release()
			cursor.Files, want = append(cursor.Files, file), append(append(want, slices.Concat(written[from:cursor.Partitions.To]...)...), "end")
		}
		var got []string
		reader, keep := row.NewFrameReader(columns, account, 100), func(b *vector.Batch) error {
			for i := range b.Len {
				got = append(got, string(b.Columns[0].Bytes(i)))
			}
			return nil
		}
		for chunk, err := cursor.Next(); !errors.Is(err, io.EOF); chunk, err = cursor.Next() {
			for len(chunk) > 0 {
				frames, rest, ended := CutAtEnd(chunk)
				if err = errors.Join(err, reader.Read(frames, keep), reader.Flush(keep)); err != nil {
					t.Fatal(err)
				}
				if chunk = rest; ended {
					got = append(got, "end")
				}
			}
		}
		if !slices.Equal(got, want) || pool.Used() != 0 {
			t.Fatalf("got %d rows and want %d, with %d bytes held", len(got), len(want), pool.Used())
		}
	})
}

func TestAnyDamageToAFrameIsFound(t *testing.T) {
	account, columns := memory.NewPool(1<<20).Account("shuffle"), []types.Type{types.String}
	err := Sender(columns, account, func(chunk []byte) error {
		for i := range chunk {
			damaged := bytes.Clone(chunk)
			damaged[i] ^= 0x10
			if err := row.NewFrameReader(columns, account, 1).Read(damaged, nil); !errors.Is(err, row.ErrDamagedFrame) {
				t.Errorf("byte %d: got %v", i, err)
			}
		}
		return nil
	})(batchOf(types.String, types.StringValue(strings.Repeat("long enough to be packed, ", 9))))
	if err != nil {
		t.Fatal(err)
	}
}

func TestSampledBoundsCutEvenly(t *testing.T) {
	const ranges, rows = 10, 50_000
	output := task.Output{Kind: task.Range, Keys: []expr.SortKey{{Expr: expr.Column{Type: types.Int64}.Ref(), Descending: true}}, Partitions: 200}
	var all []types.Value
	for i := range rows {
		all = append(all, types.IntValue(types.Int64, int64(i*i)))
	}
	var samples []task.Result
	for _, values := range [][]types.Value{all[:100], all[100:5000], all[5000:]} {
		sampler := NewSampler(output)
		for values := range slices.Chunk(values, 777) {
			sampler.Add(batchOf(types.Int64, values...))
		}
		samples = append(samples, task.Result{Rows: sampler.Rows, Keys: sampler.Keys})
	}
	output.Bounds = Bounds(samples, ranges)
	partitions := NewPartitioner(output, new(atomic.Int64))(batchOf(types.Int64, all...))
	if slices.Reverse(partitions); !slices.IsSorted(partitions) {
		t.Fatal("the ranges are out of order")
	}
	for partition := range uint32(ranges) {
		if end, _ := slices.BinarySearch(partitions, partition+1); max(end-rows/ranges*int(partition+1), rows/ranges*int(partition+1)-end) > rows/100 {
			t.Errorf("range %d ends at row %d", partition, end)
		}
	}
}
