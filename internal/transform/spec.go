package transform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// The steps, under their keys in a spec.
const (
	Recode        = "recode"
	Dummycode     = "dummycode"
	Bin           = "bin"
	Hash          = "hash"
	Impute        = "impute"
	Omit          = "omit"
	BagOfWords    = "bag_of_words"
	WordEmbedding = "word_embedding"
	Scale         = "scale"
	Keep          = "keep" // the column is carried beside the features, and is not one
)

// The methods of those steps that have any.
const (
	equiWidth       = "equi-width"
	equiHeight      = "equi-height"
	mean            = "global_mean"
	mode            = "global_mode"
	constant        = "constant"
	zScore          = "z-score"
	minMax          = "min-max"
	meanSubtraction = "mean-subtraction"
)

var methods = map[string][]string{
	Bin:    {equiWidth, equiHeight},
	Impute: {mean, mode, constant},
	Scale:  {zScore, minMax, meanSubtraction},
}

// Spec says what to do with the columns of a table. One that no rule names passes through as a number.
type Spec struct {
	Rules     []Rule
	Buckets   int // of every hashed column
	Embedding *Embedding
}

// Rule is one step for one column.
type Rule struct {
	Step     string
	Name     string
	Position int // from 1, or 0 if Name says which column it is
	Method   string
	Bins     int
	Value    string // what a constant imputes
}

// Steps is all that a spec says of one column.
type Steps struct {
	Base    string `json:"base,omitempty"` // Recode, Bin, Hash, BagOfWords, WordEmbedding, or none
	Binning string `json:"binning,omitempty"`
	Bins    int    `json:"bins,omitempty"`
	Buckets int    `json:"buckets,omitempty"`
	Dummy   bool   `json:"dummy,omitempty"`
	Omit    bool   `json:"omit,omitempty"`
	Impute  string `json:"impute,omitempty"`
	Value   string `json:"value,omitempty"`
	Scale   string `json:"scale,omitempty"`
}

// Resolve returns the model, with nothing learned, that the spec describes for a table.
func (s Spec) Resolve(table types.Schema) (*Model, error) {
	names, typesByName := make([]string, len(table)), map[string]types.Type{}
	for i, f := range table {
		if names[i], typesByName[f.Name] = f.Name, f.Type; !f.Type.IsUUID() {
			typesByName[f.Name] = f.Type.Storage()
		}
	}
	m, err := s.resolve(names)
	if err == nil {
		for _, c := range m.Columns {
			c.Type = typesByName[c.Name]
		}
	}
	return m, err
}

func (s Spec) resolve(names []string) (*Model, error) {
	places, columns := map[string]int{}, make([]*Column, len(names))
	for i, name := range names {
		if _, taken := places[name]; taken {
			return nil, fmt.Errorf("the table has two columns named %q: rename one", name)
		}
		places[name], columns[i] = i, &Column{Name: name}
	}
	for _, rule := range s.Rules {
		at, found := places[rule.Name]
		switch {
		case rule.Position > len(names):
			return nil, fmt.Errorf("%s names column %d, but the table has %d", rule.Step, rule.Position, len(names))
		case rule.Position > 0:
			at = rule.Position - 1
		case !found:
			return nil, fmt.Errorf("%s names the unknown column %.64q: %s", rule.Step, rule.Name, hint(rule.Name, names))
		}
		if err := columns[at].add(rule, s.Buckets); err != nil {
			return nil, err
		}
	}
	m := &Model{Inputs: names, Positional: slices.ContainsFunc(s.Rules, func(r Rule) bool { return r.Position > 0 })}
	for _, c := range columns {
		if c.Dummy && c.Base == "" {
			c.Base = Recode
		}
		if c.Steps == (Steps{Base: Keep}) {
			continue
		} else if err := c.checkSteps(); err != nil {
			return nil, err
		}
		m.Columns = append(m.Columns, c)
	}
	if len(m.Columns) == 0 {
		return nil, errors.New("the spec leaves no column to make features of")
	}
	return m, nil
}

func hint(name string, names []string) string {
	if name != "" && strings.Trim(name, "0123456789") == "" {
		return `set "ids": true to give positions`
	}
	return "the table has " + listed(names)
}

func listed(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", listed(names[:most]), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (c *Column) add(rule Rule, buckets int) error {
	method := strings.ToLower(rule.Method)
	if method == equiHeight+"-approx" { // the exact edges are as good, and are the same every time
		method = equiHeight
	}
	if known := methods[rule.Step]; known != nil && !slices.Contains(known, method) {
		return c.fail("the method of %s must be one of %s, but is %.64q", rule.Step, listed(known), rule.Method)
	}
	before, had := c.Steps, ""
	switch rule.Step {
	case Dummycode:
		c.Dummy = true
	case Omit:
		c.Omit = true
	case Impute:
		had, c.Impute, c.Value = c.Impute, method, rule.Value
	case Scale:
		had, c.Scale = c.Scale, method
	case Bin:
		had, c.Base, c.Binning, c.Bins = c.Base, Bin, method, rule.Bins
	case Hash:
		had, c.Base, c.Buckets = c.Base, Hash, buckets
	default:
		had, c.Base = c.Base, rule.Step
	}
	switch {
	case had == "" || c.Steps == before:
		return nil
	case c.Base == before.Base:
		return c.fail("two different %s steps conflict: remove one", rule.Step)
	}
	return c.fail("the steps %s and %s conflict: remove one", had, rule.Step)
}

// checkSteps refuses steps that make no sense together.
func (c *Column) checkSteps() error {
	switch {
	case c.Base == Keep:
		return c.fail("keep conflicts with every other step")
	case c.Base == Hash && (c.Buckets < 1 || c.Buckets > maxFeatures):
		return c.fail("hash needs K, a number of buckets from 1 to %d", maxFeatures)
	case c.Base == Bin && (c.Bins < 1 || c.Bins > maxListed):
		return c.fail("the number of bins must be from 1 to %d, but is %d", maxListed, c.Bins)
	case c.Dummy && !c.decodes():
		return c.fail("the steps %s and dummycode conflict: remove one", c.Base)
	case c.Impute == "":
	case c.Omit:
		return c.fail("the steps omit and impute conflict: remove one")
	case c.Base == BagOfWords:
		return c.fail("the steps bag_of_words and impute conflict: a missing text counts as no words")
	case c.Impute == mean && !c.ReadsNumbers():
		return c.fail("the steps %s and global_mean conflict, as categories have no mean: use global_mode", c.Base)
	case (c.Impute == constant) != (c.Value != ""):
		return c.fail("impute takes a value with the method constant, and with no other")
	case c.Impute == constant && c.ReadsNumbers():
		if _, ok := matrix.Number(c.Value); !ok {
			return c.fail("the value to impute, %.64q, is not a number: recode the column if it holds categories", c.Value)
		}
	}
	return nil
}

// Describes returns an error unless the model's steps are the spec's. The model may keep more columns.
func (s Spec) Describes(m *Model) error {
	s.Rules = slices.Clip(s.Rules)
	for _, name := range m.Kept() {
		s.Rules = append(s.Rules, Rule{Step: Keep, Name: name})
	}
	wanted, err := s.resolve(m.Inputs)
	if err != nil {
		return fmt.Errorf("the spec does not fit the metadata: %w", err)
	}
	for i, c := range m.Columns {
		if i == len(wanted.Columns) || wanted.Columns[i].Name != c.Name || wanted.Columns[i].Steps != c.Steps {
			return c.fail("the spec gives it other steps than the metadata was fitted with: use that spec, or fit again")
		}
	}
	return nil
}
