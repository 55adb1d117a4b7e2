"""Daft's older forms, `udf` and `Expression.apply`, in terms of the newer ones."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tailrace import _engine
from tailrace.datatype import DataType
from tailrace.expression import Expression
from tailrace.udf import _catalog
from tailrace.udf._func import Func, Options, Owner, applied, name_of

if TYPE_CHECKING:
    from tailrace.datatype import DataTypeLike

_UNSET: Any = object()


@dataclass(frozen=True)
class ResourceRequest:
    """What each worker of a `udf` needs. Memory is not set aside on one machine."""

    num_cpus: float | None = None
    num_gpus: float | None = None
    memory_bytes: int | None = None

    def __post_init__(self) -> None:
        Owner(self.num_cpus, self.num_gpus or 0)

    @staticmethod
    def max_resources(resource_requests: list[ResourceRequest]) -> ResourceRequest:
        """Return the request for the most of each thing that any of these asks for."""
        fields = zip(*map(dataclasses.astuple, resource_requests), strict=True)
        most = (max((n for n in asked if n is not None), default=None) for asked in fields)
        return ResourceRequest(*most)

    def with_num_cpus(self, num_cpus: float | None) -> ResourceRequest:
        """Return the request with another number of cores."""
        return dataclasses.replace(self, num_cpus=num_cpus)

    def with_num_gpus(self, num_gpus: float | None) -> ResourceRequest:
        """Return the request with another number of GPUs."""
        return dataclasses.replace(self, num_gpus=num_gpus)

    def with_memory_bytes(self, memory_bytes: int | None) -> ResourceRequest:
        """Return the request with another amount of memory."""
        return dataclasses.replace(self, memory_bytes=memory_bytes)


@dataclass(eq=False)
class UDF:
    """A batch function, or a class whose instances are one, as `udf` makes it."""

    inner: Any
    name: str
    return_dtype: DataType
    init_args: tuple[tuple[Any, ...], dict[str, Any]] | None = None
    concurrency: int | None = None
    resource_request: ResourceRequest | None = None
    batch_size: int | None = None
    use_process: bool | None = None
    ray_options: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        functools.update_wrapper(self, self.inner, updated=())
        needs = self.resource_request or ResourceRequest()
        owner = Owner(needs.num_cpus, needs.num_gpus or 0, self.concurrency)
        options = Options(self.return_dtype, is_batch=True, batch_size=self.batch_size)
        fn, method = self.inner, None
        if isinstance(fn, type):
            args, kwargs = self.init_args or ((), {})
            owner.build = functools.partial(fn, *args, **kwargs)
            fn, method = fn.__call__, "__call__"
        self._func: Func[..., Any] = Func(fn, options, owner, self.name, method)

    def _define(self, **arguments: Any) -> _engine.Recipe:
        if isinstance(self.inner, type) and self.init_args is None:
            try:
                inspect.signature(self.inner).bind()
            except TypeError:
                raise ValueError(f"{self.name} needs arguments: see with_init_args") from None
        return self._func._define(**arguments)

    def __call__(self, *args: Any, **kwargs: Any) -> Expression:
        instance = [None] * isinstance(self.inner, type)
        inspect.signature(self._func._fn).bind(*instance, *args, **kwargs)
        result = applied(self._define, args, kwargs)
        if result is None:
            raise ValueError(f"{self.name} needs at least one Expression argument")
        return result

    def override_options(
        self,
        *,
        num_cpus: float | None = _UNSET,
        num_gpus: float | None = _UNSET,
        memory_bytes: int | None = _UNSET,
        ray_options: dict[str, Any] | None = None,
        batch_size: int | None = _UNSET,
    ) -> UDF:
        """Return the function with the given options in place of its own."""
        asked: Any = {"num_cpus": num_cpus, "num_gpus": num_gpus, "memory_bytes": memory_bytes}
        changes = {name: value for name, value in asked.items() if value is not _UNSET}
        needs = dataclasses.replace(self.resource_request or ResourceRequest(), **changes)
        return dataclasses.replace(
            self,
            resource_request=needs,
            batch_size=self.batch_size if batch_size is _UNSET else batch_size,
            ray_options=self.ray_options if ray_options is None else ray_options,
        )

    def with_concurrency(self, concurrency: int) -> UDF:
        """Return the function with a bound on its workers."""
        return dataclasses.replace(self, concurrency=concurrency)

    def run_on_process(self, use_process: bool) -> UDF:
        """Return the function, which runs in a process in any case."""
        return dataclasses.replace(self, use_process=use_process)

    def with_init_args(self, *args: Any, **kwargs: Any) -> UDF:
        """Return the class with the arguments for its `__init__`."""
        if not isinstance(self.inner, type):
            raise ValueError(f"{self.name} is a function, and only a class takes init args")
        inspect.signature(self.inner).bind(*args, **kwargs)
        return dataclasses.replace(self, init_args=(args, kwargs))


def udf(
    *,
    return_dtype: DataTypeLike,
    num_cpus: float | None = None,
    num_gpus: float | None = None,
    memory_bytes: int | None = None,
    ray_options: dict[str, Any] | None = None,
    batch_size: int | None = None,
    concurrency: int | None = None,
    use_process: bool | None = None,
) -> Callable[[Any], UDF]:
    """Make a batch function of a function or a class, and attach it for SQL under its name.

    Deprecated, as it is in Daft: use `func.batch` or `cls`.
    """
    message = "@tailrace.udf is deprecated: use @tailrace.func.batch or @tailrace.cls"
    warnings.warn(message, DeprecationWarning, stacklevel=2)
    dtype, needs = DataType._infer(return_dtype), ResourceRequest(num_cpus, num_gpus, memory_bytes)

    def decorate(inner: Any) -> UDF:
        name = name_of(inner)
        made = UDF(
            inner, name, dtype, None, concurrency, needs, batch_size, use_process, ray_options
        )
        _catalog.attach_later(made, name.rpartition(".")[2])
        return made

    return decorate


def apply(column: Expression, func: Callable[..., Any], return_dtype: DataTypeLike) -> Expression:
    """Return the expression that calls a function with each value of a column."""
    return Func(func, Options(return_dtype), Owner())(column)  # type: ignore[no-any-return]
