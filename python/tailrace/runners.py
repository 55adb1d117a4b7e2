"""Where queries run."""

from tailrace._ray import set_runner_ray
from tailrace.context import get_or_create_runner, get_or_infer_runner_type, set_runner_native

__all__ = [
    "get_or_create_runner",
    "get_or_infer_runner_type",
    "refresh_logger",
    "set_runner_native",
    "set_runner_ray",
]


def refresh_logger() -> None:
    """Do nothing: the engine has no log level of its own to bring in line with Python's."""
