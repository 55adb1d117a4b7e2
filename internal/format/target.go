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
	// Checkpoint, if set, is where finished splits are recorded. See [storage.Checkpoint].
	Checkpoint string `json:",omitempty"`
	Layout
}

// Layout is the choices about a write that only a DataFrame has. Its zero value is what SQL does.
type Layout struct {
	Profile   int    `json:",omitempty"` // see [storage.Client.As]
	OneFile   bool   `json:",omitempty"` // whatever the path ends in
	Extension string `json:",omitempty"` // of a directory's files, in place of the format's usual one
	Marker    string `json:",omitempty"` // the path of an empty file to write after the commit

	CheckpointProfile int `json:",omitempty"`
}

func (t Target) String() string {
	return fmt.Sprintf("%s as %s, mode %s", storage.Redact(t.Path), t.Format, t.Mode)
}
