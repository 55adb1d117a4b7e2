package systemds

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/tailrace-engine/tailrace/internal/format/matrix"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

const (
	kindFrame, kindMatrix = "frame", "matrix"
	unknown               = -1
	maxSidecarBytes       = 16 << 20
)

var byteOrderMark = []byte("\uFEFF")

// sidecar is a .mtd file. Those fields that have tags are also written.
type sidecar struct {
	Kind         string `json:"data_type"`
	ValueType    string `json:"value_type,omitempty"`
	Schema       string `json:"schema,omitempty"`
	Rows         int64  `json:"rows"`
	Columns      int64  `json:"cols"`
	BlockRows    int64  `json:"rows_in_block,omitempty"`
	BlockColumns int64  `json:"cols_in_block,omitempty"`
	NonZeros     *int64 `json:"nnz,omitempty"`
	Format       string `json:"format"`
	Header       bool   `json:"header,omitempty"`
	Separator    string `json:"sep,omitempty"`
	IndexMark    string `json:"indSep,omitempty"`

	nulls    []string
	fills    bool
	fallback float64 // what fills an empty field
	guessed  bool    // there is no such file
}

func newSidecar() sidecar {
	return sidecar{Rows: unknown, Columns: unknown, Separator: ",", IndexMark: ":", fills: true}
}

func sidecarPath(path string) string { return strings.TrimRight(path, "/") + ".mtd" }

// parse is as lenient as SystemDS about trailing commas, and about numbers and booleans in quotes.
func (c *sidecar) parse(text []byte) error {
	text = pretty.Spec(bytes.TrimPrefix(text, byteOrderMark))
	root := gjson.ParseBytes(text)
	if !json.Valid(text) || !root.IsObject() {
		return errors.New("the sidecar is not a JSON object")
	}
	count := func(key string) int64 {
		if value := root.Get(key); value.Exists() {
			return max(value.Int(), unknown)
		}
		return unknown
	}
	c.Kind, c.Format = strings.ToLower(cmp.Or(root.Get("data_type").String(), kindMatrix)), strings.ToLower(cmp.Or(root.Get("format").String(), Text))
	c.Schema, c.Rows, c.Columns = root.Get("schema").String(), count("rows"), count("cols")
	c.BlockRows, c.BlockColumns = count("rows_in_block"), count("cols_in_block")
	if n := count("nnz"); n != unknown {
		c.NonZeros = &n
	}
	c.Separator, c.IndexMark = cmp.Or(root.Get("sep").String(), c.Separator), cmp.Or(root.Get("indSep").String(), c.IndexMark)
	c.Header, c.fills, c.fallback = root.Get("header").Bool(), root.Get("fill").Bool() || !root.Get("fill").Exists(), root.Get("default").Float()
	for _, null := range root.Get("naStrings").Array() {
		c.nulls = append(c.nulls, null.String())
	}
	if c.Kind != kindFrame && c.Kind != kindMatrix {
		return fmt.Errorf("the data_type is %q, and only a frame or a matrix can be read", c.Kind)
	}
	// SystemDS counts LIBSVM's labels among the columns of a sidecar that it writes, but not of one that it reads.
	if c.Format == LIBSVM && c.Columns != unknown && !root.Get("created").Exists() {
		c.Columns++
	}
	return matrix.CheckShape(max(c.Rows, 0), max(c.Columns, 0))
}

// agree refuses a count that is not the one that was promised.
func agree(what string, promised, found int64) error {
	if promised != unknown && promised != found {
		return fmt.Errorf("it should have %d %s, but has %d: a part is missing or damaged, or the sidecar is not its own", promised, what, found)
	}
	return nil
}

// Target says where and how to write.
type Target struct {
	Path string
	// Format is by default what the extension says, or else Binary.
	Format string
	Mode   storage.Mode
}

// write makes one file and its sidecar, which encode completes.
func (t Target) write(ctx context.Context, client *storage.Client, known []string, encode func(*bufio.Writer, *sidecar) error) error {
	if err := t.commit(ctx, client, known, encode); err != nil {
		return fmt.Errorf("cannot write %s: %w", storage.Redact(t.Path), err)
	}
	return nil
}

func (t Target) commit(ctx context.Context, client *storage.Client, known []string, encode func(*bufio.Writer, *sidecar) error) error {
	c := &sidecar{Format: cmp.Or(t.Format, formatOf(t.Path), Binary)}
	switch t.Mode = cmp.Or(t.Mode, storage.ErrorIfExists); {
	case t.Mode != storage.ErrorIfExists && t.Mode != storage.Overwrite:
		return fmt.Errorf("the mode must be error or overwrite, but is %q", t.Mode)
	case t.Path == "" || strings.HasSuffix(t.Path, "/") || strings.HasSuffix(t.Path, ".gz") || strings.HasSuffix(t.Path, ".zst"):
		return errors.New("the path must name one file, which is not compressed")
	case !slices.Contains(known, c.Format):
		return checkFormat(c.Format, known)
	}
	transaction, err := client.Begin(ctx, storage.Destination{Path: t.Path, OneFile: true, Mode: t.Mode})
	if err != nil {
		return err
	}
	defer transaction.Abort()
	file, err := transaction.Create(nil)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<18) // it keeps its first error for Flush
	if err := cmp.Or(encode(w, c), w.Flush(), file.Close()); err != nil {
		return err
	}
	beside, err := client.Create(ctx, sidecarPath(t.Path))
	if err != nil {
		return err
	}
	defer beside.Abort()
	text, _ := json.MarshalIndent(c, "", "    ") // plain data cannot fail
	if _, err := beside.Write(append(text, '\n')); err != nil {
		return err
	}
	if err := transaction.Commit(); err != nil {
		return err
	}
	return beside.Commit()
}
