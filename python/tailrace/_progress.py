"""Progress bars, on a terminal or in a notebook, for queries that last over a second."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

_BAR_WIDTH = 16
_CLEAR_BELOW = "\r\x1b[J"


class Bars:
    """The bars of one call."""

    def __init__(self) -> None:
        self._on_screen = False
        self._cell: Any = None

    def show(self, bars: list[dict[str, Any]]) -> None:
        """Draw the bars in place of the last ones, if there is anywhere to."""
        from tailrace import _display

        if _display._in_notebook():
            self._show_in_notebook(bars)
        elif os.getenv("TERM") != "dumb":
            with contextlib.suppress(OSError, ValueError, AttributeError):  # It is no terminal.
                self._show_on_terminal(bars, os.get_terminal_size(sys.stderr.fileno()))

    def _show_on_terminal(self, bars: list[dict[str, Any]], size: os.terminal_size) -> None:
        room = (size.columns or 80) - 1
        lines = [_line(bar, room) for bar in bars[-max((size.lines or 24) - 1, 1) :]]
        # The cursor goes back to the top, so that one code clears them all.
        self._write(_CLEAR_BELOW + "".join(f"{line}\n" for line in lines) + f"\x1b[{len(lines)}A")
        self._on_screen = True

    def _show_in_notebook(self, bars: list[dict[str, Any]]) -> None:
        import html

        rows = "".join(
            f"<tr><td>{html.escape(bar['name'])}</td><td><progress"
            + (f' value="{bar["fraction"]:.3f}"' if bar["fraction"] else "")
            + f"></progress></td><td>{html.escape(bar['figures'])}</td></tr>"
            for bar in bars
        )
        text = "\n".join(_line(bar, 120) for bar in bars)
        bundle = {"text/html": f"<table>{rows}</table>", "text/plain": text}
        if self._cell is None:
            self._cell = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)
        else:
            self._cell.update(bundle, raw=True)

    def make_way(self) -> None:
        """Clear the terminal, for whatever may be printed next."""
        if self._on_screen:
            self._on_screen = False
            self._write(_CLEAR_BELOW)

    def close(self) -> None:
        """Take the bars away."""
        self.make_way()
        if self._cell is not None:
            self._cell.update({"text/html": "", "text/plain": ""}, raw=True)

    @staticmethod
    def _write(text: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            print(text, end="", file=sys.stderr, flush=True)


def _line(bar: dict[str, Any], room: int) -> str:
    """Lay out a bar as the command line does: the name gives way to the figures."""
    from tailrace._display import _width, printable

    filled = int(bar["fraction"] * _BAR_WIDTH)
    percent = f"{int(bar['fraction'] * 100)}%" if bar["fraction"] else ""
    line = f"{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {percent:>4} {bar['figures']}  "
    line = (line + printable(bar["name"]))[: room + 1]
    if _width(line) <= room:
        return line
    while _width(line) >= room > 0:
        line = line[:-1]
    return line + "…"
