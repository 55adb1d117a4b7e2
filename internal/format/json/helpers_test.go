package json

import (
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// given returns the value of an option that names types.
func given(fields ...types.Field) types.Value { return types.Value{Type: types.Struct(fields...)} }

func field(name string, t types.Type) types.Field { return types.Field{Name: name, Type: t} }

func sampleSize(n int64) format.Options {
	return format.Options{"sample_size": types.IntValue(types.Int64, n)}
}

func skipping(options format.Options) format.Options {
	options["on_error"] = types.StringValue("skip")
	return options
}

// openText opens a file that holds text, cut into splits of some length.
func openText(t testing.TB, text string, options format.Options, splitBytes int64) (*formattest.File, error) {
	t.Helper()
	file, err := formattest.Open(t, Format(), formattest.Write(t, "data.json", []byte(text)), options)
	if err == nil && splitBytes > 0 {
		file.Table.(*table).file.SplitBytes = splitBytes
	}
	return file, err
}

// readAll returns the type of a file's rows, and the rows as JSON with spaces between them.
func readAll(t testing.TB, text string, options format.Options) (schema, rows string, err error) {
	t.Helper()
	file, err := openText(t, text, options, 0)
	if err != nil {
		return "", "", err
	}
	lines, err := file.JSON(nil)
	return file.Columns(), strings.Join(lines, " "), err
}
