package transform

import (
	"cmp"
	"math"
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// decodedType is the type that was fitted, wherever every value that decoding gives is one of that type.
func (c *Column) decodedType() types.Type {
	switch known := c.Type.Kind != types.KindNull; {
	case c.Base == Recode && !known:
		return types.String
	case c.Base == Recode:
		return c.Type
	case c.Base == "" && known && c.Type.Kind != types.KindString:
		fill, _ := matrix.Number(cmp.Or(c.Fill, "0"))
		if _, holds := valueOf(strconv.FormatFloat(fill, 'f', -1, 64), c.Type); holds {
			return c.Type
		}
	}
	return types.Float64
}

// Decoder turns features back into a model's columns, for one goroutine.
type Decoder struct {
	width   int
	columns []*undoing
	inputs  []*memo[float64] // if there is one for each feature
	flat    *vector.Vector   // if there is one vector
	made    vector.Batch
}

// undoing is a decoder's work on one column. For each row it first finds one number: a scalar column's feature, or
// the code of the first dummy that is set. NaN stands for none.
type undoing struct {
	*Column
	first, width int
	numbers      *vector.Vector
	convert      converter
	codes        []uint32
	text         *vector.Vector
}

// NewDecoder returns a kernel for inputs of the types that [Stage.InputType] gave.
func (s Stage) NewDecoder(inputs []types.Type) (*Decoder, error) {
	d := &Decoder{}
	for _, c := range s.Model.Columns {
		u := &undoing{Column: c, first: d.width, width: c.Width(), numbers: vector.New(types.Float64), text: vector.New(types.String)}
		if d.width += u.width; !c.decodes() {
			continue
		}
		from := types.Float64
		if c.Base == Recode {
			from = types.String
		}
		var err error
		if u.convert, err = newConverter(from, c.decodedType()); err != nil {
			return nil, c.fail("%v", err)
		}
		d.columns = append(d.columns, u)
	}
	if inputs[0].IsNested() {
		d.flat = vector.New(inputs[0])
		return d, nil
	}
	for i, name := range s.Model.featureNames() {
		d.inputs = append(d.inputs, newMemo(inputs[i], (&Column{Name: name}).numberReader(inputs[i])))
	}
	return d, nil
}

// Run emits the columns that a batch of features stands for.
func (d *Decoder) Run(b *vector.Batch, emit Emit) (err error) {
	for _, u := range d.columns {
		u.numbers.Reset(b.Len)
		for row := range b.Len {
			u.values()[row] = math.NaN()
		}
	}
	switch {
	case d.flat == nil:
		err = d.readColumns(b)
	case d.flat.Type.Kind == types.KindStruct:
		err = d.readSparse(d.flat.Flatten(b.Columns[0]))
	default:
		err = d.readDense(d.flat.Flatten(b.Columns[0]))
	}
	d.made.Len, d.made.Columns = b.Len, vector.Resize(d.made.Columns, len(d.columns))
	for i := 0; i < len(d.columns) && err == nil; i++ {
		d.made.Columns[i], err = d.columns[i].undo()
	}
	if err != nil {
		return err
	}
	return emit(vector.Sequence(0, b.Len), &d.made)
}

func (u *undoing) values() []float64 { return vector.Values[float64](u.numbers) }

// take notes one of a row's features, counted from the column's first. They must come in order.
func (u *undoing) take(row, feature int, x float64) {
	if u.Scale != "" {
		if x = float64(x*u.Spread[feature]) + u.Center[feature]; u.Base != "" || u.Type.Kind == types.KindBool {
			x = math.Round(x) // it was whole, and scaling back is not exact
		}
	}
	if found := &u.values()[row]; !u.Dummy {
		*found = x
	} else if x != 0 && !math.IsNaN(x) && math.IsNaN(*found) {
		*found = float64(feature + 1)
	}
}

func (d *Decoder) readColumns(b *vector.Batch) error {
	for _, u := range d.columns {
		for feature := range u.width {
			numbers, err := d.inputs[u.first+feature].of(b.Columns[u.first+feature])
			if err != nil {
				return err
			}
			for row, x := range numbers {
				u.take(row, feature, x)
			}
		}
	}
	return nil
}

func numberAt(v *vector.Vector, at int) float64 {
	if v.IsNull(at) {
		return math.NaN()
	}
	return vector.Values[float64](v)[at]
}

func (d *Decoder) readDense(v *vector.Vector) error {
	for row, span := range vector.Values[vector.Span](v)[:v.Len] {
		if v.IsNull(row) {
			continue
		} else if int(span.Len) != d.width {
			return (&Column{Name: VectorName}).failAt(row, "it has %d numbers, but the transform gives %d", span.Len, d.width)
		}
		for _, u := range d.columns {
			for feature := range u.width {
				u.take(row, feature, numberAt(v.Children[0], int(span.Start)+u.first+feature))
			}
		}
	}
	return nil
}

func (d *Decoder) readSparse(v *vector.Vector) error {
	indexLists, valueLists := v.Children[0], v.Children[1]
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		indexSpan, valueSpan := vector.Values[vector.Span](indexLists)[row], vector.Values[vector.Span](valueLists)[row]
		indices := vector.Values[int32](indexLists.Children[0])[indexSpan.Start:][:indexSpan.Len]
		if indexLists.IsNull(row) || valueLists.IsNull(row) || indexSpan.Len != valueSpan.Len || !ascendWithin(indices, d.width) {
			return (&Column{Name: VectorName}).failAt(row, "it needs one value for each index, and indices that ascend from 0 to below %d", d.width)
		}
		at := 0
		for _, u := range d.columns {
			next := 0 // the first feature that has not been taken
			zerosUpTo := func(end int) {
				for ; next < end && !u.isOneHot(); next++ {
					u.take(row, next, 0)
				}
			}
			for ; at < len(indices) && int(indices[at]) < u.first+u.width; at++ {
				if feature := int(indices[at]) - u.first; feature >= 0 {
					zerosUpTo(feature)
					u.take(row, feature, numberAt(valueLists.Children[0], int(valueSpan.Start)+at))
					next = feature + 1
				}
			}
			zerosUpTo(u.width)
		}
	}
	return nil
}

func ascendWithin(indices []int32, width int) bool {
	last := int32(-1)
	for _, index := range indices {
		if index <= last {
			return false
		}
		last = index
	}
	return int(last) < width
}

// undo turns the numbers that were found into the column.
func (u *undoing) undo() (*vector.Vector, error) {
	numbers := u.values()
	u.codes = vector.Resize(u.codes, len(numbers))
	for row, x := range numbers {
		code := math.Trunc(x)
		if u.Base == Bin {
			code = math.Floor(x + 0.5)
		}
		switch u.codes[row] = 0; {
		case math.IsNaN(x):
			u.numbers.SetNull(row)
		case u.Base == "":
		case code < 0 || code > float64(u.levels()):
			return nil, u.failAt(row, "%v is not one of its codes, which go from 1 to %d: is this the metadata that encoded the table?", x, u.levels())
		case u.Base == Recode:
			u.codes[row] = uint32(code)
		case u.Base == Bin && code == 0:
			numbers[row] = u.Edges[0]
		case u.Base == Bin:
			low, high := u.Edges[int(code)-1], u.Edges[int(code)]
			numbers[row] = low + float64((high-low)/2) + float64((x-code)*(high-low))
		}
	}
	if u.Base == Recode {
		return u.categories(), nil
	}
	result := u.convert(u.numbers)
	for row, null := range result.Nulls {
		if null && !u.numbers.IsNull(row) {
			return nil, u.failAt(row, "%v does not fit its type, %s", numbers[row], result.Type)
		}
	}
	return result, nil
}

// categories returns the tokens of the codes, in the decoded type.
func (u *undoing) categories() *vector.Vector {
	u.text.Reset(len(u.codes))
	u.text.ShareBuffers(u.tokens.Buffers)
	views, all := vector.Values[vector.View](u.text), vector.Values[vector.View](u.tokens)
	for row, code := range u.codes {
		if code == 0 {
			u.text.SetNull(row)
		} else {
			views[row] = all[code-1]
		}
	}
	return u.convert(u.text)
}
