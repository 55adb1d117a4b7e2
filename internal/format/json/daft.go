package json

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// addText notes the type that Daft gives a string. Where it would cut timestamps to one unit, this takes the finest.
func (sh *shape) addText(text []byte) {
	if sh.text.Kind == types.KindString {
		return
	}
	a, b := sh.text, format.DaftMoment(borrow(text))
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindNull, a.Kind == types.KindDate && b.Kind == types.KindTimestamp && b.Zone == "":
	case a.Kind != b.Kind, (a.Zone == "") != (b.Zone == ""):
		b = types.String
	default:
		if b.Unit = max(a.Unit, b.Unit); a.Zone != b.Zone {
			b.Zone = types.TimestampTZ.Zone
		}
	}
	sh.text = b
}

// daftType is [shape.inferType] by Daft's rules: values of several sorts are text, and a number may be rounded.
// Where no value was seen, the type is unseen.
func (sh *shape) daftType(unseen types.Type) types.Type {
	switch f := sh.forms; {
	case f == 0:
		return unseen
	case f == formArray:
		return types.List(sh.element().daftType(unseen))
	case f == formObject && sh.mapValues == nil:
		return types.Struct(sh.daftFields(unseen)...)
	case f == formObject, f == formBool, f.within(formInteger | formNotDouble):
		return sh.inferType()
	case f.within(formsOfStrings):
		return sh.text
	case f.within(formInteger|formLongInteger|formNotDouble) && !sh.beyondUint64:
		return types.Uint64
	case f.within(formInteger | formLongInteger | formNotDecimal | formDouble | formNotDouble):
		return types.Float64
	}
	return types.String
}

func (sh *shape) daftFields(unseen types.Type) (fields []types.Field) {
	for _, m := range sh.members {
		fields = append(fields, types.Field{Name: m.name, Type: m.daftType(unseen)})
	}
	return fields
}

// loosen has a column and those in it cast their values, as if the types had been given.
func (c *column) loosen() {
	c.casts, c.anyAsText = true, true
	for _, field := range c.fields {
		field.loosen()
	}
}
