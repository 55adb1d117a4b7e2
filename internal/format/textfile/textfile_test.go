package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func save(t *testing.T, stored string) string {
	path := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(path, []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func openBuffer(t *testing.T, path string, options format.Options) (*File, *Buffer, error) {
	env := &format.Env{Storage: storage.NewClient(storage.Config{}), Pool: memory.NewPool(1 << 30)}
	files, err := env.Storage.List(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	file, err := Open(t.Context(), env, files[0], options)
	if err != nil {
		return nil, nil, err
	}
	buffer := file.NewBuffer(t.Context(), env.Pool.Account("test"))
	t.Cleanup(func() {
		if buffer.Close(); env.Pool.Used() != 0 {
			t.Errorf("%d bytes were not freed", env.Pool.Used())
		}
	})
	return file, buffer, nil
}

func fillAll(b *Buffer) (err error) {
	for err == nil && !b.AtEnd() {
		err = b.Fill()
	}
	return err
}

func gzipped(t *testing.T, text string) string {
	var stored bytes.Buffer
	w := gzip.NewWriter(&stored)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return stored.String()
}

func TestStoredForms(t *testing.T) {
	zipped, zstandard := gzipped(t, "café"), string(zstd.EncodeTo(nil, []byte("café")))
	for name, c := range map[string]struct{ stored, option, value, want string }{
		"plain":               {stored: "café", want: "café"},
		"empty":               {},
		"marked":              {stored: "\ufeffcafé", want: "café"},
		"invalid is kept":     {stored: gzipped(t, "\ufeffcaf\xe9"), want: "caf\xe9"},
		"gzip":                {stored: zipped, want: "café"},
		"gzip members":        {stored: zipped + zipped, want: "cafécafé"},
		"zstd":                {stored: zstandard, want: "café"},
		"UTF-16":              {stored: "\xff\xfec\x00\xe9\x00", want: "cé"},
		"UTF-16, zipped":      {stored: gzipped(t, "\xfe\xff\x00c\x00\xe9"), want: "cé"},
		"Latin-1":             {"caf\xe9", "encoding", "latin-1", "café"},
		"mark over option":    {"\ufeffcafé", "encoding", "latin-1", "café"},
		"left compressed":     {zipped, "compression", "none", zipped},
		"gzip cut short":      {stored: zipped[:len(zipped)-4], want: "reading gzip data: unexpected EOF"},
		"zstd cut short":      {stored: zstandard[:len(zstandard)-2], want: "reading zstd data: unexpected EOF"},
		"not gzip":            {"café, not zipped", "compression", "gzip", "reading gzip data: gzip: invalid header"},
		"unknown compression": {"", "compression", "lz4", `unknown compression "lz4": use auto, none, gzip or zstd`},
		"unknown encoding":    {"", "encoding", "x", `unknown encoding "x": use a name such as utf-8, utf-16, windows-1252 or shift_jis`},
	} {
		_, buffer, err := openBuffer(t, save(t, c.stored), format.Options{c.option: types.StringValue(c.value)})
		var got string
		if err == nil {
			err = fillAll(buffer)
			got = string(buffer.Bytes())
		}
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEachLineIsInOneSplit(t *testing.T) {
	const text = "one\n\nthree is longer than a split\r\n4\nfive"
	file, buffer, err := openBuffer(t, save(t, "\ufeff"+text), nil)
	for size := int64(1); size <= int64(len(text)) && err == nil; size++ {
		file.SplitBytes = size
		var got string
		for split := range file.Splits() {
			end, moveErr := buffer.MoveToLines(split)
			err = errors.Join(err, moveErr, fillAll(buffer))
			for line := range bytes.Lines(buffer.Bytes()) {
				if buffer.Offset() < end {
					got += string(line) + "|"
					buffer.Discard(len(line))
				}
			}
		}
		if want := strings.ReplaceAll(text, "\n", "\n|") + "|"; got != want {
			t.Fatalf("in splits of %d: got %q, want %q", size, got, want)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestLineNumbers(t *testing.T) {
	// The period shares no factor with a block, so each kind of line end comes to straddle two blocks.
	const period = "a\r\n\rb\nc"
	text := strings.Repeat(period, blockBytes+1)
	lineEnd := regexp.MustCompile("\r\n|\r|\n")
	for _, stored := range []string{text, gzipped(t, text)} {
		_, buffer, err := openBuffer(t, save(t, stored), nil)
		if err != nil {
			t.Fatal(err)
		}
		rapid.Check(t, func(t *rapid.T) {
			from := rapid.Int64Range(0, int64(len(text))-blockBytes).Draw(t, "from")
			err := errors.Join(buffer.Move(from, math.MaxInt64), buffer.Fill())
			for range 3 {
				offset := buffer.Offset() + rapid.Int64Range(0, int64(len(buffer.Bytes()))).Draw(t, "further")
				want := 1 + 3*(offset/int64(len(period))) + int64(len(lineEnd.FindAllString(period[:offset%int64(len(period))], -1)))
				if got, lineErr := buffer.Line(offset); got != want || err != nil || lineErr != nil {
					t.Fatalf("offset %d is in line %d, not %d (%v, %v)", offset, want, got, err, lineErr)
				}
				if rapid.Bool().Draw(t, "move on") {
					buffer.Discard(int(offset - buffer.Offset()))
					err = buffer.Fill()
				}
			}
		})
	}
}

func TestLineLimit(t *testing.T) {
	path := save(t, "")
	if err := os.Truncate(path, 2*MaxLineBytes); err != nil {
		t.Fatal(err)
	}
	_, buffer, err := openBuffer(t, path, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := fillAll(buffer); !errors.Is(err, ErrLineTooLong) || len(buffer.Bytes()) < MaxLineBytes {
		t.Errorf("got %v after %d bytes", err, len(buffer.Bytes()))
	}
}

func TestChangedFile(t *testing.T) {
	path := save(t, strings.Repeat("x", 2*blockBytes))
	_, buffer, err := openBuffer(t, path, nil)
	if err != nil || buffer.Fill() != nil || os.Truncate(path, blockBytes) != nil {
		t.Fatal("cannot start reading")
	}
	if err := fillAll(buffer); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Errorf("got %v", err)
	}
}
