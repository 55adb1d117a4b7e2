"""Arrow, imported on first use. With NumPy, which it brings, it takes longer than a small query."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["labels", "pa"]


class _Module:
    """Stands for the first of some modules, and imports all of them when it is first read."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Tools probe a module's globals for such names.
            raise AttributeError(name)
        module, *_ = [importlib.import_module(each) for each in self._names]
        setattr(self, name, value := getattr(module, name))
        return value


if TYPE_CHECKING:
    import pyarrow as pa

    from tailrace import _labels as labels
else:
    pa = _Module("pyarrow", "tailrace._labels")  # The second registers our extension types.
    labels = _Module("tailrace._labels")
