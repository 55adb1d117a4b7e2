package memory

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestBlocksAreCountedAndRecycled(t *testing.T) {
	pool := NewPool(1 << 20)
	account := pool.Account("test")
	for _, n := range []int{1, 1024, 1025, 5000, 300_000} {
		block := account.Alloc(n)
		if len(block) != n || pool.Used() != int64(cap(block)) || cap(block) > max(minBlock, n+n/4) {
			t.Fatalf("asked for %d bytes: got %d of %d, with %d counted", n, len(block), cap(block), pool.Used())
		}
		account.Free(block)
		again := account.Alloc(n)
		if &again[0] != &block[0] {
			t.Errorf("a free block of %d bytes was not reused", n)
		}
		account.Free(again)
	}
	if pool.Used() != 0 || account.Used() != 0 {
		t.Errorf("%d bytes are still counted", pool.Used())
	}
}

func TestFreeBlocksStayWithinTheLimit(t *testing.T) {
	pool := NewPool(1 << 20)
	account := pool.Account("test")
	for n := 100_000; n < 900_000; n += 50_000 {
		block := account.Alloc(n)
		if pool.used+pool.idle > pool.Limit() {
			t.Fatalf("%d bytes used and %d idle", pool.used, pool.idle)
		}
		account.Free(block)
	}
}

func TestRefusals(t *testing.T) {
	pool := NewPool(1000)
	sort, join := pool.Account("sort"), pool.Account("join")
	if !sort.Fits(500) || sort.Fits(501) {
		t.Error("an operator that can spill should get exactly half of an empty pool")
	}
	join.Charge(900)
	if !sort.Fits(100) || sort.Fits(101) {
		t.Error("it should get no more than is left")
	}
	err := join.Require(101)
	if _, ok := errors.AsType[*LimitError](err); !ok || !strings.Contains(err.Error(), "join needs") || join.Require(100) != nil {
		t.Errorf("going past the limit gave %v", err)
	}
}

func TestArrayKeepsItemsAndZeroesNewOnes(t *testing.T) {
	pool := NewPool(1 << 20)
	account := pool.Account("test")
	var a Array[int32]
	for _, n := range []int{10, 5000, 3, 20_000} {
		kept := min(n, len(a.Items))
		a.Resize(account, n)
		for i, item := range a.Items {
			if (i < kept) != (item == int32(i+1)) || i >= kept && item != 0 {
				t.Fatalf("after resizing to %d, item %d is %d", n, i, item)
			}
			a.Items[i] = int32(i + 1)
		}
	}
	if a.Release(account); pool.Used() != 0 {
		t.Errorf("%d bytes are still counted", pool.Used())
	}
}

func poolOn(dir string, limit int64) *Pool {
	pool := NewPool(1 << 20)
	pool.SetDisk(dir, limit)
	return pool
}

func TestSpillFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not yet made")
	f := poolOn(dir, 0).Account("sort").NewSpillFile()
	first, err1 := f.Write([]byte("first"))
	second, err2 := f.Write([]byte("second"))
	got := make([]byte, 6)
	if err := errors.Join(err1, err2, f.Read(got, second)); err != nil || !bytes.Equal(got, []byte("second")) {
		t.Fatalf("read back %q, %v", got, err)
	}
	if info, err := f.file.Stat(); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		t.Errorf("others may use the file: %v, %v", info, err)
	}
	if _, err := f.file.WriteAt([]byte("F"), 0); err != nil {
		t.Fatal(err)
	}
	if err := f.Read(got[:5], first); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("reading damaged bytes gave %v", err)
	}
	f.Close()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestSpillingWhereNoFileCanBeMadeNamesTheRemedy(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := poolOn(file, 0).Account("sort").NewSpillFile().Write([]byte("x")); err == nil || !strings.Contains(err.Error(), "--spill-dir") {
		t.Errorf("got %v", err)
	}
}

func TestSpilledDataComesBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pool := poolOn(t.TempDir(), 0)
	f := pool.Account("sort").NewSpillFile()
	for range 300 {
		width, noise := 1+r.IntN(1<<r.IntN(10)), r.IntN(5)
		data := make([]byte, r.IntN(1<<r.IntN(21)))
		for i := range data {
			if i%width%4 < noise {
				data[i] = byte(r.Uint32())
			}
		}
		for _, write := range []func([]byte) (Extent, error){f.Write, func(b []byte) (Extent, error) { return f.WriteRecords(b, width) }} {
			before, got := pool.DiskUsed(), make([]byte, len(data))
			extent, err := write(data)
			if err := errors.Join(err, f.Read(got, extent)); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("%d bytes in records of %d did not come back: %v", len(data), width, err)
			}
			if size := int(pool.DiskUsed() - before); size > len(data)+len(data)/1000 || noise == 0 && len(data) > 1<<14 && size > len(data)/4 {
				t.Fatalf("%d bytes with noise %d took %d", len(data), noise, size)
			}
		}
	}
	if f.Close(); pool.Used() != 0 || pool.DiskUsed() != 0 {
		t.Errorf("%d bytes of memory and %d of disk are still counted", pool.Used(), pool.DiskUsed())
	}
}

func TestSpillLimit(t *testing.T) {
	data := make([]byte, 100<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	pool := poolOn(t.TempDir(), 250<<10)
	f, other := pool.Account("sort").NewSpillFile(), pool.Account("join").NewSpillFile()
	defer other.Close()
	first, err1 := f.Write(data)
	second, err2 := f.Write(data)
	if _, err := other.Write(data); err1 != nil || err2 != nil || err == nil || !strings.Contains(err.Error(), "join needs more disk than the spill limit of 250 KiB") {
		t.Fatalf("got %v, %v and %v", err1, err2, err)
	}
	if f.Discard(first); runtime.GOOS != "linux" {
		f.Close()
	} else if err := f.Read(data, second); err != nil {
		t.Errorf("giving back a neighbour's space: %v", err)
	}
	if _, err := other.Write(data); err != nil {
		t.Errorf("space that was given back is still counted: %v", err)
	}
	f.Close()
}

func TestWhatACrashLeftIsRemoved(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{spillPrefix + "123", spillPrefix + "notes.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	poolOn(dir, 0)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != spillPrefix+"notes.txt" {
		t.Errorf("left: %v", left)
	}
}

func TestQueriesGetEqualShares(t *testing.T) {
	pool := NewPool(1000)
	first, _ := pool.Enter(t.Context())
	early := first.Account("sort")
	early.Charge(400)
	second, _ := pool.Enter(t.Context())
	if late := second.Account("sort"); early.Fits(0) || !late.Fits(250) || late.Fits(251) || late.Room() != 500 {
		t.Error("the first query should have to spill, and the second get half of its share")
	}
	// The pool is full and stands still, as it would if those two waited for the third.
	early.Charge(600)
	third, err := pool.Enter(t.Context())
	if err != nil || third.Share() != 333 {
		t.Fatalf("the third query got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := pool.Enter(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gave %v", err)
	}
	early.Charge(-1000)
	second.Leave()
	if third.Leave(); !early.Fits(500) {
		t.Error("a query that is alone again should have the whole pool")
	}
}

func TestFreeBlocksOutlastAQueryOnlyDuringAStay(t *testing.T) {
	pool := NewPool(1 << 30)
	idleAfterQuery := func() int64 {
		query, err := pool.Enter(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		account := query.Account("test")
		account.Free(account.Alloc(1 << 20))
		query.Leave()
		return pool.idle
	}
	before, end := idleAfterQuery(), pool.Stay()
	during := idleAfterQuery()
	if end(); before != 0 || during != 1<<20 || pool.idle != 0 {
		t.Errorf("%d bytes were idle before the stay, %d during it and %d after", before, during, pool.idle)
	}
}
