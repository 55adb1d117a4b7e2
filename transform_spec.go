package tailrace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/transform"
)

// TransformSpec says what a [Transform] does with each column. One that it does not name passes through as a number.
type TransformSpec struct {
	// JSON, unless empty, is a spec as SystemDS takes it. The other fields add to it.
	JSON string

	Recode        []string // each category gets a code from 1, in the order in which they first appear
	Bin           []Binning
	Hash          []string // each value gets one of Buckets codes
	Buckets       int
	Dummycode     []string // a feature for each code; a column that is neither binned nor hashed is recoded
	BagOfWords    []string
	WordEmbedding []string // each word becomes its row of Vectors
	Vectors       WordVectors
	Impute        []Imputation
	Omit          []string // a row is left out if one of these is NULL or empty
	Scale         []Scaling
	Keep          []string // carried beside the features, as labels and ids are
}

// Binning cuts a column's numbers into bins of equal width, or with about as many numbers in each.
type Binning struct {
	Column      string
	Bins        int
	EqualHeight bool
}

// Imputation says what a column's missing cells become.
type Imputation struct {
	Column string
	Method string // "global_mean", "global_mode", or by default "constant"
	Value  string // the constant, as text
}

// Scaling scales each of a column's features.
type Scaling struct {
	Column string
	Method string // "min-max", "mean-subtraction", or by default "z-score"
}

// WordVectors is a table of word embeddings.
type WordVectors struct {
	// Words has the word of each row. Without it, a column's words take the rows in the order of their codes.
	Words []string
	Rows  [][]float64
}

func (s TransformSpec) rules() (spec transform.Spec, err error) {
	if s.JSON != "" {
		if spec, err = transform.ParseSpec(s.JSON); err != nil {
			return spec, err
		}
	}
	add := func(step string, columns []string) {
		for _, name := range columns {
			spec.Rules = append(spec.Rules, transform.Rule{Step: step, Name: name})
		}
	}
	add(transform.Recode, s.Recode)
	add(transform.Hash, s.Hash)
	add(transform.Dummycode, s.Dummycode)
	add(transform.BagOfWords, s.BagOfWords)
	add(transform.WordEmbedding, s.WordEmbedding)
	add(transform.Omit, s.Omit)
	add(transform.Keep, s.Keep)
	for _, b := range s.Bin {
		method := map[bool]string{false: "equi-width", true: "equi-height"}[b.EqualHeight]
		spec.Rules = append(spec.Rules, transform.Rule{Step: transform.Bin, Name: b.Column, Method: method, Bins: b.Bins})
	}
	for _, i := range s.Impute {
		spec.Rules = append(spec.Rules, transform.Rule{Step: transform.Impute, Name: i.Column, Method: cmp.Or(i.Method, "constant"), Value: i.Value})
	}
	for _, scaling := range s.Scale {
		spec.Rules = append(spec.Rules, transform.Rule{Step: transform.Scale, Name: scaling.Column, Method: cmp.Or(scaling.Method, "z-score")})
	}
	spec.Buckets = cmp.Or(s.Buckets, spec.Buckets)
	spec.Embedding, err = s.Vectors.embedding()
	return spec, err
}

func (v WordVectors) embedding() (*transform.Embedding, error) {
	if len(v.Rows) == 0 {
		return nil, nil
	}
	for i, row := range v.Rows {
		if len(row) != len(v.Rows[0]) {
			return nil, fmt.Errorf("row %d of the embedding has %d numbers, but the first has %d", i+1, len(row), len(v.Rows[0]))
		}
	}
	return &transform.Embedding{Words: v.Words, Size: len(v.Rows[0]), Values: slices.Concat(v.Rows...)}, nil
}
