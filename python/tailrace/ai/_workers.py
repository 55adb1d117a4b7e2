"""Runs the model of a descriptor as a class UDF."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import tailrace
from tailrace.datatype import DataType
from tailrace.udf._func import Func, Options, Owner

if TYPE_CHECKING:
    from tailrace.ai.typing import Descriptor
    from tailrace.expression import Expression
    from tailrace.series import Series


class _Loaded:
    """A model in a worker, which is kept from NULLs."""

    def __init__(self, descriptor: Descriptor[Any], task: str, labels: list[str] | None) -> None:
        self._model, self._task = getattr(descriptor.instantiate(), task), task
        self._options = {"labels": labels} if task.startswith("classify") else {}

    def _start(self, values: list[Any]) -> Any:
        present = [value for value in values if value is not None]
        if self._task == "classify_image":
            present = list(map(to_pillow, present))
        return self._model(present, **self._options)

    def batch(self, column: Series) -> list[Any]:
        values = column.to_pylist()
        return _spread(self._start(values), values) if _any(values) else values

    async def batch_async(self, column: Series) -> list[Any]:
        values = column.to_pylist()
        return _spread(await self._start(values), values) if _any(values) else values

    def row(self, *parts: Any) -> Any:
        return self._model(parts) if all(part is not None for part in parts) else None

    async def row_async(self, *parts: Any) -> Any:
        return await self._model(parts) if all(part is not None for part in parts) else None

    def _sample(self) -> list[Any]:
        import numpy as np

        return ["size" if self._task == "embed_text" else np.zeros((32, 32, 3), np.uint8)]

    def size(self, _: object) -> int:
        return len(self._model(self._sample())[0])

    async def size_async(self, _: object) -> int:
        return len((await self._model(self._sample()))[0])


def _any(values: list[Any]) -> bool:
    return any(value is not None for value in values)


def _spread(results: Any, values: list[Any]) -> list[Any]:
    """Put the results of the values that are not NULL in their places."""
    places = [place for place, value in enumerate(values) if value is not None]
    if len(results) != len(places):
        raise ValueError(f"the model gave {len(results)} results for {len(places)} values")
    spread = dict(zip(places, results, strict=True))
    return [spread.get(place) for place in range(len(values))]


def to_pillow(pixels: Any) -> Any:
    """Return an image of the engine's, which has an axis for even one channel, as Pillow's."""
    from PIL import Image  # type: ignore[import-not-found]

    if not hasattr(pixels, "ndim"):
        raise TypeError(f"an image is needed, not {type(pixels).__name__}: use decode_image")
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def apply(
    descriptor: Any,
    task: str,
    columns: list[Expression],
    labels: list[str] | None = None,
    dtype: DataType = DataType.string,
) -> Expression:
    """Return the call of a model. An embedding's type is the descriptor's to give."""
    options = descriptor.get_udf_options()
    owner = Owner(
        None, options.num_gpus or 0, options.concurrency, lambda: _Loaded(descriptor, task, labels)
    )
    suffix = "_async" if not task.startswith("classify") and descriptor.is_async() else ""

    def call(method: str, how: Options, *args: Expression) -> Expression:
        method += suffix
        result: Expression = Func(getattr(_Loaded, method), how, owner, task, method)(*args)
        return result

    if task.startswith("embed") and (dimensions := descriptor.get_dimensions()):
        dtype = dimensions.as_dtype()
    elif task.startswith("embed"):  # The worker that tries it stays for the query.
        size = call("size", Options(DataType.int64), tailrace.col("id"))
        (found,) = tailrace.range(1).select(size).to_pydict()["id"]
        dtype = DataType.embedding(DataType.float32, found)
    in_batches = task != "prompt"
    how = Options(
        dtype,
        is_batch=in_batches,
        batch_size=options.batch_size if in_batches else None,
        max_retries=options.max_retries,
        on_error=options.on_error,
        rejects=options.rejects,
    )
    return call("batch" if in_batches else "row", how, *columns)
