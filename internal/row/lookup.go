package row

import "github.com/tailrace-engine/tailrace/internal/vector"

// Lookup returns the groups of those rows of keys that have one, and adds none. The result is valid until the next call.
func (g *Groups) Lookup(keys *vector.Batch) (groups []uint32) {
	if g.Len() == 0 {
		return nil
	}
	g.keys.Set(keys)
	hashes, slots, mask := g.keys.Hash(), g.slots.Items, uint64(len(g.slots.Items)-1)
	g.ids, g.found, g.foundRefs = g.ids[:0], g.found[:0], g.foundRefs[:0]
	for row, hash := range hashes {
		for i := hash >> g.shift(); slots[i] != 0; i = (i + 1) & mask {
			if slots[i]&^idMask == hash&^idMask {
				id := uint32(slots[i]) - 1
				g.ids, g.found, g.foundRefs = append(g.ids, id), append(g.found, uint32(row)), append(g.foundRefs, g.refs.Items[id])
			}
		}
	}
	g.differ = vector.Resize(g.differ, len(g.found))
	g.table.match(g.differ, g.keys, g.found, g.foundRefs)
	groups = g.ids[:0]
	for i, differs := range g.differ {
		if !differs {
			groups = append(groups, g.ids[i])
		}
	}
	return groups
}
