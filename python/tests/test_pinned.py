"""Holds the public API to api/python.txt, which has a line for each name, with its parameters."""

import enum
import importlib
import inspect
import operator
import os
import pkgutil
import re
from pathlib import Path
from typing import ParamSpec, TypeVar

import pytest

import tailrace

PINS = Path(__file__).parents[2] / "api/python.txt"
# The families of functions are reached through their package, and PyTorch may not be installed.
UNLISTED = re.compile(r"\._|^tailrace\.functions\.|^tailrace\.ai\.transformers\.")
HELPERS = {"tailrace.expression.to_column", "tailrace.expression.to_value", "tailrace.sql.run"}
PROTOCOLS = "init call iter next len bool enter exit array arrow_c_stream arrow_c_schema"
SPECIAL = {f"__{name}__" for name in PROTOCOLS.split()} | {
    f"__{side}{name[2:]}"
    for name in vars(operator)
    for side in ("", "r")
    if name.startswith("__") and callable(getattr(operator, name))
}


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).split(".")[0] == "tailrace"


def exports():
    """Yield each public name with what it is, those of the shallowest modules first."""
    found = [module.name for module in pkgutil.walk_packages(tailrace.__path__, "tailrace.")]
    for path in sorted(["tailrace", *found], key=lambda path: (path.count("."), path)):
        if not UNLISTED.search(path):
            module = importlib.import_module(path)
            own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == path]
            for name in getattr(module, "__all__", [n for n in own if not n.startswith("_")]):
                thing = getattr(module, name)
                if f"{path}.{name}" not in HELPERS and not isinstance(thing, TypeVar | ParamSpec):
                    yield f"{path}.{name}", thing


def members(cls):
    """Yield each public member's name, the class that declares it, and what it is."""
    bases = filter(is_ours, reversed(cls.__mro__))
    owners = {n: b for b in bases for n in [*vars(b), *vars(b).get("__dataclass_fields__", ())]}
    for name, owner in owners.items():
        member = getattr(cls, name, None)
        if not name.startswith("_") or (name in SPECIAL and is_ours(member)):
            yield name, owner, member


def spell_default(value):
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    text = getattr(value, "__qualname__", None) or repr(value)
    return re.sub(r" at 0x\w+", "", text).replace(", ", ",")


def describe(thing):
    """Return the parameters of what can be called, and nothing for the rest."""
    if inspect.isclass(thing) or not callable(thing):
        return ""
    words, starred = [], False
    for p in inspect.signature(thing).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not starred:
            words.append("*")
        starred |= p.kind in (p.KEYWORD_ONLY, p.VAR_POSITIONAL)
        default = "" if p.default is p.empty else f"={spell_default(p.default)}"
        prefix = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**", p.POSITIONAL_ONLY: "/"}
        words.append(prefix.get(p.kind, "") + p.name + default)
    return f"({', '.join(words)})"


def current():
    """Return the parameters by name, and the names to list: a member only where it is first met."""
    api, listed = {}, {}
    for path, thing in exports():
        api[path] = describe(thing)
        listed[path] = path
        for name, owner, member in members(thing) if inspect.isclass(thing) else ():
            api[f"{path}.{name}"] = describe(member)
            listed.setdefault((owner, name), f"{path}.{name}")
    return api, set(listed.values())


def serves(old, new):
    """Tell whether each call that fitted the old parameters means the same with the new."""
    if old == new or not old or not new:
        return old == new
    was, now = ([word for word in text[1:-1].split(", ") if word] for text in (old, new))
    now = [word if word.split("=")[0] not in was else word.split("=")[0] for word in now]
    placed = next((i + (w != "*" and w[1] != "*") for i, w in enumerate(was) if w[0] == "*"), None)
    return (
        now[: len(was[:placed])] == was[:placed]
        and set(was) - {"*"} <= set(now)
        and all("=" in word or word[0] == "*" for word in set(now) - set(was))
    )


@pytest.mark.parametrize(
    ("old", "new", "compatible"),
    [
        ("(a)", "(a, b=1, *, c=2, **more)", True),
        ("(a)", "(a=1)", True),
        ("(a, *, b=1, c=2)", "(a, c=2, *, d=3, b=1)", True),
        ("(*a, **more)", "(*a, b=1, **more)", True),
        ("(a)", "(b)", False),
        ("(a)", "(a, b)", False),
        ("(a)", "(a, *, b)", False),
        ("(a)", "(*, a)", False),
        ("(a)", "", False),
        ("(a=1)", "(a=2)", False),
        ("(a=1)", "(a)", False),
        ("(a=1, b=2)", "(b=2, a=1)", False),
        ("(*a)", "(b=1, *a)", False),
        ("(a, **more)", "(a)", False),
    ],
)
def test_a_break_is_told_from_an_addition(old, new, compatible):
    assert serves(old, new) == compatible


def test_the_api_is_as_pinned():
    api, listed = current()
    pinned = dict(re.findall(r"^([\w.]+)(.*)$", PINS.read_text("utf-8"), re.MULTILINE))
    broken = [
        f"{name}{old} is now {api.get(name, 'gone')}"
        for name, old in pinned.items()
        if name not in api or not serves(old, api[name])
    ]
    assert not broken, "programs rely on these:\n" + "\n".join(broken)
    lines = {name: f"{name}{api[name]}\n" for name in sorted(listed | set(pinned))}
    added = [line for name, line in lines.items() if pinned.get(name) != api[name]]
    if os.environ.get("TAILRACE_PIN"):
        PINS.write_text("".join(lines.values()), "utf-8")
    else:
        assert not added, "these are new: run `make pins` to add them\n" + "".join(added)
