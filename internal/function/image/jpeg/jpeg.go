// Package jpeg decodes sequential and progressive JPEG files (ITU-T T.81) of 8 bits into planes of samples.
//
// A [Decoder] reads the header first, so that its caller can refuse a size before anything is allocated. It can then
// leave out detail that the caller would only scale away, by turning each block into fewer than 8 by 8 samples. The
// usual file, with all components in one scan, is transformed a row of blocks at a time, while that is in the cache.
// Any other keeps all of its coefficients until the last scan. Stretching chroma and converting colours are left to the
// caller, who can do both at the size that it wants.
package jpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

// Colors says what the planes of an image are.
type Colors uint8

// The colour models. Inks are stored inverted, so that 255 is none.
const (
	Grey Colors = iota
	YCbCr
	RGB
	CMYK
	YCCK
)

// Header is what precedes the first scan.
type Header struct {
	Width, Height int
	Colors        Colors
	Exif          []byte // borrowed from the file
}

// Decoder decodes one file after another in the same memory. Its zero value is ready to use.
type Decoder struct {
	Header
	rest        []byte
	progressive bool
	components  []component
	across      int // the most blocks that a component has in a row of one unit
	down        int
	interval    int // the units between restart markers
	jfif, adobe bool
	transform   byte // Adobe's code for the colours
	steps       [4]kernel.Block
	codes       [2][4]code // for DC and AC
	bits        bitReader
	space       [4]component
	planes      []Plane
}

const (
	markerBaseline    = 0xc0
	markerExtended    = 0xc1
	markerProgressive = 0xc2
	markerCodes       = 0xc4
	markerLastFrame   = 0xcf
	markerRestart     = 0xd0
	markerStart       = 0xd8
	markerEnd         = 0xd9
	markerScan        = 0xda
	markerSteps       = 0xdb
	markerInterval    = 0xdd
	markerJFIF        = 0xe0
	markerExif        = 0xe1
	markerAdobe       = 0xee
)

var errShort = errors.New("the file is cut short")

func damaged(part string) error { return fmt.Errorf("its %s is damaged", part) }

// ReadHeader starts on a file, which is borrowed until [Decoder.Decode] returns.
func (d *Decoder) ReadHeader(file []byte) error {
	d.Header, d.rest, d.components, d.interval, d.jfif, d.adobe = Header{}, file, nil, 0, false, false
	d.steps = [4]kernel.Block{}
	for i := range 8 {
		d.codes[i/4][i%4].defined = false
	}
	switch found, err := d.findScan(); {
	case err != nil:
		return err
	case !found || d.components == nil:
		return errors.New("it has no image")
	}
	switch c := d.components; {
	case len(c) == 1:
		d.Colors = Grey
	case len(c) == 4 && d.adobe && d.transform != 0:
		d.Colors = YCCK
	case len(c) == 4:
		d.Colors = CMYK
	case !d.jfif && (d.adobe && d.transform == 0 || !d.adobe && c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B'):
		d.Colors = RGB
	default:
		d.Colors = YCbCr
	}
	return nil
}

// findScan reads segments up to the header of a scan, or to the end of the image.
func (d *Decoder) findScan() (bool, error) {
	for {
		at := bytes.IndexByte(d.rest, 0xff) // some writers leave bytes between segments
		if at < 0 || at+1 == len(d.rest) {
			return false, errShort
		}
		marker := d.rest[at+1]
		if d.rest = d.rest[at+1:]; marker < markerBaseline || marker == 0xff || markerRestart <= marker && marker <= markerStart {
			continue
		}
		if d.rest = d.rest[1:]; marker == markerScan || marker == markerEnd {
			return marker == markerScan, nil
		}
		body, err := d.segment()
		if err == nil {
			err = d.readSegment(marker, body)
		}
		if err != nil {
			return false, err
		}
	}
}

func (d *Decoder) segment() (body []byte, err error) {
	if len(d.rest) < 2 || len(d.rest) < uint16At(d.rest) {
		return nil, errShort
	}
	size := max(2, uint16At(d.rest))
	body, d.rest = d.rest[2:size], d.rest[size:]
	return body, nil
}

func uint16At(b []byte) int { return int(binary.BigEndian.Uint16(b)) }

func (d *Decoder) readSegment(marker byte, body []byte) error {
	switch {
	case marker == markerBaseline || marker == markerExtended || marker == markerProgressive:
		d.progressive = marker == markerProgressive
		return d.readFrame(body)
	case marker == markerCodes:
		return d.readCodes(body)
	case marker <= markerLastFrame:
		return errors.New("lossless, hierarchical and arithmetic coding are not supported")
	case marker == markerSteps:
		return d.readSteps(body)
	case marker == markerInterval && len(body) == 2:
		d.interval = uint16At(body)
	case marker == markerJFIF && bytes.HasPrefix(body, []byte("JFIF\x00")):
		d.jfif = true
	case marker == markerExif && d.Exif == nil && bytes.HasPrefix(body, []byte("Exif\x00\x00")):
		d.Exif = body
	case marker == markerAdobe && len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")):
		d.adobe, d.transform = true, body[11]
	}
	return nil
}

func (d *Decoder) readFrame(body []byte) error {
	if d.components != nil || len(body) < 6 || len(body) != 6+3*int(body[5]) {
		return damaged("frame header")
	}
	count := int(body[5])
	switch d.Height, d.Width = uint16At(body[1:]), uint16At(body[3:]); {
	case body[0] != 8:
		return fmt.Errorf("samples of %d bits are not supported", body[0])
	case count != 1 && count != 3 && count != 4:
		return fmt.Errorf("%d components are not supported", count)
	case d.Height == 0 || d.Width == 0:
		return errors.New("its header gives no size")
	}
	d.components, d.across, d.down = d.space[:count], 1, 1
	for i := range d.components {
		c, entry := &d.components[i], body[6+3*i:]
		c.id, c.across, c.down, c.table, c.seen = entry[0], int(entry[1]>>4), int(entry[1]&15), entry[2], false
		if min(c.across, c.down) < 1 || max(c.across, c.down) > 4 || c.table > 3 {
			return damaged("frame header")
		}
		if count == 1 {
			c.across, c.down = 1, 1
		}
		d.across, d.down = max(d.across, c.across), max(d.down, c.down)
	}
	return nil
}

func (d *Decoder) readSteps(body []byte) error {
	for len(body) > 0 {
		width, table := 1+int(body[0]>>4), body[0]&15
		if width > 2 || table > 3 || len(body) <= 64*width {
			return damaged("quantisation table")
		}
		for k, at := range zigzag[:64] {
			if d.steps[table][at] = int16(body[1+k]); width == 2 {
				d.steps[table][at] = int16(uint16At(body[1+2*k:]))
			}
		}
		body = body[1+64*width:]
	}
	return nil
}

// zigzag has the place in a block of each coefficient, in the order of a scan. Those past the end go to place 0.
var zigzag = func() (places [256]uint8) {
	k := 0
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(diagonal, 7); i, k = i+1, k+1 {
			if places[k] = uint8(8*i + diagonal - i); diagonal%2 == 0 {
				places[k] = uint8(8*(diagonal-i) + i)
			}
		}
	}
	return places
}()
