package raster

import "encoding/binary"

// directory is the first list of tags in a TIFF or BigTIFF file, which EXIF data is too.
type directory struct {
	file    []byte
	order   binary.ByteOrder
	word    int // the size of an offset
	entries []byte
}

// The tags that are read.
const (
	tagWidth        = 256
	tagHeight       = 257
	tagBits         = 258
	tagCompression  = 259
	tagColors       = 262
	tagFillOrder    = 266
	tagStripOffsets = 273
	tagOrientation  = 274
	tagSamples      = 277
	tagStripRows    = 278
	tagStripSizes   = 279
	tagPlanar       = 284
	tagPredictor    = 317
	tagPalette      = 320
	tagTileWidth    = 322
	tagTileHeight   = 323
	tagTileOffsets  = 324
	tagTileSizes    = 325
	tagExtraSamples = 338
	tagSampleFormat = 339
	tagJPEGTables   = 347
	tagSubsampling  = 530
)

// readDirectory gives a damaged file no tags.
func readDirectory(file []byte) directory {
	const bigTIFF = 43
	d := directory{file: file, order: binary.LittleEndian, word: 4}
	if len(file) < 16 {
		return d
	}
	if file[0] == 'M' {
		d.order = binary.BigEndian
	}
	countSize := 2
	if d.order.Uint16(file[2:]) == bigTIFF {
		d.word, countSize = 8, 8
	}
	at := d.unsigned(file[d.word:], d.word)
	if count := d.part(at, uint64(countSize)); count != nil {
		d.entries = d.part(at+uint64(countSize), min(d.unsigned(count, countSize), 1<<16)*uint64(4+2*d.word))
	}
	return d
}

// part returns some of the file, or nil if it ends too soon.
func (d directory) part(at, size uint64) []byte {
	if end := uint64(len(d.file)); at > end || size > end-at {
		return nil
	}
	return d.file[at:][:size]
}

func (d directory) unsigned(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(d.order.Uint16(data))
	case 4:
		return uint64(d.order.Uint32(data))
	}
	return d.order.Uint64(data)
}

// integerSizes has the size of each type of value that is bytes or unsigned integers.
var integerSizes = map[uint16]int{1: 1, 3: 2, 4: 4, 7: 1, 16: 8}

// values returns the data of a tag of integers, and the size of each.
func (d directory) values(tag uint16) (data []byte, size int) {
	for entry := d.entries; len(entry) > 0; entry = entry[4+2*d.word:] {
		if d.order.Uint16(entry) != tag {
			continue
		}
		size = integerSizes[d.order.Uint16(entry[2:])]
		length, value := min(d.unsigned(entry[4:], d.word), 1<<32)*uint64(size), entry[4+d.word:]
		if length <= uint64(d.word) {
			return value[:length], size
		}
		return d.part(d.unsigned(value, d.word), length), size
	}
	return nil, 0
}

// list returns a function that gives a tag's numbers by their place, and 0 for one that is not there.
func (d directory) list(tag uint16) func(i int) int {
	data, size := d.values(tag)
	return func(i int) int {
		if i*size >= len(data) {
			return 0
		}
		return int(min(d.unsigned(data[i*size:], size), 1<<31-1))
	}
}

func (d directory) number(tag uint16) int { return d.list(tag)(0) }
