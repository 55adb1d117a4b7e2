"""Other programs as functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from tailrace.datatype import DataType
from tailrace.functions._calls import to_value

if TYPE_CHECKING:
    from tailrace.datatype import DataTypeLike
    from tailrace.expression import Expression

_TEXT = DataType.string()


def run_process(
    args: Expression | list[Expression | Any],
    *,
    shell: bool = False,
    on_error: Literal["raise", "ignore", "log"] = "log",
    return_dtype: DataTypeLike = _TEXT,
) -> Expression:
    """Run a program for each row, and return what it prints. It fails unless its status is 0.

    Each argument reaches the program as it is. With shell, the one argument is a command for the
    shell, so never build that from data that you do not trust.
    """
    from tailrace.udf import func

    words = [to_value(word) for word in (args if isinstance(args, list) else [args])]
    if not words or (shell and len(words) > 1):
        raise ValueError("run_process needs a program and its arguments, or one command with shell")

    def output(*values: Any) -> str:
        import subprocess

        command = str(values[0]) if shell else [str(value) for value in values]
        return subprocess.check_output(command, shell=shell, text=True, stdin=subprocess.DEVNULL)

    printed: Expression = func(output, return_dtype=_TEXT, on_error=on_error)(*words)
    return printed.cast(return_dtype)
