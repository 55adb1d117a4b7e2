package matrix

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// Block is a rectangle of a matrix: one of its blocks, or a piece of one.
type Block struct {
	Top, Left     int64 // its first row and column in the matrix
	Rows, Columns int
	Sparse        bool
	// Values has every cell of a dense block, row after row. A sparse block has only those in Cells, none of them zero.
	Values []float64
	Cells  []Cell // in a finished block they ascend
}

// Cell is a place in a block. Cells are in order by row, then by column.
type Cell uint32

// At returns the cell in a row and a column of a block.
func At(row, column int) Cell { return Cell(row<<16 | column) }

// Row returns the cell's row in its block.
func (c Cell) Row() int { return int(c >> 16) }

// Column returns the cell's column in its block.
func (c Cell) Column() int { return int(uint16(c)) }

// sparseBelow is the density under which a block is sparse. It is SystemDS's, and leaves such a block well the smaller.
const sparseBelow = 0.4

func isSparse(nonZeros, rows, columns int64) bool {
	return float64(nonZeros) < sparseBelow*float64(rows)*float64(columns)
}

func (b *Block) bottom() int64 { return b.Top + int64(b.Rows) }

func (b *Block) size() int { return 8*len(b.Values) + 4*len(b.Cells) }

// countNonZeros returns how many cells are not zero.
func (b *Block) countNonZeros() (n int) {
	if b.Sparse {
		return len(b.Values)
	}
	for _, value := range b.Values {
		if value != 0 {
			n++
		}
	}
	return n
}

// NonZeros gives the cells that are not zero.
func (b *Block) NonZeros() iter.Seq2[Cell, float64] {
	return func(yield func(Cell, float64) bool) {
		row, column := 0, 0
		for i, value := range b.Values {
			cell := At(row, column)
			if b.Sparse {
				cell = b.Cells[i]
			} else if column++; column == b.Columns {
				row, column = row+1, 0
			}
			if value != 0 && !yield(cell, value) {
				return
			}
		}
	}
}

// cut returns the rows [from, to) of the matrix that are in a finished block. It copies nothing, so a sparse block
// keeps its corner.
func (b Block) cut(from, to int64) Block {
	first, end := int(max(from, b.Top)-b.Top), int(min(to, b.bottom())-b.Top)
	if !b.Sparse {
		b.Top, b.Rows, b.Values = b.Top+int64(first), end-first, b.Values[first*b.Columns:end*b.Columns]
		return b
	}
	i, _ := slices.BinarySearch(b.Cells, At(first, 0))
	j, _ := slices.BinarySearch(b.Cells, At(end, 0))
	b.Cells, b.Values = b.Cells[i:j], b.Values[i:j]
	return b
}

// scatter writes the block into zeros that begin at a corner of the matrix, in rows of the given width.
func (b *Block) scatter(dst []float64, at corner, width int) {
	first := int(b.Top-at.top)*width + int(b.Left-at.left)
	if b.Sparse {
		for i, cell := range b.Cells {
			dst[first+cell.Row()*width+cell.Column()] = b.Values[i]
		}
		return
	}
	for row := range b.Rows {
		copy(dst[first+row*width:], b.Values[row*b.Columns:][:b.Columns])
	}
}

// RepeatError says that a cell was given two values. Its row and column count from 0.
type RepeatError struct{ Row, Column int64 }

func (e *RepeatError) Error() string {
	return fmt.Sprintf("the cell in row %d, column %d is given twice", e.Row, e.Column)
}

// assemble returns the finished block of the given place and shape that holds the pieces, and its number of
// cells that are not zero. The pieces begin in its first column, and it may take over their memory.
func assemble(whole Block, pieces []Block) (Block, int, error) {
	nonZeros, stacked := 0, true // dense pieces that follow one another cannot repeat a cell
	for i := range pieces {
		nonZeros += pieces[i].countNonZeros()
		stacked = stacked && !pieces[i].Sparse && (i == 0 || pieces[i].Top >= pieces[i-1].bottom())
	}
	whole.Sparse = isSparse(int64(nonZeros), int64(whole.Rows), int64(whole.Columns))
	switch only := pieces[0]; {
	case !whole.Sparse && stacked && len(only.Values) == whole.Rows*whole.Columns:
		whole.Values = only.Values
	case !whole.Sparse && stacked:
		whole.Values = make([]float64, whole.Rows*whole.Columns)
		for _, piece := range pieces {
			piece.scatter(whole.Values, corner{whole.Top, whole.Left}, whole.Columns)
		}
	default:
		err := whole.gather(pieces, nonZeros)
		return whole, nonZeros, err
	}
	return whole, nonZeros, nil
}

// gather fills the block with the cells of pieces, one by one.
func (b *Block) gather(pieces []Block, nonZeros int) error {
	if b.Sparse {
		b.Cells, b.Values = make([]Cell, 0, nonZeros), make([]float64, 0, nonZeros)
	} else {
		b.Values = make([]float64, b.Rows*b.Columns)
	}
	for _, piece := range pieces {
		down := At(int(piece.Top-b.Top), 0)
		for cell, value := range piece.NonZeros() {
			if cell += down; b.Sparse {
				b.Cells, b.Values = append(b.Cells, cell), append(b.Values, value)
			} else if place := &b.Values[cell.Row()*b.Columns+cell.Column()]; *place == 0 {
				*place = value
			} else {
				return b.repeated(cell)
			}
		}
	}
	return b.sort()
}

func (b *Block) sort() error {
	if !slices.IsSorted(b.Cells) {
		type entry struct {
			cell  Cell
			value float64
		}
		entries := make([]entry, len(b.Cells))
		for i, cell := range b.Cells {
			entries[i] = entry{cell, b.Values[i]}
		}
		slices.SortFunc(entries, func(x, y entry) int { return cmp.Compare(x.cell, y.cell) })
		for i, e := range entries {
			b.Cells[i], b.Values[i] = e.cell, e.value
		}
	}
	for i := 1; i < len(b.Cells); i++ {
		if b.Cells[i] == b.Cells[i-1] {
			return b.repeated(b.Cells[i])
		}
	}
	return nil
}

func (b *Block) repeated(c Cell) error {
	return &RepeatError{b.Top + int64(c.Row()), b.Left + int64(c.Column())}
}
