package transform

import (
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// step is one goroutine's kernel for one column. It reads a batch into a result for each row, which is a number,
// a code or a bag of words, and so small however many features it stands for.
type step struct {
	*Column
	first, width int // its features
	policy       Policy
	counts       *Counts
	fillNumber   float64
	fillCode     uint32

	numberMemo *memo[float64]
	codeMemo   *memo[uint32]
	splitter   *splitter
	vocabulary finder

	numbers   []float64     // of a scalar column
	codes     []uint32      // of any other; those of a bag's words are sorted within each row
	bags      []vector.Span // into codes
	mostWords int
}

func newStep(c *Column, t types.Type, policy Policy, counts *Counts) (s *step, err error) {
	s = &step{Column: c, width: c.Width(), policy: policy, counts: counts}
	if s.fillNumber, s.fillCode, err = c.filling(); err != nil {
		return nil, err
	}
	switch c.Base {
	case "":
		s.numberMemo = newMemo(t, c.numberReader(t))
	case BagOfWords:
		s.splitter, s.vocabulary.dictionary = newSplitter(t), c.index(textKeys)
	default:
		coder, err := c.coder(t)
		s.codeMemo = newMemo(t, coder)
		return s, err
	}
	return s, nil
}

// read works out the results for v, before scaling, and marks the rows that must be left out.
func (s *step) read(v *vector.Vector, omitted []bool) (err error) {
	if s.Omit && (v.MayHaveNulls() || v.Type.Kind == types.KindString) {
		for row := range omitted {
			if isMissing(v, row) {
				s.omit(omitted, row)
			}
		}
	}
	switch s.Base {
	case "":
		if s.numbers, err = s.numberMemo.of(v); err == nil && s.Impute != "" {
			for row, x := range s.numbers {
				if math.IsNaN(x) {
					s.numbers[row] = s.fillNumber
				}
			}
		}
		return err
	case BagOfWords:
		return s.readWords(v, omitted)
	}
	return s.readCodes(v, omitted)
}

func (s *step) omit(omitted []bool, row int) {
	omitted[row] = true
	s.counts.Omitted++
}

// meet applies the policy to a row with an unseen category or word.
func (s *step) meet(omitted []bool, row int, v *vector.Vector, at int) error {
	if s.counts.Unseen++; s.policy == OmitRow {
		s.omit(omitted, row)
	} else if s.policy == Fail {
		return s.failAt(row, "%.64q was not seen in fitting: fit again, or choose another policy for unseen categories", v.Value(at).String())
	}
	return nil
}

func (s *step) readCodes(v *vector.Vector, omitted []bool) (err error) {
	if s.codes, err = s.codeMemo.of(v); err != nil {
		return err
	}
	codes := s.codes
	if kernel.Max(codes) >= clamped {
		for row, code := range codes {
			if code == unseen {
				if codes[row], err = 0, s.meet(omitted, row, v, row); err != nil {
					return err
				}
			} else if code >= clamped {
				codes[row] -= clamped
				s.counts.Clamped++
			}
		}
	}
	if s.fillCode != 0 {
		for row, code := range codes {
			if code == 0 {
				codes[row] = s.fillCode
			}
		}
	}
	if s.isScalar() {
		s.numbers = vector.Resize(s.numbers, len(codes))
		numbers := s.numbers[:len(codes)]
		for row, code := range codes {
			if numbers[row] = float64(code); code == 0 {
				numbers[row] = math.NaN()
			}
		}
	}
	return nil
}

func (s *step) readWords(v *vector.Vector, omitted []bool) error {
	s.splitter.split(v)
	words := s.splitter.words
	s.codes, s.bags, s.mostWords = vector.Resize(s.codes, words.Len), s.bags[:0], 0
	s.vocabulary.find(s.codes, words)
	start := 0
	for row, end := range s.splitter.ends {
		known := end - start
		for at := start; at < end; at++ {
			if s.codes[at] == unseen {
				if err := s.meet(omitted, row, words, at); err != nil {
					return err
				}
				known--
			}
		}
		slices.Sort(s.codes[start:end]) // which puts the unseen last
		s.bags, s.mostWords = append(s.bags, vector.Span{Start: uint32(start), Len: uint32(known)}), max(s.mostWords, known)
		start = end
	}
	return nil
}

// finish drops all results but those of the given rows, which ascend, and scales a scalar column's.
func (s *step) finish(rows []uint32) {
	switch {
	case s.isScalar():
		if s.numbers = keepOnly(s.numbers, rows); s.Scale != "" {
			center, spread := s.Center[0], s.Spread[0]
			for row, x := range s.numbers {
				s.numbers[row] = (x - center) / spread
			}
		}
	case s.Base == BagOfWords:
		s.bags = keepOnly(s.bags, rows)
	default:
		s.codes = keepOnly(s.codes, rows)
	}
}

func keepOnly[T any](results []T, rows []uint32) []T {
	if len(rows) < len(results) {
		for i, row := range rows {
			results[i] = results[row]
		}
	}
	return results[:len(rows)]
}

// mostEntries returns a bound on the features of one row of this batch that are not zero.
func (s *step) mostEntries() int {
	switch {
	case s.isScalar() || s.isOneHot():
		return 1
	case s.Base == BagOfWords && s.Scale == "":
		return min(s.mostWords, s.width)
	}
	return s.width
}

// unscaled visits a row's features in order, counted from the column's first. It may leave out zeros.
func (s *step) unscaled(row int, visit func(feature int, x float64)) {
	switch {
	case s.isScalar():
		visit(0, s.numbers[row])
	case s.Base == BagOfWords:
		for bag := s.codes[s.bags[row].Start:][:s.bags[row].Len]; len(bag) > 0; {
			count := 1
			for count < len(bag) && bag[count] == bag[0] {
				count++
			}
			visit(int(bag[0])-1, float64(count))
			bag = bag[count:]
		}
	case s.codes[row] == 0:
	case s.Dummy:
		visit(int(s.codes[row])-1, 1)
	default:
		for feature, x := range s.embedding.Values[int(s.codes[row]-1)*s.width:][:s.width] {
			visit(feature, x)
		}
	}
}

// expand writes a row of a column that is not scalar over zeros.
func (s *step) expand(features []float64, row int) {
	s.unscaled(row, func(feature int, x float64) { features[feature] = x })
	if s.Scale != "" {
		for i, x := range features[:s.width] {
			features[i] = (x - s.Center[i]) / s.Spread[i]
		}
	}
}
