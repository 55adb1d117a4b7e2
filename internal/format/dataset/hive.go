package dataset

import (
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// hiveNull is how a directory's name spells NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// partition is the values that a directory gives its files.
type partition struct {
	directory string
	texts     map[string]string   // by key; NULL is left out
	values    map[int]types.Value // by column of the table
}

// hive is the partitions of a source.
type hive struct {
	keys       []string // in the order of their first appearance
	partitions []*partition
	ofFile     []*partition
}

// findPartitions reads the key=value directories of a source's files.
func findPartitions(source format.Source) *hive {
	h := &hive{ofFile: make([]*partition, len(source.Files))}
	enabled := source.Options.Bool("hive_partitioning", true)
	whole := source.Options.Bool("hive_partitioning", source.Options.Has("hive_types"))
	roots, seen := map[string]bool{}, map[string]bool{}
	for _, root := range source.Roots {
		roots[root] = true
	}
	last := &partition{}
	for i, file := range source.Files {
		path := filepath.ToSlash(file.Path)
		directory := path[:strings.LastIndexByte(path, '/')+1]
		if !whole {
			directory = beneath(roots, directory)
		}
		if !enabled || !strings.Contains(directory, "=") {
			directory = ""
		}
		if i == 0 || directory != last.directory {
			last = &partition{directory, h.parse(directory, seen), map[int]types.Value{}}
			h.partitions = append(h.partitions, last)
		}
		h.ofFile[i] = last
	}
	return h
}

// beneath returns what follows the shortest of the roots in a directory, if it has any. All end in a slash.
func beneath(roots map[string]bool, directory string) string {
	for end := range len(directory) {
		if (end == 0 || directory[end-1] == '/') && roots[directory[:end]] {
			return directory[end:]
		}
	}
	return ""
}

// parse returns the texts in a directory's path, and adds to h the keys that were not yet seen.
func (h *hive) parse(directory string, seen map[string]bool) map[string]string {
	texts := map[string]string{}
	for name := range strings.SplitSeq(directory, "/") {
		key, text, ok := strings.Cut(name, "=")
		if !ok || key == "" {
			continue
		}
		if key = unescape(key); !seen[key] {
			seen[key], h.keys = true, append(h.keys, key)
		}
		if texts[key] = unescape(text); text == hiveNull {
			delete(texts, key)
		}
	}
	return texts
}

// unescape undoes percent-escapes. A percent sign that begins none, as in 100%, stands for itself.
func unescape(name string) string {
	var text []byte
	for i := 0; i < len(name); i++ {
		if name[i] == '%' && i+2 < len(name) {
			if decoded, err := hex.AppendDecode(text, []byte(name[i+1:i+3])); err == nil {
				text, i = decoded, i+2
				continue
			}
		}
		text = append(text, name[i])
	}
	if !utf8.Valid(text) {
		return strings.ToValidUTF8(name, "\uFFFD")
	}
	return string(text)
}

// infer returns the first of BIGINT, DATE and BOOLEAN that would spell every value of a key as its directory
// does, or else VARCHAR. So 007 and +1 stay text.
func (h *hive) infer(key string) types.Type {
	candidates, hasValue := []types.Type{types.Int64, types.Date, types.Bool}, false
	for _, p := range h.partitions {
		if text, ok := p.texts[key]; ok {
			hasValue = true
			candidates = slices.DeleteFunc(candidates, func(t types.Type) bool {
				v, err := types.Parse(text, t)
				return err != nil || !strings.EqualFold(v.String(), text) || t.Kind == types.KindDate && len(text) != len("2000-01-01")
			})
		}
	}
	if !hasValue || len(candidates) == 0 {
		return types.String
	}
	return candidates[0]
}

// assign gives each partition its value of a key, as a column of the table. Its error is for the first that has none.
func (h *hive) assign(key string, column int, t types.Type) (first error) {
	for _, p := range h.partitions {
		text, ok := p.texts[key]
		if !ok {
			continue
		}
		value, err := types.Value{}, types.ErrSyntax
		if !t.IsNested() {
			value, err = types.Parse(text, t)
		}
		if err == nil {
			p.values[column] = value
		} else if first == nil {
			first = fmt.Errorf("partition %s: %q is not a value of type %s: "+
				"give %s another type in hive_types, or set hive_partitioning = false", p.directory, text, t, key)
		}
	}
	return first
}
