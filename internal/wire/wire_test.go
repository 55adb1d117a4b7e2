package wire

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/vector/vectortest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReusedEncodersAndDecodersKeepEveryValue(t *testing.T) {
	var schema types.Schema
	// Random maps have NULL keys.
	columns := slices.DeleteFunc(slices.Clone(vectortest.Types), func(t types.Type) bool { return t.Kind == types.KindMap })
	for _, column := range columns {
		schema = append(schema, types.Field{Name: column.String(), Type: column})
	}
	r, conn := rand.New(rand.NewPCG(1, 2)), NewConn(&bytes.Buffer{})
	encoder, decoder := NewEncoder(schema), NewDecoder(schema)
	for range 30 {
		var want [][]types.Value
		for range r.IntN(4) {
			batch, rows := vectortest.Batch(r, columns, []int{1, 2, 9, 300}[r.IntN(4)])
			check(t, encoder.Append(batch))
			want = append(want, rows...)
		}
		check(t, encoder.Send(conn, nil))
		message, err := conn.Receive()
		check(t, err)
		check(t, decoder.Each(message.Body, func(batch *vector.Batch) error {
			for i, column := range batch.Columns {
				for row := range batch.Len {
					if got, want := column.Value(row).SQL(), want[row][i].SQL(); got != want {
						t.Fatalf("%s: got %s, want %s", column.Type, got, want)
					}
				}
			}
			want = want[batch.Len:]
			return nil
		}))
		if conn.Recycle(message.Body); len(want) > 0 {
			t.Fatalf("%d rows are missing", len(want))
		}
	}
	if _, err := conn.Receive(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end", err)
	}
}

func TestABodyThatIsCutShortGivesNoWrongRows(t *testing.T) {
	schema := types.Schema{{Name: "s", Type: types.String}}
	body, err := Encode(schema, &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.FromValues(types.String, types.StringValue("text"))}})
	check(t, err)
	for n := range body {
		if _, batches, err := Decode(body[:n:n]); err == nil && len(batches) > 0 && batches[0].Columns[0].Value(0).String() != "text" {
			t.Errorf("%d bytes gave %s", n, batches[0].Columns[0].Value(0))
		}
	}
	if err := NewDecoder(types.Schema{{Name: "s", Type: types.Int64}}).Each(body, nil); err == nil {
		t.Error("text passed for numbers")
	}
}
