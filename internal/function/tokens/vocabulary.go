package tokens

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/pkoukk/tiktoken-go-loader/assets"

	"github.com/tailrace-engine/tailrace/internal/function"
)

// The patterns that OpenAI's vocabularies were trained with.
const (
	endings       = `'s|'t|'re|'ve|'m|'ll|'d`
	spaces        = `\s+(?!\S)|\s+`
	r50kPattern   = endings + `| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|` + spaces
	cl100kPattern = `(?i:` + endings + `)|` + lead + `\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|` + spaces
	o200kPattern  = lead + upper + `*` + lower + `+(?i:` + endings + `)?|` + lead + upper + `+` + lower + `*(?i:` + endings + `)?|` +
		`\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|` + spaces
	lead, upper, lower = `[^\r\n\p{L}\p{N}]?`, `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
)

// patternTimeout ends a match of a user's pattern that backtracks without end.
const patternTimeout = 10 * time.Second

// specials has tokens by their names, which are written between <| and |>.
type specials map[string]uint32

var builtIn = map[string]func() (*vocabulary, error){
	"r50k_base": embedded("r50k_base", r50kPattern, specials{"endoftext": 50256}),
	"p50k_base": embedded("p50k_base", r50kPattern, specials{"endoftext": 50256}),
	"p50k_edit": embedded("p50k_base", r50kPattern, specials{"endoftext": 50256, "fim_prefix": 50281, "fim_middle": 50282, "fim_suffix": 50283}),
	"cl100k_base": embedded("cl100k_base", cl100kPattern,
		specials{"endoftext": 100257, "fim_prefix": 100258, "fim_middle": 100259, "fim_suffix": 100260, "endofprompt": 100276}),
	"o200k_base": embedded("o200k_base", o200kPattern, specials{"endoftext": 199999, "endofprompt": 200018}),
}

// llama3 returns the 256 special tokens of Llama 3, which follow its others.
func llama3(first int) specials {
	named := map[int]string{0: "begin_of_text", 1: "end_of_text", 6: "start_header_id", 7: "end_header_id", 9: "eot_id"}
	all, reserved := specials{}, 0
	for i := range 256 {
		name := named[i]
		if name == "" {
			name, reserved = "reserved_special_token_"+strconv.Itoa(reserved), reserved+1
		}
		all[name] = uint32(first + i)
	}
	return all
}

// vocabulary is immutable once it is loaded.
type vocabulary struct {
	pattern  *regexp2.Regexp
	ranks    map[string]uint32 // a token is its rank
	texts    map[uint32]string // also of the special tokens
	specials map[string]uint32
	marks    *regexp.Regexp // finds the special tokens; nil if there are none
}

func embedded(file, pattern string, s specials) func() (*vocabulary, error) {
	return sync.OnceValues(func() (*vocabulary, error) {
		data, err := assets.Assets.ReadFile(file + ".tiktoken")
		if err != nil {
			return nil, err
		}
		v, err := parse(data, regexp2.MustCompile(pattern))
		if err == nil {
			v.addSpecials(s)
		}
		return v, err
	})
}

// parse reads lines that each have a token's bytes in base 64, and its rank.
func parse(data []byte, pattern *regexp2.Regexp) (*vocabulary, error) {
	v, number := &vocabulary{pattern: pattern, ranks: map[string]uint32{}, texts: map[uint32]string{}}, 0
	for line := range bytes.Lines(data) {
		number++
		coded, digits, _ := strings.Cut(string(bytes.TrimSpace(line)), " ")
		if coded == "" {
			continue
		}
		token, err := base64.StdEncoding.DecodeString(coded)
		rank, rankErr := strconv.ParseUint(digits, 10, 31)
		if _, taken := v.texts[uint32(rank)]; err != nil || rankErr != nil || taken {
			return nil, fmt.Errorf("line %d is not a token in base 64, a space, and a rank of its own", number)
		}
		text := string(token)
		v.ranks[text], v.texts[uint32(rank)] = uint32(rank), text
	}
	if len(v.ranks) == 0 {
		return nil, errors.New("it has no tokens")
	}
	return v, nil
}

func (v *vocabulary) addSpecials(s specials) {
	v.specials = map[string]uint32{}
	for name, token := range s {
		v.specials["<|"+name+"|>"], v.texts[token] = token, "<|"+name+"|>"
	}
	v.marks = regexp.MustCompile(`<\|(?:` + strings.Join(slices.Sorted(maps.Keys(s)), "|") + `)\|>`)
}

func (v *vocabulary) decode(text []byte, tokens []int64) ([]byte, error) {
	for _, token := range tokens {
		piece, known := v.texts[uint32(token)]
		if !known || token != int64(uint32(token)) {
			return nil, fmt.Errorf("the vocabulary has no token %d", token)
		}
		if text = append(text, piece...); len(text) > function.MaxValueBytes {
			return nil, function.ErrValueSize
		}
	}
	if !utf8.Valid(text) {
		return nil, errors.New("the tokens are not whole characters of UTF-8")
	}
	return text, nil
}
