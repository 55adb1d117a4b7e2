package sort

import (
	"encoding/binary"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// leaders remembers how the first few rows of each partition so far begin, so that a row which is behind them all is
// dropped before it is stored or sorted.
type leaders struct {
	account    *memory.Account
	top, room  int
	partitions *row.Groups          // nil once they have outgrown their room
	scores     memory.Array[uint64] // for each partition, the top scores from the best down
	sel        []uint32
}

const (
	// mostLeaders bounds the scores that a row may have to move.
	mostLeaders = 128
	// Leaders may take this part of the memory, and no more than a table that is still quicker than sorting.
	leadersShare, mostLeadersBytes = 16, 64 << 20
)

func newLeaders(keys []types.Type, top int, account *memory.Account, workers int) *leaders {
	room := min(account.Limit()/int64(leadersShare*workers), mostLeadersBytes)
	return &leaders{account: account, top: top, room: int(room), partitions: row.NewGroups(keys, account)}
}

// selectContenders returns the rows that may be among the first of their partitions. The first columns of b are the
// partition's keys, which take the first partitionLens bytes of the sort keys.
func (l *leaders) selectContenders(b *vector.Batch, sortKeys *vector.Vector, partitionLens []uint32) []uint32 {
	if l.partitions == nil {
		return vector.Sequence(0, b.Len)
	}
	partitions := l.partitions.Find(b)
	l.scores.Resize(l.account, l.top*l.partitions.Len())
	l.sel = l.sel[:0]
	for row, partition := range partitions {
		score, scores := scoreOf(sortKeys.Bytes(row)[partitionLens[row]:]), l.scores.Items[int(partition)*l.top:][:l.top]
		place := l.top - 1
		if score < scores[place] {
			continue
		}
		for ; place > 0 && scores[place-1] < score; place-- {
			scores[place] = scores[place-1]
		}
		scores[place], l.sel = score, append(l.sel, uint32(row))
	}
	if l.partitions.Size()+8*cap(l.scores.Items) > l.room {
		l.release()
	}
	return l.sel
}

// scoreOf is never higher for a key that sorts later.
func scoreOf(key []byte) uint64 {
	if len(key) < 8 {
		var padded [8]byte
		copy(padded[:], key)
		key = padded[:]
	}
	return ^binary.BigEndian.Uint64(key)
}

func (l *leaders) release() {
	if l.partitions != nil {
		l.partitions.Release()
		l.scores.Release(l.account)
		l.partitions = nil
	}
}
