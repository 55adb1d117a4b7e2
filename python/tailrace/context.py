"""Settings. They hold for the whole process, and none changes an answer."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence
from typing import Any, Self

from tailrace import _engine, _process

_MIB = 1 << 20

# Those that the engine has, under the same names.
_ENGINE_SETTINGS = (
    "threads",
    "memory_limit",
    "spill_dir",
    "spill_limit",
    "scaled_decode",
    "profiling",
)


@dataclasses.dataclass(frozen=True)
class _Config:
    def with_config_values(self, **values: Any) -> Self:
        """Return a copy with the values that are not None."""
        known = [field.name for field in dataclasses.fields(self)]
        if unknown := values.keys() - known:
            import difflib

            name = min(unknown)
            hint = "".join(
                f": did you mean {n}?" for n in difflib.get_close_matches(name, known, 1)
            )
            raise TypeError(f"there is no setting {name}{hint}")
        return dataclasses.replace(self, **{k: v for k, v in values.items() if v is not None})


@dataclasses.dataclass(frozen=True)
class ExecutionConfig(_Config):
    """How queries run. A size is a number of bytes, or text such as "4GiB"."""

    threads: int | None = None  # By default, one for each CPU.
    memory_limit: int | str | None = None  # By default, 80% of the machine's or the container's.
    spill_dir: str | os.PathLike[str] | None = None  # By default, the temporary directory.
    spill_limit: int | str | None = None
    scaled_decode: bool | None = None  # By default, an image that is only resized is decoded small.
    profiling: bool | None = None  # By default, queries record progress and metrics.

    num_preview_rows: int = 8
    parquet_target_filesize: int = 512 * _MIB
    parquet_target_row_group_size: int = 128 * _MIB
    csv_target_filesize: int = 512 * _MIB
    json_target_filesize: int = 512 * _MIB

    # The rest tune parts of Daft that have no counterpart here. They are kept, and have no effect.
    actor_udf_ready_timeout: int = 120
    broadcast_join_size_bytes_threshold: int = 10 * _MIB
    csv_inflation_factor: float = 0.5
    default_morsel_size: int = 131072
    dynamic_batching_strategy: str = "auto"
    enable_dynamic_batching: bool = False
    enable_multi_glob_path_tasks: bool = False
    enable_scan_task_split_and_merge: bool = False
    flight_shuffle_compression: str = "lz4"
    flight_shuffle_dirs: Sequence[str] = ()
    hash_join_partition_size_leniency: float = 0.5
    high_cardinality_aggregation_threshold: float = 0.8
    json_inflation_factor: float = 0.25
    maintain_order: bool = True
    max_sources_per_scan_task: int = 10
    min_cpu_per_task: float = 0.5
    native_parquet_writer: bool = True
    parquet_inflation_factor: float = 3.0
    parquet_split_row_groups_max_files: int = 10
    partial_aggregation_threshold: int = 10000
    pre_shuffle_merge_partition_threshold: int = 200
    pre_shuffle_merge_threshold: int = 1024 * _MIB
    read_sql_partition_size_bytes: int = 512 * _MIB
    sample_size_for_sort: int = 20
    scan_tasks_max_size_bytes: int = 384 * _MIB
    scan_tasks_min_size_bytes: int = 96 * _MIB
    scantask_max_parallel: int = 8
    shuffle_aggregation_default_partitions: int = 200
    shuffle_algorithm: str = "auto"
    text_inflation_factor: float = 1.0


@dataclasses.dataclass(frozen=True)
class PlanningConfig(_Config):
    """What a step of a plan takes when it is not told."""

    default_io_config: Any = None
    enable_strict_filter_pushdown: bool = False  # Has no effect.


class Context:
    """The settings that hold now."""

    daft_execution_config = ExecutionConfig()
    daft_planning_config = PlanningConfig()


@dataclasses.dataclass(frozen=True)
class Runner:
    """Where queries run."""

    name: str


_context = Context()
_runner = Runner("native")


def get_context() -> Context:
    """Return the settings."""
    return _context


def set_execution_config(config: ExecutionConfig | None = None, **settings: Any) -> Context:
    """Change the settings that `ExecutionConfig` lists, starting from config if it is given.

    A value that the engine refuses is an error, and leaves every setting as it was.
    """
    with _process.lock:
        old = _context.daft_execution_config
        new = (config or old).with_config_values(**settings)
        if new.spill_dir is not None:
            new = dataclasses.replace(new, spill_dir=os.path.abspath(new.spill_dir))  # noqa: PTH100
        try:
            _tell_engine(new)
        except ValueError:
            _tell_engine(old)
            raise
        _context.daft_execution_config = new
    return _context


def _tell_engine(config: ExecutionConfig) -> None:
    for name in _ENGINE_SETTINGS:
        value = None if getattr(config, name) is None else str(getattr(config, name))
        if value != _process.settings.get(name):
            _engine.call("set", name=name, value=value)
            _process.settings[name] = value


def set_planning_config(
    config: PlanningConfig | None = None,
    default_io_config: Any = None,
    enable_strict_filter_pushdown: bool | None = None,
) -> Context:
    """Change the defaults of later steps, starting from config if it is given."""
    _context.daft_planning_config = (config or _context.daft_planning_config).with_config_values(
        default_io_config=default_io_config,
        enable_strict_filter_pushdown=enable_strict_filter_pushdown,
    )
    return _context


@contextlib.contextmanager
def execution_config_ctx(**kwargs: Any) -> Iterator[None]:
    """Apply `set_execution_config` for the length of a with block."""
    before = _context.daft_execution_config
    set_execution_config(**kwargs)
    try:
        yield
    finally:
        set_execution_config(before)


@contextlib.contextmanager
def planning_config_ctx(**kwargs: Any) -> Iterator[None]:
    """Apply `set_planning_config` for the length of a with block."""
    before = _context.daft_planning_config
    set_planning_config(**kwargs)
    try:
        yield
    finally:
        set_planning_config(before)


def set_runner_native(num_threads: int | None = None) -> Runner:
    """Run queries on this machine, as is the default, with so many threads."""
    from tailrace import _ray

    set_execution_config(threads=num_threads)
    _ray.leave()
    return _runner


def get_or_create_runner() -> Runner:
    """Return where queries run."""
    return _runner


def get_or_infer_runner_type() -> str:
    """Return the runner's name."""
    return _runner.name
