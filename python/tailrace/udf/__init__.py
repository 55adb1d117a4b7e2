"""Python functions in queries. They run in worker processes, which Go's package pyworker owns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from tailrace.udf import metrics
from tailrace.udf._aggregate import udaf
from tailrace.udf._catalog import (
    attach_function,
    detach_function,
    get_aggregate_function,
    get_function,
)
from tailrace.udf._func import MARK, Func, Instance, Options, Owner, Path, Policy
from tailrace.udf._legacy import UDF, ResourceRequest, udf

if TYPE_CHECKING:
    from tailrace.datatype import DataTypeLike

__all__ = [
    "UDF",
    "Func",
    "ResourceRequest",
    "attach_function",
    "cls",
    "detach_function",
    "func",
    "get_aggregate_function",
    "get_function",
    "method",
    "metrics",
    "udaf",
    "udf",
]

P = ParamSpec("P")
T = TypeVar("T")


class _FuncDecorator:
    @overload
    def __call__(self, fn: Callable[P, T], **options: Any) -> Func[P, T]: ...
    @overload
    def __call__(self, **options: Any) -> Callable[[Callable[P, T]], Func[P, T]]: ...
    def __call__(  # type: ignore[misc]
        self,
        fn: Callable[P, T] | None = None,
        *,
        return_dtype: DataTypeLike | None = None,
        unnest: bool = False,
        cpus: float | None = None,
        gpus: float = 0,
        use_process: bool | None = None,
        max_concurrency: int | None = None,
        max_retries: int | None = None,
        on_error: Policy | None = None,
        ray_options: dict[str, Any] | None = None,
        rejects: Path | None = None,
    ) -> Any:
        """Make a function of one row's values usable in queries. It may be async or a generator.

        Called with any Expression it returns one, and otherwise it runs at once.

        Args:
            return_dtype: The type of what it returns or yields, if not that of its hint.
            unnest: Give a column for each field of the struct that it returns.
            cpus: The cores that each worker needs, which bounds their number.
            gpus: The GPUs that each worker gets: a whole number, or a share of one.
            use_process: Has no effect, as every function runs in a process.
            max_concurrency: How many calls of an async function may be waiting at once.
            max_retries: How often a call that fails is made again.
            on_error: "log" and "ignore" give NULL for a row that fails, and count it.
            ray_options: Has no effect on one machine.
            rejects: A file for the rows that became NULL, as JSON lines.
        """
        options = Options(return_dtype, unnest, False, None, max_retries, on_error, rejects)
        decorate = _decorator(options, cpus, gpus, max_concurrency)
        return decorate if fn is None else decorate(fn)

    def batch(
        self,
        *,
        return_dtype: DataTypeLike,
        unnest: bool = False,
        cpus: float | None = None,
        gpus: float = 0,
        use_process: bool | None = None,
        max_concurrency: int | None = None,
        batch_size: int | None = None,
        max_retries: int | None = None,
        on_error: Policy | None = None,
        ray_options: dict[str, Any] | None = None,
        rejects: Path | None = None,
    ) -> Callable[[Callable[P, T]], Func[P, T]]:
        """Make a function of many rows usable in queries. The options are those of `func`.

        It gets a Series for each Expression, of at most batch_size rows, and returns a Series, a
        list, or an array of NumPy or Arrow. Without batch_size, batches adapt to its speed.
        """
        options = Options(return_dtype, unnest, True, batch_size, max_retries, on_error, rejects)
        return _decorator(options, cpus, gpus, max_concurrency)


def _decorator(
    options: Options, cpus: float | None, gpus: float, concurrency: int | None
) -> Callable[[Callable[P, T]], Func[P, T]]:
    def decorate(fn: Callable[P, T]) -> Func[P, T]:
        made: Func[P, T] = Func(fn, options, Owner(cpus, gpus, concurrency))
        if concurrency is not None and not made.is_async:
            raise ValueError(
                "`max_concurrency` is for async functions: to bound the workers, use @tailrace.cls"
            )
        return made

    return decorate


func = _FuncDecorator()


@overload
def cls(class_: type, **options: Any) -> Any: ...
@overload
def cls(**options: Any) -> Callable[[type], Any]: ...
def cls(  # type: ignore[misc]
    class_: type | None = None,
    *,
    cpus: float | None = None,
    gpus: float = 0,
    use_process: bool | None = None,
    max_concurrency: int | None = None,
    max_retries: int | None = None,
    on_error: Policy | None = None,
    name_override: str | None = None,
    ray_options: dict[str, Any] | None = None,
    rejects: Path | None = None,
) -> Any:
    """Make a class's methods usable in queries. The options are those of `func`.

    Making an instance only keeps the arguments. Each of its workers runs `__init__` once, and stays
    until the instance is dropped. max_concurrency bounds those workers, or the waiting calls of
    async methods. name_override is the name in plans and errors.
    """
    defaults = Options(max_retries=max_retries, on_error=on_error, rejects=rejects)
    needs = Owner(cpus, gpus, max_concurrency)

    def decorate(inner: type) -> type:
        return Instance.subclass(inner, defaults, needs, name_override)

    return decorate if class_ is None else decorate(class_)


class _MethodDecorator:
    def __call__(
        self,
        method: Callable[..., Any] | None = None,
        *,
        return_dtype: DataTypeLike | None = None,
        unnest: bool = False,
        max_retries: int | None = None,
        on_error: Policy | None = None,
        rejects: Path | None = None,
    ) -> Any:
        """Give a method of a `cls` options of its own, as `func` has them."""
        options = Options(return_dtype, unnest, False, None, max_retries, on_error, rejects)
        return _mark(method, options)

    def batch(
        self,
        method: Callable[..., Any] | None = None,
        *,
        return_dtype: DataTypeLike | None = None,
        unnest: bool = False,
        batch_size: int | None = None,
        max_retries: int | None = None,
        on_error: Policy | None = None,
        rejects: Path | None = None,
    ) -> Any:
        """Have a method of a `cls` take many rows at once, as with `func.batch`."""
        options = Options(return_dtype, unnest, True, batch_size, max_retries, on_error, rejects)
        return _mark(method, options)


def _mark(method: Callable[..., Any] | None, options: Options) -> Any:
    if method is None:
        return lambda method: _mark(method, options)
    setattr(method, MARK, options)
    return method


method = _MethodDecorator()
