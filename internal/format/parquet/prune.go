package parquet

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxIndexSize limits a Bloom filter, a chunk's page index, and that of a remote file if it is to be fetched whole.
const maxIndexSize = 32 << 20

// pruner finds the rows of one row group that a request may want. It reads Bloom filters and page indexes
// only for the columns that the request asks about. They only save work, so one that cannot be read is passed over.
type pruner struct {
	table   *table
	request format.Request
	split   int
	file    io.ReaderAt
	thrift  thriftReader

	touched   []storage.Range // what was read of the file
	locations map[*node]locations
}

// pageStats is a column index.
type pageStats struct {
	columnIndex
	locations
	bounds boundDecoder
}

// wantedRows returns ranges that ascend and do not touch.
func (p *pruner) wantedRows() []rowRange {
	rows := p.table.rows[p.split]
	switch {
	case rows == 0:
		return nil
	case p.request.MayMatch == nil:
		return []rowRange{{0, rows}}
	}
	chunks := map[int]format.Stats{}
	if !p.request.MayMatch(func(i int) format.Stats {
		if _, ok := chunks[i]; !ok {
			chunks[i] = p.chunkStats(i)
		}
		return chunks[i]
	}) {
		return nil
	}
	return p.wantedPages(rows)
}

func (p *pruner) chunkStats(i int) format.Stats {
	stats, root := format.SplitStats(p.table, p.split, p.request.Columns[i]), p.table.columns[p.request.Columns[i]]
	if root.isLeaf() && root.unusable == nil {
		stats.MayContain = p.mayContain(root, p.table.chunk(p.split, root))
	}
	return stats
}

// wantedPages steps through the rows. Each answer holds until a page ends in a column that it was based on.
func (p *pruner) wantedPages(rows int64) (wanted []rowRange) {
	indexes := map[int]*pageStats{}
	for step := (rowRange{0, rows}); step.from < rows; step = (rowRange{step.to, rows}) {
		mayMatch := p.request.MayMatch(func(i int) format.Stats {
			root := p.table.columns[p.request.Columns[i]]
			if _, ok := indexes[i]; !ok {
				indexes[i] = p.readColumnIndex(root)
			}
			index := indexes[i]
			if index == nil {
				return format.SplitStats(p.table, p.split, p.request.Columns[i])
			}
			page := index.find(step.from)
			span := index.rowsOf(page, rows)
			step.to = min(step.to, span.to)
			return index.of(root, page, span.to-span.from)
		})
		if last := len(wanted) - 1; mayMatch && last >= 0 && wanted[last].to == step.from {
			wanted[last].to = step.to
		} else if mayMatch {
			wanted = append(wanted, step)
		}
	}
	return wanted
}

func (s *pageStats) of(leaf *node, page int, rows int64) format.Stats {
	stored := statistics{Min: s.Min[page], Max: s.Max[page]}
	if page < len(s.Nulls) {
		stored.Nulls = thrift.New(s.Nulls[page])
	}
	if page < len(s.NaNs) {
		stored.NaNs = thrift.New(s.NaNs[page])
	}
	stats := format.Stats{Nulls: nullCount(leaf, &stored, rows)}
	switch {
	case !s.NullPages[page]:
		stats.Min, stats.Max = s.bounds.of(leaf, &stored, rows-stats.Nulls)
	case stats.Nulls == rows: // some writers mark a page as NULL when they mean that they kept no bounds
		stats.Min = new(types.NullValue(leaf.typ))
		stats.Max = stats.Min
	}
	return stats
}

func (p *pruner) readColumnIndex(leaf *node) *pageStats {
	if !leaf.isLeaf() || leaf.unusable != nil {
		return nil
	}
	s := &pageStats{}
	if !p.decode(p.table.chunks.at(p.split, leaf).columnIndex(), &s.columnIndex) {
		return nil
	}
	s.locations = p.locationsOf(leaf)
	if pages := len(s.locations); pages == 0 || len(s.NullPages) != pages || len(s.Min) != pages || len(s.Max) != pages {
		return nil
	}
	return s
}

// locationsOf returns a leaf's offset index, or nil.
func (p *pruner) locationsOf(leaf *node) locations {
	if known, ok := p.locations[leaf]; ok {
		return known
	}
	var index spec.OffsetIndex
	column := p.table.chunks.at(p.split, leaf)
	if !p.decode(column.offsetIndex(), &index) || !locations(index.PageLocations).fit(&column.Meta, p.table.rows[p.split]) {
		index.PageLocations = nil
	}
	if p.locations == nil {
		p.locations = map[*node]locations{}
	}
	p.locations[leaf] = locations(index.PageLocations)
	return p.locations[leaf]
}

// locationsFor returns a leaf's offset index if it has one and there are rows to skip.
func (p *pruner) locationsFor(leaf *node, wanted []rowRange) locations {
	if wanted[0] == (rowRange{0, p.table.rows[p.split]}) {
		return nil
	}
	return p.locationsOf(leaf)
}

// decode reads a part of the page index. Round trips cost more than bytes, so a remote file's comes whole, once.
func (p *pruner) decode(at storage.Range, into any) bool {
	if !p.table.holds(at) {
		return false
	}
	t := p.table
	if t.Remote() {
		t.fetchIndex.Do(func() { t.indexAt = t.indexRange(); t.index = t.readIndex(p.file, t.indexAt) })
	}
	var data []byte
	if t.index != nil {
		data = t.index[at.Offset-t.indexAt.Offset:][:at.Length]
	} else {
		data = p.read(at)
	}
	_, err := p.thrift.decode(data, into)
	return err == nil
}

func (p *pruner) read(at storage.Range) []byte {
	data := p.table.readIndex(p.file, at)
	if data != nil {
		p.touched = append(p.touched, at)
	}
	return data
}

func (t *table) holds(r storage.Range) bool {
	return r.Offset > 0 && r.Length > 0 && r.Length <= t.Size-r.Offset
}

func (t *table) readIndex(file io.ReaderAt, at storage.Range) []byte {
	if !t.holds(at) || at.Length > maxIndexSize {
		return nil
	}
	data := make([]byte, at.Length)
	if _, err := file.ReadAt(data, at.Offset); err != nil {
		return nil
	}
	return data
}

// indexRange returns the bytes that hold all of the page index.
func (t *table) indexRange() storage.Range {
	start, end := t.Size, int64(0)
	for split := range t.rows {
		for _, leaf := range t.columns[0].parent.leaves {
			c := t.chunks.at(split, leaf)
			for _, r := range [...]storage.Range{c.columnIndex(), c.offsetIndex()} {
				if t.holds(r) {
					start, end = min(start, r.Offset), max(end, r.Offset+r.Length)
				}
			}
		}
	}
	return storage.Range{Offset: start, Length: end - start}
}

// Ranges implements [format.Ranger]. It includes the bytes that a reader will need to prune as this did.
func (t *table) Ranges(split int, request format.Request) (storage.File, []storage.Range) {
	file := &lazyFile{ctx: request.Context, table: t}
	defer file.close()
	p := pruner{table: t, request: request, split: split, file: file}
	var ranges []storage.Range
	if wanted := p.wantedRows(); len(wanted) > 0 {
		for _, root := range t.requested(request) {
			for _, leaf := range root.leaves {
				ranges = appendPages(ranges, t.chunk(split, leaf), p.locationsFor(leaf, wanted), wanted)
			}
		}
	}
	return t.File, slices.DeleteFunc(append(ranges, p.touched...), func(r storage.Range) bool { return !t.holds(r) })
}

func appendPages(ranges []storage.Range, c *chunk, pages locations, wanted []rowRange) []storage.Range {
	if pages == nil {
		return append(ranges, storage.Range{Offset: c.start(), Length: c.CompressedSize})
	}
	ranges = append(ranges, storage.Range{Offset: c.start(), Length: pages[0].Offset - c.start()})
	for _, rows := range wanted {
		covered, _ := pages.cover(rows)
		ranges = append(ranges, covered)
	}
	return ranges
}
