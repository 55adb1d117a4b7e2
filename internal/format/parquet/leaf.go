package parquet

import (
	"fmt"
	"math/bits"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/vector"
)

// leafReader reads the chunks of one leaf column. It lags behind the window until its values are wanted.
type leafReader struct {
	pager
	leaf       *node
	dictionary dictionary
	row        int64     // the row that the decoders are at
	unseen     int64     // entries in the pages after this one, and in those that were jumped over
	locations  locations // nil unless some pages are to be jumped over

	page   page
	left   int  // entries of the page that are yet to be consumed
	loaded bool // whether the body has been read, and the decoders below are its own
	coded  bool // whether its values are dictionary codes

	repetitions, definitions, codes runs
	values                          plain
	next, count                     int // the next value's number, and how many the page has

	shift                                int // where in pageBuffer the last page would have had aligned values
	pageBuffer, plainBuffer, levelBuffer buffer

	out    *vector.Vector
	index  []uint32 // out's, when it is indexed
	nulls  []bool   // out's, when it is flat
	spread []uint64 // out's elements, when NULLs have been put among them
	shred  shred    // of a leaf in a nested column
}

func newLeafReader(w *workspace, leaf *node) *leafReader {
	values := plain{workspace: w, leaf: leaf}
	return &leafReader{pager: pager{workspace: w}, leaf: leaf, values: values, dictionary: dictionary{values: values}, out: vector.New(leaf.typ)}
}

func (l *leafReader) start(c *chunk, pages locations) error {
	l.row, l.unseen, l.left, l.locations = 0, c.Entries, 0, pages
	l.dictionary.found, l.dictionary.loaded = false, false
	if l.leaf.unusable != nil {
		return l.leaf.unusable
	}
	l.values.countDigits = mayBeTooLong(l.leaf, c)
	l.dictionary.values.countDigits = l.values.countDigits
	return l.pager.start(c)
}

func (l *leafReader) release() {
	d := &l.dictionary
	for _, b := range []*buffer{
		&l.aheadBuffer, &l.pageBuffer, &l.plainBuffer, &l.levelBuffer, &l.values.offsetBuffer,
		&d.pageBuffer, &d.plainBuffer, &d.values.offsetBuffer, &d.elementBuffer, &d.nullBuffer,
	} {
		b.release(l.account)
	}
}

// nextPage moves to the next data page that is not empty, without reading its body.
func (l *leafReader) nextPage() error {
	for l.left = 0; l.left == 0; {
		if err := l.nextHeader(); err != nil {
			return err
		}
	}
	return nil
}

func (l *leafReader) nextHeader() error {
	if err := l.pager.next(&l.page); err != nil {
		return err
	}
	switch l.loaded = false; l.page.Type {
	case spec.DictionaryPage:
		if l.dictionary.found {
			return corrupt("a column chunk has two dictionaries")
		}
		l.dictionary.page, l.dictionary.found = l.page, true
	case spec.DataPage, spec.DataPageV2:
		entries, encoding := l.page.data()
		if entries < 0 || int64(entries) > l.unseen {
			return corrupt("the page at byte %d has more values than its column", l.page.offset)
		}
		l.left, l.coded = entries, encoding == spec.RLEDictionary || encoding == legacyDictionary
		l.unseen -= int64(entries)
	}
	return nil
}

// load reads the page's body, unless it has already, and sets up the decoders.
func (l *leafReader) load() error {
	if l.loaded {
		return nil
	}
	body, err := l.body(&l.page, &l.pageBuffer, l.shift)
	if err != nil {
		return err
	}
	data, err := l.loadLevels(body)
	if err != nil {
		return err
	}
	l.loaded, l.next, l.shift = true, 0, (len(data)-len(body))&7
	if err := l.flattenLevels(); err != nil {
		return err
	}
	if _, l.count, err = l.definitions.scan(l.leaf.definition, l.left, l.left); err != nil {
		return err
	}
	if l.coded = l.coded && l.count > 0; l.coded {
		if len(data) == 0 || data[0] > 32 {
			return corrupt("dictionary codes have no valid width")
		}
		l.codes = runs{data: data[1:], width: int(data[0])}
		return l.dictionary.load(&l.pager)
	}
	_, encoding := l.page.data()
	if data, err = l.toPlain(&l.plainBuffer, l.leaf, encoding, data, l.count); err != nil {
		return err
	}
	return l.values.reset(data, l.count)
}

// loadLevels sets up the decoders of levels, and returns the rest of the body.
func (l *leafReader) loadLevels(body []byte) (rest []byte, err error) {
	v1, v2 := &l.page.V1, &l.page.V2
	if l.repetitions, body, err = l.cutLevels(body, l.leaf.repetition, v1.Repetitions, v2.RepetitionBytes); err != nil {
		return nil, err
	}
	l.definitions, body, err = l.cutLevels(body, l.leaf.definition, v1.Definitions, v2.DefinitionBytes)
	return body, err
}

func (l *leafReader) cutLevels(body []byte, highest uint32, v1Encoding spec.Encoding, v2Size int32) (levels runs, rest []byte, err error) {
	levels, rest = runs{width: bits.Len32(highest)}, body
	switch {
	case l.page.Type == spec.DataPageV2:
		levels.data, rest = body[:v2Size], body[v2Size:]
	case highest > 0 && v1Encoding == spec.RLE:
		levels, rest, err = cutRuns(body, levels.width)
	case highest > 0 && v1Encoding == legacyLevels:
		levels, rest, err = cutLegacyLevels(body, levels.width, l.left)
	case highest > 0:
		err = fmt.Errorf("levels in encoding %s are not supported: rewrite the file", v1Encoding)
	}
	if highest == 0 || err != nil {
		return zeroRuns(l.left), rest, err
	}
	err = levels.nextRun()
	return levels, rest, err
}

// locate moves a leaf that is in no list to the page that holds a row.
func (l *leafReader) locate(row int64) error {
	for row >= l.row+int64(l.left) {
		l.row += int64(l.left)
		if err := l.nextPage(); err != nil {
			return err
		}
	}
	return nil
}

// seek moves the decoders on to a row. A leaf that is in no list must have located it.
func (l *leafReader) seek(row int64) error {
	if l.leaf.repetition > 0 {
		return l.advance(int(row-l.row), l.skip)
	}
	if err := l.load(); err != nil {
		return err
	}
	n := int(row - l.row)
	l.row = row
	return l.skip(n)
}

// skip steps over n entries of the page.
func (l *leafReader) skip(n int) error {
	if n == 0 {
		return nil
	}
	l.left -= n
	_, values, err := l.definitions.scan(l.leaf.definition, n, n)
	if err != nil {
		return err
	}
	if err := l.definitions.skip(n); err != nil {
		return err
	}
	if l.next += values; l.coded {
		if err := l.codes.skip(values); err != nil {
			return err
		}
	}
	return l.repetitions.skip(n)
}
