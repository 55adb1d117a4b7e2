"""Queries on a Ray cluster, and rows to and from Ray Data. Go's package ray has the design."""

from __future__ import annotations

import base64
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tailrace import _engine, _process, context
from tailrace._lazy import pa

if TYPE_CHECKING:
    from tailrace._results import Results
    from tailrace.dataframe import DataFrame

_BLOCK_BYTES = 128 << 20  # Ray Data's own target.
_NEVER = 10**9  # Seconds.

_request: dict[str, Any] | None = None  # While queries are to run on Ray.
_joined: _process.Engine | None = None
_head = ""


def set_runner_ray(
    address: str | None = None,
    noop_if_initialized: bool = False,
    force_client_mode: bool = False,
    *,
    downscale_enabled: bool | None = None,
    downscale_idle_seconds: int | None = None,
    min_survivor_workers: int | None = None,
    pending_release_exclude_seconds: int | None = None,
    worker_startup_timeout: int | None = None,
    tls: bool = False,
    failed_tasks: str | os.PathLike[str] | None = None,
) -> context.Runner:
    """Run queries on the Ray cluster at address: its head's "HOST:PORT", or "auto".

    With no address, it is the cluster of `ray.init`, or this machine's, or else a new local one.
    With noop_if_initialized, queries that run on a cluster already stay there.

    Where the autoscaler could remove a node, its worker stops after downscale_idle_seconds (60),
    unless only min_survivor_workers (1) are left. pending_release_exclude_seconds has no effect.
    tls encrypts what passes between nodes. A failed task is saved in the directory failed_tasks.
    """
    global _request, _joined
    if force_client_mode:
        raise ValueError(
            "Ray's client mode is of no use, as workers must reach the driver:"
            " run on one of the cluster's nodes, as `ray job submit` does"
        )
    numbers = {
        "downscale_idle_seconds": downscale_idle_seconds,
        "min_survivor_workers": min_survivor_workers,
        "pending_release_exclude_seconds": pending_release_exclude_seconds,
        "worker_startup_timeout": worker_startup_timeout,
    }
    for name, number in numbers.items():
        if number is not None and not 0 <= number <= _NEVER:
            raise ValueError(f"{name} must be from 0 to {_NEVER}, but is {number}")
    if _request and noop_if_initialized:
        return context.get_or_create_runner()
    idle = 0 if downscale_idle_seconds is None else max(downscale_idle_seconds, 0.001)
    request = {
        "address": address or "",
        "tls": tls,
        "failedTasks": os.path.abspath(failed_tasks) if failed_tasks else "",  # noqa: PTH100
        "startupSeconds": worker_startup_timeout or 0,
        "idleSeconds": _NEVER if downscale_enabled is False else idle,
        "survivors": 1 if min_survivor_workers is None else min_survivor_workers,
    }
    ray = sys.modules.get("ray")
    if ray and ray.is_initialized():
        own = ray.get_runtime_context()
        if address in (None, "auto", own.gcs_address):
            request |= {"address": own.gcs_address, "runtimeEnv": dict(own.runtime_env)}
    with _process.lock:
        leave()
        _join(request)
        _request, context._runner = request, context.Runner("ray")
        if _rejoin not in _engine.BEFORE:
            _engine.BEFORE.append(_rejoin)
    return context.get_or_create_runner()


def _join(request: dict[str, Any]) -> None:
    global _joined, _head
    env = [base64.b64encode(os.fsencode(f"{k}={v}")).decode() for k, v in os.environ.items()]
    _head = _engine.call("ray_join", python=sys.executable, env=env, **request)
    _joined = _process.current


def _rejoin(call: str) -> None:
    """Have an engine that takes a dead one's place use the cluster too."""
    if _request and not call.startswith(("ray_", "python_")):
        with _process.lock:
            if _request and _joined is not _process.engine():
                _join(_request)


def leave() -> None:
    """Run queries on this machine again."""
    global _request
    with _process.lock:
        if _request:
            _request, context._runner = None, context.Runner("native")
            _engine.call("ray_leave")


def to_dataset(rows: Results) -> Any:
    """Put a plan's rows in Ray's object store, a block at a time."""
    import ray.data

    if _request and not ray.is_initialized():
        ray.init(_head)

    def blocks() -> Iterator[pa.Table]:
        schema, batches, size, given = rows._schema.to_pyarrow_schema(), [], 0, False
        for batch in rows.to_arrow_iter():
            batches.append(batch)
            if (size := size + batch.nbytes) >= _BLOCK_BYTES:
                yield pa.Table.from_batches(batches, schema)
                batches, size, given = [], 0, True
        if batches or not given:
            yield pa.Table.from_batches(batches, schema)

    return ray.data.from_arrow_refs([ray.put(_for_ray(block)) for block in blocks()])


def _for_ray(block: pa.Table) -> pa.Table:
    """Make tensors and images Ray's own tensors, which its users get as NumPy's arrays."""
    import numpy as np
    from ray.data.extensions import ArrowTensorArray

    from tailrace.partition import Partition
    from tailrace.schema import Schema

    columns = Partition(block, Schema.from_pyarrow_schema(block.schema)).columns()
    for place, column in enumerate(columns):
        kind = column.datatype()
        arrays = kind.is_tensor() or kind.is_fixed_shape_tensor()
        arrays = arrays or kind.is_image() or kind.is_fixed_shape_image()
        if arrays and len(block) and not block.column(place).null_count:
            values = [np.asarray(value) for value in column.to_pylist()]
            block = block.set_column(place, column.name(), ArrowTensorArray.from_numpy(values))
    return block


def from_ray_dataset(ds: Any) -> DataFrame:
    """Make a DataFrame of a Ray Dataset's rows. The engine takes a copy, which it can spill."""
    import ray

    from tailrace import convert

    if not isinstance(ds, ray.data.Dataset):
        raise TypeError(f"expected a Ray Dataset, but got {type(ds).__name__}")
    blocks = ds.materialize().to_arrow_refs()
    # A block infers its own types, and so may lack a column or have only NULLs in it.
    schemas = [_of_ray(ray.get(block)).schema for block in blocks]
    if not any(schemas):
        raise ValueError("the Dataset has no rows, and so no columns")
    schema = pa.unify_schemas(schemas, promote_options="permissive")

    def widened(table: pa.Table) -> pa.Table:
        have = table.schema.names
        columns = [table[f.name] if f.name in have else pa.nulls(len(table)) for f in schema]
        return pa.table(columns, schema.names).cast(schema)

    return convert.from_arrow(widened(_of_ray(ray.get(block))) for block in blocks)


def _of_ray(block: pa.Table) -> pa.Table:
    """Replace Ray's tensors and Python objects with ours."""
    from tailrace import convert

    def column(array: pa.ChunkedArray) -> Any:
        if not getattr(array.type, "extension_name", "").startswith("ray.data."):
            return array
        return [value for chunk in array.chunks for value in chunk.to_numpy(zero_copy_only=False)]

    return convert._table({name: column(block[name]) for name in block.schema.names})
