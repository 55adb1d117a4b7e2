package encode

import (
	"encoding/base64"
	"encoding/binary"
	"io"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/arrowschema"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Magic starts and ends a file.
const Magic = "PAR1"

// Keys of a file's metadata.
const (
	// ArrowSchemaKey has the schema as an Arrow message, in base 64.
	ArrowSchemaKey = "ARROW:schema"
	// ExactSchemaKey has the true schema in the same form, if Arrow's readers had to be given another.
	ExactSchemaKey = "tailrace:schema"
)

type fileWriter struct {
	*encoder
	out    io.Writer
	offset int64

	groups  [][]sealedChunk // without their pages
	dropped []bool          // for each leaf, whether it had no room for some value
	sawNull map[*node]bool
}

func (f *fileWriter) write(data []byte) error {
	n, err := f.out.Write(data)
	f.offset += int64(n)
	return err
}

func (f *fileWriter) NewPart(account *memory.Account) format.Part { return f.newPart(account) }

// Append writes both forms of an interval until one has no room, since only the footer says which counts.
func (f *fileWriter) Append(sealed format.Part) error {
	p := sealed.(*part)
	for _, column := range p.columns {
		column.findNulls(f.sawNull)
	}
	for _, group := range p.sealed {
		group = slices.Clone(group)
		for i := range group {
			if f.dropped[i] = f.dropped[i] || group[i].noRoom; !f.dropped[i] {
				if err := f.writeChunk(&group[i]); err != nil {
					return err
				}
			}
			group[i].blocks = nil
		}
		f.groups = append(f.groups, group)
	}
	return nil
}

func (f *fileWriter) writeChunk(c *sealedChunk) error {
	if c.meta.DataOffset > 0 {
		c.meta.DictionaryOffset = f.offset
	}
	c.meta.DataOffset += f.offset
	c.locations = slices.Clone(c.locations)
	for i := range c.locations {
		c.locations[i].Offset += f.offset
	}
	for _, block := range c.blocks {
		if err := f.write(block); err != nil {
			return err
		}
	}
	return nil
}

func (f *fileWriter) Close() error {
	meta := footer{Version: 1, Metadata: f.metadata(), CreatedBy: createdBy()}
	meta.Schema = []spec.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(f.columns)))}}
	var kept []int
	for _, column := range f.columns {
		meta.Schema = column.appendElements(meta.Schema, func(n *node) *leaf {
			chosen := n.leaves[slices.IndexFunc(n.leaves, func(l *leaf) bool { return !f.dropped[l.number] })]
			kept, meta.Orders = append(kept, chosen.number), append(meta.Orders, spec.ColumnOrder{Value: &spec.TypeDefinedOrder{}})
			return chosen
		})
	}
	indexes, err := f.describeGroups(&meta, kept)
	if err != nil {
		return err
	}
	encoded, err := marshal(&meta)
	if err != nil {
		return err
	}
	return f.write(slices.Concat(indexes, encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), []byte(Magic)))
}

// describeGroups lists the chunks of the leaves that are kept, and returns the page index, which is to be
// written next: all column indexes, and then all offset indexes.
func (f *fileWriter) describeGroups(meta *footer, kept []int) (indexes []byte, err error) {
	add := func(index []byte) (int64, int32) {
		indexes = append(indexes, index...)
		return f.offset + int64(len(indexes)-len(index)), int32(len(index))
	}
	for _, chunks := range f.groups {
		group := rowGroup{Rows: chunks[kept[0]].rows, Columns: make([]columnChunk, len(kept))}
		for i, number := range kept {
			c, column := &chunks[number], &group.Columns[i]
			if column.Meta = c.meta; c.index != nil {
				column.ColumnIndex, column.ColumnIndexLength = add(c.index)
			}
			group.UncompressedSize += c.meta.UncompressedSize
		}
		meta.RowGroups, meta.Rows = append(meta.RowGroups, group), meta.Rows+group.Rows
	}
	for g, chunks := range f.groups {
		for i, number := range kept {
			index, err := marshal(&spec.OffsetIndex{PageLocations: chunks[number].locations})
			if err != nil {
				return nil, err
			}
			column := &meta.RowGroups[g].Columns[i]
			column.OffsetIndex, column.OffsetIndexLength = add(index)
		}
	}
	return indexes, nil
}

func (f *fileWriter) metadata() []spec.KeyValue {
	var exact, loose types.Schema
	for _, column := range f.columns {
		exact = append(exact, types.Field{Name: column.name, Type: column.typ})
		loose = append(loose, types.Field{Name: column.name, Type: f.forArrow(column, false)})
	}
	entry := func(key string, schema types.Schema) spec.KeyValue {
		return spec.KeyValue{Key: key, Value: base64.StdEncoding.EncodeToString(arrowschema.Encode(schema))}
	}
	metadata := []spec.KeyValue{entry(ArrowSchemaKey, loose), {Key: arrowschema.VersionKey, Value: strconv.Itoa(arrowschema.Version)}}
	if !types.Struct(exact...).Equal(types.Struct(loose...)) {
		metadata = append(metadata, entry(ExactSchemaKey, exact))
	}
	return metadata
}

// forArrow returns a node's type with a plain list for each fixed-size one that is NULL somewhere, since
// Arrow's readers refuse those. An extension over such a list is left out, as it would refuse its storage.
func (f *fileWriter) forArrow(n *node, underNull bool) types.Type {
	t, hasNull := n.typ, underNull || f.sawNull[n]
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = f.forArrow(n.children[i], hasNull && t.Kind == types.KindStruct)
	}
	if t.Kind == types.KindFixedList && hasNull {
		t.Kind, t.Size = types.KindList, 0
	}
	if !t.Equal(n.typ) {
		t.Extension = nil
	}
	return t
}

// createdBy is in the form that readers parse to decide whether to trust statistics.
var createdBy = sync.OnceValue(func() string {
	version := "devel"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if module.Path == "github.com/tailrace-engine/tailrace" && strings.HasPrefix(module.Version, "v") {
				version = module.Version[1:]
			}
		}
	}
	return "tailrace version " + version
})
