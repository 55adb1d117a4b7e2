package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

// runs decodes Parquet's hybrid of repeated and bit-packed runs. A copy looks ahead without moving the original.
type runs struct {
	data  []byte // the runs after the current one, with capacity for the padding
	width int

	left   int    // values in the current run
	value  uint32 // of a repeated run
	packed []byte // a bit-packed run and all that follows it, or nil
	at     int    // the next value's place in packed
}

// zeroRuns stands for the levels that a column leaves out because they can only be zero.
func zeroRuns(n int) runs { return runs{left: n} }

// nextRun starts the next run that is not empty.
func (r *runs) nextRun() error {
	for r.left == 0 {
		header, n := binary.Uvarint(r.data)
		if n <= 0 || header > math.MaxUint32 {
			return corrupt("a page has too few levels or codes")
		}
		data, count := r.data[n:], int(header>>1)
		size := (r.width + 7) / 8
		switch {
		case header&1 == 1 && r.width == 0:
			r.left, r.value, r.packed = 8*count, 0, nil
		case header&1 == 1: // some writers cut the last group short
			size = min(count*r.width, len(data))
			r.left, r.packed, r.at = size*8/r.width, data, 0
		default:
			r.left, r.packed = count, nil
			r.value = binary.LittleEndian.Uint32(data[:4]) & uint32(1<<(8*size)-1)
			if size > len(data) || bits.Len32(r.value) > r.width {
				return corrupt("a run of levels or codes has a bad value")
			}
		}
		r.data = data[size:]
	}
	return nil
}

// peek returns the value that is i places ahead in a bit-packed run.
func (r *runs) peek(i int) uint32 {
	bit := uint((r.at + i) * r.width)
	return uint32(binary.LittleEndian.Uint64(r.packed[bit/8:bit/8+8]) >> (bit % 8) & (1<<uint(r.width) - 1))
}

func (r *runs) consume(n int) {
	r.left -= n
	r.at += n
}

// read decodes the next len(dst) values.
func (r *runs) read(dst []uint32) error {
	for len(dst) > 0 {
		if r.left == 0 {
			if dst = dst[r.readShortRuns(dst):]; len(dst) == 0 {
				break
			}
			if err := r.nextRun(); err != nil {
				return err
			}
		}
		n := min(r.left, len(dst))
		if r.packed == nil {
			fill(dst[:n], r.value)
		} else {
			r.unpack(dst[:n])
		}
		r.consume(n)
		dst = dst[n:]
	}
	return nil
}

func (r *runs) unpack(dst []uint32) {
	head := min(-r.at&7, len(dst)) // up to the next whole byte
	for i := range head {
		dst[i] = r.peek(i)
	}
	if head < len(dst) {
		kernel.Unpack(dst[head:], r.packed[(r.at+head)/8*r.width:], r.width)
	}
}

// maxShortRun is the longest repeated run whose header is one byte.
const maxShortRun = 63

// readShortRuns decodes repeated runs for as long as they are short and sure to fit, and returns the number
// of values. Some writers never bit-pack, and their runs are one or two values long, so this stores eight
// values whatever the length, and has no branch to mispredict.
func (r *runs) readShortRuns(dst []uint32) (n int) {
	if r.width > 24 {
		return 0
	}
	data, step, mask := r.data, 1+(r.width+7)/8, uint32(1)<<r.width-1
	at := 0
	for n+maxShortRun < len(dst) && at+4 <= len(data) {
		word := binary.LittleEndian.Uint32(data[at : at+4])
		if word&0x81 != 0 {
			break
		}
		count, pair := int(word&0xff>>1), uint64(word>>8&mask)*(1<<32+1)
		for i := 0; i < count; i += 8 {
			out := pairs(dst[n+i : n+i+8])
			out[0], out[1], out[2], out[3] = pair, pair, pair, pair
		}
		n, at = n+count, at+step
	}
	r.data = data[at:]
	return n
}

func fill(dst []uint32, value uint32) {
	const seed = 16
	for i := range min(len(dst), seed) {
		dst[i] = value
	}
	for n := seed; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// skip steps over n values.
func (r *runs) skip(n int) error {
	for n > r.left {
		n -= r.left
		r.left = 0
		n -= r.skipShortRuns(n)
		if err := r.nextRun(); err != nil {
			return err
		}
	}
	r.consume(n)
	return nil
}

// skipShortRuns steps over short repeated runs that hold fewer than limit values, and returns their number.
func (r *runs) skipShortRuns(limit int) (n int) {
	data, step, at := r.data, 1+(r.width+7)/8, 0
	for ; at+step <= len(data) && data[at]&0x81 == 0 && n+int(data[at]>>1) < limit; at += step {
		n += int(data[at] >> 1)
	}
	r.data = data[at:]
	return n
}

// pick steps over n values, and decodes those at the places in sel, which ascends.
func (r *runs) pick(dst, sel []uint32, n int) error {
	done := 0
	for i, place := range sel {
		if int(place)-done >= r.left {
			if err := r.skip(int(place) - done); err != nil {
				return err
			}
			if err := r.nextRun(); err != nil {
				return err
			}
			done = int(place)
		}
		if dst[i] = r.value; r.packed != nil {
			dst[i] = r.peek(int(place) - done)
		}
	}
	return r.skip(n - done)
}

// skipIfAll steps over n values and returns true if they are one repeated run of value.
func (r *runs) skipIfAll(value uint32, n int) bool {
	if r.left < n || r.packed != nil || r.value != value {
		return false
	}
	r.consume(n)
	return true
}

// scan looks ahead at up to limit values, and stops before the one that would make more than most of them
// equal to value. It returns how many it passed, and how many of those were equal.
func (r runs) scan(value uint32, most, limit int) (passed, equal int, err error) {
	for passed < limit {
		if err := r.nextRun(); err != nil {
			return 0, 0, err
		}
		n := min(r.left, limit-passed)
		inRun, found := n, 0
		if r.packed != nil {
			inRun, found = r.scanPacked(value, most-equal, n)
		} else if r.value == value {
			inRun = min(n, most-equal)
			found = inRun
		}
		if passed, equal = passed+inRun, equal+found; inRun < n {
			break
		}
		r.consume(n)
	}
	return passed, equal, nil
}

func (r *runs) scanPacked(value uint32, most, limit int) (passed, equal int) {
	const stride = 56 // bits that one load yields at any offset
	for r.width == 1 && passed < limit {
		bit, n := uint(r.at+passed), min(stride, limit-passed)
		word := binary.LittleEndian.Uint64(r.packed[bit/8:bit/8+8])>>(bit%8) ^ (uint64(value) - 1)
		found := bits.OnesCount64(word & (1<<n - 1))
		if equal+found > most {
			break
		}
		passed, equal = passed+n, equal+found
	}
	for ; passed < limit; passed++ {
		if r.peek(passed) == value {
			if equal == most {
				break
			}
			equal++
		}
	}
	return passed, equal
}
