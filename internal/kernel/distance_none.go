//go:build !amd64 || purego

package kernel

import "github.com/tailrace-engine/tailrace/internal/types"

func vectorSumTwin[A, B types.Float](vectorSum, *lanes, []A, []B) int { return 0 }
