"""The functions of columns, in a module for each family. Most are methods of `Expression` too."""
# ruff: noqa: F403

from typing import TYPE_CHECKING

from tailrace import _compatibility
from tailrace.functions import (
    agg,
    binary,
    bitwise,
    distance,
    documents,
    files,
    hdf5,
    image,
    list,
    misc,
    numeric,
    partition,
    similarity,
    struct,
    temporal,
    text,
    tokens,
    url,
    video,
    window,
)
from tailrace.functions.agg import *
from tailrace.functions.ai import *
from tailrace.functions.audio import *
from tailrace.functions.binary import *
from tailrace.functions.bitwise import *
from tailrace.functions.columnar import *
from tailrace.functions.distance import *
from tailrace.functions.documents import *
from tailrace.functions.files import *
from tailrace.functions.hdf5 import *
from tailrace.functions.image import *
from tailrace.functions.list import *
from tailrace.functions.misc import *
from tailrace.functions.numeric import *
from tailrace.functions.partition import *
from tailrace.functions.process import *
from tailrace.functions.similarity import *
from tailrace.functions.spatial import *
from tailrace.functions.struct import *
from tailrace.functions.temporal import *
from tailrace.functions.text import *
from tailrace.functions.tokens import *
from tailrace.functions.url import *
from tailrace.functions.video import *
from tailrace.functions.window import *


class _Methods(
    agg._Methods,
    bitwise._Methods,
    distance._Methods,
    image._Methods,
    list._Methods,
    misc._Methods,
    numeric._Methods,
    similarity._Methods,
    struct._Methods,
    window._Methods,
    binary._Methods,
    documents._Methods,
    files._Methods,
    hdf5._Methods,
    url._Methods,
    video._Methods,
    partition._Methods,
    temporal._Methods,
    text._Methods,
    tokens._Methods,
):
    """What `Expression` inherits."""


if not TYPE_CHECKING:
    __all__ = [
        name
        for name, value in globals().items()
        if getattr(value, "__module__", "").startswith(f"{__name__}.")
        and "._" not in value.__module__
        and name.islower()
    ]

    def __getattr__(name: str) -> None:
        raise _compatibility.missing("functions", name)
