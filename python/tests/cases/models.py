"""Tokens, and the providers that a session keeps."""

import importlib
import random

import pyarrow as pa

from parity import Case, both

_random = random.Random(1)
_PIECES = [
    *"aAzZ09'/=_ \t\r\néÉß語😀\u0301\u00a0\u2028\u0663ǅ",
    "'s",
    "'LL",
    "  ",
    "the",
    "12345",
    "ing",
]
_TEXTS = ["".join(_random.choices(_PIECES, k=_random.randrange(30))) for _ in range(300)]
ROWS = pa.table({"s": [None, "", "a<|endoftext|> <|fim_prefix|><|endofprompt|>", *_TEXTS]})
VOCABULARIES = ["r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base"]


def providers(e, _):
    class Mine(importlib.import_module(f"{e.__name__}.ai").Provider):
        name = "mine"

    with e.Session():
        seen = [e.current_provider(), e.has_provider("mine")]
        e.attach_provider(Mine(), "other")
        seen += [e.get_provider("other").name, e.has_provider("mine"), e.current_provider().name]
        e.set_provider(Mine())
        seen += [e.current_provider().name, e.has_provider("mine")]
        e.set_provider(None)
        e.detach_provider("mine")
        return [*seen, e.current_provider(), e.has_provider("mine"), e.current_model()]


CASES = [
    both(
        "tokenize_encode",
        ROWS,
        *[
            lambda f, c, name=name, special=special: f(c.s, name, use_special_tokens=special)
            for name in VOCABULARIES
            for special in (None, True)
        ],
    ),
    both("tokenize_decode", ROWS, lambda f, c: f(c.s.tokenize_encode("p50k_base"), "p50k_base")),
    Case(
        "attach_provider current_model current_provider detach_provider get_provider has_provider"
        " set_provider",
        ROWS,
        providers,
    ),
]
