package wholefile

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func open(t *testing.T, f format.Format, content string, options format.Options) (*formattest.File, string) {
	t.Helper()
	path, modified := formattest.Write(t, "file", []byte(content)), time.Unix(86400, 0)
	if err := os.Chtimes(path, modified, modified); err != nil {
		t.Fatal(err)
	}
	file, err := formattest.Open(t, f, path, options)
	if err != nil {
		t.Fatal(err)
	}
	return file, path
}

func TestContent(t *testing.T) {
	long := strings.Repeat("line é\r\n", 100_000)
	for _, c := range []struct {
		format        format.Format
		options       format.Options
		content, want string
	}{
		{Binary(), nil, "", ""}, {Binary(), nil, "\x1f\x8b\xff", "\x1f\x8b\xff"}, {Binary(), nil, long, long},
		{Text(), nil, "", ""}, {Text(), nil, "\ufeff" + long, long},
		{Text(), format.Options{"encoding": types.StringValue("latin1")}, "caf\xe9", "café"},
	} {
		file, path := open(t, c.format, c.content, c.options)
		rows, err := file.Values(nil)
		if err != nil || len(rows) != 1 {
			t.Fatalf("got %d rows, %v", len(rows), err)
		}
		if row := rows[0].Items; row[0].String() != path || row[1].Int() != int64(len(c.content)) ||
			row[2].Int() != 86400e6 || string(row[3].Bytes) != c.want {
			t.Errorf("%s of %.20q gives %.200s", c.format.Name, c.content, rows[0])
		}
	}
}

func TestContentIsReadOnlyWhenAskedFor(t *testing.T) {
	for _, f := range []format.Format{Listing(), Binary(), Text()} {
		file, path := open(t, f, "content", nil)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		columns := []int{0, 1, 2, contentColumn}[:len(file.Schema())]
		if err := file.Scan(columns, func(reader format.Reader, _ int) error {
			_, err := reader.Column(1, nil)
			return err
		}); err != nil {
			t.Errorf("%s: %v", f.Name, err)
		}
		if _, err := file.Values(nil); (err != nil) != (len(columns) > contentColumn) {
			t.Errorf("%s of a file that is gone: %v", f.Name, err)
		}
	}
}

func TestTextThatIsNotUTF8IsABadRow(t *testing.T) {
	file, _ := open(t, Text(), "a\n\xff\n", nil)
	if _, err := file.Values(nil); err == nil || !strings.Contains(err.Error(), "file: line 2") {
		t.Errorf("got %v", err)
	}
	file, _ = open(t, Text(), "a\n\xff\n", format.Options{"on_error": types.StringValue("skip")})
	if rows, err := file.Values([]int{0}); err != nil || len(rows) != 0 || file.Exact() || file.Env.BadRows.Count() != 1 {
		t.Errorf("got %v, %v", rows, err)
	}
}
