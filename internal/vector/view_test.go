package vector

import (
	"bytes"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func TestArenasAreReusedOnlyWhileBatchesAreLarge(t *testing.T) {
	const size = maxArena/2 + 1
	v, value := New(types.Binary), make([]byte, size)
	fill := func(rows int) {
		v.Reset(rows)
		for row := range rows {
			value[size-1] = byte(row)
			v.SetBytes(row, value)
		}
		for row := range rows {
			if value[size-1] = byte(row); !bytes.Equal(v.Bytes(row), value) {
				t.Fatalf("row %d of %d was overwritten", row, rows)
			}
		}
	}
	fill(3 * keptArenas)
	fill(8)
	if allocations := testing.AllocsPerRun(3, func() { fill(8) }); allocations > 0 {
		t.Errorf("a batch like the last made %v allocations", allocations)
	}
	fill(1)
	if fill(1); len(v.own.full) > 0 {
		t.Errorf("%d arenas outlive the large batches", len(v.own.full))
	}
}
