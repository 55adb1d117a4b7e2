package parquet

import (
	"fmt"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// legacyDictionary is how older writers label both a dictionary and its codes.
const legacyDictionary = spec.PlainDictionary //nolint:staticcheck // deprecated for writing only

// dictionary is a chunk's dictionary page, which is read when a data page first needs it.
type dictionary struct {
	page          page
	found, loaded bool

	values  plain
	base    vector.Vector
	count   int // of entries in the page, and so the code of NULL
	longest int // of a text or binary column's entries

	pageBuffer, plainBuffer, elementBuffer, nullBuffer buffer
}

func (d *dictionary) load(from *pager) error {
	if d.loaded {
		return nil
	}
	if !d.found {
		return corrupt("a page refers to a dictionary that is not there")
	}
	header, leaf := d.page.Dictionary, d.values.leaf
	if header.Encoding != spec.Plain && header.Encoding != legacyDictionary || header.Entries < 0 {
		return corrupt("a dictionary of %d values in encoding %s", header.Entries, header.Encoding)
	}
	d.count = int(header.Entries)
	data, err := from.body(&d.page, &d.pageBuffer, 0)
	if err != nil {
		return err
	}
	if data, err = from.toPlain(&d.plainBuffer, leaf, spec.Plain, data, d.count); err != nil {
		return err
	}
	if err := d.values.reset(data, d.count); err != nil {
		return fmt.Errorf("dictionary: %w", err)
	}
	width := leaf.typ.Layout().Width()
	block, err := d.elementBuffer.reserve(from.account, (d.count+1)*width)
	if err != nil {
		return err
	}
	clear(block[d.count*width:])
	d.base = vector.Vector{Type: leaf.typ, Len: d.count, Data: block[:d.count*width], Dictionary: vector.NewDictionaryID()}
	if err := d.values.decodeTo(&d.base, 0, d.count, nil); err != nil {
		return err
	}
	d.loaded, d.longest = true, 0
	if leaf.typ.Layout() == types.LayoutView {
		for _, view := range vector.Values[vector.View](&d.base) {
			d.longest = max(d.longest, int(view.Len))
		}
	}
	return nil
}

// addNull gives the base one more entry, which is NULL. It stays for the rest of the chunk, so that the
// dictionary's identity changes only once.
func (d *dictionary) addNull() error {
	if d.base.Len > d.count {
		return nil
	}
	block, err := d.nullBuffer.reserve(d.values.account, d.count+1)
	if err != nil {
		return err
	}
	clear(block)
	nulls := elements[bool](block)
	copy(nulls, d.base.Nulls)
	nulls[d.count] = true
	d.base.Len, d.base.Nulls, d.base.Dictionary = d.count+1, nulls, vector.NewDictionaryID()
	d.base.Data = d.base.Data[:d.base.Len*d.base.Type.Layout().Width()]
	return nil
}
