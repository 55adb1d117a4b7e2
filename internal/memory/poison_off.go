//go:build !race && !invariants

package memory

func poison([]byte) {}
