//go:build !amd64 || purego

package kernel

import "github.com/tailrace-engine/tailrace/internal/types"

// Without assembly, each twin leaves all of the work to its portable loop.
const hasTwins = false

func unpackTwin([]uint32, []byte, int) int                                 { return 0 }
func maxTwin([]uint32, uint32) (done int, largest uint32)                  { return 0, 0 }
func hashWordsTwin(_, _ []uint64, _ uint64) int                            { return 0 }
func mixWordsTwin(_, _ []uint64) int                                       { return 0 }
func spanTwin[T types.Unsigned](_ []uint32, _ []T, _, _ T) progress        { return progress{} }
func betweenTwin[T types.Float](_ []uint32, _ []T, _, _ T, _ int) progress { return progress{} }
func equalTwin[T types.Number](_ []uint32, _, _ []T, _ int) progress       { return progress{} }
func lessTwin[T types.Number](_ []uint32, _, _ []T, _ int) progress        { return progress{} }
func lookupTwin(_, _ []uint32, _ []bool) progress                          { return progress{} }
func bitmapTwin[T int32 | int64](_ []uint32, _ []T, _ T, _ []uint64, _ uint64) progress {
	return progress{}
}
func spreadTwin[T uint32 | uint64](_ []T, _ []bool, _ []T, _ []byte, _ T) progress { return progress{} }
