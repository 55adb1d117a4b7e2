package window

import (
	"cmp"
	"math/bits"
	"slices"

	fn "github.com/tailrace-engine/tailrace/internal/function/window"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// ranks finds the value at any place in the sorted values of a frame, however wide, without reading the frame.
//
// It is a wavelet matrix over the rank of each row that counts. The first level has the highest bit of each rank.
// The next has the bit below, with the ranks whose bit was 0 moved to the front, and so on. A range of one level
// thus stands for two of the next, and their sizes tell which has the place.
type ranks struct {
	*framedAggregate
	counted *marks
	sorted  *column // cut as byRank says
	byRank  pages
	levels  []*bitColumn
	picker  picker
}

// worthRanking reports whether going through the current frames' rows would take longer than ranking them.
func (a *framedAggregate) worthRanking(rows *fn.Rows, widest int) bool {
	const rankingCost = 64 // for each row, in rows read
	work := 0
	for _, frame := range a.frames {
		work += frame[0].Len() + frame[2].Len()
	}
	if rows.First == 0 { // it may be a whole partition, and the only frame that there is to come
		work -= widest
	}
	return a.call.ranked != nil && a.previous == nil && (work > rankingCost*len(rows.Peers) || a.query.ForceSpill && work > 0)
}

func (a *framedAggregate) newRanks() (*ranks, error) {
	r := &ranks{framedAggregate: a, sorted: &column{spool: a.spool, typ: a.bound.Args[0]}, byRank: pages{starts: []int{0}}}
	r.counted = &marks{places: &column{spool: a.spool, typ: types.Uint32}, counts: pages{starts: []int{0}}}
	numbers := []types.Type{types.Int64}
	byValue := row.NewSorter(a.ctx, a.account, a.query.Threads, a.bound.Args[:1], []row.Order{{}}, []types.Type{types.Int64, a.bound.Args[0]})
	defer byValue.Release()
	byRow := row.NewSorter(a.ctx, a.account, a.query.Threads, numbers, []row.Order{{}}, numbers)
	defer byRow.Release()
	if err := r.addCounted(byValue); err != nil {
		return nil, err
	}
	err := byValue.Read(func(rows *vector.Batch, _ []bool) error {
		first := r.byRank.total()
		r.byRank.add(rows.Len)
		r.sorted.addCopy(rows.Columns[1], false)
		return byRow.Add(&vector.Batch{Len: rows.Len, Columns: []*vector.Vector{rows.Columns[0], numbersFrom(first, rows.Len)}})
	})
	if byValue.Release(); err != nil {
		return nil, err
	}
	return r, r.addLevels(byRow)
}

func numbersFrom(first, n int) *vector.Vector {
	v := vector.New(types.Int64)
	v.Reset(n)
	for i := range n {
		vector.Values[int64](v)[i] = int64(first + i)
	}
	return v
}

// addCounted marks the rows that count, and gives the sorter their values and numbers.
func (r *ranks) addCounted(byValue *row.Sorter) error {
	var narrower vector.Narrower
	var places []uint32
	for page := range r.pages.len() {
		args, counts := r.argsOf(page)
		values := args.Columns[0]
		places = places[:0]
		for i := range args.Len {
			if counts(i) && !values.IsNull(i) {
				places = append(places, uint32(i))
			}
		}
		r.counted.add(places, true)
		args.Columns = []*vector.Vector{values, numbersFrom(r.pages.starts[page], args.Len), values}
		if err := cmp.Or(byValue.Add(narrower.Narrow(args, places)), r.failure()); err != nil {
			return err
		}
	}
	return nil
}

// addLevels makes each level from the ranks in the order that the one before left. Those have spools of their
// own, so that they are gone after their turn.
func (r *ranks) addLevels(byRow *row.Sorter) error {
	newHalves := func() [2]*wordColumn {
		s := newSpool(r.ctx, r.query, r.account)
		return [...]*wordColumn{s.newWords(), s.newWords()}
	}
	current := newHalves()
	defer func() { current[0].clear() }()
	err := byRow.Read(func(rows *vector.Batch, _ []bool) error {
		for _, rank := range vector.Values[int64](rows.Columns[0]) {
			current[0].append(uint64(rank))
		}
		return nil
	})
	byRow.Release()
	for bit := bits.Len(uint(r.byRank.total())) - 1; bit >= 0 && err == nil; bit-- {
		level, next := &bitColumn{words: r.newWords()}, newHalves()
		for _, half := range current {
			for page := range len(half.list) + 1 {
				for _, rank := range half.page(page) {
					level.append(rank >> bit & 1)
					next[rank>>bit&1].append(rank)
				}
			}
		}
		err = cmp.Or(current[0].err, next[0].failure())
		current[0].clear()
		r.levels, current = append(r.levels, level), next
	}
	return err
}

// finalize appends the result for each frame.
func (r *ranks) finalize(frames []fn.Frame) error {
	var counts, places, found []int
	var ranges []fn.Frame // for each place, among the rows that count
	for _, frame := range frames {
		n := 0
		for i, piece := range frame {
			if frame[i] = (fn.Range{}); piece.Len() > 0 {
				frame[i] = fn.Range{Start: r.counted.Before(piece.Start), End: r.counted.Before(piece.End)}
			}
			n += frame[i].Len()
		}
		for counts, places = append(counts, n), r.call.ranked.Places(places, n); len(ranges) < len(places); {
			if ranges, found = append(ranges, frame), append(found, 0); n == 0 {
				found[len(found)-1] = fn.NoRow
			}
		}
		r.places = append(r.places, uint32(r.results.Len+len(counts)-1))
	}
	for _, level := range r.levels { // one after another, to stay within few pages at a time
		for i := range places {
			if found[i] != fn.NoRow && r.err == nil {
				found[i] = found[i]<<1 | level.descend(&ranges[i], &places[i])
			}
		}
	}
	if err := r.failure(); err != nil {
		return err
	}
	values := vector.New(r.sorted.typ)
	values.Reset(len(found))
	r.picker.pick(values, r.sorted, &r.byRank, found, nil)
	r.some.Reset(len(frames))
	r.call.ranked.Finish(r.some, values, counts)
	return r.keepSome()
}

// wordColumn is words in pages of one size. The last is open.
type wordColumn struct {
	column
	open []uint64
}

const pageWords = 2 << 10

func (s *spool) newWords() *wordColumn {
	return &wordColumn{column: column{spool: s, typ: types.Uint64}}
}

func (w *wordColumn) append(word uint64) {
	if w.open = append(w.open, word); len(w.open) == pageWords {
		w.add(&vector.Vector{Type: w.typ, Len: pageWords, Data: vector.BytesOf(slices.Clone(w.open))}, true)
		w.open = w.open[:0]
	}
}

func (w *wordColumn) page(number int) []uint64 {
	if number == len(w.list) {
		return w.open
	}
	return vector.Values[uint64](w.get(number))
}

// bitColumn is a level of [ranks]. Each 64 bits are stored after the number of ones before them.
type bitColumn struct {
	words   *wordColumn
	n, ones int
	last    uint64 // the bits that are not stored yet
}

func (b *bitColumn) append(bit uint64) {
	b.last |= bit << (b.n % 64)
	if b.n++; b.n%64 == 0 {
		b.words.append(uint64(b.ones))
		b.words.append(b.last)
		b.ones, b.last = b.ones+bits.OnesCount64(b.last), 0
	}
}

func (b *bitColumn) onesBefore(at int) int {
	ones, word := b.ones, b.last
	if i := at / 64; i < b.n/64 {
		pair := b.words.page(2 * i / pageWords)[2*i%pageWords:]
		ones, word = int(pair[0]), pair[1]
	}
	return ones + bits.OnesCount64(word&(1<<(at%64)-1))
}

// descend returns this level's bit of the rank at a place among some ranges, and turns both into the next level's.
func (b *bitColumn) descend(ranges *fn.Frame, place *int) int {
	var zeros, ones fn.Frame
	count, allZeros := 0, b.n-b.onesBefore(b.n)
	for i, piece := range ranges {
		if piece.Len() > 0 {
			from, to := b.onesBefore(piece.Start), b.onesBefore(piece.End)
			zeros[i], ones[i] = fn.Range{Start: piece.Start - from, End: piece.End - to}, fn.Range{Start: allZeros + from, End: allZeros + to}
			count += zeros[i].Len()
		}
	}
	if *place < count {
		*ranges = zeros
		return 0
	}
	*ranges, *place = ones, *place-count
	return 1
}
