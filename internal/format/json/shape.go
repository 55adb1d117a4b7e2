package json

import "github.com/tailrace-engine/tailrace/internal/types"

// forms is a set of the sorts of value that inference tells apart. NULL is none of them.
type forms uint16

const (
	formBool         forms = 1 << iota
	formInteger            // that a BIGINT holds
	formLongInteger        // that DECIMAL(38,0) holds
	formDouble             // any other number that a double holds
	formNotDouble          // a number that a double does not hold
	formNotDecimal         // an integer of over 38 digits
	formNonFinite          // the name of NaN or an infinity, in quotes
	formDate               // this and the next two are also strings
	formTimestamp          // with no offset
	formInstant            // a timestamp with an offset
	formNeedsNanos         // a timestamp that is finer than microseconds
	formOutsideNanos       // a moment too far from 1970 to count in nanoseconds
	formText               // any other string
	formArray
	formObject

	formsOfStrings = formNonFinite | formDate | formTimestamp | formInstant | formNeedsNanos | formOutsideNanos | formText
)

func (f forms) within(set forms) bool { return f&^set == 0 }

// Objects are maps when their keys are data and not names: there are very many, or many of which each
// object has few.
const (
	maxFields       = 10_000
	maxSparseFields = 200
	sparseness      = 10
)

// shape sums up the values that have been seen at one path.
type shape struct {
	forms    forms
	elements *shape // of arrays

	// These are gathered only for [shape.daftType].
	text         types.Type // of strings
	beyondUint64 bool       // a number is negative, or too large

	// Of objects: a member for each key in order of appearance, until they all become mapValues.
	members          []*member
	byName           map[string]*member
	mapValues        *shape
	objects, entries int
}

type member struct {
	name string
	shape
}

// sampler adds records to a shape. They must have been checked.
type sampler struct {
	*scanner
	name   []byte
	asDaft bool
}

// observe adds the value at i to a shape, and returns the position after it.
func (s *sampler) observe(sh *shape, i int) int {
	switch s.data[i] {
	case '{':
		return s.observeObject(sh, i)
	case '[':
		sh.forms |= formArray
		i, more := s.firstItem(i)
		for more {
			i, more = s.nextItem(s.observe(sh.element(), i), ']')
		}
		return i
	}
	end := s.skip(i, 0)
	switch token := s.data[i:end]; token[0] {
	case 'n':
	case 't', 'f':
		sh.forms |= formBool
	case '"':
		if s.asDaft && sh.text.Kind != types.KindString {
			s.name = appendUnescaped(s.name[:0], token[1:len(token)-1])
			sh.forms |= formText
			sh.addText(s.name)
		} else if sh.forms&formText == 0 {
			s.name = appendUnescaped(s.name[:0], token[1:len(token)-1])
			sh.forms |= formsOfString(s.name)
		}
	default:
		const most = "18446744073709551615"
		sh.forms |= s.formsOfNumber(i, end)
		sh.beyondUint64 = sh.beyondUint64 || token[0] == '-' || len(token) > len(most) || len(token) == len(most) && string(token) > most
	}
	return end
}

func (s *sampler) observeObject(sh *shape, i int) int {
	sh.forms |= formObject
	sh.objects++
	i, more := s.firstItem(i)
	for nth := 0; more; nth++ {
		name, escaped, value := s.key(i)
		if escaped {
			s.name = appendUnescaped(s.name[:0], name)
			name = s.name
		}
		sh.entries++
		i, more = s.nextItem(s.observe(sh.member(name, nth), value), '}')
	}
	return i
}

func formsOfString(text []byte) forms {
	if isNonFinite(text) {
		return formNonFinite
	}
	m := parseMoment(text)
	if _, ok := m.in(types.Micro); !ok {
		m.form |= formNeedsNanos
	}
	if _, ok := m.in(types.Nano); !ok {
		m.form |= formOutsideNanos
	}
	return m.form
}

func (s *sampler) formsOfNumber(i, end int) (f forms) {
	switch p, plainEnd := plainNumber(s.data, i); {
	case plainEnd != failed && p.places > 0:
		return formDouble
	case plainEnd != failed && p.whole <= exactDigits:
		return formInteger
	}
	number := s.data[i:end]
	if _, faithful := parseDouble(number); !faithful {
		f = formNotDouble
	}
	if !isWhole(number) {
		return f | formDouble
	}
	n, err := types.ParseDecimal(borrow(number), 0)
	switch {
	case err != nil:
		return f | formNotDecimal
	case n.IsInt64():
		return f | formInteger
	}
	return f | formLongInteger
}

func (sh *shape) element() *shape {
	if sh.elements == nil {
		sh.elements = new(shape)
	}
	return sh.elements
}

// member returns the shape of the values under a key, which is likely to be the nth that was ever seen.
func (sh *shape) member(name []byte, nth int) *shape {
	if nth < len(sh.members) && sh.members[nth].name == string(name) {
		return &sh.members[nth].shape
	}
	if m := sh.byName[string(name)]; m != nil {
		return &m.shape
	}
	if len(sh.members) == maxFields {
		sh.becomeMap()
	}
	if sh.mapValues != nil {
		return sh.mapValues
	}
	if sh.byName == nil {
		sh.byName = map[string]*member{}
	}
	m := &member{name: string(name)}
	sh.members, sh.byName[m.name] = append(sh.members, m), m
	return &m.shape
}

func (sh *shape) becomeMap() {
	if sh.mapValues == nil {
		sh.mapValues = new(shape)
	}
	for _, m := range sh.members {
		sh.mapValues.merge(&m.shape)
	}
	sh.members, sh.byName = nil, nil
}

func (sh *shape) merge(other *shape) {
	sh.forms, sh.objects, sh.entries = sh.forms|other.forms, sh.objects+other.objects, sh.entries+other.entries
	if other.elements != nil {
		sh.element().merge(other.elements)
	}
	if other.mapValues != nil {
		sh.becomeMap()
		sh.mapValues.merge(other.mapValues)
	}
	for nth, m := range other.members {
		sh.member([]byte(m.name), nth).merge(&m.shape)
	}
}

// inferType returns the narrowest type that holds every value that has been seen.
func (sh *shape) inferType() types.Type {
	switch f := sh.forms; {
	case f == 0:
		return types.Null
	case f == formBool:
		return types.Bool
	case f == formArray:
		return types.List(sh.element().inferType())
	case f == formObject:
		return sh.objectType()
	case f.within(formsOfStrings):
		return stringType(f)
	case f.within(formInteger | formNotDouble):
		return types.Int64
	case f.within(formInteger | formLongInteger | formNotDouble):
		return types.Decimal(types.MaxPrecision, 0)
	case f&(formDouble|formNonFinite) != 0 && f.within(formInteger|formLongInteger|formNotDecimal|formDouble|formNonFinite):
		return types.Float64
	}
	return types.JSON
}

func stringType(f forms) types.Type {
	t := types.Timestamp
	switch kinds := f &^ (formNeedsNanos | formOutsideNanos); {
	case kinds == formDate:
		return types.Date
	case kinds == formInstant:
		t = types.TimestampTZ
	case !kinds.within(formDate | formTimestamp):
		return types.String
	}
	if f&formNeedsNanos == 0 {
		return t
	}
	if t.Unit = types.Nano; f&formOutsideNanos != 0 {
		return types.String
	}
	return t
}

func (sh *shape) objectType() types.Type {
	if keys := len(sh.members); keys > maxSparseFields && sparseness*sh.entries < keys*sh.objects {
		sh.becomeMap()
	}
	if sh.mapValues != nil {
		return types.Map(types.String, sh.mapValues.inferType())
	}
	return types.Struct(sh.fields()...)
}

func (sh *shape) fields() []types.Field {
	fields := make([]types.Field, 0, len(sh.members))
	for _, m := range sh.members {
		fields = append(fields, types.Field{Name: m.name, Type: m.inferType()})
	}
	return fields
}
