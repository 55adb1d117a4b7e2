package format

import "github.com/tailrace-engine/tailrace/internal/storage"

// Extent is some ranges of one file.
type Extent struct {
	File   storage.File
	Ranges []storage.Range
}

// Spanner is to a [Table] whose splits span several files what [Ranger] is to others. It may have to open them.
type Spanner interface {
	Extents(split int, request Request) []Extent
}

// ExtentsOf returns the bytes that a request needs of a split, or nothing if the table does not know them.
func ExtentsOf(table Table, split int, request Request) []Extent {
	switch table := table.(type) {
	case Spanner:
		return table.Extents(split, request)
	case Ranger:
		if file, ranges := table.Ranges(split, request); len(ranges) > 0 {
			return []Extent{{file, ranges}}
		}
	}
	return nil
}
