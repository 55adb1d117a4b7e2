package aggregate

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// grouper finds the groups of keys. When every key is dictionary-coded it remembers the group of each
// combination of codes, and hashes only the first rows that have it.
type grouper struct {
	*row.Groups

	dictionaries, next []uint64 // those that known is for; those of the current batch
	known              []uint32

	codes, groups, missing []uint32
	narrower               vector.Narrower
}

const (
	// maxCodes bounds the combinations of codes, so that clearing them for each new dictionary is cheap.
	maxCodes = 1 << 15
	unknown  = ^uint32(0)
)

func newGrouper(keys []types.Type, account *memory.Account) *grouper {
	return &grouper{Groups: row.NewGroups(keys, account)}
}

func (g *grouper) find(keys *vector.Batch) []uint32 {
	if !g.useDictionaries(keys) {
		return g.Find(keys)
	}
	codes := g.combineCodes(keys)
	g.groups = vector.Resize(g.groups, keys.Len)
	if kernel.Gather(g.groups, g.known, codes); kernel.Max(g.groups) != unknown {
		return g.groups
	}
	g.missing = kernel.SelectConstant(vector.Resize(g.missing, keys.Len+kernel.Slack), types.Eq, g.groups, unknown)
	for i, group := range g.Find(g.narrower.Narrow(keys, g.missing)) {
		g.groups[g.missing[i]], g.known[codes[g.missing[i]]] = group, group
	}
	return g.groups
}

// useDictionaries reports whether the keys have few enough combinations of codes, and prepares for those.
func (g *grouper) useDictionaries(keys *vector.Batch) bool {
	combinations := 1
	g.next = g.next[:0]
	for _, v := range keys.Columns {
		if v.Form != vector.Indexed || v.Base.Dictionary == 0 {
			return false
		}
		if combinations *= v.Base.Len; combinations > maxCodes {
			return false
		}
		g.next = append(g.next, v.Base.Dictionary)
	}
	if !slices.Equal(g.dictionaries, g.next) {
		g.dictionaries, g.known = append(g.dictionaries[:0], g.next...), vector.Resize(g.known, combinations)
		for i := range g.known {
			g.known[i] = unknown
		}
	}
	return true
}

func (g *grouper) combineCodes(keys *vector.Batch) []uint32 {
	codes := keys.Columns[0].Index
	for _, v := range keys.Columns[1:] {
		g.codes = vector.Resize(g.codes, len(codes))
		combined, index, entries := g.codes[:len(codes)], v.Index[:len(codes)], uint32(v.Base.Len)
		for i, code := range codes {
			combined[i] = code*entries + index[i]
		}
		codes = combined
	}
	return codes
}

func (g *grouper) clear() {
	g.Clear()
	g.dictionaries = g.dictionaries[:0]
}

func (g *grouper) release() {
	g.Release()
	g.dictionaries = g.dictionaries[:0]
}
