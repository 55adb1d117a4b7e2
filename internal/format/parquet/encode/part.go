package encode

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// workspace is what the chunks of one part share. None of its scratch memory outlives a call.
type workspace struct {
	account *memory.Account

	bytes   memory.Array[byte]
	missing []uint32
	marks   []uint16
}

// scratch returns n arbitrary bytes, with capacity for the slack.
func (w *workspace) scratch(n int) []byte {
	w.bytes.Items = w.bytes.Items[:0]
	return extend(&w.bytes, w.account, n)
}

// part is a row group, or several if it is given more rows than one may have.
type part struct {
	workspace
	groupRows int
	columns   []*shredder
	chunks    []*chunk

	rows   int // of the group that is being filled
	sealed [][]sealedChunk
}

func (e *encoder) newPart(account *memory.Account) *part {
	p := &part{workspace: workspace{account: account}, groupRows: e.groupRows}
	for _, l := range e.leaves {
		p.chunks = append(p.chunks, newChunk(&p.workspace, l))
	}
	for _, column := range e.columns {
		p.columns = append(p.columns, newShredder(column, p.chunks))
	}
	return p
}

func (p *part) Write(b *vector.Batch) error {
	for from := 0; from < b.Len; {
		if p.rows == p.groupRows {
			if err := p.Seal(); err != nil {
				return err
			}
		}
		n := min(b.Len-from, p.groupRows-p.rows)
		for i, column := range p.columns {
			if err := column.writeRows(b.Columns[i], from, from+n); err != nil {
				return fmt.Errorf("column %q: %w", column.name, err)
			}
		}
		from, p.rows = from+n, p.rows+n
	}
	return nil
}

func (p *part) Size() (size int) {
	for _, group := range p.sealed {
		for i := range group {
			size += int(group[i].meta.CompressedSize)
		}
	}
	return size
}

func (p *part) Seal() (err error) {
	if p.rows == 0 {
		return nil
	}
	defer p.bytes.Release(p.account)
	group := make([]sealedChunk, len(p.chunks))
	p.sealed, p.rows = append(p.sealed, group), 0
	for i, c := range p.chunks {
		if group[i], err = c.seal(); err != nil {
			return fmt.Errorf("column %q: %w", c.leaf.path[0], err)
		}
	}
	return nil
}

func (p *part) Release() {
	for i, c := range p.chunks {
		c.out.release(p.account)
		c.reset()
		for _, group := range p.sealed {
			group[i].release(p.account)
		}
	}
	p.bytes.Release(p.account)
	p.sealed, p.rows = nil, 0
}
