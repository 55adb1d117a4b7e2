package function

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Options is the named arguments of a call. They follow the others as pairs of a name and a constant, which is
// how the parser writes name := value. The first mistake in them is kept in Err.
type Options struct {
	values map[string]string
	Err    error
}

// ReadOptions reads pairs whose names are among the known ones. One whose value is NULL counts as left out.
func ReadOptions(pairs []Arg, known ...string) *Options {
	o := &Options{values: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		name, isText := pair[0].Text()
		_, twice := o.values[strings.ToLower(name)]
		switch name = strings.ToLower(name); {
		case !isText || len(pair) < 2:
			o.Failf("the further arguments must be options, written name := value: %s", strings.Join(known, ", "))
		case !slices.Contains(known, name):
			o.Failf("there is no option %s, only %s", Brief(name), strings.Join(known, ", "))
		case twice:
			o.Failf("option %s is given twice", name)
		case pair[1].IsNull():
		case pair[1].Constant == nil:
			o.Failf("option %s must be a literal", name)
		default:
			o.values[name] = pair[1].Constant.String()
		}
	}
	return o
}

// Failf notes a mistake, unless there was one before.
func (o *Options) Failf(format string, args ...any) {
	if o.Err == nil {
		o.Err = fmt.Errorf(format, args...)
	}
}

// Text returns an option as text, and whether it was given.
func (o *Options) Text(name string) (string, bool) {
	text, given := o.values[name]
	return text, given
}

// Choice returns an option that is one of the choices, by default the first.
func (o *Options) Choice(name string, choices ...string) string {
	text, given := o.values[name]
	if slices.Contains(choices, text) {
		return text
	} else if given {
		o.Failf("option %s must be '%s', not %s", name, strings.Join(choices, "' or '"), Brief(text))
	}
	return choices[0]
}

// Float returns an option that is a number from least to most.
func (o *Options) Float(name string, fallback, least, most float64) float64 {
	text, given := o.values[name]
	if number, err := strconv.ParseFloat(text, 64); err == nil && least <= number && number <= most {
		return number
	} else if given {
		o.Failf("option %s must be a number from %.10g to %.10g, not %s", name, least, most, Brief(text))
	}
	return fallback
}

// Int returns an option that is a whole number from least to most.
func (o *Options) Int(name string, fallback, least, most int) int {
	number := o.Float(name, float64(fallback), float64(least), float64(most))
	if number != float64(int(number)) {
		o.Failf("option %s must be a whole number, not %v", name, number)
	}
	return int(number)
}
