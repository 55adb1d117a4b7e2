package transform

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
)

// partSeparator is between a token and its code, and between the two edges of a bin.
const partSeparator = "·"

// ToSystemDS returns SystemDS's metadata frame for the columns that give features. That has no place for scaling or
// for an embedding's vectors.
func (m *Model) ToSystemDS() *systemds.TextFrame {
	frame := &systemds.TextFrame{}
	for _, c := range m.Columns {
		attributes, cells := systemds.Attributes{Distinct: -1, Missing: c.Fill}, c.tokenList()
		for i := range cells {
			cells[i] += partSeparator + strconv.Itoa(i+1)
		}
		for i := 1; i < len(c.Edges); i++ {
			cells = append(cells, javaFloat(c.Edges[i-1], 64)+partSeparator+javaFloat(c.Edges[i], 64))
		}
		if c.Base == Hash {
			cells = []string{strconv.Itoa(c.Buckets)}
		} else if c.Base != "" && c.Base != BagOfWords {
			attributes.Distinct = int64(len(cells))
		}
		frame.Names, frame.Attributes = append(frame.Names, c.Name), append(frame.Attributes, attributes)
		frame.Columns = append(frame.Columns, cells)
	}
	if len(frame.Columns[0]) == 0 {
		frame.Columns[0] = []string{""} // SystemDS cannot use a frame with no rows
	}
	return frame
}

// FromSystemDS returns the model that a metadata frame and its spec describe.
func FromSystemDS(frame *systemds.TextFrame, spec Spec) (*Model, error) {
	names := slices.Clone(frame.Names)
	for _, rule := range spec.Rules { // SystemDS never sees a kept column
		if rule.Step == Keep && rule.Position > 0 {
			return nil, fmt.Errorf("keep names column %d, but kept columns are not in this metadata: name it, and count the others' positions without it", rule.Position)
		} else if rule.Step == Keep && !slices.Contains(names, rule.Name) {
			names = append(names, rule.Name)
		}
	}
	m, err := spec.resolve(names)
	if err != nil {
		return nil, err
	}
	at := 0
	for _, c := range m.Columns {
		for names[at] != c.Name {
			at++
		}
		if err := c.fromSystemDS(frame.Columns[at], frame.Attributes[at], spec.Embedding); err != nil {
			return nil, err
		}
	}
	return m, m.check()
}

func (c *Column) fromSystemDS(cells []string, attributes systemds.Attributes, e *Embedding) (err error) {
	if c.Impute == constant {
		c.Fill = c.Value
	} else if c.Impute != "" {
		c.Fill = attributes.Missing
	}
	switch {
	case c.Scale != "":
		return c.fail("SystemDS's metadata does not hold its scaling: fit the transform here, or take scaling out of the spec")
	case c.Base == Bin:
		return c.readEdges(cells)
	case c.Base == Hash && len(cells) > 0:
		if c.Buckets, err = strconv.Atoi(cells[0]); err != nil {
			return c.misfit(0, cells[0], "a number of buckets")
		}
	case c.hasTokens():
		if err := c.embed(e); err != nil || c.tokens != nil {
			return err
		}
		return c.readTokens(cells)
	}
	return nil
}

func (c *Column) misfit(row int, cell, wanted string) error {
	return c.failAt(row, "the metadata has %.64q, where the spec needs %s: is this the spec that it was fitted with?", cell, wanted)
}

func (c *Column) readTokens(cells []string) error {
	if len(cells) == 0 {
		return c.fail("the metadata has no categories for it: is this the spec that it was fitted with?")
	}
	tokens := make([]string, len(cells))
	for row, cell := range cells {
		at := strings.LastIndex(cell, partSeparator)
		code := 0
		if at > 0 {
			code, _ = strconv.Atoi(cell[at+len(partSeparator):])
		}
		if code < 1 || code > len(tokens) || tokens[code-1] != "" {
			return c.misfit(row, cell, "a category with a code of its own, up to "+strconv.Itoa(len(tokens)))
		}
		tokens[code-1] = cell[:at]
	}
	return c.setTokens(tokens)
}

func (c *Column) readEdges(cells []string) error {
	for row, cell := range cells {
		lowText, highText, _ := strings.Cut(cell, partSeparator)
		low, lowErr := strconv.ParseFloat(lowText, 64)
		high, highErr := strconv.ParseFloat(highText, 64)
		if lowErr != nil || highErr != nil {
			return c.misfit(row, cell, "the edges of a bin")
		} else if row == 0 {
			c.Edges = []float64{low}
		}
		c.Edges = append(c.Edges, high)
	}
	if isConstant := len(cells) == 1 && c.Edges[0] == c.Edges[1]; len(cells) != c.Bins && !isConstant {
		return c.fail("the metadata has %d bins, but the spec has %d", len(cells), c.Bins)
	}
	return nil
}
