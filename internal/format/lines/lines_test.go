package lines

import (
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func read(t *testing.T, text string, options format.Options, splitBytes int) (lines []string, err error) {
	t.Helper()
	file, err := formattest.Open(t, Format(), formattest.Write(t, "text.txt", []byte(text)), options)
	if err != nil {
		t.Fatal(err)
	}
	file.Table.(*table).SplitBytes = int64(splitBytes)
	rows, err := file.Values([]int{0, 0})
	for _, row := range rows {
		if !row.Items[0].Identical(row.Items[1]) {
			t.Errorf("a selection changes %v", row)
		}
		lines = append(lines, row.Items[0].String())
	}
	return lines, err
}

func TestLinesAtEverySplitSize(t *testing.T) {
	for _, c := range []struct {
		text    string
		options format.Options
		want    []string
	}{
		{"", nil, nil},
		{"\n", nil, []string{""}},
		{"\ufeffa, \"b\r\n\n longer than twelve \nx\ry", nil, []string{`a, "b`, "", " longer than twelve ", "x\ry"}},
		{"a\n \t\r\n\nb\n", format.Options{"skip_blank_lines": types.BoolValue(true)}, []string{"a", "b"}},
		{"a\ncaf\xe9\nb", format.Options{"on_error": types.StringValue("skip")}, []string{"a", "b"}},
		{"a\ncaf\xe9\n", format.Options{"encoding": types.StringValue("latin1")}, []string{"a", "café"}},
	} {
		for size := range len(c.text) + 1 {
			if got, err := read(t, c.text, c.options, size+1); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%q in splits of %d gives %q, %v; want %q", c.text, size+1, got, err, c.want)
			}
		}
	}
}

func TestLinesThatCrossBuffers(t *testing.T) {
	var want []string
	for i := range 5000 {
		want = append(want, strings.Repeat(string(rune('a'+i%26)), i%300))
	}
	want[2500] = strings.Repeat("long", 1<<18)
	if got, err := read(t, strings.Join(want, "\n"), nil, 700_000); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d lines and %v, want %d", len(got), err, len(want))
	}
}

func TestInvalidTextNamesItsLine(t *testing.T) {
	if _, err := read(t, "a\nb\n\xff\n", nil, 2); err == nil || !strings.Contains(err.Error(), "text.txt: line 3") {
		t.Errorf("got %v", err)
	}
}
