package format

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// Target says where a table's rows are to be written.
type Target struct {
	Format  string
	Path    string
	Options Options `json:",omitempty"` // the format's own
	Mode    storage.Mode
	// FileSize is about how many bytes each file of the directory at Path gets. If it is 0, Path is one file.
	FileSize int64
}

func (t Target) String() string {
	return fmt.Sprintf("%s as %s, mode %s", storage.Redact(t.Path), t.Format, t.Mode)
}
