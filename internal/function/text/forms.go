package text

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// forms declares the functions that give another spelling of the same text.
func forms() []function.Scalar {
	text := types.String
	spelling := func(appendForm speller) function.Binder {
		return function.Forms(built(func(r *function.Row) error { return r.SetBytes(appendForm(r.Buffer(), r.Text(0))) }, text))
	}
	style := func(name, summary, result string, first, others speller, separator string) function.Scalar {
		return function.Scalar{Name: name, Bind: spelling(joinedWords(first, others, separator)),
			Doc: doc(name+"(text)", summary, name+"('parseHTTP reply_code')", result)}
	}
	return []function.Scalar{
		{Name: "lower", Aliases: []string{"lcase"}, Bind: function.Forms(built(lower, text)),
			Doc: doc("lower(text)", "Text in lower case.", "lower('DÖRTE')", "dörte")},
		{Name: "upper", Aliases: []string{"ucase"}, Bind: function.Forms(built(upper, text)),
			Doc: doc("upper(text)", "Text in upper case.", "upper('Dörte')", "DÖRTE")},
		{Name: "capitalize", Bind: spelling(appendCapitalized),
			Doc: doc("capitalize(text)", "The first character in upper case, and the rest in lower.", "capitalize('éCOLE normale')", "École normale")},
		{Name: "initcap", Bind: spelling(appendInitialCapitals),
			Doc: doc("initcap(text)", "Each run of letters and digits capitalized.", "initcap('jean-LUC 2nd')", "Jean-Luc 2nd")},
		style("to_snake_case", "The words in lower case, joined by `_`. A word is letters and digits, and a capital starts a new one.",
			"parse_http_reply_code", AppendFullLower, AppendFullLower, "_"),
		style("to_upper_snake_case", "The words in upper case, joined by `_`.", "PARSE_HTTP_REPLY_CODE", AppendFullUpper, AppendFullUpper, "_"),
		style("to_kebab_case", "The words in lower case, joined by `-`.", "parse-http-reply-code", AppendFullLower, AppendFullLower, "-"),
		style("to_upper_kebab_case", "The words in upper case, joined by `-`.", "PARSE-HTTP-REPLY-CODE", AppendFullUpper, AppendFullUpper, "-"),
		style("to_camel_case", "The words joined, all but the first capitalized.", "parseHttpReplyCode", AppendFullLower, appendFullCapitalized, ""),
		style("to_upper_camel_case", "The words capitalized and joined.", "ParseHttpReplyCode", appendFullCapitalized, appendFullCapitalized, ""),
		style("to_title_case", "The words capitalized, and joined by spaces.", "Parse Http Reply Code", appendFullCapitalized, appendFullCapitalized, " "),
		{Name: "normalize", Aliases: []string{"nfc_normalize"},
			Bind: function.Compiler{Settings: []int{1}, Default: "NFC", Compile: compileNormalForm}.Forms(text, 1, text, text),
			Doc:  doc("normalize(text[, form])", "Text in a Unicode normal form: 'NFC', the default, 'NFD', 'NFKC' or 'NFKD'.", "normalize('ﬁ²', 'NFKC')", "fi2")},
		{Name: "strip_accents", Aliases: []string{"unaccent"}, Bind: spelling(appendUnaccented),
			Doc: doc("strip_accents(text)", "Text without combining marks, even those that are composed with a letter.", "strip_accents('Crème brûlée')", "Creme brulee")},
		{Name: "soundex", Bind: spelling(appendSoundex),
			Doc: doc("soundex(text)", "The American Soundex code. Text that does not start with an ASCII letter is unchanged.", "soundex('Ashcraft')", "A261")},
	}
}

// speller appends a form of s.
type speller func(dst []byte, s string) []byte

// AppendFullUpper follows Unicode's full rules, by which one letter may become two. SQL's upper maps one to one.
func AppendFullUpper(dst []byte, s string) []byte {
	if utf8.RuneCountInString(s) == len(s) {
		return appendUpper(dst, s)
	}
	return append(dst, cases.Upper(language.Und).String(s)...)
}

// AppendFullLower follows Unicode's full rules, by which a letter's form may depend on its place.
func AppendFullLower(dst []byte, s string) []byte {
	if utf8.RuneCountInString(s) == len(s) {
		return appendLower(dst, s)
	}
	return append(dst, cases.Lower(language.Und).String(s)...)
}

func appendCapitalized(dst []byte, s string) []byte {
	first := skip(s, 1)
	return appendLower(appendCase(dst, s[:first], 'a', unicode.ToTitle), s[first:])
}

func appendFullCapitalized(dst []byte, s string) []byte {
	first := skip(s, 1)
	dst = appendCase(dst, s[:first], 'a', unicode.ToTitle)
	rest := len(dst) // the first letter is lowered too, as the context of the others, and then cut
	dst = AppendFullLower(dst, s)
	return slices.Delete(dst, rest, rest+len(AppendFullLower(dst[len(dst):], s[:first])))
}

func inWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c) }

// cutWord returns the first run of letters and digits in s, and what lies before and after it.
func cutWord(s string) (before, word, after string) {
	rest := strings.TrimLeftFunc(s, func(c rune) bool { return !inWord(c) })
	after = strings.TrimLeftFunc(rest, inWord)
	return s[:len(s)-len(rest)], rest[:len(rest)-len(after)], after
}

func appendInitialCapitals(dst []byte, s string) []byte {
	for s != "" {
		before, word, after := cutWord(s)
		dst, s = appendCapitalized(append(dst, before...), word), after
	}
	return dst
}

// words yields the words of an identifier or phrase. The last capital of a run belongs to the next word
// if small letters follow it, as in HTTPReply.
func words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, run, rest := cutWord(s); run != ""; _, run, rest = cutWord(rest) {
			start, previous := 0, rune(0)
			for at, c := range run {
				next, _ := utf8.DecodeRuneInString(run[at+utf8.RuneLen(c):])
				if at > 0 && unicode.IsUpper(c) && (!unicode.IsUpper(previous) || unicode.IsLower(next)) {
					if !yield(run[start:at]) {
						return
					}
					start = at
				}
				if !unicode.IsMark(c) {
					previous = c
				}
			}
			if !yield(run[start:]) {
				return
			}
		}
	}
}

func joinedWords(first, others speller, separator string) speller {
	return func(dst []byte, s string) []byte {
		spell, before := first, ""
		for word := range words(s) {
			dst, spell, before = spell(append(dst, before...), word), others, separator
		}
		return dst
	}
}

func compileNormalForm(settings []string) (function.RowFunc, error) {
	form, ok := map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}[strings.ToUpper(settings[0])]
	if !ok {
		return nil, fmt.Errorf("unknown normal form %s; use NFC, NFD, NFKC or NFKD", function.Brief(settings[0]))
	}
	return func(r *function.Row) error {
		s := r.Text(0)
		if form.QuickSpanString(s) == len(s) {
			return r.SetText(s)
		}
		dst := r.Buffer()
		var segments norm.Iter
		for segments.InitString(form, s); !segments.Done(); { // one character may become eighteen
			if dst = append(dst, segments.Next()...); len(dst) > function.MaxValueBytes {
				return function.ErrValueSize
			}
		}
		return r.SetBytes(dst)
	}, nil
}

func appendUnaccented(dst []byte, s string) []byte {
	if count(s) == int64(len(s)) {
		return append(dst, s...)
	}
	bare := strings.Map(func(c rune) rune {
		if unicode.IsMark(c) {
			return -1
		}
		return c
	}, norm.NFD.String(s))
	return norm.NFC.AppendString(dst, bare)
}

func appendSoundex(dst []byte, s string) []byte {
	const (
		digits      = "0123012-02245501262301-202" // of A to Z
		vowel       = '0'                          // lets the same digit come again
		transparent = '-'
	)
	digitOf := func(b byte) (byte, bool) {
		if letter := b | 0x20 - 'a'; letter < 26 {
			return digits[letter], true
		}
		return vowel, false
	}
	if s == "" {
		return dst
	}
	last, isLetter := digitOf(s[0])
	if !isLetter {
		return append(dst, s...)
	}
	code, filled := [4]byte{s[0] &^ 0x20, '0', '0', '0'}, 1
	for i := 1; i < len(s) && filled < len(code); i++ {
		digit, _ := digitOf(s[i])
		if digit == transparent {
			continue
		}
		if digit != vowel && digit != last {
			code[filled] = digit
			filled++
		}
		last = digit
	}
	return append(dst, code[:]...)
}
