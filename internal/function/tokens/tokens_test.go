package tokens

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func encoderOf(t *testing.T, name string) *encoder {
	v, err := builtIn[name]()
	if err != nil {
		t.Fatal(err)
	}
	return &encoder{vocabulary: v, ctx: t.Context()}
}

// plainMerge is byte-pair encoding as it is defined.
func plainMerge(ranks map[string]uint32, piece string) (tokens []uint32) {
	var parts []string
	for i := range len(piece) {
		parts = append(parts, piece[i:i+1])
	}
	for {
		best, least := -1, uint32(math.MaxUint32)
		for i := range len(parts) - 1 {
			if rank, known := ranks[parts[i]+parts[i+1]]; known && rank < least {
				best, least = i, rank
			}
		}
		if best < 0 {
			break
		}
		parts = slices.Replace(parts, best, best+2, parts[best]+parts[best+1])
	}
	for _, part := range parts {
		tokens = append(tokens, ranks[part])
	}
	return tokens
}

func TestMergingAgreesWithItsDefinition(t *testing.T) {
	e, random := encoderOf(t, "r50k_base"), rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		alphabet := []rune([]string{"a", "ab", "etaoin", "=-", "é語😀"}[random.IntN(5)])
		letters := make([]rune, 1+random.IntN(60))
		for i := range letters {
			letters[i] = alphabet[random.IntN(len(alphabet))]
		}
		piece := string(letters)
		e.tokens = nil
		if err := e.merge(piece); err != nil || !slices.Equal(e.tokens, plainMerge(e.ranks, piece)) {
			t.Fatalf("%q: got %v, %v, want %v", piece, e.tokens, err, plainMerge(e.ranks, piece))
		}
	}
}

func TestLongRunsComeBack(t *testing.T) {
	for _, name := range []string{"r50k_base", "cl100k_base", "o200k_base"} {
		e := encoderOf(t, name)
		for _, run := range []string{"a", "A", " ", "\n", "=", "1"} {
			text := strings.Repeat(run, 30_000) + "x"
			tokens, err := e.encode(text)
			wide := make([]int64, len(tokens))
			for i, token := range tokens {
				wide[i] = int64(token)
			}
			if back, _ := e.decode(nil, wide); err != nil || string(back) != text {
				t.Errorf("%s: a run of %q gave %d bytes, %v", name, run, len(back), err)
			}
		}
		if _, err := e.encode(strings.Repeat("a", maxPieceBytes+1)); err == nil || !strings.Contains(err.Error(), "more than 1 MiB") {
			t.Errorf("got %v", err)
		}
	}
}

func TestFilesThatAreNoVocabulary(t *testing.T) {
	for file, want := range map[string]string{"": "no tokens", "YQ== 0\nYg==": "line 2", "YQ== 0\nYg== 0": "line 2", "{ 1": "line 1", "YQ== -1": "line 1"} {
		if _, err := parse([]byte(file), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", file, err)
		}
	}
}
