//go:build !amd64 || purego

package kernel

func readCoefficientsTwin(*Block, *Bits, *StepTable, *[256]uint8, uint8) (uint8, bool) {
	return 0, false
}
