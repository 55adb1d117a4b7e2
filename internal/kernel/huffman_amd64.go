//go:build !purego

package kernel

func readCoefficientsTwin(block *Block, from *Bits, table *StepTable, places *[256]uint8, k uint8) (uint8, bool) {
	const reach = 63*MostStepBits/8 + 16
	if !assembly.Load() || len(from.Data)-from.Next < reach {
		return k, false
	}
	return uint8(readCoefficientsAVX2(block, &from.Data, &table[0].Bits, &places[0], uint64(k))), true
}
