package daft

import (
	"encoding/json"
	"unicode"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func textFunctions() []family {
	return []family{
		each("capitalize reverse repeat left right lpad rpad soundex space substring_index translate "+
			"to_camel_case to_upper_camel_case to_snake_case to_upper_snake_case to_kebab_case to_upper_kebab_case to_title_case", same),
		each("upper lower find split regexp regexp_count regexp_extract regexp_extract_all regexp_replace regexp_split",
			func(name string) meaning { return same("daft." + name) }),
		each("jaro_similarity jaro_winkler_similarity", func(name string) meaning {
			return binary(func(_ *site, a, b operand) term { return choose(compare(a, types.Eq, b), double(1), fn(name, a, b)) })
		}),
		each("like ilike", func(name string) meaning {
			return binary(func(_ *site, text, pattern operand) term { return fn(name, text, pattern, varchar(`\`)) })
		}),
		{
			"contains": same("contains"), "startswith": same("starts_with"), "endswith": same("ends_with"),
			"strip": stripping("trim"), "lstrip": stripping("ltrim"), "rstrip": stripping("rtrim"),
			"length_bytes":                 same("octet_length").giving(types.Uint64),
			"levenshtein_distance":         same("levenshtein").giving(types.Int64),
			"damerau_levenshtein_distance": same("damerau_levenshtein").giving(types.Int64),
			"hamming_distance_str":         binary(textHamming).giving(types.Int64),
			"ascii_func":                   same("daft.first_byte").giving(types.Int32),
			"chr_func":                     unary(latin1),
			"concat_ws":                    concatWith,
			"count_matches":                unary(countMatches),
			"normalize":                    unary(normalize),
			"simhash":                      same("simhash"),
			"minhash":                      taking(5, 5, minHash),
			"format":                       formatText,
			"replace":                      ternary(replaceText),
			"split_part":                   ternary(splitPart),
			"substr":                       ternary(substr),
		},
	}
}

// stripping removes what Unicode calls white space.
func stripping(function string) meaning {
	var spaces []rune
	for _, run := range unicode.White_Space.R16 {
		for r := run.Lo; r <= run.Hi; r += run.Stride {
			spaces = append(spaces, rune(r))
		}
	}
	return unary(func(_ *site, text operand) term { return fn(function, text, varchar(string(spaces))) })
}

func isEmpty(text term) term { return compare(text, types.Eq, varchar("")) }

func isNegative(n term) term { return compare(n, types.Lt, bigint(0)) }

// refusing is e, but an error where wrong holds.
func refusing(wrong term, message string, e term) term {
	return choose(wrong, fn("error", varchar(message)), e)
}

func textHamming(_ *site, a, b operand) term {
	return choose(compare(fn("length", a), types.Eq, fn("length", b)), fn("hamming", a, b), nil)
}

func latin1(_ *site, code operand) term {
	return choose(isNegative(code), varchar(""), fn("chr", fn("%", code, bigint(256))))
}

// concatWith skips NULLs, and gives NULL if there is nothing else.
func concatWith(c *site, args []operand) term {
	some := []term{truth(false), truth(false)}
	for _, arg := range args {
		if arg.Type.Kind != types.KindString && !isUntyped(arg.Type) {
			return c.wants("text", arg)
		}
		some = append(some, notNull(arg))
	}
	return choose(anyOf(some...), fn("concat_ws", append([]term{varchar(option[string](c, "sep"))}, terms(args)...)...), nil)
}

func countMatches(c *site, text operand) term {
	search, _ := json.Marshal(c.options) // which were JSON already
	return fn("daft.count_matches", text, varchar(string(search)))
}

func normalize(c *site, text operand) term {
	e := term(text)
	if option[bool](c, "remove_punct") {
		e = fn("regexp_replace", e, varchar("[[:punct:]]+"), varchar(""), varchar("g"))
	}
	if option[bool](c, "lowercase") {
		e = fn("daft.lower", e)
	}
	if option[bool](c, "white_space") {
		e = c.daft("strip", fn("daft.regexp_replace", e, varchar(`\s+`), varchar(" ")))
	}
	if option[bool](c, "nfd_unicode") {
		e = fn("normalize", e, varchar("NFD"))
	}
	return fn("||", e, varchar("")) // refuses what is not text, also with no option set
}

func minHash(c *site, args []operand) term {
	return to(fn("minhash", terms(args)...), types.FixedList(types.Uint32, max(1, option[int](c, "size"))))
}

// formatText puts each argument between two of the texts.
func formatText(c *site, args []operand) term {
	between := option[[]string](c, "between")
	if len(between) != len(args)+1 {
		return c.failf("it has %d places for %d values", len(between)-1, len(args))
	}
	e := varchar(between[0])
	for i, arg := range args {
		e = fn("||", fn("||", e, conversion{}.of(arg, arg.Type, types.String)), varchar(between[i+1]))
	}
	return e
}

// replaceText finds empty text between all characters, and at both ends.
func replaceText(_ *site, text, old, with operand) term {
	return choose(isEmpty(old), fn("array_to_string", fn("daft.split", text, old), with), fn("replace", text, old, with))
}

func splitPart(_ *site, text, separator, n operand) term {
	whole := choose(compare(fn("abs", n), types.Eq, bigint(1)), text, fn("left", text, fn("*", n, bigint(0))))
	return refusing(compare(n, types.Eq, bigint(0)), "split_part counts parts from 1, or from -1 backwards",
		choose(isEmpty(separator), whole, fn("split_part", text, separator, n)))
}

// substr counts from 0, and gives NULL in place of empty text.
func substr(_ *site, text, start, length operand) term {
	from := fn("+", to(start, types.Int64), bigint(1))
	part := choose(isNull(length), fn("substring", text, from), fn("substring", text, from, length))
	return refusing(isNegative(start), "substr cannot start at a negative position", fn("nullif", part, varchar("")))
}
