package jpeg

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

// scan is one pass over some components. A progressive one has only a band of coefficients, and of those either the
// high bits or one more bit.
type scan struct {
	components  []*component
	first, last uint8
	shift       uint8
	refines     bool
	streams     bool // it is the only one
	emptyBands  int  // how many more blocks have nothing new in the band
}

func (d *Decoder) readScan() (s scan, err error) {
	body, err := d.segment()
	if err != nil {
		return s, err
	}
	if len(body) < 6 || len(body) != 4+2*int(body[0]) {
		return s, damaged("scan header")
	}
	for body = body[1:]; len(body) > 3; body = body[2:] {
		var c *component
		for i := range slices.Backward(d.components) {
			if other := &d.components[i]; other.id == body[0] && !slices.Contains(s.components, other) {
				c = other
			}
		}
		if c == nil || body[1]&^0x33 != 0 {
			return s, damaged("scan header")
		}
		if !c.seen {
			c.steps, c.seen = d.steps[c.table], true
		}
		if c.steps[0] == 0 {
			return s, damaged("quantisation table")
		}
		c.dc, c.ac, s.components = d.code(0, body[1]>>4), d.code(1, body[1]&15), append(s.components, c)
	}
	if !d.progressive {
		s.last = 63
	} else if s.first, s.last, s.refines, s.shift = body[0], body[1], body[2] > 15, body[2]&15; s.first > s.last || s.last > 63 ||
		s.first == 0 && s.last > 0 || s.first > 0 && len(s.components) > 1 || s.shift > 13 {
		return s, damaged("scan header")
	}
	for _, c := range s.components {
		if s.first == 0 && !s.refines && !c.dc.defined || s.last > 0 && !c.ac.defined {
			return s, damaged("Huffman table")
		}
	}
	return s, nil
}

func (d *Decoder) code(class, table byte) *code {
	if own := &d.codes[class][table]; own.defined {
		return own
	}
	return &usualCodes()[class][table]
}

// decodeScan goes through the units of a scan. Those of a single component are its blocks that the image reaches into.
func (d *Decoder) decodeScan(s *scan) error {
	columns, rows, alone := ceilDiv(d.Width, 8*d.across), ceilDiv(d.Height, 8*d.down), len(s.components) == 1
	if c := s.components[0]; alone {
		columns, rows = ceilDiv(d.Width*c.across, 8*d.across), ceilDiv(d.Height*c.down, 8*d.down)
	}
	d.restart(s)
	left := d.interval
	for y := range rows {
		held := y
		if s.streams {
			held = 0
		}
		for x := range columns {
			if d.interval > 0 && left == 0 {
				if !d.skipRestart() {
					return errShort
				}
				left = d.interval
				d.restart(s)
			}
			if left--; !d.decodeUnit(s, x, held, alone) {
				return errShort
			}
		}
		for i := 0; s.streams && i < len(s.components); i++ {
			s.components[i].transform(y * s.components[i].down)
		}
	}
	return nil
}

// skipRestart reports whether a restart marker came next.
func (d *Decoder) skipRestart() bool {
	at := slices.IndexFunc(d.rest, func(b byte) bool { return b != 0xff })
	found := at > 0 && d.rest[at]&^7 == markerRestart
	d.rest = d.rest[at+1:]
	return found
}

func (d *Decoder) restart(s *scan) {
	d.rest, s.emptyBands = d.bits.start(d.rest), 0
	for _, c := range s.components {
		c.predicted = 0
	}
}

// decodeUnit reports whether the data sufficed.
func (d *Decoder) decodeUnit(s *scan, x, y int, alone bool) bool {
	r := &d.bits
	for _, c := range s.components {
		across, down := c.across, c.down
		if alone {
			across, down = 1, 1
		}
		for row := y * down; row < (y+1)*down; row++ {
			blocks := c.blocks[row*c.perRow+x*across:][:across]
			for i := range blocks {
				switch block := &blocks[i]; {
				case !d.progressive:
					r.sequential(block, c)
				case s.first > 0 && s.refines:
					s.refineBand(r, block, c.ac)
				case s.first > 0:
					s.startBand(r, block, c.ac)
				case s.refines:
					block[0] |= int16(r.number(1)) << s.shift
				default:
					_, change := r.read(c.dc)
					c.predicted += change
					block[0] = c.predicted << s.shift
				}
				if r.overran() {
					return false
				}
			}
		}
	}
	return true
}

// endsBand reports whether a symbol starts a run of empty bands, the rest of this one among them.
func (s *scan) endsBand(r *bitReader, symbol uint8) bool {
	if advanceOf(symbol) == kernel.EndOfBlock {
		s.emptyBands = 1<<(symbol>>4) + r.number(symbol>>4)
	}
	return s.emptyBands > 0
}

func (s *scan) startBand(r *bitReader, block *kernel.Block, ac *code) {
	for k := s.first; k <= s.last && s.emptyBands == 0; k++ {
		if symbol, value := r.read(ac); !s.endsBand(r, symbol) {
			if k += symbol >> 4; k <= s.last {
				block[zigzag[k]&63] = value << s.shift
			}
		}
	}
	s.emptyBands = max(0, s.emptyBands-1)
}

// refineBand reads coefficients that were zero so far, and a further bit for each of the others that it passes.
func (s *scan) refineBand(r *bitReader, block *kernel.Block, ac *code) {
	for k := s.first; k <= s.last; k++ {
		zeros, value := uint8(kernel.EndOfBlock), int16(0)
		if s.emptyBands == 0 {
			if symbol, read := r.read(ac); !s.endsBand(r, symbol) {
				zeros, value = symbol>>4, read<<s.shift
			}
		}
		for ; k <= s.last; k++ {
			if at := &block[zigzag[k]&63]; *at != 0 {
				*at += (*at>>15 | 1) * int16(r.number(1)) << s.shift
			} else if zeros == 0 {
				*at = value
				break
			} else {
				zeros--
			}
		}
	}
	s.emptyBands = max(0, s.emptyBands-1)
}
