package transform

import (
	"encoding/binary"
	"math"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// TallySchema is the columns of tally rows. Rows with the same topic and key merge into one, with the least of
// their ranks and the sum of their counts. [Fit] reads the merged rows in the order of topic and rank.
var TallySchema = types.Schema{
	{Name: "topic", Type: types.Int32}, {Name: "key", Type: types.Binary}, {Name: "rank", Type: types.Int64}, {Name: "count", Type: types.Int64},
}

// A topic is rowsTopic, or stands for a column and one of the aspects.
const rowsTopic = -1

const (
	summaries  = iota // a key is a feature's number and its summary; the rank is that number
	categories        // a key is a category or a word, ranked by where it first appears
	values            // a key is a number, ranked by its size
	aspects
)

// featureSummary is the key of a summary.
type featureSummary struct {
	Feature int64
	Summary summary
}

// A category's rank is its split, and then how many others its tallier met first in that split. A tallier's splits
// ascend, so the first appearance of all is new to it, and is ranked in order among the others that are.
const splitShift = 34

// MaxSplits bounds the numbers of the splits that are tallied.
const MaxSplits = 1 << (63 - splitShift)

// Tallier counts what fitting needs to know of batches, for one goroutine.
type Tallier struct {
	stage  Stage
	inputs []types.Type

	adders      []func(*vector.Batch) error
	summaries   [][]summary // by column and feature
	counters    []*counter
	rows        int64
	split, next int64 // the rank of the next new category
	made        *vector.Batch
}

// counter counts the keys of one topic.
type counter struct {
	finder
	topic  int
	ranks  []int64 // by key
	counts []int64 // by code, and so from 1; nil if only the ranks matter
}

// NewTallier returns a kernel for inputs of the given types, which [Stage.Match] has passed.
func (s Stage) NewTallier(inputs []types.Type) (*Tallier, error) {
	t := &Tallier{stage: s, inputs: inputs, made: newBatch(TallySchema)}
	return t, t.reset()
}

func (t *Tallier) reset() error {
	t.adders, t.counters, t.rows, t.summaries = nil, nil, 0, make([][]summary, len(t.inputs))
	for i, c := range t.stage.Model.Columns {
		if t.stage.Kind == TallyFeatures {
			if err := t.watchFeatures(i, c); err != nil {
				return err
			}
			continue
		}
		if c.Base == Bin || c.Impute == mean {
			t.watchNumbers(i, c)
		}
		if c.Base == BagOfWords {
			t.watchWords(i)
		} else if c.learnsTokens() || c.Impute == mode {
			t.watchCategories(i, c)
		}
	}
	return nil
}

func (c *Column) learnsTokens() bool { return c.hasTokens() && c.tokens == nil }

func (c *Column) learns() bool {
	return c.learnsTokens() || c.Base == Bin || c.Impute == mean || c.Impute == mode
}

func (t *Tallier) newCounter(column, aspect int) *counter {
	c := &counter{finder: finder{dictionary: newDictionary()}, topic: column*aspects + aspect}
	t.counters = append(t.counters, c)
	return c
}

// admit sets the codes of keys, and ranks those that are new.
func (t *Tallier) admit(c *counter, codes []uint32, keys *vector.Vector) {
	c.add(codes, keys)
	c.ranks = grown(c.ranks, c.keys.Len)
	for i := len(c.ranks); i < c.keys.Len; i++ {
		rank := t.next
		if t.next++; c.topic%aspects == values {
			rank = orderOf(int64(binary.LittleEndian.Uint64(c.keys.Bytes(i))))
		}
		c.ranks = append(c.ranks, rank)
	}
}

// grown makes room for n items by doubling, which leaves less garbage than append does.
func grown(items []int64, n int) []int64 {
	if n <= cap(items) {
		return items
	}
	return append(make([]int64, 0, max(n, 2*cap(items))), items...)
}

// orderOf turns the bits of a float into an integer that sorts as it does, and back.
func orderOf(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

func (c *counter) count(codes []uint32) {
	c.counts = grown(c.counts, c.keys.Len+1)[:c.keys.Len+1]
	counts := c.counts
	for _, code := range codes {
		counts[code]++
	}
}

func (t *Tallier) watchCategories(i int, c *Column) {
	counter, keys := t.newCounter(i, categories), keyReader(t.inputs[i], kindOf(t.inputs[i]))
	memo := newMemo(t.inputs[i], func(codes []uint32, v *vector.Vector) error {
		t.admit(counter, codes, keys(v))
		return nil
	})
	t.adders = append(t.adders, func(b *vector.Batch) error {
		codes, err := memo.of(b.Columns[i])
		if c.Impute == mode {
			counter.count(codes)
		}
		return err
	})
}

func (t *Tallier) watchWords(i int) {
	var codes []uint32
	counter, s := t.newCounter(i, categories), newSplitter(t.inputs[i])
	t.adders = append(t.adders, func(b *vector.Batch) error {
		s.split(b.Columns[i])
		codes = vector.Resize(codes, s.words.Len)
		t.admit(counter, codes, s.words)
		counter.count(codes)
		return nil
	})
}

func (t *Tallier) watchNumbers(i int, c *Column) {
	var counter *counter
	var codes []uint32
	if c.Binning == equiHeight {
		counter = t.newCounter(i, values)
	}
	memo, keys := newMemo(t.inputs[i], c.numberReader(t.inputs[i])), vector.New(types.Binary)
	t.summaries[i] = make([]summary, 1)
	t.adders = append(t.adders, func(b *vector.Batch) error {
		numbers, err := memo.of(b.Columns[i])
		if err != nil {
			return err
		}
		if err := t.addNumbers(i, numbers, c.Impute == mean); err != nil || counter == nil {
			return err
		}
		keys.Reset(b.Len)
		for row, views := 0, vector.Values[vector.View](keys); row < b.Len; row++ {
			if views[row] = floatKey(numbers[row] + 0); math.IsNaN(numbers[row]) {
				views[row] = vector.View{}
			}
		}
		codes = vector.Resize(codes, b.Len)
		t.admit(counter, codes, keys)
		counter.count(codes)
		return nil
	})
}

func (t *Tallier) addNumbers(i int, numbers []float64, withSums bool) error {
	s := summarize(numbers, withSums)
	if math.IsInf(s.Min, -1) || math.IsInf(s.Max, 1) {
		for row, x := range numbers {
			if math.IsInf(x, 0) {
				return t.stage.Model.Columns[i].failAt(row, "no bins, mean or scale can be learned from %v: make it NULL first", x)
			}
		}
	}
	t.summaries[i][0].merge(s)
	return nil
}

func (t *Tallier) watchFeatures(i int, c *Column) error {
	var omitted []bool
	s, err := newStep(c, t.inputs[i], AsMissing, &Counts{})
	t.summaries[i] = make([]summary, c.Width())
	add := func(feature int, x float64) { t.summaries[i][feature].merge(summarize([]float64{x}, true)) }
	t.adders = append(t.adders, func(b *vector.Batch) error {
		omitted = vector.Resize(omitted, b.Len)
		if err := s.read(b.Columns[i], omitted); err != nil {
			return err
		} else if c.isScalar() {
			return t.addNumbers(i, s.numbers, true)
		}
		for row := range b.Len {
			s.unscaled(row, add)
		}
		return nil
	})
	return err
}

// Add counts a batch of a split. Splits must ascend, and each one's batches must be in order.
func (t *Tallier) Add(b *vector.Batch, split int) error {
	if int64(split) != t.split {
		t.split, t.next = int64(split), int64(split)<<splitShift
	}
	t.rows += int64(b.Len)
	for _, add := range t.adders {
		if err := add(b); err != nil {
			return err
		}
	}
	return nil
}

// Size returns how many bytes [Tallier.Flush] would free.
func (t *Tallier) Size() (size int) {
	for _, c := range t.counters {
		size += c.size() + 8*(cap(c.ranks)+cap(c.counts))
	}
	return size
}

// Flush pushes the tally rows, in batches of at most maxRows, and forgets them.
func (t *Tallier) Flush(maxRows int, push func(*vector.Batch) error) (err error) {
	made, rows, size := t.made, 0, 0
	made.Reset(maxRows)
	send := func() {
		made.Len = rows
		for _, column := range made.Columns {
			truncate(column, rows)
		}
		if err == nil {
			err = push(made)
		}
		made.Reset(maxRows)
		rows, size = 0, 0
	}
	write := func(topic int, key []byte, rank, count int64) {
		made.Columns[1].SetBytes(rows, key)
		vector.Values[int32](made.Columns[0])[rows] = int32(topic)
		vector.Values[int64](made.Columns[2])[rows], vector.Values[int64](made.Columns[3])[rows] = rank, count
		if rows, size = rows+1, size+len(key); rows == maxRows || size > vector.BatchBytes {
			send()
		}
	}
	for _, c := range t.counters {
		c.slots = nil // what reads the rows can use the memory
	}
	write(rowsTopic, nil, 0, t.rows)
	for column, features := range t.summaries {
		for feature, s := range features {
			if s.Count > 0 {
				write(column*aspects+summaries, vector.BytesOf([]featureSummary{{int64(feature), s}}), int64(feature), 1)
			}
		}
	}
	for _, c := range t.counters {
		for i, rank := range c.ranks {
			count := int64(0)
			if c.counts != nil {
				count = c.counts[i+1]
			}
			write(c.topic, c.keys.Bytes(i), rank, count)
		}
		c.dictionary, c.ranks, c.counts = nil, nil, nil
	}
	if send(); err != nil {
		return err
	}
	return t.reset()
}
