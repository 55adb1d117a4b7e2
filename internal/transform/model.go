package transform

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Limits on the number of features.
const (
	maxFeatures = math.MaxInt32 - 1 // a sparse vector's indices have 32 bits
	maxListed   = 1 << 24           // where each takes room: bins, names, scaling and dense rows
	maxColumns  = 50_000            // where each is a column
)

// Model is a spec and all that was learned for it. Once fitted it is immutable, and safe for concurrent use.
type Model struct {
	Inputs  []string  // the columns that it was fitted on, the kept ones too
	Columns []*Column // those that give features, in that order
	// Positional says that the spec gave positions, so a table with other names can still be matched.
	Positional bool
}

// Column is the steps of one column, and what was learned for them.
type Column struct {
	Name string     `json:"name"`
	Type types.Type `json:"-"` // as it was fitted, or NULL if SystemDS's metadata did not say
	Steps
	Fill   string    `json:"fill,omitempty"`   // what a missing cell is read as
	Edges  []float64 `json:"edges,omitempty"`  // one more than there are bins
	Words  float64   `json:"words,omitempty"`  // in a row, on average
	Center []float64 `json:"center,omitempty"` // by feature: what scaling subtracts,
	Spread []float64 `json:"spread,omitempty"` // and then divides by

	tokens    *vector.Vector // the text of each code, from 1
	embedding *Embedding
	indexes   [keyKinds]struct {
		once sync.Once
		*dictionary
	}
}

// ReadsNumbers reports whether the cells are taken as numbers, and not as categories or words.
func (c *Column) ReadsNumbers() bool { return c.Base == "" || c.Base == Bin }

func (c *Column) decodes() bool { return c.Base != BagOfWords && c.Base != WordEmbedding }

func (c *Column) hasTokens() bool { return c.Base == Recode || !c.decodes() }

// isScalar reports whether the column gives one number, and not a group of them.
func (c *Column) isScalar() bool { return c.decodes() && !c.Dummy }

// isOneHot reports whether each row of the column is at most a single 1.
func (c *Column) isOneHot() bool { return c.Dummy && c.Scale == "" }

// levels returns the highest code.
func (c *Column) levels() int {
	switch {
	case c.tokens != nil:
		return c.tokens.Len
	case c.Base == Bin:
		return len(c.Edges) - 1
	}
	return c.Buckets
}

// Width returns how many features the column gives.
func (c *Column) Width() int {
	switch {
	case c.Base == WordEmbedding:
		return c.embedding.Size
	case c.isScalar():
		return 1
	}
	return max(1, c.levels())
}

// entries returns about how many of a row's features are not zero.
func (c *Column) entries() float64 {
	switch {
	case c.Scale != "" || c.Base == WordEmbedding:
		return float64(c.Width())
	case c.Base == BagOfWords:
		return min(c.Words, float64(c.Width()))
	}
	return 1
}

// index returns the dictionary in which keys of one kind find their codes.
func (c *Column) index(kind keyKind) *dictionary {
	index := &c.indexes[kind]
	index.once.Do(func() { index.dictionary = indexOf(kind.parseAll(c.tokens)) })
	return index.dictionary
}

// Width returns how many features there are.
func (m *Model) Width() (width int) {
	for _, c := range m.Columns {
		width += c.Width()
	}
	return width
}

// tokenBytes is what a token takes beside its text: its view, its key and its slots.
const tokenBytes = 56

// Size returns about how many bytes the model takes while it is in use.
func (m *Model) Size() (size int) {
	for _, c := range m.Columns {
		if size += 8 * (len(c.Edges) + len(c.Center) + len(c.Spread)); c.tokens != nil {
			size += tokenBytes * c.tokens.Len
			for _, buffer := range c.tokens.Buffers {
				size += len(buffer)
			}
		}
	}
	if e := m.embedding(); e != nil {
		size += 8 * len(e.Values)
	}
	return size
}

func (m *Model) embedding() *Embedding {
	for _, c := range m.Columns {
		if c.embedding != nil {
			return c.embedding
		}
	}
	return nil
}

// Kept returns the columns that the spec carries beside the features.
func (m *Model) Kept() (kept []string) {
	rest := m.Columns
	for _, name := range m.Inputs {
		if len(rest) > 0 && rest[0].Name == name {
			rest = rest[1:]
		} else {
			kept = append(kept, name)
		}
	}
	return kept
}

// FeatureNames returns a different name for each feature.
func (m *Model) FeatureNames() ([]string, error) {
	if m.Width() > maxListed {
		return nil, fmt.Errorf("%d features are over the limit of %d for listing their names", m.Width(), maxListed)
	}
	return m.featureNames(), nil
}

func (m *Model) featureNames() []string {
	repeats := map[string]int{}
	for _, name := range m.Kept() {
		repeats[name] = 1
	}
	for _, c := range m.Columns {
		if c.isScalar() {
			repeats[c.Name] = 1
		}
	}
	names := make([]string, 0, m.Width())
	for _, c := range m.Columns {
		if c.isScalar() {
			names = append(names, c.Name)
			continue
		}
		for i := range c.Width() {
			stem := c.Name + "_" + strconv.Itoa(i+1)
			if c.Base != WordEmbedding && c.tokens != nil && i < c.tokens.Len {
				stem = c.Name + "_" + string(c.tokens.Bytes(i))
			}
			name := stem
			for repeats[name] > 0 {
				repeats[stem]++
				name = stem + "_" + strconv.Itoa(repeats[stem])
			}
			names, repeats[name] = append(names, name), 1
		}
	}
	return names
}

// check refuses a model that its kernels could not run, as a damaged file may hold.
func (m *Model) check() error {
	if len(m.Columns) == 0 || len(m.Kept())+len(m.Columns) != len(m.Inputs) {
		return fmt.Errorf("its %d encoded columns are not among its %d inputs", len(m.Columns), len(m.Inputs))
	}
	width := int64(0)
	for _, c := range m.Columns {
		if err := c.check(); err != nil {
			return err
		} else if c.Scale != "" && (len(c.Center) != c.Width() || len(c.Spread) != c.Width() || slices.Contains(c.Spread, 0)) {
			return c.fail("its scaling does not fit its %d features", c.Width())
		}
		width += int64(c.Width())
	}
	if width > maxFeatures {
		return fmt.Errorf("%d features are over the limit of %d: use fewer buckets", width, maxFeatures)
	}
	return nil
}

// check is for all but scaling, which is learned by running the rest.
func (c *Column) check() error {
	if err := c.checkSteps(); err != nil {
		return err
	}
	if c.Base == WordEmbedding {
		if err := c.embedding.check(); err != nil {
			return err
		} else if c.tokens != nil && c.levels() > c.embedding.rows() {
			return c.fail("it has %d words, but the embedding has %d rows", c.levels(), c.embedding.rows())
		}
	}
	switch {
	case !slices.Contains([]string{"", Recode, Bin, Hash, BagOfWords, WordEmbedding}, c.Base) || c.Dummy && c.Base == "":
		return c.fail("the step %.64q is unknown", c.Base)
	case c.learnsTokens():
		return c.fail("it has no list of categories or words")
	case c.Base == Bin && (len(c.Edges) < 2 || !slices.IsSorted(c.Edges) || slices.ContainsFunc(c.Edges, notFinite)):
		return c.fail("the edges of its bins must be finite, and ascend")
	case c.Impute != "" && c.Fill == "":
		return c.fail("there is no value to impute")
	}
	_, _, err := c.filling()
	return err
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
