package transform

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Pass runs a stage that tallies over a whole table, and gives its rows merged and in order. See [TallySchema].
type Pass func(Stage) iter.Seq2[*vector.Batch, error]

// Fit learns a model for a table with the given columns. It makes one pass, and a second if anything is scaled. The
// account holds the model while it is built.
func Fit(spec Spec, table types.Schema, pass Pass, account *memory.Account) (*Model, error) {
	m, err := spec.Resolve(table)
	if err != nil {
		return nil, err
	}
	for _, c := range m.Columns {
		if err := errors.Join(c.checkType(c.Type), c.embed(spec.Embedding)); err != nil {
			return nil, err
		}
	}
	f := &fitting{pass: pass, account: account}
	defer func() { account.Charge(-f.held) }()
	if err := f.run(TallyInputs, m.only((*Column).learns), (*learner).finish); err != nil {
		return nil, err
	}
	for _, c := range m.Columns {
		c.settleFill()
	}
	if scaled := m.only(func(c *Column) bool { return c.Scale != "" }); len(scaled.Columns) > 0 {
		for _, c := range scaled.Columns {
			if err := f.prepareScale(c); err != nil {
				return nil, err
			}
		}
		if err := f.run(TallyFeatures, scaled, (*learner).finishScale); err != nil {
			return nil, err
		}
	}
	return m, m.check()
}

// only returns a model of some columns. It shares them, so what it learns is m's too.
func (m *Model) only(wanted func(*Column) bool) *Model {
	return &Model{Inputs: m.Inputs, Columns: slices.DeleteFunc(slices.Clone(m.Columns), func(c *Column) bool { return !wanted(c) })}
}

// embed gives an embedded column its table, and that table's words if it has any.
func (c *Column) embed(e *Embedding) error {
	if c.Base != WordEmbedding {
		return nil
	} else if err := e.check(); err != nil {
		return err
	}
	if c.embedding = e; e.Words == nil {
		return nil
	}
	return c.setTokens(e.Words)
}

func (c *Column) setTokens(tokens []string) error {
	c.tokens = vector.New(types.String)
	c.tokens.Reset(len(tokens))
	for i, token := range tokens {
		c.tokens.SetBytes(i, []byte(token))
	}
	codes := make([]uint32, len(tokens))
	(&finder{dictionary: c.index(textKeys)}).find(codes, c.tokens)
	for i, code := range codes {
		if int(code) != i+1 || !utf8.ValidString(tokens[i]) {
			return c.fail("its category or word number %d, %.64q, is empty, repeated or not UTF-8", i+1, tokens[i])
		}
	}
	return nil
}

// settleFill makes a constant the value to impute, and a category if it is not one yet.
func (c *Column) settleFill() {
	if c.Impute != constant {
		return
	}
	if c.Fill = c.Value; c.Base != Recode {
		return
	}
	if kind := kindOf(c.Type); kind != textKeys {
		if key := kind.parse(c.Value); key.Len == 8 {
			c.Fill = string(kind.appendToken(nil, key.Bytes(nil)))
		}
	} else if value, ok := valueOf(c.Value, c.Type); ok && isSpelledNumber(c.Type) {
		c.Fill = value.String()
	}
	for i := range c.tokens.Len {
		if string(c.tokens.Bytes(i)) == c.Fill {
			return
		}
	}
	c.tokens.SetBytes(c.tokens.Grow(1), []byte(c.Fill))
}

type fitting struct {
	pass    Pass
	account *memory.Account
	held    int
	rows    int64
}

// hold counts more bytes of the model.
func (f *fitting) hold(c *Column, size int) error {
	if err := f.account.Require(size); err != nil {
		return fmt.Errorf("column %q: %w, or hash the column", c.Name, err)
	}
	f.account.Charge(size)
	f.held += size
	return nil
}

func (f *fitting) prepareScale(c *Column) error {
	const featureBytes = 128 // its summary in a worker and here, and its two numbers
	if err := c.check(); err != nil {
		return err
	} else if c.Width() > maxListed {
		return c.fail("its %d features are over the limit of %d for scaling", c.Width(), maxListed)
	}
	return f.hold(c, featureBytes*c.Width())
}

// run makes one pass, and then finishes each of the model's columns.
func (f *fitting) run(kind Kind, m *Model, finish func(*learner) error) error {
	learners := make([]learner, len(m.Columns))
	for i, c := range m.Columns {
		if learners[i] = (learner{Column: c, fitting: f, summaries: make([]summary, 1)}); kind == TallyFeatures {
			learners[i].summaries = make([]summary, c.Width())
		} else if c.learnsTokens() {
			learners[i].learned = vector.New(types.String)
		}
		if c.Base != BagOfWords {
			learners[i].kind = kindOf(c.Type)
		}
		if err := f.hold(c, 8*c.Bins); err != nil {
			return err
		}
	}
	f.rows = 0
	flat := newBatch(TallySchema).Columns
	for b, err := range f.pass(Stage{Kind: kind, Model: m}) {
		if err != nil {
			return err
		}
		topics, keys := vector.Values[int32](flat[0].Flatten(b.Columns[0])), flat[1].Flatten(b.Columns[1])
		ranks, counts := vector.Values[int64](flat[2].Flatten(b.Columns[2])), vector.Values[int64](flat[3].Flatten(b.Columns[3]))
		for row, topic := range topics[:b.Len] {
			if topic == rowsTopic {
				f.rows += counts[row]
			} else if err := learners[topic/aspects].add(int(topic%aspects), keys.Bytes(row), ranks[row], counts[row]); err != nil {
				return err
			}
		}
	}
	if f.rows == 0 {
		return errors.New("the table has no rows to fit the transform on")
	}
	for i := range learners {
		if err := finish(&learners[i]); err != nil {
			return err
		}
	}
	return nil
}

// learner reads one column's tally rows.
type learner struct {
	*Column
	*fitting
	summaries []summary
	learned   *vector.Vector // its tokens
	kind      keyKind
	token     []byte
	unpaid    int // bytes of tokens that are not held yet
	commonest string
	most      int64 // how often that came
	words     int64
	passed    int64 // how many of the sorted numbers have gone by
	edges     []float64
}

func (l *learner) add(aspect int, key []byte, rank, count int64) error {
	switch aspect {
	case summaries:
		var s [1]featureSummary
		copy(vector.BytesOf(s[:]), key)
		for range count { // workers may have come to the very same one
			l.summaries[rank].merge(s[0].Summary)
		}
	case values:
		for l.passed += count; len(l.edges) < l.Bins && l.passed >= l.rankOfEdge(len(l.edges)+1); {
			l.edges = append(l.edges, math.Float64frombits(uint64(orderOf(rank))))
		}
	default:
		return l.addCategory(key, count)
	}
	return nil
}

// rankOfEdge returns the place, from 1, of the sorted number that ends a bin.
func (l *learner) rankOfEdge(bin int) int64 {
	high, low := bits.Mul64(uint64(l.summaries[0].Count), uint64(bin))
	rank, rest := bits.Div64(high, low, uint64(l.Bins))
	return int64(rank + min(rest, 1))
}

func (l *learner) addCategory(key []byte, count int64) error {
	l.token, l.words = l.kind.appendToken(l.token[:0], key), l.words+count
	if !utf8.Valid(l.token) {
		return l.fail("%.64q is not UTF-8 text: cast the column to BLOB", l.token)
	}
	if l.Impute == mode && count > l.most && (!l.ReadsNumbers() || !spellsNaN(string(l.token))) {
		l.commonest, l.most = string(l.token), count
	}
	if l.learned == nil {
		return nil
	}
	const paidEvery = 64 << 10
	l.learned.SetBytes(l.learned.Grow(1), l.token)
	if l.unpaid += tokenBytes + len(l.token); l.unpaid < paidEvery {
		return nil
	}
	defer func() { l.unpaid = 0 }()
	return l.hold(l.Column, l.unpaid)
}

func spellsNaN(text string) bool {
	x, _ := matrix.Number(text)
	return math.IsNaN(x)
}

func (l *learner) finish() error {
	s := l.summaries[0]
	if l.learned != nil {
		l.tokens = l.learned
	}
	if l.Base == BagOfWords {
		l.Words = float64(l.words) / float64(l.rows)
	}
	switch {
	case s.Count == 0 && (l.Base == Bin || l.Impute == mean), l.most == 0 && l.Impute == mode:
		return l.fail("every cell is missing, so there is nothing to learn from")
	case l.Impute == mean && notFinite(s.mean()), notFinite((s.Max - s.Min) * float64(l.Bins)):
		return l.fail("its numbers are too large to learn from")
	case l.Impute == mean:
		l.Fill = javaFloat(s.mean(), 64)
	case l.Impute == mode:
		l.Fill = l.commonest
	}
	switch {
	case l.Binning == equiHeight:
		l.Edges = append([]float64{s.Min}, l.edges...)
	case l.Binning == equiWidth && s.Min == s.Max:
		l.Edges = []float64{s.Min, s.Max}
	case l.Binning == equiWidth:
		for i := range l.Bins + 1 {
			l.Edges = append(l.Edges, s.Min+float64(i)*(s.Max-s.Min)/float64(l.Bins))
		}
	}
	return nil
}

func (l *learner) finishScale() error {
	for _, s := range l.summaries {
		if !l.isScalar() {
			s.merge(summary{Count: l.rows - s.Count}) // the zeros
		} else if s.Count == 0 {
			return l.fail("every cell is missing, so there is nothing to learn from")
		}
		center, spread := s.Min, s.Max-s.Min
		switch l.Scale {
		case zScore:
			center, spread = s.mean(), s.deviation()
		case meanSubtraction:
			center, spread = s.mean(), 1
		}
		if notFinite(center) || notFinite(spread) {
			return l.fail("its numbers are too large to learn from")
		} else if spread == 0 {
			spread = 1
		}
		l.Center, l.Spread = append(l.Center, center), append(l.Spread, spread)
	}
	return nil
}
