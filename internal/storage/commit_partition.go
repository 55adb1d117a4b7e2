package storage

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	// nullPartition is how Hive spells NULL.
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
	// maxNameBytes is the longest name that common file systems take. S3 is held to it too, so that a table can be copied.
	maxNameBytes = 255
)

// partitionPath returns column=value/ for each column.
func partitionPath(columns []string, values []types.Value) (string, error) {
	var path strings.Builder
	for i, value := range values {
		text := nullPartition
		if !value.Null {
			text = escapeValue(value.String())
		}
		name := escapeColumn(columns[i]) + "=" + text
		if len(name) > maxNameBytes {
			return "", fmt.Errorf("the value %s of column %q makes a directory's name of %d bytes, and the limit is %d: partition by something shorter",
				value.Brief(), columns[i], len(name), maxNameBytes)
		}
		path.WriteString(name + "/")
	}
	return path.String(), nil
}

// escapeColumn keeps a directory from being hidden.
func escapeColumn(name string) string {
	return escape(name, strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_"))
}

// escapeValue keeps text from being read as NULL.
func escapeValue(text string) string {
	return escape(text, text == nullPartition || strings.EqualFold(text, "null"))
}

// escape writes as %XX every byte that could mean something to a file system, a glob, a URL or a shell.
func escape(text string, firstToo bool) string {
	var escaped []byte
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		isSafe := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' || r == '.' && i < len(text)-1 // Windows drops a final dot
		for _, b := range []byte(text[i : i+size]) {
			if isSafe && (i > 0 || !firstToo) {
				escaped = append(escaped, b)
			} else {
				escaped = fmt.Appendf(escaped, "%%%02X", b)
			}
		}
		i += size
	}
	return string(escaped)
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// partitionColumns returns the columns in a path like those of [partitionPath], or false if it is not one.
func partitionColumns(path string) (columns []string, ok bool) {
	for name := range strings.FieldsFuncSeq(path, isSlash) {
		column, _, ok := strings.Cut(name, "=")
		if !ok {
			return nil, false
		}
		columns = append(columns, unescape(column))
	}
	return columns, true
}

// respelled returns a partition's path as [partitionPath] gives it. Other programs escape other bytes.
func respelled(path string) string {
	var ours strings.Builder
	for name := range strings.FieldsFuncSeq(path, isSlash) {
		column, value, _ := strings.Cut(name, "=")
		if value != nullPartition {
			value = escapeValue(unescape(value))
		}
		ours.WriteString(escapeColumn(unescape(column)) + "=" + value + "/")
	}
	return ours.String()
}

func isSlash(r rune) bool { return r == '/' }
