package bind

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// read scans files. The table is named after the first path, without its directory and extension.
func (b *binder) read(c *unbound.TableCall, name, formatName string) relation {
	patterns := b.paths(c, name)
	key := fmt.Sprintf("%s%q", formatName, patterns)
	source, listed := b.files[key]
	if !listed {
		var err error
		source, err = formats.NewSource(b.env.Context, b.env.Tables.Env, formatName, patterns...)
		b.check(c.Pos, err)
		b.files[key] = source
	}
	source.Options = b.options(name, formats.ReadOptions(source.Format), c.Options)
	stem, _, _ := strings.Cut(path.Base(storage.Redact(patterns[0])), ".")
	return b.scan(b.open(c.Pos, source), stem)
}

func (b *binder) paths(c *unbound.TableCall, name string) []string {
	var paths []types.Value
	if len(c.Args) == 1 {
		if paths = []types.Value{b.constant(c.Args[0], name)}; paths[0].Type.Kind == types.KindList {
			paths = paths[0].Items
		}
	}
	if len(paths) == 0 || slices.ContainsFunc(paths, func(v types.Value) bool { return v.Null || v.Type.Kind != types.KindString }) {
		b.failf(c.Pos, "%s takes a path, or a list of paths", name)
	}
	return slicefn.Map(paths, types.Value.String)
}
