//go:build !amd64 || purego

package kernel

func markBytesTwin([]uint64, []byte, [4]byte) int { return 0 }
