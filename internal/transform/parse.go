package transform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxSpecBytes is far above a spec for the widest table, and stops a data file that was given by mistake.
const MaxSpecBytes = 16 << 20

// ErrLargeSpec is for a spec of more than [MaxSpecBytes].
var ErrLargeSpec = fmt.Errorf("the spec is over the limit of %d MiB", MaxSpecBytes>>20)

// ParseSpec reads a spec in SystemDS's lenient JSON.
func ParseSpec(text string) (Spec, error) {
	if len(text) > MaxSpecBytes {
		return Spec{}, ErrLargeSpec
	} else if !utf8.ValidString(text) {
		return Spec{}, errors.New("the spec is not UTF-8 text: save it in that encoding")
	}
	var p specReader
	root, err := parseLenient(text)
	if err == nil {
		err = p.read(root)
	}
	if e, ok := errors.AsType[*specError](err); ok {
		before := text[:e.at]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		return Spec{}, fmt.Errorf("line %d, column %d of the spec: %w", strings.Count(before, "\n")+1, column+1, e)
	}
	return p.Spec, err
}

type specReader struct {
	Spec
	ids bool
}

// fields returns the members of an object, each of which must have one of the known keys, once.
func (n node) fields(known ...string) (map[string]node, error) {
	if n.opens != '{' {
		return nil, n.errorf("expected an object with keys among %s", strings.Join(known, ", "))
	}
	fields := map[string]node{}
	for _, item := range n.items {
		if _, repeated := fields[item.key]; repeated {
			return nil, item.errorf("the key %q is given twice", item.key)
		} else if !slices.Contains(known, item.key) {
			return nil, item.errorf("the key %.64q is unknown: use one of %s", item.key, strings.Join(known, ", "))
		}
		fields[item.key] = item
	}
	return fields, nil
}

func (n node) positive(what string) (int, error) {
	number, err := strconv.ParseFloat(n.text, 64)
	if err != nil || !(1 <= number && number <= maxFeatures) || number != float64(int(number)) {
		return 0, n.errorf("%s must be a whole number from 1 to %d, but is %.64q", what, maxFeatures, n.text)
	}
	return int(number), nil
}

func (p *specReader) read(root node) error {
	fields, err := root.fields("ids", Recode, Dummycode, Bin, Hash, "K", Impute, Omit, BagOfWords, WordEmbedding, Scale, "udf", Keep)
	if err != nil {
		return err
	}
	if ids, given := fields["ids"]; given {
		if p.ids, err = strconv.ParseBool(ids.text); err != nil {
			return ids.errorf("ids must be true or false")
		}
	}
	for _, n := range root.items {
		switch n.key {
		case "ids":
		case "K":
			p.Buckets, err = n.positive("K")
		case "udf":
			err = p.udf(n)
		case Bin, Impute, Scale:
			err = n.each(func(item node) error { return p.rule(n.key, item) })
		default:
			err = p.columns(Rule{Step: n.key}, n, p.ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n node) each(read func(node) error) error {
	if n.opens != '[' {
		return n.errorf("%s takes a list, in square brackets", n.key)
	}
	for _, item := range n.items {
		if err := read(item); err != nil {
			return err
		}
	}
	return nil
}

// columns adds a copy of rule for each column in a list.
func (p *specReader) columns(rule Rule, list node, ids bool) error {
	if list.opens == '{' && len(list.items) == 1 && list.items[0].key == "attributes" {
		list, ids = list.items[0], true
	}
	return list.each(func(item node) error { return p.add(rule, item, ids) })
}

func (p *specReader) add(rule Rule, column node, byPosition bool) (err error) {
	switch {
	case column.opens != 0:
		return column.errorf("expected a column")
	case byPosition:
		rule.Position, err = column.positive("a column's position")
	default:
		rule.Name = column.text
	}
	p.Rules = append(p.Rules, rule)
	return err
}

func (p *specReader) rule(step string, n node) error {
	known := map[string][]string{Bin: {"numbins"}, Impute: {"value"}}[step]
	fields, err := n.fields(append([]string{"id", "name", "method"}, known...)...)
	if err != nil {
		return err
	}
	rule := Rule{Step: step, Method: fields["method"].text, Value: fields["value"].text, Bins: 1}
	if bins, given := fields["numbins"]; given {
		if rule.Bins, err = bins.positive("numbins"); err != nil {
			return err
		}
	}
	key, otherwise := "name", `set "ids": true to give positions`
	if p.ids {
		key, otherwise = "id", `"ids" is true`
	}
	column, given := fields[key]
	if !given {
		return n.errorf("this %s step has no %q (%s)", step, key, otherwise)
	}
	return p.add(rule, column, p.ids)
}

// udf reads SystemDS's way to ask for scaling, which names a function of its script language.
func (p *specReader) udf(n node) error {
	fields, err := n.fields("name", "ids")
	if err != nil {
		return err
	}
	method, known := map[string]string{"scale": zScore, "scaleMinMax": minMax}[fields["name"].text]
	if !known {
		return n.errorf("the udf %.64q is not supported: use scale or scaleMinMax, or compute the column in the query", fields["name"].text)
	}
	ids := fields["ids"]
	ids.at, ids.key = cmp.Or(ids.at, n.at), "ids"
	return p.columns(Rule{Step: Scale, Method: method}, ids, true)
}
