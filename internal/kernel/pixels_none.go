//go:build !amd64 || purego

package kernel

func blendRowsTwin(_, _ []byte, _, _ int, _ []Tap, _ int) bool         { return false }
func transposeBytesTwin(_, _ []byte, _, _ int) bool                    { return false }
func toRGBTwin(_, _, _, _ []byte) int                                  { return 0 }
func inverseDCTTwin([]byte, int, []Block, *Block, *Basis, *Basis) bool { return false }
func doubleRowTwin(_, _ []byte) bool                                   { return false }
