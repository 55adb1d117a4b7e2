//go:build race || invariants

package kernel

// checked builds test the indexes that others take on trust.
const checked = true
