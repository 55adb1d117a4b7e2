package csv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// addAsDaft takes in a value as Daft does: 007 is a number, and values of two types are text unless both are numbers.
func (e *evidence) addAsDaft(text []byte) {
	if len(text) == 0 || e.daft.Kind == types.KindString {
		return
	}
	switch t := daftType(text); {
	case e.daft.Kind == types.KindNull:
		e.daft = t
	case e.daft.Equal(t):
	case e.daft.IsNumeric() && t.IsNumeric():
		e.daft = types.Float64
	default:
		e.daft = types.String
	}
}

func daftType(text []byte) types.Type {
	if _, ok := readBool(text); ok {
		return types.Bool
	}
	if _, scale, ok := readShort(text, '.'); ok && scale > 0 {
		return types.Float64
	}
	if _, ok := readISODate(text); ok {
		return types.Date
	}
	if _, err := strconv.ParseInt(borrow(text), 10, 64); err == nil {
		return types.Int64
	}
	if _, err := strconv.ParseFloat(borrow(text), 64); err == nil && !strings.ContainsAny(borrow(text), "_xX") {
		return types.Float64
	}
	return format.DaftMoment(borrow(text))
}

// typeAsDaft has each column read as if its type had been given.
func (o *opener) typeAsDaft() {
	// A row beyond the sample may have a value.
	unseenIsText := !o.whole || o.sampledRows == 0 && !o.options.IsOneOfMany()
	for i := range o.columns {
		c := &o.columns[i]
		if !c.given {
			if c.typ = o.evidence[i].daft; c.typ.Kind == types.KindNull && unseenIsText {
				c.typ = types.String
			}
		}
		c.given, c.rounds, c.style, c.order = true, true, numberStyle{point: '.'}, unknownOrder
	}
}

// exactNames refuses a header that has a name twice, since it is not renamed.
func exactNames(names []string) ([]string, error) {
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return nil, fmt.Errorf("two columns are named %q: name them all in option columns", sorted[i])
		}
	}
	return names, nil
}
