package printer

import (
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// JSONLines prints an object for each row. Most readers keep only one of a repeated key, so a column whose
// name is taken gets a suffix: a, a_1, a_2.
func JSONLines(w io.Writer, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) error {
	return jsonLayout(schema).print(w, batches)
}

// NewJSONEncoder returns an encoder of files of what [JSONLines] prints. Of the options it reads [CompressionOption]
// and omit_nulls.
func NewJSONEncoder(schema types.Schema, options format.Options) format.Encoder {
	return newEncoder(func() *layout {
		l := jsonLayout(schema)
		l.omitNulls = options.Bool("omit_nulls", false)
		return l
	}, options)
}

func jsonLayout(schema types.Schema) *layout {
	l := &layout{null: "null", lineEnd: "}\n"}
	punctuation := "{"
	for i, key := range uniqueNames(schema) {
		l.before = append(l.before, punctuation+string(types.StringValue(key).AppendJSON(nil))+":")
		l.cells = append(l.cells, jsonCell(schema[i].Type))
		punctuation = ","
	}
	return l
}

func uniqueNames(schema types.Schema) []string {
	taken, repeats := map[string]bool{}, map[string]int{}
	for _, column := range schema {
		taken[column.Name] = true
	}
	names := make([]string, len(schema))
	for i, column := range schema {
		name := column.Name
		if repeats[name] == 0 {
			names[i], repeats[name] = name, 1
			continue
		}
		for ; taken[name]; repeats[column.Name]++ {
			name = fmt.Sprintf("%s_%d", column.Name, repeats[column.Name])
		}
		names[i], taken[name] = name, true
	}
	return names
}

func jsonCell(t types.Type) cell {
	spell := valueCell(t, types.Value.AppendJSON)
	if t.Kind != types.KindString {
		return spell
	}
	var needsCare byteSet
	for b := range needsCare {
		needsCare[b] = b < ' ' || b == '"' || b == '\\' || b >= utf8.RuneSelf
	}
	return func(dst []byte, v *vector.Vector, element int) []byte {
		if text := v.Bytes(element); !needsCare.meets(text) {
			return append(append(append(dst, '"'), text...), '"')
		}
		return spell(dst, v, element)
	}
}

// appendKnown appends an object of the values that are not NULL.
func (l *layout) appendKnown(dst []byte, batch *vector.Batch, row int) []byte {
	dst = append(dst, '{')
	skip := 1 // the punctuation before the first key
	for i, column := range batch.Columns {
		if v, element := column.Locate(row); v.Nulls == nil || !v.Nulls[element] {
			dst, skip = l.cells[i](append(dst, l.before[i][skip:]...), v, element), 0
		}
	}
	return append(dst, l.lineEnd...)
}
