package encode

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// A page ends with the step that takes it to either of these, in its PLAIN form. The rows keep the page
// index fine enough to be of use, and are a whole number of batches.
const (
	pageBytes = 1 << 20
	pageRows  = 10 * vector.BatchRows
)

// largePage is the size from which a page is spared copies, at some cost in time, because only a giant row makes one.
const largePage = 2 * pageBytes

// hopelessAfter is how many values show that a dictionary will not pay, if hardly any of them repeat.
// Values as large as images show it sooner.
const hopelessAfter, hopelessMedia, mediaBytes = 4096, 8, 64 << 10

// chunk encodes one leaf of one row group. It starts by coding values with a dictionary, and its pages wait
// to be written until it is known whether that pays. If not, they are decoded, so all pages of a chunk
// have one encoding.
type chunk struct {
	*workspace
	leaf *leaf

	page                     page // the one being filled
	repetitions, definitions memory.Array[uint16]
	plain                    memory.Array[byte]

	coding     bool
	dictionary dictionary
	codes      memory.Array[uint16] // of all the values so far
	waiting    []page
	levels     memory.Array[byte]   // of the waiting pages, encoded
	source     uint64               // the identity of the last dictionary that came in
	fromSource memory.Array[uint16] // for each of its entries, our code plus one, or zero

	out sealedChunk
}

// page counts what a data page holds.
type page struct {
	rows, entries, values int
	plainSize, levelsSize int
}

func newChunk(w *workspace, l *leaf) *chunk {
	c := &chunk{workspace: w, leaf: l, dictionary: dictionary{account: w.account, width: l.width}}
	c.reset()
	return c
}

// reset starts a row group. What the last one made must have been taken or freed.
func (c *chunk) reset() {
	c.dropDictionary()
	c.repetitions.Release(c.account)
	c.definitions.Release(c.account)
	c.plain.Release(c.account)
	c.page, c.out, c.coding = page{}, sealedChunk{leaf: c.leaf}, c.leaf.physical() != spec.Boolean
}

func (c *chunk) dropDictionary() {
	c.dictionary.release()
	c.codes.Release(c.account)
	c.levels.Release(c.account)
	c.fromSource.Release(c.account)
	c.coding, c.waiting, c.source = false, nil, 0
}

func (c *chunk) codeWidth() int { return bits.Len(uint(max(c.dictionary.count-1, 1))) }

func (c *chunk) write(e entries) error {
	if c.out.noRoom {
		return nil
	}
	if err := c.writeValues(e.vector, e.elements); err != nil {
		if c.out.noRoom = errors.Is(err, errNoRoom); c.out.noRoom {
			return nil
		}
		return err
	}
	c.writeLevels(e)
	p := &c.page
	p.rows, p.entries, p.values = p.rows+e.rows, p.entries+e.count, p.values+len(e.elements)
	if p.rows >= pageRows || max(p.plainSize, p.entries) >= pageBytes {
		return c.endPage()
	}
	return nil
}

// writeLevels keeps no definition levels for as long as the page has nothing but values.
func (c *chunk) writeLevels(e entries) {
	if e.repetitions != nil {
		copy(extend(&c.repetitions, c.account, e.count), e.repetitions)
	}
	if e.definitions == nil && len(c.definitions.Items) == 0 {
		return
	}
	added := extend(&c.definitions, c.account, c.page.entries+e.count-len(c.definitions.Items))
	implied := added[:len(added)-len(e.definitions)]
	for i := range implied {
		implied[i] = c.leaf.definition
	}
	copy(added[len(implied):], e.definitions)
}

func (c *chunk) writeValues(v *vector.Vector, rows []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	if c.coding && len(rows) == 1 && c.leaf.plainSize(v, rows) > maxDictionaryBytes { // not worth a copy to look it up
		if err := c.stopCoding(); err != nil {
			return err
		}
	}
	if c.coding {
		first := len(c.codes.Items)
		codes := extend(&c.codes, c.account, len(rows))
		fits, err := c.encode(codes, v, rows)
		if err != nil {
			return err
		}
		if fits && !c.isHopeless() {
			c.page.plainSize += c.dictionary.plainSize(codes)
			return nil
		}
		c.codes.Items = c.codes.Items[:first]
		if err := c.stopCoding(); err != nil {
			return err
		}
	}
	size := c.leaf.plainSize(v, rows)
	c.page.plainSize += size
	return c.leaf.convert(extend(&c.plain, c.account, size), v, rows)
}

func (c *chunk) isHopeless() bool {
	seen, d := len(c.codes.Items), &c.dictionary
	return d.count >= seen-seen/20 && (seen >= hopelessAfter || seen >= hopelessMedia && len(d.values.Items) > seen*mediaBytes)
}

// encode sets the codes of some elements, and reports whether the dictionary had room for them. It looks
// each entry of an incoming dictionary up only once.
func (c *chunk) encode(codes []uint16, v *vector.Vector, rows []uint32) (bool, error) {
	if v.Dictionary == 0 || v.Len > maxEntries {
		return c.lookUp(codes, v, rows)
	}
	if v.Dictionary != c.source {
		c.source, c.fromSource.Items = v.Dictionary, c.fromSource.Items[:0]
		c.fromSource.Resize(c.account, v.Len)
	}
	known, missing := c.fromSource.Items, c.missing[:0]
	for i, row := range rows {
		if codes[i] = known[row] - 1; known[row] == 0 {
			missing = append(missing, row)
		}
	}
	if c.missing = missing; len(missing) == 0 {
		return true, nil
	}
	if fits, err := c.lookUp(codes[:len(missing)], v, missing); !fits || err != nil {
		return false, err
	}
	for i, row := range missing {
		known[row] = codes[i] + 1
	}
	return c.encode(codes, v, rows)
}

func (c *chunk) lookUp(codes []uint16, v *vector.Vector, rows []uint32) (bool, error) {
	plain := c.scratch(c.leaf.plainSize(v, rows))
	if err := c.leaf.convert(plain, v, rows); err != nil {
		return false, err
	}
	return c.dictionary.encode(codes, plain), nil
}

// stopCoding turns the waiting pages, and what there is of the current one, into PLAIN ones.
func (c *chunk) stopCoding() error {
	codes, levels := c.codes.Items, c.levels.Items
	for _, p := range c.waiting {
		c.dictionary.decode(&c.plain, codes[:p.values])
		if err := c.writePlainPage(p, levels[:p.levelsSize]); err != nil {
			return err
		}
		codes, levels = codes[p.values:], levels[p.levelsSize:]
	}
	c.dictionary.decode(&c.plain, codes)
	c.dropDictionary()
	return nil
}

func (c *chunk) endPage() error {
	p, first := c.page, len(c.levels.Items)
	levels := extend(&c.levels, c.account, runsBound(len(c.repetitions.Items))+runsBound(len(c.definitions.Items)))[:0]
	levels = appendLevels(levels, c.repetitions.Items, c.leaf.repetition, p.entries)
	levels = appendLevels(levels, c.definitions.Items, c.leaf.definition, p.entries)
	c.page, c.repetitions.Items, c.definitions.Items = page{}, c.repetitions.Items[:0], c.definitions.Items[:0]
	if c.coding {
		p.levelsSize = len(levels)
		c.waiting, c.levels.Items = append(c.waiting, p), c.levels.Items[:first+len(levels)]
		return nil
	}
	c.levels.Items = c.levels.Items[:0]
	return c.writePlainPage(p, levels)
}

// appendLevels appends n levels after their size. If none are given, all are the highest.
func appendLevels(dst []byte, levels []uint16, highest uint16, n int) []byte {
	if highest == 0 {
		return dst
	}
	at, width := len(dst), bits.Len16(highest)
	if dst = append(dst, 0, 0, 0, 0); len(levels) == 0 {
		dst = appendRepeated(dst, highest, n, width)
	} else {
		dst = appendRuns(dst, levels, width)
	}
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-lengthSize))
	return dst
}

func (c *chunk) writePlainPage(p page, levels []byte) error {
	plain := c.plain.Items
	summary := c.leaf.summarize(p, plain, countNaNs(c.leaf, plain))
	var body []byte
	switch {
	case c.leaf.physical() == spec.Boolean:
		body = appendBits(c.startBody(levels, len(plain)), plain)
	case len(plain) > largePage && len(levels) <= cap(plain)-len(plain):
		body = slices.Insert(plain, 0, levels...)
	default:
		body = append(c.startBody(levels, len(plain)), plain...)
	}
	c.plain.Items = plain[:0]
	return c.out.addDataPage(c, p, spec.Plain, body, summary)
}

// pays reports whether the dictionary is small beside the values. Compression finds most repeats of short
// values by itself, so for those it must be smaller still.
func (c *chunk) pays() bool {
	plainSize, share := 0, 5
	for _, p := range c.waiting {
		plainSize += p.plainSize
	}
	if c.leaf.width == 0 {
		share = 2
	}
	return c.dictionary.count > 0 && len(c.dictionary.values.Items) <= plainSize/share
}

func (c *chunk) writeCodedPages() error {
	d, codes, levels := &c.dictionary, c.codes.Items, c.levels.Items
	if err := c.out.addDictionaryPage(c, d.count, d.values.Items); err != nil {
		return err
	}
	hasNaN := countNaNs(c.leaf, d.values.Items) > 0
	for _, p := range c.waiting {
		// The bounds need each value only once, but NaNs are counted.
		used := codes[:p.values]
		if !hasNaN {
			used = c.distinct(used, d.count)
		}
		c.plain.Items = c.plain.Items[:0]
		d.decode(&c.plain, used)
		summary := c.leaf.summarize(p, c.plain.Items, countNaNs(c.leaf, c.plain.Items))

		body := c.startBody(levels[:p.levelsSize], runsBound(p.values))
		body = appendRuns(append(body, byte(c.codeWidth())), codes[:p.values], c.codeWidth())
		if err := c.out.addDataPage(c, p, spec.RLEDictionary, body, summary); err != nil {
			return err
		}
		codes, levels = codes[p.values:], levels[p.levelsSize:]
	}
	return nil
}

// startBody returns a copy of a page's levels, with room for its values.
func (w *workspace) startBody(levels []byte, room int) []byte {
	return append(w.scratch(len(levels) + room)[:0], levels...)
}

// distinct returns each of codes, which are below limit, once.
func (w *workspace) distinct(codes []uint16, limit int) []uint16 {
	w.marks = slices.Grow(w.marks[:0], limit)[:limit]
	marks := w.marks
	clear(marks)
	for _, code := range codes {
		marks[code] = 1
	}
	n := 0
	for code, mark := range marks {
		marks[n] = uint16(code)
		n += int(mark)
	}
	return marks[:n]
}

// seal ends the row group, and hands its pages over.
func (c *chunk) seal() (sealedChunk, error) {
	err := c.finish()
	out := c.out
	c.reset()
	return out, err
}

func (c *chunk) finish() (err error) {
	if c.out.noRoom {
		return nil
	}
	if c.page.rows > 0 {
		if err := c.endPage(); err != nil {
			return err
		}
	}
	if c.coding && c.pays() {
		err = c.writeCodedPages()
	} else {
		err = c.stopCoding()
	}
	if err != nil {
		return err
	}
	return c.out.describe()
}
