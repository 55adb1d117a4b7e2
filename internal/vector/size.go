package vector

import "github.com/tailrace-engine/tailrace/internal/types"

// RowSize returns about how many bytes a copy of one row would take.
func (v *Vector) RowSize(row int) int { return v.Size(row, row+1) }

// Size returns about how many bytes a copy of the rows [from, to) would take.
func (v *Vector) Size(from, to int) int {
	total, _ := v.measure(from, to)
	return total
}

// MaxRowSize returns a bound on the size of a copy of any one row.
func (v *Vector) MaxRowSize() int {
	_, largest := v.measure(0, v.Len)
	return largest
}

func (v *Vector) measure(from, to int) (total, largest int) {
	if layout := v.Type.Layout(); layout < types.LayoutView {
		return (to - from) * layout.Width(), layout.Width()
	}
	v, index := v.locateAll(from, to)
	return v.measureElements(index)
}

func (v *Vector) measureElements(index []uint32) (total, largest int) {
	layout := v.Type.Layout()
	switch layout {
	case types.LayoutView:
		views := Values[View](v)
		for _, at := range index {
			size := int(views[at].Len)
			total, largest = total+size, max(largest, size)
		}
	case types.LayoutSpan:
		spans := Values[Span](v)
		var last Span // many rows in a row may share one long list
		size := 0
		for _, at := range index {
			if spans[at] != last {
				last = spans[at]
				size = v.Children[0].Size(int(last.Start), int(last.Start+last.Len))
			}
			total, largest = total+size, max(largest, size)
		}
	case types.LayoutStruct:
		for _, field := range v.Children {
			fieldTotal, fieldLargest := field.measureElements(index)
			total, largest = total+fieldTotal, largest+fieldLargest
		}
	}
	return total + len(index)*layout.Width(), largest + layout.Width()
}
