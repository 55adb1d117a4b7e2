package records_test

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
	"github.com/tailrace-engine/tailrace/internal/format/records"
)

// Python's tests compare these formats with Daft. Here are the spellings that it does not write, and damage.

const warc = "WARC/1.1\nwarc-type: note\nX: one\n two\ncontent-length: 2\n\nhi\n\n\nWARC/1.0\r\nContent-Length: 0\r\n\r\n"

func shard() []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, name := range []string{"a.cls", "a.txt", "README", "b.txt"} {
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: 2})
		_, _ = archive.Write([]byte("7\n"))
	}
	_ = archive.Close()
	return out.Bytes()
}

func mcap() []byte {
	record := func(kind byte, body string) string {
		return string(binary.LittleEndian.AppendUint64([]byte{kind}, uint64(len(body)))) + body
	}
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	channel := record(4, "\x01\x00\x00\x00\x02\x00\x00\x00/t"+zeros(8))
	message := record(5, "\x01\x00"+"\x09"+zeros(3)+"\x05"+zeros(7)+"\x06"+zeros(7)+"hi")
	return []byte("\x89MCAP0\r\n" + record(1, zeros(8)) + channel + message + record(0x0f, zeros(4)))
}

var samples = []struct {
	format  format.Format
	content []byte
	columns []int
	want    string
}{
	{records.WARC(), []byte(warc), []int{2, 4, 7}, `note 2 {"X":"one two"} NULL 0 {}`},
	{records.WebDataset(), shard(), []int{0, 2, 3}, "a 7 7\n b NULL 7\n"},
	{records.MCAP(), mcap(), []int{0, 1, 2, 3, 4}, "/t 5 6 9 hi"},
}

func read(t *testing.T, f format.Format, content []byte, columns []int) (cells []string, err error) {
	file, err := formattest.Open(t, f, formattest.Write(t, "file", content), nil)
	if err != nil {
		return nil, err
	}
	err = file.Scan(columns, func(reader format.Reader, rows int) error {
		for row := range rows {
			for i := range columns {
				column, _ := reader.Column(i, []uint32{uint32(row)})
				cells = append(cells, column.Value(0).String())
			}
		}
		return nil
	})
	return cells, err
}

func TestRows(t *testing.T) {
	for _, s := range samples {
		if cells, err := read(t, s.format, s.content, s.columns); err != nil || strings.Join(cells, " ") != s.want {
			t.Errorf("%s: got %q, %v; want %q", s.format.Name, cells, err, s.want)
		}
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range samples {
		failures := 0
		for range 200 {
			damaged := slices.Clone(s.content[:len(s.content)-random.IntN(2)*random.IntN(len(s.content))])
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
			if _, err := read(t, s.format, damaged, []int{0}); err != nil {
				if failures++; !strings.Contains(err.Error(), "file: ") {
					t.Errorf("%s: %v", s.format.Name, err)
				}
			}
		}
		if failures == 0 {
			t.Errorf("%s: no damage was noticed", s.format.Name)
		}
	}
}
