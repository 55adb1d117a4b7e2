package transform

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/version"
)

// The file of a model is JSON that begins by saying what it is.
const (
	fileFormat  = "tailrace-transform"
	fileVersion = 1
)

// ErrNotAModel says that a file is something else, such as SystemDS's metadata.
var ErrNotAModel = errors.New("this is not the file of a fitted transform")

type storedModel struct {
	Format     string         `json:"format"`
	Version    int            `json:"version"`
	Inputs     []string       `json:"inputs"`
	Positional bool           `json:"positional,omitempty"`
	Columns    []storedColumn `json:"columns"`
	Embedding  *Embedding     `json:"embedding,omitempty"`
}

type storedColumn struct {
	*Column
	Type   storedType `json:"type,omitzero"`
	Tokens []string   `json:"tokens,omitzero"` // an empty list is not the same as none, which is yet to be learned
}

// storedType is a type that is not nested. It goes by name, since the numbers of kinds may change.
type storedType struct {
	Name      string `json:"name"`
	Precision uint8  `json:"precision,omitempty"`
	Scale     uint8  `json:"scale,omitempty"`
	Digits    uint8  `json:"digits,omitempty"` // of a second
	Zone      string `json:"zone,omitempty"`
}

func storeType(t types.Type) storedType {
	if t.Kind == types.KindNull {
		return storedType{}
	}
	name, _, _ := strings.Cut(types.Type{Kind: t.Kind, Extension: t.Extension}.String(), "(")
	return storedType{name, t.Precision, t.Scale, 3 * uint8(t.Unit), t.Zone}
}

func (s storedType) load() (types.Type, bool) {
	t, known := types.Named(s.Name)
	switch t.Kind {
	case types.KindDecimal:
		t.Precision, t.Scale = s.Precision, s.Scale
		return t, 0 < s.Precision && s.Precision <= types.MaxPrecision && s.Scale <= s.Precision
	case types.KindTimestamp:
		t.Zone = s.Zone
		fallthrough
	case types.KindTime:
		t.Unit = types.Unit(s.Digits / 3)
		_, err := t.Clock()
		return t, err == nil && t.Unit <= types.Nano
	}
	return t, known || s.Name == ""
}

// MarshalJSON returns the model's file.
func (m *Model) MarshalJSON() ([]byte, error) {
	stored := storedModel{Format: fileFormat, Version: fileVersion, Inputs: m.Inputs, Positional: m.Positional, Embedding: m.embedding()}
	for _, c := range m.Columns {
		stored.Columns = append(stored.Columns, storedColumn{c, storeType(c.Type), c.tokenList()})
	}
	return json.Marshal(stored)
}

func (c *Column) tokenList() []string {
	if c.tokens == nil {
		return nil
	}
	tokens := make([]string, c.tokens.Len)
	for i := range tokens {
		tokens[i] = string(c.tokens.Bytes(i))
	}
	return tokens
}

// UnmarshalJSON reads a model that may be only partly fitted, as in a plan. [Unmarshal] reads a user's file.
func (m *Model) UnmarshalJSON(data []byte) error {
	const headBytes = 1 << 10
	var stored storedModel
	switch err := json.Unmarshal(data, &stored); {
	case stored.Format != fileFormat && !bytes.Contains(data[:min(len(data), headBytes)], []byte(fileFormat)):
		return ErrNotAModel
	case stored.Version > fileVersion:
		return version.TooNew("the transform", stored.Version, fileVersion)
	case err != nil:
		return fmt.Errorf("the transform is damaged: %w", err)
	case stored.Version < 1 || slices.ContainsFunc(stored.Columns, func(c storedColumn) bool { return c.Column == nil }):
		return errors.New("the transform is damaged: it lacks its version or a column's name")
	}
	*m = Model{Inputs: stored.Inputs, Positional: stored.Positional}
	for _, s := range stored.Columns {
		c, known := s.Column, false
		if c.Type, known = s.Type.load(); !known {
			return c.fail("its type is unknown")
		}
		if c.Base == WordEmbedding {
			c.embedding = stored.Embedding
		}
		if s.Tokens != nil && c.hasTokens() {
			if err := c.setTokens(s.Tokens); err != nil {
				return err
			}
		}
		m.Columns = append(m.Columns, c)
	}
	return nil
}

// Unmarshal reads and checks the file of a fitted model.
func Unmarshal(data []byte) (*Model, error) {
	m := &Model{}
	if err := m.UnmarshalJSON(bytes.TrimPrefix(data, []byte("\ufeff"))); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, fmt.Errorf("the transform is damaged: %w", err)
	}
	return m, nil
}

// Load reads the file of a fitted model, unless it is too large for the account.
func Load(ctx context.Context, client *storage.Client, path string, account *memory.Account) (*Model, error) {
	const copies = 3 // the file, what it parses to, and the model
	data, err := ReadFile(ctx, client, path, func(size int64) error { return account.Require(int(copies * size)) })
	if err != nil {
		return nil, err
	}
	m, err := Unmarshal(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// ReadFile returns the contents of one file, if admit lets its size through.
func ReadFile(ctx context.Context, client *storage.Client, path string, admit func(size int64) error) ([]byte, error) {
	files, err := client.List(ctx, path)
	if err != nil {
		return nil, err
	}
	read := func() ([]byte, error) {
		if len(files) != 1 {
			return nil, fmt.Errorf("%w: it names %d files", ErrNotAModel, len(files))
		} else if err := admit(files[0].Size); err != nil {
			return nil, err
		}
		r, err := client.Open(ctx, files[0])
		if err != nil {
			return nil, err
		}
		defer r.Close() //nolint:errcheck // it is only read
		data := make([]byte, files[0].Size)
		_, err = io.ReadFull(io.NewSectionReader(r, 0, files[0].Size), data)
		return data, err
	}
	data, err := read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
