package kernel

// The multipliers are odd, so that each step of Mix can be undone. Processes that exchange partitions
// must agree on them.
const (
	chainMultiplier = 0x9e3779b97f4a7c15
	mixMultiplier   = 0xd6e8feb86659fd93
)

// Mix adds a word to a hash, or to a seed. Every bit of the result depends on every bit of both, and
// different words never give the same result from one hash. It is the same on every platform, and is no
// defence against keys chosen to collide.
//
// It keeps to the low halves of products and to shifts by 32, which AVX2 can do four at a time.
func Mix(hash, word uint64) uint64 {
	x := hash*chainMultiplier + mixMultiplier + word // the constant keeps a zero seed from being special
	x = (x ^ x>>32) * mixMultiplier
	x = (x ^ x>>32) * mixMultiplier
	return x ^ x>>32
}

// HashWords sets hashes[i] to Mix(seed, words[i]) for each word.
func HashWords(hashes, words []uint64, seed uint64) {
	hashes = hashes[:len(words)]
	for i := uint(hashWordsTwin(hashes, words, seed)); i < uint(len(words)); i++ {
		hashes[i] = Mix(seed, words[i])
	}
}

// MixWords sets hashes[i] to Mix(hashes[i], words[i]) for each word.
func MixWords(hashes, words []uint64) {
	hashes = hashes[:len(words)]
	for i := uint(mixWordsTwin(hashes, words)); i < uint(len(words)); i++ {
		hashes[i] = Mix(hashes[i], words[i])
	}
}
