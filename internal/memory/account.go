package memory

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/dustin/go-humanize"
)

// Account is one operator's share of a pool. Its workers may use it at the same time.
type Account struct {
	pool *Pool
	name string
	used atomic.Int64
}

// Account opens an account. Its name appears in errors.
func (p *Pool) Account(name string) *Account { return &Account{pool: p, name: name} }

// Used returns how many bytes the account holds.
func (a *Account) Used() int64 { return a.used.Load() }

// Limit returns the share of the pool that the account's query has now, by which to size buffers.
func (a *Account) Limit() int64 { return a.pool.Share() }

// Alloc returns a block of n bytes, aligned for any element, whose contents are arbitrary. Its capacity
// may be larger, and must be intact when it is freed.
func (a *Account) Alloc(n int) []byte {
	size := blockSize(n)
	a.used.Add(int64(size))
	if block := a.pool.take(size); block != nil {
		return block[:n]
	}
	block := make([]byte, n, size)
	if a.pool.Limit() >= hugePagesFrom {
		preferHugePages(block)
	}
	poison(block)
	return block
}

// hugePagesFrom is the least limit that can afford huge pages, which bring back memory that has been released around a block.
const hugePagesFrom = 64 << 20

// Free returns a block to the pool. Freeing nil does nothing.
func (a *Account) Free(block []byte) {
	if cap(block) > 0 {
		poison(block)
		a.used.Add(-int64(cap(block)))
		a.pool.give(block)
	}
}

// Charge counts n bytes that are held outside blocks, or gives them back when n is negative.
func (a *Account) Charge(n int) {
	a.used.Add(int64(n))
	a.pool.charge(int64(n))
}

// Fits reports whether an operator that can spill may take n more bytes. It gets at most half of its query's
// share, because its memory is still held while the operator that reads its result fills up.
func (a *Account) Fits(n int) bool { return a.pool.fault(Request) == nil && a.fits(int64(n)) }

func (a *Account) fits(n int64) bool {
	share := a.Limit()
	return a.Used()+n <= share/2 && a.pool.own.used.Load()+n <= share && a.pool.Used()+n <= a.pool.Limit()
}

// Room returns how many more bytes the account's query may take now.
func (a *Account) Room() int64 {
	if a.pool.fault(Request) != nil {
		return 0
	}
	return max(min(a.Limit()-a.pool.own.used.Load(), a.pool.Limit()-a.pool.Used()), 0)
}

// Short reports whether one of so many workers has to give up the bytes that it holds before it takes more.
// One that holds very little goes on, since that would free nothing and only slow it down.
func (a *Account) Short(workers, held, more int) bool {
	const smallShare = 16
	return a.pool.fault(Request) != nil || !a.fits(int64(more)) && int64(held) > a.Limit()/int64(smallShare*workers)
}

// Require is for what cannot be spilled: it fails if n more bytes would take the account past the pool's limit.
func (a *Account) Require(n int) error {
	if need := a.Used() + int64(n); a.pool.fault(Request) != nil || need > a.pool.Limit() {
		return &LimitError{Operator: a.name, Need: need, Limit: a.pool.Limit()}
	}
	return nil
}

// LimitError says that an operator cannot work within the memory limit.
type LimitError struct {
	Operator    string
	Need, Limit int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s needs at least %s, and the memory limit is %s: raise it with --memory-limit",
		e.Operator, humanize.IBytes(uint64(e.Need)), humanize.IBytes(uint64(e.Limit)))
}

// Array is a growable array in a block. T must hold no pointers. The zero value is empty.
type Array[T any] struct {
	Items []T
	block []byte
}

// Resize sets the number of items. Those that were there are kept, and new ones are zero.
func (s *Array[T]) Resize(a *Account, n int) {
	kept := min(n, len(s.Items))
	if n > cap(s.Items) {
		var item T
		size := int(unsafe.Sizeof(item))
		block := a.Alloc(max(n*size, 2*cap(s.block)))
		items := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(block))), cap(block)/size)
		copy(items, s.Items)
		a.Free(s.block)
		s.Items, s.block = items, block
	}
	s.Items = s.Items[:n]
	clear(s.Items[kept:])
}

// Release empties the array and frees its block.
func (s *Array[T]) Release(a *Account) {
	a.Free(s.block)
	*s = Array[T]{}
}
