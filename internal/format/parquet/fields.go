package parquet

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// requested returns the columns of a request, cut down to the struct fields that it needs.
func (t *table) requested(request format.Request) []*node {
	roots := make([]*node, len(request.Columns))
	for i, column := range request.Columns {
		if roots[i] = t.columns[column]; request.Subfields != nil {
			roots[i] = roots[i].only(request.Subfields[i])
		}
	}
	return roots
}

// only returns a node that has nil in place of the fields that are on none of the paths. No paths means all.
func (n *node) only(paths [][]string) *node {
	if n.typ.Kind != types.KindStruct || len(paths) == 0 || slices.ContainsFunc(paths, func(path []string) bool { return len(path) == 0 }) {
		return n
	}
	cut := *n
	cut.children, cut.leaves = make([]*node, len(n.children)), nil
	for i, child := range n.children {
		var rest [][]string
		for _, path := range paths {
			if strings.EqualFold(path[0], child.name) {
				rest = append(rest, path[1:])
			}
		}
		if rest != nil {
			cut.children[i] = child.only(rest)
			cut.leaves = append(cut.leaves, cut.children[i].leaves...)
		}
	}
	if cut.leaves == nil { // other files have those fields; some leaf must tell where the struct is NULL
		return n.only([][]string{{n.children[0].name}})
	}
	return &cut
}
