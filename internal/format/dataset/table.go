package dataset

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

type table struct {
	schema     types.Schema
	stored     int          // how many of the first columns some file has
	overridden map[int]bool // columns that come from the path even where a file has them
	pathColumn int          // -1 if there is none

	splits      [][]piece
	exact       bool
	rowsPerByte float64 // a guess for the files that are not yet opened
}

// member is one of the table's files. It was opened for the schema's sake, or will be when it is read.
type member struct {
	storage.File
	partition *partition
	known     *view
	later     func() (*view, error)
}

func (m *member) open() (*view, error) {
	if m.known != nil {
		return m.known, nil
	}
	return m.later()
}

// constant returns the value of a column that a file does not store.
func (t *table) constant(m *member, column int) types.Value {
	if column == t.pathColumn {
		return types.StringValue(m.Path)
	}
	if value, ok := m.partition.values[column]; ok {
		return value
	}
	return types.NullValue(t.schema[column].Type)
}

// piece is one of the equal shares into which a file's splits are dealt. For a known file it is one split.
type piece struct {
	*member
	share, shares int
}

// span returns the file's splits that are in the piece.
func (p piece) span(v *view) (from, to int) {
	return p.share * v.Splits() / p.shares, (p.share + 1) * v.Splits() / p.shares
}

const (
	// Bounds on a split of small files. It should be worth scheduling, and leave other threads their part.
	packBytes = 4 << 20
	packRows  = 1 << 17
	packFiles = 32
	// packRemoteFiles is lower because a reader may wait for each file in turn.
	packRemoteFiles = 4
	// shareBytes is the size of a piece of a file that has not been opened.
	shareBytes = 32 << 20
)

// pack cuts the files into splits.
func (t *table) pack(members []member) (splits [][]piece) {
	var bytes, rows int64 // of the last split
	for i := range members {
		m := &members[i]
		shares, limit := int(m.Size/shareBytes)+1, packFiles
		if m.known != nil {
			shares = m.known.Splits()
		}
		if m.Remote() {
			limit = packRemoteFiles
		}
		for share := range shares {
			p, last := piece{m, share, shares}, len(splits)-1
			bytes, rows = bytes+m.Size, rows+t.rows(p)
			if last >= 0 && shares == 1 && splits[last][0].shares == 1 && splits[last][0].partition == m.partition &&
				bytes <= packBytes && rows <= packRows && len(splits[last]) < limit {
				splits[last] = append(splits[last], p)
			} else {
				splits, bytes, rows = append(splits, []piece{p}), m.Size, t.rows(p)
			}
		}
	}
	return splits
}

// rows is never an estimate of zero, so that a count of NULLs made from it claims nothing false.
func (t *table) rows(p piece) int64 {
	switch {
	case p.known == nil:
		return int64(t.rowsPerByte*float64(p.Size))/int64(p.shares) + 1
	case p.known.Exact():
		return p.known.Rows(p.share)
	}
	return max(p.known.Rows(p.share), 1)
}

func (t *table) Schema() types.Schema { return t.schema }

func (t *table) Splits() int { return len(t.splits) }

func (t *table) Exact() bool { return t.exact }

func (t *table) Rows(split int) (rows int64) {
	for _, p := range t.splits[split] {
		rows += t.rows(p)
	}
	return rows
}

// Extents implements [format.Spanner].
func (t *table) Extents(split int, request format.Request) (extents []format.Extent) {
	for _, p := range t.splits[split] {
		if !t.mayMatch(p, request) {
			continue
		}
		v, err := p.open()
		if err != nil {
			continue // reading the piece reports it
		}
		own, _ := t.translate(request, p.member, v)
		for from, to := p.span(v); from < to; from++ {
			extents = append(extents, format.ExtentsOf(v.Table, from, own)...)
		}
	}
	return extents
}
