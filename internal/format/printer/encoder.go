package printer

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// CompressionOption is a write option of every text format.
func CompressionOption() format.Option {
	return format.Option{Name: "compression", Type: types.String, Choices: []string{"none", "gzip", "zstd"}, Doc: "none, gzip or zstd"}
}

func suffixOf(compression string) string {
	return map[string]string{"gzip": ".gz", "zstd": ".zst"}[compression]
}

// Extension returns how the name of a file ends that is written with the given options.
func Extension(f format.Format, options format.Options) string {
	if !f.Compressible {
		return f.Extensions[0]
	}
	return f.Extensions[0] + suffixOf(options.String("compression", ""))
}

// ApplyName adds the options that the name of a text file implies: its compression, and the tabs of .tsv.
func ApplyName(f format.Format, name string, options format.Options) error {
	if !f.Compressible {
		return nil
	}
	name, implied := strings.ToLower(name), "none"
	for _, compression := range []string{"gzip", "zstd"} {
		if rest, ok := strings.CutSuffix(name, suffixOf(compression)); ok {
			name, implied = rest, compression
		}
	}
	if given := options.String("compression", implied); given != implied {
		return fmt.Errorf("the compression is %s, but the file's name says %s: .gz is for gzip, and .zst for zstd", given, implied)
	}
	options["compression"] = types.StringValue(implied)
	if f.Name == "csv" && strings.HasSuffix(name, ".tsv") && !options.Has("separator") {
		options["separator"] = types.StringValue("\t")
	}
	return nil
}

// encoder writes files of lines. Each part is compressed by itself, since a series of gzip members or Zstd
// frames is itself a valid file.
type encoder struct {
	workspaces memory.Spares[*workspace]
}

// workspace is what a part needs, and the next can use again.
type workspace struct {
	layout     *layout
	text       []byte
	compressor compressor // nil for plain text
	compressed bytes.Buffer
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

func newEncoder(newLayout func() *layout, options format.Options) format.Encoder {
	e := &encoder{}
	e.workspaces.New = func() *workspace {
		w := &workspace{layout: newLayout()}
		switch options.String("compression", "") {
		case "gzip":
			w.compressor = gzip.NewWriter(nil)
		case "zstd":
			// Only a wrong option could make this fail.
			w.compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
		}
		return w
	}
	return e
}

// PartRows keeps the text of a usual part in the cache until it is written.
func (*encoder) PartRows() int { return 4 * vector.BatchRows }

func (e *encoder) NewFile(w io.Writer) (format.FileWriter, error) {
	space := e.workspaces.Get()
	defer e.workspaces.Put(space)
	header, err := space.compress(space.layout.header)
	if err == nil {
		_, err = w.Write(header)
	}
	return textFile{e, w}, err
}

// compress returns text as the file is to have it. The result is valid until the next call.
func (w *workspace) compress(text []byte) ([]byte, error) {
	if w.compressor == nil {
		return text, nil
	}
	w.compressed.Reset()
	w.compressor.Reset(&w.compressed)
	if _, err := w.compressor.Write(text); err != nil {
		return nil, err
	}
	err := w.compressor.Close()
	return w.compressed.Bytes(), err
}

type textFile struct {
	encoder *encoder
	w       io.Writer
}

func (f textFile) NewPart(account *memory.Account) format.Part {
	space := f.encoder.workspaces.Get()
	space.text = space.text[:0]
	return &textPart{workspace: space, encoder: f.encoder, account: account}
}

func (f textFile) Append(part format.Part) error {
	_, err := f.w.Write(part.(*textPart).sealed)
	return err
}

func (textFile) Close() error { return nil }

type textPart struct {
	*workspace
	encoder *encoder
	account *memory.Account
	charged int
	sealed  []byte
}

func (p *textPart) Write(b *vector.Batch) error {
	for row := range b.Len {
		p.text = p.layout.appendRow(p.text, b, row)
	}
	p.charge()
	return nil
}

func (p *textPart) Seal() (err error) {
	p.sealed, err = p.compress(p.text)
	p.charge()
	return err
}

func (p *textPart) charge() {
	held := cap(p.text) + p.compressed.Cap()
	p.account.Charge(held - p.charged)
	p.charged = held
}

func (p *textPart) Size() int { return len(p.sealed) }

func (p *textPart) Release() {
	p.account.Charge(-p.charged)
	p.encoder.workspaces.Put(p.workspace)
}
