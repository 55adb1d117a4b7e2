package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// typeColumns gives each column its type and spelling, from the options and the evidence.
func (o *opener) typeColumns() error {
	if err := o.giveTypes(); err != nil {
		return err
	}
	if o.asDaft {
		o.typeAsDaft()
		return nil
	}
	style, order := o.provenStyle(), o.provenOrder()
	for i := range o.columns {
		c, e := &o.columns[i], &o.evidence[i]
		own, sure := o.styleOf(e, style)
		if !c.given {
			c.typ = e.typeIn(own)
			if o.options.Bool("all_varchar", false) {
				c.typ = types.String
			}
		}
		if c.style = o.spelling.styles[own]; !e.styles[own].grouped && !o.spelling.givenGroup {
			c.style.group = ""
		}
		c.rounds = c.given || e.styles[own].longFraction
		if c.order = order; e.notOrder[dayFirst] != e.notOrder[monthFirst] {
			c.order = dayOrder(slices.Index(e.notOrder[:], false))
		}
		switch {
		case c.typ.IsNumeric() && !sure:
			return o.ambiguous(c, e.eitherNumber, eitherStyle)
		case (c.typ.Kind == types.KindDate || c.typ.Kind == types.KindTimestamp) && c.order == unknownOrder && e.eitherDate.text != nil:
			return o.ambiguous(c, e.eitherDate, eitherOrder(e.eitherDate.text))
		}
	}
	return nil
}

func (o *opener) giveTypes() error {
	places, key := map[string]int{}, strings.ToLower
	if o.asDaft {
		key = strings.Clone
	}
	for i, c := range o.columns {
		places[key(c.name)] = i
	}
	for _, option := range []string{"columns", "types"} {
		for place, given := range o.options.Schema(option) {
			found := place < len(o.columns)
			if given.Name != "" && option == "types" {
				place, found = places[key(given.Name)]
			}
			switch {
			case len(o.columns) == 0, !found && given.Name != "" && o.options.IsOneOfMany():
			case !found && given.Name == "":
				return fmt.Errorf("option types has more types than the file's %s", counted(len(o.columns), "column"))
			case !found:
				return fmt.Errorf("option types names %q, which is not among the columns: %s", given.Name, o.someNames())
			case given.Type.IsNested():
				return fmt.Errorf("column %q cannot be read from CSV as %s: read it as VARCHAR", o.columns[place].name, given.Type)
			default:
				o.columns[place].typ, o.columns[place].given = given.Type, true
			}
		}
	}
	return nil
}

func (o *opener) someNames() string {
	const most = 20
	var names []string
	for _, c := range o.columns[:min(most, len(o.columns))] {
		names = append(names, c.name)
	}
	if len(o.columns) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// provenStyle returns the style of numbers that the options give or the columns agree on, or else -1.
func (o *opener) provenStyle() int {
	var proven [2]bool
	for i := range o.evidence {
		if e := &o.evidence[i]; e.only(numericKinds) || o.columns[i].typ.IsNumeric() {
			proven[decimalPoint] = proven[decimalPoint] || e.notStyle[decimalComma] && !e.notStyle[decimalPoint]
			// Points alone prove no comma, since 10.100.200.250 is hardly a number.
			proven[decimalComma] = proven[decimalComma] || e.notStyle[decimalPoint] && !e.notStyle[decimalComma] && e.styles[decimalComma].point
		}
	}
	switch {
	case o.spelling.givenStyle >= 0:
		return o.spelling.givenStyle
	case proven[decimalPoint] == proven[decimalComma]:
		return -1
	}
	return slices.Index(proven[:], true)
}

// styleOf returns the style of a column's numbers, given that of the file, and whether that is beyond doubt.
func (o *opener) styleOf(e *evidence, proven int) (style int, sure bool) {
	separator := o.scanner.separator
	switch {
	case o.spelling.givenStyle >= 0:
		return proven, true
	case e.notStyle[decimalComma]:
		return decimalPoint, true
	case separator == ',': // where "1,2" is as likely a list, and so stays text
		return decimalPoint, e.notStyle[decimalPoint] || proven == decimalPoint || bytes.IndexByte(e.eitherNumber.text, ',') < 0 && !e.styles[decimalPoint].grouped
	case e.notStyle[decimalPoint] && e.styles[decimalComma].point:
		return decimalComma, true
	case proven >= 0:
		return proven, true
	case separator == ';' && e.styles[decimalComma].point && !e.styles[decimalComma].grouped:
		return decimalComma, true // which is why spreadsheets write semicolons
	}
	// Among semicolons 1.125 may well be a thousand and more. Elsewhere a point is a point.
	onlyPoints := separator != ';' && !e.styles[decimalComma].point
	return decimalPoint, e.eitherNumber.text == nil || e.notStyle[decimalPoint] || onlyPoints
}

// provenOrder returns the order of day and month that the options give or the columns agree on.
func (o *opener) provenOrder() dayOrder {
	var proven [2]bool
	for i := range o.evidence {
		if e := &o.evidence[i]; e.only(calendarKinds) && e.notOrder[dayFirst] != e.notOrder[monthFirst] {
			proven[slices.Index(e.notOrder[:], false)] = true
		}
	}
	if o.spelling.order != unknownOrder || proven[dayFirst] == proven[monthFirst] {
		return o.spelling.order
	}
	return dayOrder(slices.Index(proven[:], true))
}

const eitherStyle = "may have a fraction or a thousands separator: set decimal_separator to '.' or ','"

// eitherOrder says how to settle a date that has two meanings.
func eitherOrder(text []byte) string {
	t := momentText(text)
	t.part()
	gap := string(t.gap())
	t.part()
	t.gap()
	year := "%Y"
	if t.part().digits == 2 {
		year = "%y"
	}
	return fmt.Sprintf("may have its day or its month first: set dateformat to '%s' or '%s'",
		"%d"+gap+"%m"+gap+year, "%m"+gap+"%d"+gap+year)
}

func (o *opener) ambiguous(c *column, w witness, reason string) error {
	line, err := o.lineAt(w.offset)
	if err != nil {
		return err
	}
	return fmt.Errorf("line %d, column %q: %s %s", line, c.name, brief(w.text), reason)
}
