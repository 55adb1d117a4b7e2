//go:build !purego

package kernel

// The twins that report a bool do all of the work or none, as their last block overlaps the one before.

func blendRowsTwin(dst, src []byte, width, rows int, taps []Tap, perRow int) bool {
	able := assembly.Load() && width >= 32 && perRow > 0
	if able {
		blendRowsAVX2(dst, src, width, rows, &taps[0].Starts[0], perRow)
	}
	return able
}

func transposeBytesTwin(dst, src []byte, width, height int) bool {
	able := assembly.Load() && width >= 16 && height >= 8
	if able {
		transposeBytesAVX2(dst, src, width, height)
	}
	return able
}

func toRGBTwin(dst, luma, blue, red []byte) int {
	if luma = blocks(luma, 32); len(luma) > 0 {
		toRGBAVX2(dst, luma, blue, red, redToRed, redToGreen, blueToGreen, blueToBlue)
	}
	return len(luma)
}

func inverseDCTTwin(dst []byte, stride int, blocks []Block, steps *Block, across, down *Basis) bool {
	able := assembly.Load()
	if able {
		rows, last, back := down.Size, 0, -stride // each row overwrites its own mirror image
		if rows == 8 {
			rows, last, back = 4, 7*stride, stride
		}
		inverseDCTAVX2(dst, stride, blocks, steps, &across.paired, &down.paired, across.Size, rows, last, back)
	}
	return able
}

func doubleRowTwin(dst, src []byte) bool {
	able := assembly.Load() && len(src) >= 2+16
	if able {
		doubleRowAVX2(dst[2:], src[:len(src)-2])
	}
	return able
}
