package memory

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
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
