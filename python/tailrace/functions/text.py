"""Functions of text. Lengths and positions count characters, unless they say bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace.functions._calls import call, to_column

if TYPE_CHECKING:
    from tailrace.expression import Expression


def lower(expr: Expression) -> Expression:
    """Put text in lower case."""
    return call("lower", expr)


def upper(expr: Expression) -> Expression:
    """Put text in upper case."""
    return call("upper", expr)


def capitalize(expr: Expression) -> Expression:
    """Put the first letter in upper case, and the rest in lower."""
    return call("capitalize", expr)


def to_camel_case(expr: Expression) -> Expression:
    """Join the words asInThisExample."""
    return call("to_camel_case", expr)


def to_upper_camel_case(expr: Expression) -> Expression:
    """Join the words AsInThisExample."""
    return call("to_upper_camel_case", expr)


def to_snake_case(expr: Expression) -> Expression:
    """Join the words as_in_this_example."""
    return call("to_snake_case", expr)


def to_upper_snake_case(expr: Expression) -> Expression:
    """Join the words AS_IN_THIS_EXAMPLE."""
    return call("to_upper_snake_case", expr)


def to_kebab_case(expr: Expression) -> Expression:
    """Join the words as-in-this-example."""
    return call("to_kebab_case", expr)


def to_upper_kebab_case(expr: Expression) -> Expression:
    """Join the words AS-IN-THIS-EXAMPLE."""
    return call("to_upper_kebab_case", expr)


def to_title_case(expr: Expression) -> Expression:
    """Join the words As In This Example."""
    return call("to_title_case", expr)


def normalize(
    expr: Expression,
    *,
    remove_punct: bool = False,
    lowercase: bool = False,
    nfd_unicode: bool = False,
    white_space: bool = False,
) -> Expression:
    """Even out text for comparing.

    The options remove ASCII punctuation, lower the case, decompose accents, and make each run of
    white space one space.
    """
    return call(
        "normalize",
        expr,
        remove_punct=remove_punct,
        lowercase=lowercase,
        nfd_unicode=nfd_unicode,
        white_space=white_space,
    )


def strip(expr: Expression) -> Expression:
    """Remove white space from both ends."""
    return call("strip", expr)


def lstrip(expr: Expression) -> Expression:
    """Remove white space from the start."""
    return call("lstrip", expr)


def rstrip(expr: Expression) -> Expression:
    """Remove white space from the end."""
    return call("rstrip", expr)


def lpad(expr: Expression, length: int | Expression, pad: str | Expression) -> Expression:
    """Fill text at its start up to a length, or cut it to that."""
    return call("lpad", expr, length, pad)


def rpad(expr: Expression, length: int | Expression, pad: str | Expression) -> Expression:
    """Fill text at its end up to a length, or cut it to that."""
    return call("rpad", expr, length, pad)


def left(expr: Expression, nchars: int | Expression) -> Expression:
    """Take the first characters."""
    return call("left", expr, nchars)


def right(expr: Expression, nchars: int | Expression) -> Expression:
    """Take the last characters."""
    return call("right", expr, nchars)


def substr(
    expr: Expression, start: int | Expression, length: int | Expression | None = None
) -> Expression:
    """Take the characters from a position, counted from 0. If there are none, give NULL."""
    return call("substr", expr, start, length)


def reverse(expr: Expression) -> Expression:
    """Reverse the characters."""
    return call("reverse", expr)


def repeat(expr: Expression, n: int | Expression) -> Expression:
    """Repeat text n times."""
    return call("repeat", expr, n)


def space(expr: Expression) -> Expression:
    """Make so many spaces."""
    return call("space", expr)


def length_bytes(expr: Expression) -> Expression:
    """Count the bytes of text in UTF-8."""
    return call("length_bytes", expr)


def ascii_func(expr: Expression) -> Expression:
    """Give the first byte of text, or 0 if it is empty."""
    return call("ascii_func", expr)


def chr_func(expr: Expression) -> Expression:
    """Give the character whose code is a number modulo 256, or empty text for a negative one."""
    return call("chr_func", expr)


def contains(expr: Expression, substr: str | Expression) -> Expression:
    """Test whether substr occurs in the text."""
    return call("contains", expr, substr)


def startswith(expr: Expression, prefix: str | Expression) -> Expression:
    """Test whether the text starts with a prefix."""
    return call("startswith", expr, prefix)


def endswith(expr: Expression, suffix: str | Expression) -> Expression:
    """Test whether the text ends with a suffix."""
    return call("endswith", expr, suffix)


def find(expr: Expression, substr: str | Expression) -> Expression:
    """Give the place in bytes where substr first occurs, or -1."""
    return call("find", expr, substr)


def like(expr: Expression, pattern: str | Expression) -> Expression:
    """Test against a pattern of SQL's, in which % is any text and _ any character."""
    return call("like", expr, pattern)


def ilike(expr: Expression, pattern: str | Expression) -> Expression:
    """Test as `like` does, in any case."""
    return call("ilike", expr, pattern)


def count_matches(
    expr: Expression, patterns: Any, *, whole_words: bool = False, case_sensitive: bool = True
) -> Expression:
    """Count where a text, or any of a list of texts, occurs. Matches do not overlap."""
    given = patterns.as_py() if hasattr(patterns, "as_py") else patterns
    texts = [given] if isinstance(given, str) else [*given]
    return call(
        "count_matches",
        expr,
        patterns=texts,
        whole_words=whole_words,
        case_sensitive=case_sensitive,
    )


def replace(
    expr: Expression, search: str | Expression, replacement: str | Expression
) -> Expression:
    """Replace each occurrence of a text."""
    return call("replace", expr, search, replacement)


def translate(expr: Expression, from_str: str | Expression, to_str: str | Expression) -> Expression:
    """Replace each character of from_str by its peer in to_str, or drop it if it has none."""
    return call("translate", expr, from_str, to_str)


def split(expr: Expression, split_on: str | Expression) -> Expression:
    """Give the list of what lies between the separators."""
    return call("split", expr, split_on)


def split_part(expr: Expression, delim: str | Expression, part: int | Expression) -> Expression:
    """Give one field, counted from 1 or backwards from -1. If there is none, give empty text."""
    return call("split_part", expr, delim, part)


def substring_index(
    expr: Expression, delim: str | Expression, count: int | Expression
) -> Expression:
    """Give the first fields, or the last if the count is negative."""
    return call("substring_index", expr, delim, count)


def concat_ws(sep: str, *exprs: Expression) -> Expression:
    """Join the texts that are not NULL with a separator. If all are NULL, give NULL."""
    return call("concat_ws", *exprs, sep=sep)


def format(f_string: str, *args: Expression | str) -> Expression:
    """Put columns in the places of `{}`. If any is NULL, give NULL."""
    between = f_string.split("{}")
    if len(between) != len(args) + 1:
        raise ValueError(
            f"{f_string!r} has {len(between) - 1} places, but there are {len(args)} values"
        )
    columns = [to_column(arg) for arg in args]
    name = columns[0].name() if columns and not between[0] else "literal"
    return call("format", *columns, named=name, between=between)


def regexp(expr: Expression, pattern: str | Expression) -> Expression:
    """Test whether a regular expression matches anywhere."""
    return call("regexp", expr, pattern)


def regexp_count(expr: Expression, pattern: str | Expression) -> Expression:
    """Count the matches of a regular expression."""
    return call("regexp_count", expr, pattern)


def regexp_extract(expr: Expression, pattern: str | Expression, index: int = 0) -> Expression:
    """Give a group of the first match, by default all of it, or NULL."""
    return call("regexp_extract", expr, pattern, index)


def regexp_extract_all(expr: Expression, pattern: str | Expression, index: int = 0) -> Expression:
    """Give the list of a group of every match."""
    return call("regexp_extract_all", expr, pattern, index)


def regexp_replace(
    expr: Expression, pattern: str | Expression, replacement: str | Expression
) -> Expression:
    r"""Replace every match. In the replacement, `$1`, `${name}` and `\1` are groups."""
    return call("regexp_replace", expr, pattern, replacement)


def regexp_split(expr: Expression, pattern: str | Expression) -> Expression:
    """Give the list of what lies between the matches."""
    return call("regexp_split", expr, pattern)


def minhash(
    text: Expression,
    *,
    num_hashes: int,
    ngram_size: int,
    seed: int = 1,
    hash_function: str = "murmurhash3",
) -> Expression:
    """Sketch the runs of ngram_size words. Two sketches agree in about the share of common runs."""
    return call("minhash", text, num_hashes, ngram_size, seed, hash_function, size=num_hashes)


def simhash(
    text: Expression, *, ngram_size: int = 3, hash_function: str = "xxhash3_64"
) -> Expression:
    """Fingerprint the runs of ngram_size characters. Similar texts differ in few bits."""
    return call("simhash", text, ngram_size, hash_function)


def soundex(expr: Expression) -> Expression:
    """Give the American Soundex code."""
    return call("soundex", expr)


def levenshtein_distance(left: Expression, right: Expression) -> Expression:
    """Count the insertions, deletions and changes from one text to the other."""
    return call("levenshtein_distance", left, right, named="levenshtein_distance")


def damerau_levenshtein_distance(left: Expression, right: Expression) -> Expression:
    """Count the edits from one text to the other, with a swap of neighbours as one."""
    return call("damerau_levenshtein_distance", left, right, named="damerau_levenshtein_distance")


def hamming_distance_str(left: Expression, right: Expression) -> Expression:
    """Count the places where two texts differ, or give NULL if their lengths do."""
    return call("hamming_distance_str", left, right, named="hamming_distance_str")


def jaro_similarity(left: Expression, right: Expression) -> Expression:
    """Give the Jaro similarity of two texts, from 0 to 1."""
    return call("jaro_similarity", left, right, named="jaro_similarity")


def jaro_winkler_similarity(left: Expression, right: Expression) -> Expression:
    """Give the Jaro similarity of two texts, with a bonus for a common start."""
    return call("jaro_winkler_similarity", left, right, named="jaro_winkler_similarity")


class _Methods:
    lower = lower
    upper = upper
    capitalize = capitalize
    to_camel_case = to_camel_case
    to_upper_camel_case = to_upper_camel_case
    to_snake_case = to_snake_case
    to_upper_snake_case = to_upper_snake_case
    to_kebab_case = to_kebab_case
    to_upper_kebab_case = to_upper_kebab_case
    to_title_case = to_title_case
    normalize = normalize
    strip = strip
    lstrip = lstrip
    rstrip = rstrip
    lpad = lpad
    rpad = rpad
    left = left
    right = right
    substr = substr
    reverse = reverse
    repeat = repeat
    length_bytes = length_bytes
    contains = contains
    startswith = startswith
    endswith = endswith
    find = find
    like = like
    ilike = ilike
    count_matches = count_matches
    replace = replace
    translate = translate
    split = split
    split_part = split_part
    substring_index = substring_index
    regexp = regexp
    regexp_count = regexp_count
    regexp_extract = regexp_extract
    regexp_extract_all = regexp_extract_all
    regexp_replace = regexp_replace
    regexp_split = regexp_split
    minhash = minhash
    simhash = simhash
    soundex = soundex
    ascii = ascii_func

    def levenshtein_distance(self: Any, other: Expression) -> Expression:
        """Count the insertions, deletions and changes from one text to the other."""
        return levenshtein_distance(self, other)

    def damerau_levenshtein_distance(self: Any, other: Expression) -> Expression:
        """Count the edits from one text to the other, with a swap of neighbours as one."""
        return damerau_levenshtein_distance(self, other)

    def hamming_distance_str(self: Any, other: Expression) -> Expression:
        """Count the places where two texts differ, or give NULL if their lengths do."""
        return hamming_distance_str(self, other)

    def jaro_similarity(self: Any, other: Expression) -> Expression:
        """Give the Jaro similarity of two texts, from 0 to 1."""
        return jaro_similarity(self, other)

    def jaro_winkler_similarity(self: Any, other: Expression) -> Expression:
        """Give the Jaro similarity of two texts, with a bonus for a common start."""
        return jaro_winkler_similarity(self, other)
