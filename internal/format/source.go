package format

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Source says where a table's rows come from.
type Source struct {
	Format  string        // picks the Opener
	Name    string        // the path, pattern or name, as the user gave it
	Options Options       `json:",omitempty"`
	Args    []types.Value `json:",omitempty"` // whatever else an opener needs

	// Files is in sorted path order, and Digest stands for it. [Source.SetFiles] sets both.
	Files  []storage.File `json:",omitempty"`
	Digest [2]uint64      `json:",omitzero"`
	// Roots are the directories that the user named. Only those beneath them are partitions.
	Roots []string `json:",omitempty"`
}

// InMemory is the format of a source that names rows of this process.
const InMemory = "memory"

// SetFiles sets the source's files and their digest.
func (s *Source) SetFiles(files []storage.File) {
	hash := xxh3.New()
	var record []byte
	for _, file := range files {
		record = append(append(record[:0], file.Path...), 0)
		record = append(append(record, file.Version...), 0)
		record = binary.AppendVarint(binary.AppendVarint(record, file.Size), file.Modified.UnixNano())
		record = binary.AppendVarint(record, int64(file.Secret))
		_, _ = hash.Write(record) // a hash cannot fail
	}
	sum := hash.Sum128()
	s.Files, s.Digest = files, [2]uint64{sum.Hi, sum.Lo}
}

// Same reports whether two sources are the same table.
func (s Source) Same(other Source) bool {
	own, err := s.key()
	others, otherErr := other.key()
	return own == others && err == nil && otherErr == nil
}

// key is the same for two sources if they are the same table. Its cost does not grow with the files.
func (s Source) key() (string, error) {
	if len(s.Options)+len(s.Args) == 0 { // a short query would notice the first use of JSON
		return fmt.Sprintf("%q %q %x %q", s.Format, s.Name, s.Digest, s.Roots), nil
	}
	s.Files = nil
	key, err := json.Marshal(s)
	return string(key), err
}
