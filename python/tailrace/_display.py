"""Shows rows and plans, in a terminal and in a notebook."""

from __future__ import annotations

import dataclasses
import html
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING, Any, Literal, TypeVar, cast

from tailrace import _engine
from tailrace._checks import at_least, one_of
from tailrace.datatype import DataType

if TYPE_CHECKING:
    from tailrace.dataframe import DataFrame
    from tailrace.schema import Schema

T = TypeVar("T")
Align = Literal["auto", "left", "center", "right"]

_WIDTH = 30
_HTML_WIDTH = 1000

# The left end, filling, joint and right end of the top line, of a row, of the line below the
# header, and of the bottom line.
_FRAMES: dict[str, tuple[str | None, str, str | None, str | None]] = {
    "fancy": ("╭─┬╮", "│ ┆│", "╞═╪╡", "╰─┴╯"),
    "grid": ("┌─┬┐", "│ ││", "╞═╪╡", "└─┴┘"),
    "markdown": (None, "| ||", "|-||", None),
    "simple": (None, "    ", "--+-", None),
    "plain": (None, "    ", None, None),
}

_html_of_classes: dict[type, Callable[[Any], str]] = {}


def register_viz_hook(klass: type[T], hook: Callable[[T], str]) -> None:
    """Have notebooks show the objects of a class as the HTML that hook returns, unescaped."""
    _html_of_classes[klass] = hook


def printable(text: str) -> str:
    """Spell out the characters that would move a terminal's cursor, or reorder or hide text."""
    return "".join(c if c.isprintable() or c == "\u200d" else ascii(c)[1:-1] for c in text)


def _width(text: str) -> int:
    narrow = ("Mn", "Me", "Cf")
    return sum(
        0 if unicodedata.category(c) in narrow else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def _pieces(value: Any, room: int) -> Iterator[str]:
    """Spell a value a little at a time, so that a huge one costs no more than is shown."""
    match value:
        case str():
            yield value[: 2 * room + 1]
        case bytes():
            yield repr(value[: room + 1])
        case dict():
            yield "{"
            for i, (key, item) in enumerate(value.items()):
                yield f"{', ' * bool(i)}{key}: "
                yield from _pieces(item, room)
            yield "}"
        case list() | tuple():
            yield "["
            for i, item in enumerate(value):
                yield ", " * bool(i)
                yield from _pieces(item, room)
            yield "]"
        case _ if getattr(value, "ndim", 0) and hasattr(value, "dtype"):
            yield f"<{value.dtype} {tuple(value.shape)}>"
        case _:
            yield str(value)[: 2 * room + 1]


def _text(value: Any, room: int) -> str:
    text = ""
    for piece in _pieces(value, room):
        if len(text := text + printable(piece)) > 2 * room:
            break
    if len(text) <= 2 * room and _width(text) <= room:
        return text
    used = 0
    return "".join(c for c in text if (used := used + _width(c)) < room) + "…"


def _padded(text: str, width: int, align: str) -> str:
    gap = width - _width(text)
    before = {"right": gap, "center": gap // 2}.get(align, 0)
    return " " * before + text + " " * (gap - before)


@dataclasses.dataclass
class Preview:
    """The first rows of a table, and a note on the rest."""

    schema: Schema
    rows: list[dict[str, Any]]
    note: str
    format: str = "fancy"
    verbose: bool = False
    max_width: int = _WIDTH
    align: Align = "left"
    columns: list[dict[str, Any]] | None = None

    def _columns(self) -> Iterator[list[str]]:
        """Yield the cells of each column, equally wide, with those of the header first."""
        for field, own in zip(self.schema, self.columns or [{}] * len(self.schema), strict=True):
            room, align = own.get("max_width") or self.max_width, own.get("align") or self.align
            if align == "auto":
                align = "right" if field.dtype.is_numeric() else "left"
            name, info = own.get("header") or field.name, own.get("info") or field.dtype
            head = [f"{name} ({info})" if self.verbose else name]
            head = [name, "---", str(info)] if self.format == "fancy" else head
            cells = [printable(each) for each in head]
            cells += [_text(row[field.name], room) for row in self.rows]
            if self.format == "markdown":
                cells = [re.sub(r"[\\|<\[`*]", r"\\\g<0>", cell) for cell in cells]
            width = max(map(_width, cells))
            yield [_padded(cell, width, align) for cell in cells]

    def __repr__(self) -> str:
        if not len(self.schema):
            return "(no columns)"
        top, marks, rule, bottom = (each or "" for each in _FRAMES[self.format])
        left, bar, right = marks[0], marks[2], marks[3]
        table = list(zip(*self._columns(), strict=True))
        lines = [(left + bar.join(f" {cell} " for cell in row) + right).rstrip() for row in table]

        def line(marks: str) -> list[str]:
            spans = (marks[1] * (_width(cell) + 2) for cell in table[0])
            return [marks[0] + marks[2].join(spans) + marks[3]] if marks else []

        head = len(lines) - len(self.rows)
        body = line(rule) + lines[head:] if self.rows or self.format == "markdown" else []
        return "\n".join([*line(top), *lines[:head], *body, *line(bottom), "", f"({self.note})"])

    def _repr_html_(self) -> str:
        def tag(name: str, content: str) -> str:
            return f'<{name} style="text-align: left">{content}</{name}>'

        head = "".join(
            tag("th", f"{_escaped(field.name)}<br><small>{_escaped(str(field.dtype))}</small>")
            for field in self.schema
        )
        rows = (
            "".join(tag("td", _html(row[f.name], f.dtype)) for f in self.schema)
            for row in self.rows
        )
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return (
            f'<div><table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{body}</tbody>'
            f"</table><small>({self.note})</small></div>"
        )


def _escaped(value: Any) -> str:
    # Notebooks would take what is between two dollar signs for a formula.
    return html.escape(_text(value, _HTML_WIDTH)).replace("$", "<span>$</span>")


def _html(value: Any, dtype: DataType) -> str:
    if value is not None and "image_mode" in dtype._parts:
        from tailrace import _images

        return _images.thumbnail(value)
    for klass, hook in _html_of_classes.items():
        if value is not None and isinstance(value, klass):
            return hook(value)
    return _escaped(value)


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _mermaid(plan: str) -> str:
    """Draw a plan whose inputs are indented below their operators."""
    lines, above = ["flowchart TD"], list[tuple[int, int]]()
    for number, line in enumerate(plan.splitlines()):
        label = line.lstrip(" │├└─")
        depth = len(line) - len(label)
        above = [each for each in above if each[0] < depth]
        safe = re.sub(r"[^\w ,.:()=+*/-]", lambda match: f"#{ord(match[0])};", label)
        lines.append(f'  n{number}["{safe}"]' + (f" --> n{above[-1][1]}" if above else ""))
        above.append((depth, number))
    return "```mermaid\n" + "\n".join(lines) + "\n```"


class Markdown(str):
    """Text that a notebook renders."""

    def _repr_markdown_(self) -> str:
        return str(self)


class Display:
    """The methods by which a DataFrame is looked at."""

    def _preview(self, most: int) -> Preview:
        df = cast("DataFrame", self)
        total = df._cached_rows
        rows = df.limit(most).to_pylist()
        if total is None and len(rows) < most:
            total = len(rows)
        of = "" if total is None else f" of {total}"
        return Preview(df.schema(), rows, f"Showing first {len(rows)}{of} rows")

    def _at_hand(self) -> Preview:
        df = cast("DataFrame", self)
        if df._cached_rows is None:
            return Preview(df.schema(), [], "Not run yet: call show() or collect()")
        return self._preview(df._preview_rows)

    def __repr__(self) -> str:
        return repr(self._at_hand())

    def _repr_html_(self) -> str:
        return self._at_hand()._repr_html_()

    def show(
        self,
        n: int = 8,
        format: Literal["fancy", "plain", "simple", "grid", "markdown", "html"] | None = None,
        verbose: bool | None = None,
        max_width: int | None = None,
        align: Align | None = None,
        columns: list[dict[str, Any]] | None = None,
    ) -> None:
        """Run the plan as far as its first n rows, and show them.

        Args:
            n: How many rows.
            format: How to draw the table. By default a notebook gets HTML.
            verbose: Put the types beside the names, in the formats that leave them out.
            max_width: Where a value is cut, by default at 30 characters.
            align: Where a value goes in its cell. "auto" puts numbers on the right.
            columns: For each column, a dict of its own header, info, max_width or align.
        """
        one_of("format", format, None, "html", *_FRAMES)
        one_of("align", align, None, "auto", "left", "center", "right")
        if columns is not None and len(columns) != len(cast("DataFrame", self).schema()):
            raise ValueError("columns needs an entry for each column")
        preview = dataclasses.replace(
            self._preview(n),
            format=format or "fancy",
            verbose=bool(verbose),
            max_width=_WIDTH if max_width is None else at_least(1, "max_width", max_width),
            align=align or "left",
            columns=columns,
        )
        if format in (None, "html") and _in_notebook():
            bundle = {"text/html": preview._repr_html_()}
            sys.modules["IPython.display"].display(bundle, raw=True)
        else:
            print(preview._repr_html_() if format == "html" else preview)

    def explain(
        self,
        show_all: bool = False,
        format: Literal["ascii", "mermaid"] = "ascii",
        simple: bool = False,
        file: IO[str] | None = None,
        *,
        analyze: bool = False,
    ) -> Any:
        """Print the plan as written, and with show_all the optimized and the physical plan too.

        simple leaves only the names of the operators. A diagram in mermaid is returned as Markdown.
        analyze runs the plan instead, drops its rows, and prints what each operator did.
        """
        one_of("format", format, "ascii", "mermaid")
        if analyze:
            one_of("with analyze, format", format, "ascii")
            lines = _engine.call("analyze", plan=cast("DataFrame", self)._node.plan())
            print("\n".join(map(printable, lines)), file=file)
            return None
        text = _engine.call("explain", plan=cast("DataFrame", self)._node.plan())
        parts = re.split(r"(?m)^(== .* ==)\n", text)[1 : None if show_all else 3]
        for i in range(1, len(parts), 2):
            plan = "\n".join(printable(line) for line in parts[i].strip().split("\n"))
            if simple or format == "mermaid":  # A detail has a line of its own below its operator.
                plan = re.sub(r"\n[ │]+(?=\w)", "; ", plan)
            plan = re.sub(r"(?m)^(\W*\w+).*", r"\1", plan) if simple else plan
            parts[i] = (_mermaid(plan) if format == "mermaid" else plan) + "\n"
        text = "\n".join(parts)
        if format == "ascii" or file is not None:
            print(text, file=file)
        return Markdown(text) if format == "mermaid" else None
