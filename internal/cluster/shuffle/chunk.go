package shuffle

import (
	"encoding/binary"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// endMark is where a frame has its length.
const endMark = "\x00\x00\x00\x00"

// CutAtEnd returns a chunk's frames up to the end of a file, and what follows that, if the chunk has such an end.
func CutAtEnd(chunk []byte) (frames, rest []byte, ended bool) {
	for at := 0; at+len(endMark) <= len(chunk); {
		length := int(binary.LittleEndian.Uint32(chunk[at:]))
		if length == 0 {
			return chunk[:at], chunk[at+len(endMark):], true
		}
		at += length
	}
	return chunk, nil, false
}

// Sender returns a function that sends each batch as a chunk of its own, for rows that go to no file.
func Sender(columns []types.Type, account *memory.Account, send func([]byte) error) func(*vector.Batch) error {
	table := row.NewTable(row.NewLayout(columns), account)
	table.SetBlockSizes(16<<10, chunkSize)
	var chunk []byte
	return func(b *vector.Batch) error {
		table.Append(b, nil)
		chunk = chunk[:0]
		for _, block := range table.Detach() {
			chunk = block.AppendFrame(chunk)
			block.Free(account)
		}
		return send(chunk)
	}
}
