package parquet

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// padding is how far past its end a buffer may be read, so that a short value can be fetched with wide loads.
const padding = 16

// buffer is a block that is reused from page to page.
type buffer struct{ block []byte }

// reserve returns n arbitrary bytes, with capacity for the padding. What the buffer held is lost.
func (b *buffer) reserve(account *memory.Account, n int) ([]byte, error) {
	if n+padding > cap(b.block) {
		b.release(account)
		if err := account.Require(n); err != nil {
			return nil, err
		}
		b.block = account.Alloc(n + padding)
	}
	return b.block[:n], nil
}

func (b *buffer) release(account *memory.Account) {
	account.Free(b.block)
	b.block = nil
}

// workspace is what the leaves of one reader share. None of its scratch memory outlives a call.
type workspace struct {
	account *memory.Account
	file    lazyFile
	thrift  thriftReader

	compressed buffer
	lengths    buffer // of delta-coded byte arrays

	unpackedLevels, unpackedCodes []uint32
	places, valuesBefore          []uint32 // of a window's entries among its values; for each word of defined
	defined                       []uint64
	gathered                      []byte
}

// scratch sets the length of a slice that is reused from window to window, and returns it.
func scratch[T any](s *[]T, n int) []T {
	*s = slices.Grow((*s)[:0], n)[:n]
	return *s
}
