"""One Ray cluster of three nodes, each with a CPU. One of them also declares a GPU."""

import os
from unittest import mock

import pytest
from nodes import NODES

import tailrace as tr
from bench import local_ray

# Before any test imports Ray. Go keeps its caches where they were.
os.environ.update(local_ray.SEALED, TAILRACE_FINE_TASKS="1", RAY_DATA_DISABLE_PROGRESS_BARS="1")
OUTSIDE = dict(os.environ)


@pytest.fixture(scope="session")
def cluster():
    with local_ray.cluster() as local:
        for name, options in NODES.items():
            local.add(name, **options)
        yield local
        tr.set_runner_native()


@pytest.fixture
def on_ray(cluster, tmp_path, monkeypatch):
    """Has queries run on the cluster, in a directory of their own."""
    monkeypatch.chdir(tmp_path)
    tr.set_runner_ray(cluster.address, noop_if_initialized=True)
    return cluster


@pytest.fixture
def alone(cluster):
    """The cluster, with none of this process's workers on it."""
    tr.set_runner_native()
    return cluster


@pytest.fixture
def building():
    """Gives a with block in which Go builds as it does outside the tests."""
    return mock.patch.dict(os.environ, OUTSIDE | {"CGO_ENABLED": "0"}, clear=True)
