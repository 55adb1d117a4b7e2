package transform

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Match finds the stage's inputs among a table's columns. It returns their places, and those of the columns to
// carry: the ones that the spec keeps, where the table has them, and the ones in keep. No other may be left over.
func (s Stage) Match(table types.Schema, keep []string) (inputs, carried []int, err error) {
	places, names := map[string]int{}, make([]string, len(table))
	for i, f := range table {
		if _, taken := places[f.Name]; taken {
			return nil, nil, fmt.Errorf("the table has two columns named %q: rename one", f.Name)
		}
		places[f.Name], names[i] = i, f.Name
	}
	kept := map[string]bool{}
	for i, name := range slices.Concat(keep, s.Model.Kept()) {
		if _, found := places[name]; !found && i < len(keep) {
			return nil, nil, fmt.Errorf("keep names the unknown column %.64q: the table has %s", name, listed(names))
		}
		kept[name] = true
	}
	var others []int
	for i, name := range names {
		if kept[name] {
			carried = append(carried, i)
		} else {
			others = append(others, i)
		}
	}
	if s.Kind == Decode {
		inputs, err = s.Model.matchFeatures(table, places, others)
	} else {
		inputs, err = s.Model.matchColumns(table, places, others)
	}
	if err != nil || s.Tallies() {
		return inputs, nil, err
	}
	for _, at := range inputs {
		kept[names[at]] = true
	}
	if at := slices.IndexFunc(names, func(name string) bool { return !kept[name] }); at >= 0 {
		return nil, nil, fmt.Errorf("the transform was not fitted on column %q: leave it out, or name it in keep", names[at])
	}
	return inputs, carried, nil
}

// matchColumns goes by name. A spec that gave positions may also go by those.
func (m *Model) matchColumns(table types.Schema, places map[string]int, others []int) (inputs []int, err error) {
	for _, c := range m.Columns {
		at, found := places[c.Name]
		if !found && m.Positional && len(others) == len(m.Columns) {
			inputs = others
			break
		} else if !found {
			return nil, fmt.Errorf("the transform was fitted on column %q, which the table lacks", c.Name)
		}
		inputs = append(inputs, at)
	}
	for i, c := range m.Columns {
		if err := c.checkType(table[inputs[i]].Type); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

func (c *Column) checkType(t types.Type) error {
	switch {
	case t.IsNested():
		return c.fail("%s cannot be encoded: leave it out, or name it in keep", t)
	case c.ReadsNumbers() && !holdsNumbers(t):
		return c.fail("%s is not a number: recode it, leave it out, or name it in keep", t)
	}
	return nil
}

func holdsNumbers(t types.Type) bool {
	return t.IsNumeric() || t.Kind == types.KindBool || t.Kind == types.KindString || t.Kind == types.KindNull
}

// matchFeatures finds one vector column, or a column for each feature: by name, or else by position.
func (m *Model) matchFeatures(table types.Schema, places map[string]int, others []int) (inputs []int, err error) {
	if at, found := places[VectorName]; found && table[at].Type.IsNested() {
		return []int{at}, m.checkVector(table[at])
	} else if len(others) == 1 && table[others[0]].Type.IsNested() {
		return others, m.checkVector(table[others[0]])
	}
	var misplaced error // why positions cannot be trusted
	if m.Width() <= len(table) {
		for i, name := range m.featureNames() {
			at, found := places[name]
			if !found {
				continue
			}
			if inputs = append(inputs, at); misplaced == nil && i < len(others) && others[i] != at && !isDefaultName(name, at) {
				misplaced = fmt.Errorf("column %q is not in the place of that feature, and the table lacks others: is this the metadata that encoded it?", name)
			}
		}
	}
	if len(inputs) < m.Width() {
		if inputs = others; len(others) != m.Width() {
			return nil, fmt.Errorf("the transform gives %d features, but the table has %d columns", m.Width(), len(others))
		} else if misplaced != nil {
			return nil, misplaced
		}
	}
	for _, at := range inputs {
		if !holdsNumbers(table[at].Type) {
			return nil, fmt.Errorf("column %q: %s is not a number", table[at].Name, table[at].Type)
		}
	}
	return inputs, nil
}

// isDefaultName reports whether a name is what a matrix, or CSV with no header, gives the column at a place.
func isDefaultName(name string, at int) bool {
	return name == "C"+strconv.Itoa(at+1) || name == "column"+strconv.Itoa(at)
}

func (m *Model) checkVector(f types.Field) error {
	switch t := f.Type; {
	case t.Is(types.SparseVectorName) && slices.Equal(t.Shape(), []int{m.Width()}) && t.Kind == types.KindStruct && len(t.Fields) == 2:
	case (t.Kind == types.KindList || t.Kind == types.KindFixedList && int(t.Size) == m.Width()) && t.Elem().IsNumeric():
	case t.Is(types.SparseVectorName):
		return fmt.Errorf("column %q has the shape %v, but the transform gives %d features", f.Name, t.Shape(), m.Width())
	default:
		return fmt.Errorf("column %q is %s, but the transform gives vectors of %d numbers", f.Name, t, m.Width())
	}
	return nil
}

// InputType returns what an input of the given type is cast to before the stage's kernel sees it.
func (s Stage) InputType(t types.Type) types.Type {
	switch {
	case t.Kind == types.KindStruct:
		return types.SparseVector(s.Model.Width())
	case t.IsNested():
		t = t.Storage()
		t.Fields = types.List(types.Float64).Fields
	}
	return t
}
