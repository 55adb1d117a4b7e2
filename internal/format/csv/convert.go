package csv

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The ways, beside those of [types.Parse], in which a value does not fit.
var (
	errLossy       = errors.New("would lose something")
	errEitherOrder = errors.New("has two meanings")
)

// convert sets row i of the values from a field in any spelling, or adds it to the misfits.
func (p *parser) convert(i int, row record) {
	field := p.field(row, p.place)
	text := p.cell(field)
	var err error
	switch kind := p.typ.Kind; {
	case kind == types.KindBinary:
		if text = p.unusualText(i, field); text == nil && !p.values.IsNull(i) {
			text = p.scratch
		}
		if text != nil {
			err = p.convertAsSQL(i, text)
		}
	case len(text) == 0 || p.spelling.isNull(text):
		p.values.SetNull(i)
	case p.typ.IsNumeric():
		err = p.convertNumber(i, text)
	case kind == types.KindDate || kind == types.KindTime || kind == types.KindTimestamp:
		err = p.convertMoment(i, text)
	case kind == types.KindBool:
		var ok bool
		if vector.Values[bool](p.values)[i], ok = readBool(text); !ok {
			err = p.convertIfGiven(i, text)
		}
	default:
		err = p.convertAsSQL(i, text)
	}
	if err != nil {
		p.values.SetNull(i)
		p.misfits = append(p.misfits, misfit{i, err})
	}
}

func (p *parser) convertAsSQL(i int, text []byte) error {
	value, err := types.Parse(borrow(text), p.typ)
	if err == nil {
		p.values.SetValue(i, value)
	}
	return err
}

// convertIfGiven takes the spellings that a cast does, but that would not have led inference to the type.
func (p *parser) convertIfGiven(i int, text []byte) error {
	if !p.given {
		return types.ErrSyntax
	}
	return p.convertAsSQL(i, text)
}

func (p *parser) convertNumber(i int, text []byte) error {
	n, ok := p.style.read(text, p.scratch)
	p.scratch = n.plain
	switch {
	case !ok && p.typ.IsFloat() && isNonFinite(text):
		return p.convertAsSQL(i, text)
	case !ok:
		return types.ErrSyntax
	case n.code && !p.given:
		return errLossy
	case p.typ.IsFloat() && (n.longInteger() && !p.given || n.longFraction() && !p.rounds):
		return errLossy
	case p.typ.Kind == types.KindFloat64:
		f, err := strconv.ParseFloat(borrow(n.plain), 64)
		vector.Values[float64](p.values)[i] = f
		return err
	case p.typ.IsFloat():
		return p.convertAsSQL(i, n.plain)
	case !n.exactAt(int(p.typ.Scale)):
		return errLossy
	}
	unscaled, err := types.ParseDecimal(borrow(n.plain), int(p.typ.Scale))
	if err != nil || !unscaled.Between(p.typ.Range()) {
		return types.ErrRange
	}
	p.values.SetValue(i, types.Value{Type: p.typ, Bits: unscaled})
	return nil
}

func (p *parser) readMoment(text []byte) (moment, error) {
	m, ok := p.spelling.formatted(text)
	if !ok && p.order != unknownOrder {
		m, ok = readMoment(borrow(text), p.order)
	} else if !ok {
		both, valid := readBothWays(text)
		if valid[dayFirst] && valid[monthFirst] && both[dayFirst].Days != both[monthFirst].Days {
			return m, errEitherOrder
		}
		if m, ok = both[dayFirst], valid[dayFirst]; !ok {
			m, ok = both[monthFirst], valid[monthFirst]
		}
	}
	if !ok || m.hasDate == (p.typ.Kind == types.KindTime) {
		return m, types.ErrSyntax
	}
	return m, nil
}

func (p *parser) convertMoment(i int, text []byte) error {
	m, err := p.readMoment(text)
	switch {
	case errors.Is(err, types.ErrSyntax):
		return p.convertIfGiven(i, text)
	case err != nil:
		return err
	case m.zoned && p.typ.Zone == "", m.Nanos%p.typ.Unit.Nanos() != 0, m.Nanos != 0 && p.typ.Kind == types.KindDate:
		return errLossy
	case p.typ.Kind == types.KindDate:
		vector.Values[int32](p.values)[i] = int32(m.Days)
		return nil
	}
	clock := p.clock
	if m.zoned {
		clock, m.Nanos = types.Clock{Unit: clock.Unit}, m.Nanos-m.offset*types.NanosPerSecond
	}
	var ok bool
	if vector.Values[int64](p.values)[i], ok = clock.Timestamp(m.Wall); !ok {
		return types.ErrRange
	}
	return nil
}

// explain says why a row's value does not fit, and what to do about it.
func (p *parser) explain(row record, err error) string {
	text := p.cell(p.field(row, p.place))
	if errors.Is(err, errEitherOrder) {
		return brief(text) + " " + eitherOrder(text)
	}
	var e evidence
	e.add(p.spelling, text, 0)
	wider := e.typeIn(strings.IndexByte(".,", p.style.point))
	if wider.Equal(p.typ) || wider.IsNumeric() != p.typ.IsNumeric() || wider.Kind == types.KindBool {
		wider = types.String
	}
	remedy := fmt.Sprintf("set types = {%s: '%s'}", types.StringValue(p.name).SQL(), wider)
	if e.kinds == kindText {
		remedy += ", or set nullstr if it means NULL"
	}
	if p.given {
		return fmt.Sprintf("%s does not fit %s: %s", brief(text), p.typ, remedy)
	}
	return fmt.Sprintf("%s does not fit %s, which was inferred from other rows: set sample_size = -1 to infer from all, or %s",
		brief(text), p.typ, remedy)
}
