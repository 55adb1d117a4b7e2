package ipc

import (
	"math"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// The slots of the tables in Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageVersion, messageKind, messageHeader, messageBodyLength, messageMetadata = 0, 1, 2, 3, 4

	compressionCodec                                                 = 0
	batchLength, batchBuffers, batchCompression, batchVariadicCounts = 0, 2, 3, 4
	dictionaryData                                                   = 1
	schemaFields, schemaMetadata                                     = 1, 2
	fieldName, fieldKind, fieldType, fieldChildren, fieldMetadata    = 0, 2, 3, 5, 6
	entryKey, entryValue                                             = 0, 1
	timestampZone                                                    = 1
	footerVersion, footerSchema, footerDictionaries, footerBatches   = 0, 1, 2, 3
)

// Other facts from those files.
const (
	kindTimestamp = 10
	codecZstd     = 1
	blockBytes    = 24
	bufferBytes   = 16
)

// maxDepth is how deeply arrow-go lets types nest.
const maxDepth = 64

// node is a table in a flatbuffer. Its methods panic where the data is damaged, as the library's do.
type node struct{ flatbuffers.Table }

func rootOf(data []byte) node {
	return node{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
}

func entryOf(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (n node) follow(at flatbuffers.UOffsetT) node {
	return node{flatbuffers.Table{Bytes: n.Bytes, Pos: n.Indirect(at)}}
}

func (n node) child(slot int) node {
	offset := flatbuffers.UOffsetT(n.Offset(entryOf(slot)))
	if offset == 0 {
		panic("a required part of the metadata is missing")
	}
	return n.follow(n.Pos + offset)
}

// vector returns where the items of a vector or string start, and how many there are.
func (n node) vector(slot, itemBytes int) (start flatbuffers.UOffsetT, count int) {
	offset := flatbuffers.UOffsetT(n.Offset(entryOf(slot)))
	if offset == 0 {
		return 0, 0
	}
	if start, count = n.Vector(offset), n.VectorLen(offset); int(start)+count*itemBytes > len(n.Bytes) {
		panic("a list in the metadata runs past its end")
	}
	return start, count
}

// header is the metadata of a message.
type header struct {
	metadata   []byte
	bodyLength int64
	rows       int64 // of a record batch
	zstd       bool
}

// parseHeader also checks every count by which arrow-go would allocate or recurse.
func parseHeader(metadata []byte) header {
	message := rootOf(metadata)
	h := header{metadata: metadata, bodyLength: message.GetInt64Slot(entryOf(messageBodyLength), 0)}
	// Tables and strings may be shared, or even form a loop, so they can amount to more than their bytes.
	budget := budget(1<<20 + 8*len(metadata))
	budget.entries(message, messageMetadata)
	switch content := message.child(messageHeader); arrowipc.MessageType(message.GetByteSlot(entryOf(messageKind), 0)) {
	case arrowipc.MessageSchema:
		budget.entries(content, schemaMetadata)
		budget.fields(content, schemaFields, 0)
	case arrowipc.MessageRecordBatch:
		h.rows, h.zstd = checkBatch(content), usesZstd(content)
	case arrowipc.MessageDictionaryBatch:
		checkBatch(content.child(dictionaryData))
		h.zstd = usesZstd(content.child(dictionaryData))
	}
	return h
}

func usesZstd(batch node) bool {
	if batch.Offset(entryOf(batchCompression)) == 0 {
		return false
	}
	compression := batch.child(batchCompression)
	return compression.GetByteSlot(entryOf(compressionCodec), 0) == codecZstd
}

// checkBatch returns the number of rows.
func checkBatch(batch node) int64 {
	_, buffers := batch.vector(batchBuffers, bufferBytes)
	start, count := batch.vector(batchVariadicCounts, 8)
	for i := range flatbuffers.UOffsetT(count) {
		if batch.GetUint64(start+8*i) > uint64(buffers) {
			panic("an array claims more buffers than there are")
		}
	}
	rows := batch.GetInt64Slot(entryOf(batchLength), 0)
	if rows < 0 || rows > math.MaxInt32 {
		panic("a record batch claims a number of rows that is negative or over the limit of 2147483647")
	}
	return rows
}

// budget is how many more bytes the parts of a message may amount to.
type budget int

// spend takes a vector or string from the budget, and returns what node.vector does.
func (b *budget) spend(n node, slot, itemBytes int) (flatbuffers.UOffsetT, flatbuffers.UOffsetT) {
	start, count := n.vector(slot, itemBytes)
	if *b -= budget(16 + count*itemBytes); *b < 0 {
		panic("the metadata refers to itself")
	}
	return start, flatbuffers.UOffsetT(count)
}

func (b *budget) entries(owner node, slot int) {
	start, count := b.spend(owner, slot, 4)
	for i := range count {
		entry := owner.follow(start + 4*i)
		b.spend(entry, entryKey, 1)
		b.spend(entry, entryValue, 1)
	}
}

func (b *budget) fields(owner node, slot, depth int) {
	start, count := b.spend(owner, slot, 4)
	if count > 0 && depth > maxDepth {
		panic("types are nested deeper than the limit of 64")
	}
	for i := range count {
		field := owner.follow(start + 4*i)
		b.spend(field, fieldName, 1)
		if field.GetByteSlot(entryOf(fieldKind), 0) == kindTimestamp {
			b.spend(field.child(fieldType), timestampZone, 1)
		}
		b.entries(field, fieldMetadata)
		b.fields(field, fieldChildren, depth+1)
	}
}

// parseFooter returns the metadata of a schema message, and where the other messages are, all before end.
func parseFooter(data []byte, end int64) (schema []byte, dictionaries, batches []storage.Range) {
	footer := rootOf(data)
	// Offsets are relative, so the footer can be carried whole inside a message that points at its schema.
	builder := flatbuffers.NewBuilder(len(data) + 64)
	start := builder.CreateByteVector(data) - flatbuffers.SizeUOffsetT
	builder.StartObject(messageHeader + 1)
	builder.PrependUOffsetTSlot(messageHeader, start-footer.child(footerSchema).Pos, 0)
	builder.PrependInt16Slot(messageVersion, footer.GetInt16Slot(entryOf(footerVersion), 0), 0)
	builder.PrependByteSlot(messageKind, byte(arrowipc.MessageSchema), 0)
	builder.Finish(builder.EndObject())
	return builder.FinishedBytes(), footer.blocks(footerDictionaries, end), footer.blocks(footerBatches, end)
}

func (n node) blocks(slot int, end int64) []storage.Range {
	at, count := n.vector(slot, blockBytes)
	blocks := make([]storage.Range, count)
	for i := range blocks {
		offset, metadata, body := n.GetInt64(at), int64(n.GetInt32(at+8)), n.GetInt64(at+16)
		if min(offset, metadata-1, body) < 0 || offset > end || body > end-offset-metadata {
			panic("the footer lists a message that is outside the file")
		}
		blocks[i], at = storage.Range{Offset: offset, Length: metadata + body}, at+blockBytes
	}
	return blocks
}
