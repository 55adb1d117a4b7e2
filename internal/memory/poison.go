//go:build race || invariants

package memory

// poison overwrites a block that is being handed out or freed, so that code which reads what it has not
// written, or what it has given back, goes wrong in tests.
func poison(block []byte) {
	block = block[:cap(block)]
	block[0] = 0xDB
	for done := 1; done < len(block); done *= 2 {
		copy(block[done:], block[:done])
	}
}
