package window

import (
	"cmp"
	"context"
	"slices"
	"sort"

	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// spool holds the columns of one worker's collected rows, in pages. When memory is short, those that have been
// in it longest go to a spill file. A page's vector is never reused, so it stays valid for whoever has it.
//
// Pages are asked for from inner loops, so a failure is kept for [spool.failure] to report, and meanwhile a page
// that could not be read is all zeros.
type spool struct {
	query   *operator.Query
	account *memory.Account
	ctx     context.Context

	pages    pages // of the collected rows
	members  []*column
	sets     []*marks
	resident []*page
	held     int
	file     *memory.SpillFile
	buffer   []byte
	err      error
}

const (
	// A page is closed at either size. It is enough rows that what is remembered of it is small beside them.
	pageRows, pageBytes = 8 << 10, 1 << 20
	// minResident pages stay in memory, since the frames of one page's rows reach into several at once.
	minResident = 64
	// poolShare is the part of the query's memory that those may take, for all workers.
	poolShare = 8
)

func newSpool(ctx context.Context, q *operator.Query, account *memory.Account) *spool {
	return &spool{query: q, account: account, ctx: ctx, pages: pages{starts: []int{0}}}
}

func (s *spool) rowsPerPage() int {
	if s.query.ForceSpill {
		return min(2+s.pages.len(), pageRows)
	}
	return pageRows
}

func (s *spool) failure() error { return cmp.Or(s.err, s.ctx.Err()) }

// clear empties every column.
func (s *spool) clear() {
	for _, c := range s.members {
		clear(c.list)
		c.list = c.list[:0]
	}
	for _, m := range s.sets {
		m.counts = pages{starts: m.counts.starts[:1]}
	}
	if s.account.Charge(-s.held); s.file != nil {
		s.file.Close()
	}
	s.pages, s.resident, s.held, s.file = pages{starts: s.pages.starts[:1]}, nil, 0, nil
}

// page is a part of a column.
type page struct {
	values     *vector.Vector // nil while it is only on disk
	rows, size int
	stored     int // its size in the file, or 0 if it is not there
	extent     memory.Extent
}

func (s *spool) admit(p *page) {
	for len(s.resident) > 0 && s.err == nil && s.isShort(p.size) {
		s.err = s.evict(s.resident[0])
		s.resident = s.resident[1:]
	}
	s.resident, s.held = append(s.resident, p), s.held+p.size
	s.account.Charge(p.size)
}

func (s *spool) isShort(more int) bool {
	if s.query.ForceSpill {
		return len(s.resident) > 8
	}
	fair := int64(s.held+more) <= s.account.Limit()/int64(poolShare*s.query.Threads)
	return (!fair || len(s.resident) >= minResident) && !s.account.Fits(more)
}

func (s *spool) evict(p *page) (err error) {
	if p.stored == 0 {
		if s.file == nil {
			s.file = s.account.NewSpillFile()
		}
		s.buffer = row.AppendVector(s.buffer[:0], p.values)
		if layout := p.values.Type.Layout(); layout < types.LayoutView {
			p.extent, err = s.file.WriteRecords(s.buffer, max(layout.Width(), 1))
		} else {
			p.extent, err = s.file.Write(s.buffer)
		}
		if err != nil {
			return err
		}
		p.stored = len(s.buffer)
	}
	p.values, s.held = nil, s.held-p.size
	s.account.Charge(-p.size)
	return nil
}

// column is values in pages. They need not be the pages of the collected rows.
type column struct {
	*spool
	typ  types.Type
	list []*page
}

// newColumn returns a column that is emptied with the spool.
func (s *spool) newColumn(t types.Type) *column {
	c := &column{spool: s, typ: t}
	s.members = append(s.members, c)
	return c
}

// add appends a flat vector as a page. One that the column does not own stays in memory, uncounted.
func (c *column) add(v *vector.Vector, own bool) {
	p := &page{values: v, rows: v.Len}
	if c.list = append(c.list, p); own {
		p.size = v.Size(0, v.Len)
		c.admit(p)
	}
}

// addCopy appends a borrowed vector. It need not be copied if it is the last, and its producer then rests.
func (c *column) addCopy(v *vector.Vector, last bool) {
	if !last {
		copied := vector.New(v.Type)
		copied.Append(v, 0, v.Len)
		v = copied
	}
	c.add(v, !last)
}

func (c *column) get(number int) *vector.Vector {
	p := c.list[number]
	if p.values != nil {
		return p.values
	}
	v := vector.New(c.typ)
	v.Reset(p.rows)
	if c.buffer = vector.Resize(c.buffer, p.stored); c.err == nil {
		if c.err = c.file.Read(c.buffer, p.extent); c.err == nil {
			row.ReadVector(c.buffer, v)
		}
	}
	p.values = v
	c.admit(p)
	return v
}

// pages says how a sequence is cut up.
type pages struct {
	starts []int // and then the end
	recent int
}

func (p *pages) len() int   { return len(p.starts) - 1 }
func (p *pages) total() int { return p.starts[p.len()] }
func (p *pages) add(n int)  { p.starts = append(p.starts, p.total()+n) }

func (p *pages) span(page int) (first, n int) {
	return p.starts[page], p.starts[page+1] - p.starts[page]
}

// of returns the page that has an item.
func (p *pages) of(item int) int {
	if item < p.starts[p.recent] || item >= p.starts[p.recent+1] {
		p.recent = sort.SearchInts(p.starts, item+1) - 1
	}
	return p.recent
}

// marks is an [fn.Marks]: for each page of the collected rows, the places in it of those that are marked.
type marks struct {
	places *column
	counts pages
}

func (s *spool) newMarks() *marks {
	m := &marks{places: s.newColumn(types.Uint32), counts: pages{starts: []int{0}}}
	s.sets = append(s.sets, m)
	return m
}

func (m *marks) add(places []uint32, own bool) {
	m.places.addCopy(&vector.Vector{Type: types.Uint32, Len: len(places), Data: vector.BytesOf(places)}, !own)
	m.counts.add(len(places))
}

func (m *marks) in(page int) []uint32 { return vector.Values[uint32](m.places.get(page)) }

func (m *marks) Before(row int) int {
	rows := &m.places.pages
	if row >= rows.total() {
		return m.counts.total()
	}
	page := rows.of(row)
	n, _ := slices.BinarySearch(m.in(page), uint32(row-rows.starts[page]))
	return m.counts.starts[page] + n
}

// Nth returns the number of rows if there are no more marks.
func (m *marks) Nth(n int) int {
	if n >= m.counts.total() {
		return m.places.pages.total()
	}
	page := m.counts.of(n)
	return m.places.pages.starts[page] + int(m.in(page)[n-m.counts.starts[page]])
}

// ranges gives each row of a page the range from the last mark at or before it up to the next.
func (m *marks) ranges(dst []fn.Range, page int) []fn.Range {
	first, n := m.places.pages.span(page)
	dst = vector.Resize(dst, n)
	places, end := m.in(page), m.Nth(m.counts.starts[page+1])
	for i := len(places) - 1; n > 0; i-- {
		var start int
		if i >= 0 {
			start = first + int(places[i])
		} else {
			start = m.Nth(m.counts.starts[page] - 1)
		}
		for ; n > 0 && first+n > start; n-- {
			dst[n-1] = fn.Range{Start: start, End: end}
		}
		end = start
	}
	return dst
}
