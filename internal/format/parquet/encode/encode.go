// Package encode writes Parquet files, straight from vectors. From the top down:
//
//	fileWriter   appends sealed row groups, and ends with the page index and the footer
//	part         is a row group, which one worker encodes and compresses
//	shredder     turns a column, however nested, into levels and values for its leaves
//	chunk        cuts a leaf into pages, and decides whether a dictionary pays
//	sealedChunk  holds the compressed pages and their statistics
//
// Every value is first put in its PLAIN form. Dictionaries and statistics work on that form alone, so they
// need to know little of types. Files keep to what every reader knows: version 1 pages, in the PLAIN and
// RLE_DICTIONARY encodings. Libraries do the Thrift and the compression.
package encode

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// defaultGroupRows is a whole number of pages, and small enough that a modest file keeps all cores busy.
const defaultGroupRows = 60 * vector.BatchRows

// Options declares the writer's options.
func Options() []format.Option {
	return []format.Option{
		{Name: "compression", Aliases: []string{"codec"}, Type: types.String, Choices: slices.Sorted(maps.Keys(codecs)), Doc: "the codec; snappy unless given"},
		{Name: "column_compression", Type: types.List(types.String), Doc: "other codecs for some columns, each as path=codec"},
		{Name: "row_group_size", Type: types.Int64, Doc: "the most rows in a row group; 122880 unless given"},
	}
}

type encoder struct {
	layout
	columns   []*node
	groupRows int
}

// New returns an encoder of files with a schema.
func New(schema types.Schema, options format.Options) (format.Encoder, error) {
	e := &encoder{groupRows: int(options.Int("row_group_size", defaultGroupRows))}
	if e.groupRows <= 0 {
		return nil, fmt.Errorf("option row_group_size must be at least 1, not %d", e.groupRows)
	}
	if len(schema) == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}
	for _, field := range schema {
		column, err := e.node(field.Name, field.Type, place{}, false)
		if err != nil {
			return nil, err
		}
		e.columns = append(e.columns, column)
	}
	return e, e.chooseCodecs(options)
}

// chooseCodecs gives each leaf the file's codec, or that of the last setting for it or for a field above it.
func (e *encoder) chooseCodecs(options format.Options) error {
	for _, l := range e.leaves {
		l.codec = codecs[options.String("compression", "snappy")]
	}
	for _, setting := range options.Strings("column_compression") {
		at := strings.LastIndexByte(setting, '=')
		codec, known := codecs[strings.ToLower(setting[at+1:])]
		found := false
		for _, l := range e.leaves {
			if at >= 0 && strings.HasPrefix(strings.Join(l.path, ".")+".", setting[:at]+".") {
				l.codec, found = codec, true
			}
		}
		if !known || !found {
			return fmt.Errorf("option column_compression: %q must be a column, =, and one of %s", setting, strings.Join(slices.Sorted(maps.Keys(codecs)), ", "))
		}
	}
	return nil
}

func (e *encoder) PartRows() int { return e.groupRows }

func (e *encoder) NewFile(w io.Writer) (format.FileWriter, error) {
	f := &fileWriter{encoder: e, out: w, dropped: make([]bool, len(e.leaves)), sawNull: map[*node]bool{}}
	return f, f.write([]byte(Magic))
}
