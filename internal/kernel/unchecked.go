//go:build !race && !invariants

package kernel

const checked = false
