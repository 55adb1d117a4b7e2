//go:build !amd64 || purego

package kernel

func validUTF8Twin(_ []byte, from int) (end int, ok bool) { return from, true }

func skipToWordTwin(_, _ []byte) (skipped int, stopped bool) { return 0, false }
