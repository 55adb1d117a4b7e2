"""What the decorators make: functions and instances that turn calls into expressions."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import io
import marshal
import operator
import os
import typing
from collections import abc
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, ParamSpec, TypeAlias, TypeVar

from tailrace import _engine
from tailrace._node import Node
from tailrace.datatype import DataType
from tailrace.expression import Expression
from tailrace.udf import _setting
from tailrace.udf._call import Call, Column

if TYPE_CHECKING:
    from tailrace.datatype import DataTypeLike

P = ParamSpec("P")
T = TypeVar("T")
Policy: TypeAlias = Literal["raise", "log", "ignore"]
Path: TypeAlias = str | os.PathLike[str]

MARK = "_tailrace_options"  # The attribute of a method that has its Options.
_MOST_CONCURRENCY = 4096  # More than a service would take from one client.
_ITERATORS = (abc.Iterator, abc.Iterable, abc.Generator, abc.AsyncIterator, abc.AsyncGenerator)


def _check_count(name: str, count: int | None, least: int, most: int = 2**31 - 1) -> None:
    if count is not None and not least <= operator.index(count) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, but is {count}")


def pickled(value: object, name: str) -> bytes:
    """Return what a worker needs to make the value again."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            if inspect.iscode(value):  # cloudpickle would drop its file, which tracebacks need.
                return marshal.loads, (marshal.dumps(value),)
            return super().reducer_override(value)

    try:
        Pickler(file := io.BytesIO()).dump(value)
        return file.getvalue()
    except Exception as error:
        raise ValueError(
            f"{name} must be serializable to reach its workers, but {error}: make such things in"
            " the function, or in the __init__ of a @tailrace.cls"
        ) from error


@dataclass(frozen=True)
class Options:
    """How one function or method is called."""

    return_dtype: DataTypeLike | None = None
    unnest: bool = False
    is_batch: bool = False
    batch_size: int | None = None
    max_retries: int | None = None
    on_error: Policy | None = None
    rejects: Path | None = None

    def __post_init__(self) -> None:
        _check_count("batch_size", self.batch_size, 1)
        _check_count("max_retries", self.max_retries, 0)
        if self.on_error not in (None, "raise", "log", "ignore"):
            raise ValueError(f"on_error must be 'raise', 'log' or 'ignore', not {self.on_error!r}")
        if self.rejects is not None and (self.on_error == "raise" or not os.fspath(self.rejects)):
            raise ValueError("rejects takes the path of a file, and an on_error other than 'raise'")

    def over(self, defaults: Options) -> Options:
        """Return a method's options, with those of its class where it has none."""
        unset = [name for name, value in vars(self).items() if value is None]
        if self.on_error == "raise":
            unset.remove("rejects")
        return dataclasses.replace(self, **{name: getattr(defaults, name) for name in unset})


class Held(_engine.Recipe):
    """A function in the engine. Any process that has one, even from a pickle, can run it."""

    def __init__(self, code: bytes, definition: dict[str, Any]) -> None:
        _setting.follow()
        super().__init__("python_function", code, definition)

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, self._recipe[1:]


@dataclass
class Owner:
    """What the calls of one function, or of one instance's methods, have in common."""

    cpus: float | None = None
    gpus: float = 0
    concurrency: int | None = None
    build: Callable[[], Any] | None = None  # Makes the instance.

    def __post_init__(self) -> None:
        _check_count("max_concurrency", self.concurrency, 1, _MOST_CONCURRENCY)
        if not 0 <= (self.cpus or 0) <= _MOST_CONCURRENCY:
            raise ValueError(f"cpus must be from 0 to {_MOST_CONCURRENCY}, but is {self.cpus}")
        if not (self.gpus == 0 or 1e-3 <= self.gpus <= 1 or self.gpus in range(_MOST_CONCURRENCY)):
            raise ValueError(f"gpus must be a whole number or a share of one, but is {self.gpus}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Owner, (self.cpus, self.gpus, self.concurrency, self.build)

    @functools.cached_property
    def instance(self) -> Any:
        """The instance in this process, for calls without expressions."""
        return self.build and self.build()

    @functools.cached_property
    def _held(self) -> _engine.Recipe:
        needs = {"cpus": self.cpus, "gpus": self.gpus, "concurrency": self.concurrency}
        code = pickled(self.build, "a class, with its arguments,") if self.build else b""
        return _engine.Recipe("python_owner", code, needs)

    @functools.cached_property
    def _digest(self) -> str:
        from tailrace.udf._digest import digest

        return digest(self.build)

    def define(self, call: Call, kind: str, batch_size: int | None = None) -> _engine.Recipe:
        """Return the function that the engine is to hold for a call."""
        from tailrace.udf._digest import digest

        definition = {
            "owner": self._held,
            "name": call.name,
            "digest": digest(self._digest, call),
            "kind": kind,
            "async": call.is_async,
            "result": call.dtype._to_text(),
            "state": call.state and call.state._to_text(),
            "batchSize": batch_size,
            "retries": call.retries,
            "nulls": call.on_error != "raise",
            "rejects": call.rejects,
        }
        return Held(pickled(call, call.name), definition)


def applied(
    define: Callable[..., _engine.Recipe], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Expression | None:
    """Return the expression for a call, or None if no argument is one."""
    columns: list[Expression] = []

    def place(value: Any) -> Any:
        if not isinstance(value, Expression):
            return value
        columns.append(value)
        return Column(len(columns) - 1, value._name or "element()")

    args, kwargs = tuple(map(place, args)), {key: place(value) for key, value in kwargs.items()}
    if not columns:
        return None
    held = define(args=args, kwargs=kwargs)
    return Expression(Node("apply", held=held, args=[c._node for c in columns]), columns[0]._name)


def name_of(target: Any) -> str:
    """Return what plans and errors call a function or a class."""
    name: str = getattr(target, "__qualname__", type(target).__name__)
    return name.rpartition("<locals>.")[2]


class Func(Generic[P, T]):
    """A function that gives an Expression when called with any, and otherwise runs at once."""

    def __init__(
        self,
        fn: Callable[..., T],
        options: Options,
        owner: Owner,
        name: str | None = None,
        method: str | None = None,
    ) -> None:
        if not callable(fn):
            raise TypeError(f"expected a function, but got {type(fn).__name__}")
        functools.update_wrapper(self, fn, updated=())
        self._fn, self._options, self._owner, self._method = fn, options, owner, method
        self.name = name or name_of(fn)
        body: Any = fn.func if isinstance(fn, functools.partial) else fn
        body = body if inspect.isroutine(body) else type(body).__call__
        yields_later = inspect.isasyncgenfunction(body)
        self.is_async = yields_later or inspect.iscoroutinefunction(body)
        self.is_generator = yields_later or inspect.isgeneratorfunction(body)
        if options.is_batch and self.is_generator:
            raise ValueError(f"{self.name} takes batches, so it cannot be a generator")
        given = options.return_dtype
        self.return_dtype = DataType._infer(self._hint(body) if given is None else given)
        if options.unnest and not self.return_dtype.is_struct():
            raise ValueError(f"unnest needs a struct, but {self.name} returns {self.return_dtype}")

    def _hint(self, body: Any) -> Any:
        hints = getattr(body, "__annotations__", {})
        if self._options.is_batch or "return" not in hints:
            remedy = "" if self._options.is_batch else "a return type hint or "
            raise ValueError(f"{self.name} needs {remedy}the `return_dtype` argument")

        def only() -> None:
            """Stands for the function, whose other hints may name what is not imported."""

        only.__annotations__ = {"return": hints["return"]}
        names = getattr(inspect.unwrap(body), "__globals__", {})
        hint = typing.get_type_hints(only, names)["return"]
        if not self.is_generator:
            return hint
        if typing.get_origin(hint) not in _ITERATORS or not typing.get_args(hint):
            raise TypeError(f"{self.name} is a generator, so its hint must be like Iterator[int]")
        return typing.get_args(hint)[0]

    def _define(self, **arguments: Any) -> _engine.Recipe:
        options = self._options
        call = Call(
            self.name,
            self._method or self._fn,
            DataType.list(self.return_dtype) if self.is_generator else self.return_dtype,
            is_async=self.is_async,
            is_generator=self.is_generator,
            retries=options.max_retries or 0,
            on_error=options.on_error or ("ignore" if options.rejects else "raise"),
            rejects=os.fspath(options.rejects or ""),
            **arguments,
        )
        kind = "batches" if options.is_batch else "rows"
        return self._owner.define(call, kind, options.batch_size)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        result = applied(self._define, args, kwargs)
        if result is None:
            fn = getattr(self._owner.instance, self._method) if self._method else self._fn
            return fn(*args, **kwargs)
        if self.is_generator:
            result = result.explode()
        return result.unnest() if self._options.unnest else result

    def with_concurrency(self, max_concurrency: int) -> Func[P, T]:
        """Return the function with another bound on its workers, or on its waiting calls."""
        owner = dataclasses.replace(self._owner, concurrency=max_concurrency)
        return Func(self._fn, self._options, owner, self.name, self._method)

    def with_ray_options(self, **ray_options: Any) -> Func[P, T]:
        """Return the function, as these options have no effect on one machine."""
        return self


class Instance:
    """Stands for an instance of a user's class. Its attributes are the methods, each as a Func."""

    _decorated: ClassVar[tuple[type, Options, Owner, str | None]]

    @staticmethod
    def subclass(inner: type, defaults: Options, needs: Owner, name: str | None) -> type:
        """Return the class that stands for inner."""
        if not isinstance(inner, type):
            raise TypeError(f"expected a class, but got {type(inner).__name__}")
        shown = {key: getattr(inner, key) for key in ("__module__", "__qualname__", "__doc__")}
        decorated = inner, defaults, needs, name
        return type(inner.__name__, (Instance,), {**shown, "_decorated": decorated})

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        inner, _, needs, _ = self._decorated
        self._owner = dataclasses.replace(needs, build=functools.partial(inner, *args, **kwargs))

    def __getattr__(self, name: str) -> Func[..., Any]:
        inner, defaults, _, shown = self._decorated
        method = inspect.getattr_static(inner, name, None)
        if not inspect.isfunction(method) or (name.startswith("__") and name != "__call__"):
            raise AttributeError(f"{inner.__name__} has no method {name}, and only those are here")
        options = getattr(method, MARK, Options()).over(defaults)
        shown = shown or f"{inner.__name__}.{name}".removesuffix(".__call__")
        return Func(method, options, self._owner, shown, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__getattr__("__call__")(*args, **kwargs)
