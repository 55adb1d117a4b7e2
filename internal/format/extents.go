package format

import "github.com/tailrace-engine/tailrace/internal/storage"

// Extent is some ranges of one file.
type Extent struct {
	File   storage.File
	Ranges []storage.Range
}

// Spanner is to a [Table] whose splits span several files what [Ranger] is to others. It may have to open them.
type Spanner interface {
	Extents(split int, columns []int) []Extent
}

// ExtentsOf returns the bytes that hold some columns of a split, or nothing if the table does not know them.
func ExtentsOf(table Table, split int, columns []int) []Extent {
	switch table := table.(type) {
	case Spanner:
		return table.Extents(split, columns)
	case Ranger:
		if file, ranges := table.Ranges(split, columns); len(ranges) > 0 {
			return []Extent{{file, ranges}}
		}
	}
	return nil
}
