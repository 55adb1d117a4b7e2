package encode

import "encoding/binary"

// runsBound is room for n values as runs of any width, with their size before them and slack for wide stores.
func runsBound(n int) int { return 2*n + n/4 + 64 }

// appendRuns appends values, of the given width in bits, as Parquet's hybrid of repeated and bit-packed
// runs. dst must have room for [runsBound] more bytes.
func appendRuns(dst []byte, values []uint16, width int) []byte {
	// A shorter repeat saves less than the headers that it adds.
	worthRepeating := max(8, 64/max(width, 1))
	start, at := 0, 0 // of the values that wait to be packed, which must be whole groups of eight
	for at+8 <= len(values) {
		end := at
		if group := (*[8]uint16)(values[at:]); *group == [8]uint16{group[0], group[0], group[0], group[0], group[0], group[0], group[0], group[0]} {
			for end += 8; end < len(values) && values[end] == group[0]; {
				end++
			}
		}
		if end-at < worthRepeating {
			at += 8
			continue
		}
		dst = appendRepeated(appendPacked(dst, values[start:at], width), values[at], end-at, width)
		start, at = end, end
	}
	return appendPacked(dst, values[start:], width)
}

func appendRepeated(dst []byte, value uint16, n, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint16(dst, value)[:len(dst)+(width+7)/8]
}

func appendPacked(dst []byte, values []uint16, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	dst = binary.AppendUvarint(dst, uint64(len(values)+7)/8<<1|1)
	whole := len(values) &^ 7
	if dst = appendGroups(dst, values[:whole], width); whole < len(values) {
		var last [8]uint16
		copy(last[:], values[whole:])
		dst = appendGroups(dst, last[:], width)
	}
	return dst
}

// appendGroups packs each eight values into width bytes.
func appendGroups(dst []byte, values []uint16, width int) []byte {
	at, w := len(dst), uint(width)&31
	for ; len(values) >= 8; values, at = values[8:], at+width {
		low := uint64(values[0]) | uint64(values[1])<<w | (uint64(values[2])|uint64(values[3])<<w)<<(2*w)
		high := uint64(values[4]) | uint64(values[5])<<w | (uint64(values[6])|uint64(values[7])<<w)<<(2*w)
		out := dst[at : at+16]
		binary.LittleEndian.PutUint64(out, low|high<<(4*w))
		binary.LittleEndian.PutUint64(out[8:], high>>(64-4*w))
	}
	return dst[:at]
}

// appendBits appends booleans of a byte each as PLAIN does: a bit each.
func appendBits(dst, booleans []byte) []byte {
	const gatherLowBits = 0x0102040810204080
	for ; len(booleans) > 0; booleans = booleans[min(8, len(booleans)):] {
		var group [8]byte
		copy(group[:], booleans)
		dst = append(dst, byte(binary.LittleEndian.Uint64(group[:])*gatherLowBits>>56))
	}
	return dst
}
