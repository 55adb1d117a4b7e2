package storage

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A file's name is part-GENERATION-NUMBER and an extension. Both are padded with zeros, so that sorted order is
// the order of writing. No name is used twice, so a query that listed the old files can never read the new.
const (
	namePrefix       = "part-"
	generationDigits = 8
	numberDigits     = 5
	emptyNumber      = "empty" // of a file that has only a schema
)

// generationOf returns the generation in a file's name, or 0 if a transaction did not name it.
func generationOf(name string) int {
	rest, ok := strings.CutPrefix(path.Base(name), namePrefix)
	if !ok || strings.IndexByte(rest, '-') != generationDigits {
		return 0
	}
	generation, _ := strconv.Atoi(rest[:generationDigits])
	return generation
}

func isEmptyFile(name string) bool {
	return generationOf(name) > 0 && strings.Contains(path.Base(name), "-"+emptyNumber+".")
}

// plan returns the record that would commit the files so far to the directory as it is now.
func (t *Transaction) plan() (*record, error) {
	generation, names, err := t.journal.contents(t.ctx)
	if err != nil {
		return nil, err
	}
	if t.Mode == ErrorIfExists && len(names) > 0 {
		return nil, fmt.Errorf("the directory has data, such as %s: set mode to append, overwrite or overwrite_partitions", names[0])
	}
	written := map[string]bool{}
	for _, file := range t.files {
		written[file.partition] = !file.isEmpty
	}
	r, keepsData := &record{Version: recordVersion, Writer: t.id}, false
	for _, name := range names {
		generation = max(generation, generationOf(name))
		if generationOf(name) == 0 && !t.IsData(name) {
			continue
		}
		replaced, err := t.replaces(name, written)
		if err != nil {
			return nil, err
		}
		if keepsData = keepsData || !replaced; replaced {
			r.Removed = append(r.Removed, name)
		}
	}
	r.generation = generation + 1
	for i, file := range t.files {
		if !file.isEmpty || !keepsData {
			r.Added = append(r.Added, t.name(file, r.generation, i))
		}
	}
	if t.receipt != "" || t.shared {
		r.Version, r.Writer, r.Receipt = jobRecordVersion, path.Base(t.id), t.receipt
		for i, name := range r.Added {
			r.Staged, r.Written = append(r.Staged, t.files[i].name), append(r.Written, Written{name, t.files[i].Rows, t.files[i].Size})
		}
	}
	return r, t.journal.checkCase(slices.Concat(names, r.Added))
}

// checkCase fails if a file system that ignores case would take two partitions for one.
func (j journal) checkCase(names []string) error {
	if !isLocalDirectory(j.path(strings.ToUpper(journalName))) {
		return nil
	}
	spellings := map[string]string{}
	for _, name := range names {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folded := strings.ToLower(dir)
			if other, ok := spellings[folded]; ok && other != dir {
				return fmt.Errorf("this file system ignores case, so it cannot keep %s apart from %s: partition by the lower() of the column", dir, other)
			}
			spellings[folded] = dir
		}
	}
	return nil
}

// replaces reports whether the transaction removes a data file. It fails if the file would stay, and could
// not be read as one table with the new ones.
func (t *Transaction) replaces(name string, written map[string]bool) (bool, error) {
	partition, _ := path.Split(name)
	columns, ok := partitionColumns(partition)
	switch {
	case !ok && t.Mode == Append:
		return false, nil
	case !ok:
		return false, fmt.Errorf("%s is not in a partition's directory, so it may belong to another table: move it, or choose another path", name)
	case t.Mode == Overwrite || isEmptyFile(name):
		return true, nil
	case !slices.Equal(columns, t.PartitionBy):
		return false, fmt.Errorf("the directory is partitioned by (%s), not (%s): set partition_by to match, or mode to overwrite",
			strings.Join(columns, ", "), strings.Join(t.PartitionBy, ", "))
	case !t.IsData(name):
		return false, errors.New(name + " is in another format: set format to match, or mode to overwrite")
	}
	return t.Mode == OverwritePartitions && written[respelled(partition)], nil
}

func (t *Transaction) name(file *Staged, generation, i int) string {
	number := emptyNumber
	if !file.isEmpty {
		number = fmt.Sprintf("%0*d", max(numberDigits, len(strconv.Itoa(len(t.files)))), i)
	}
	return fmt.Sprintf("%s%s%0*d-%s%s", file.partition, namePrefix, generationDigits, generation, number, t.Extension)
}
