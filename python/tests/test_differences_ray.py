"""What set_runner_ray refuses. None of it needs Ray; python/tests/cluster has what does."""

import socket

import pytest

import tailrace as tr
from tailrace.exceptions import TailraceError

NAMES = ["set_runner_ray"]


@pytest.fixture(autouse=True)
def _stays_native(tmp_path, monkeypatch):
    (tmp_path / "ray.py").write_text("raise ImportError('no such thing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    yield
    assert tr.get_or_infer_runner_type() == "native"
    assert tr.range(3).count_rows() == 3


def test_client_mode_is_refused():
    with pytest.raises(ValueError, match="ray job submit"):
        tr.set_runner_ray(force_client_mode=True)
    with pytest.raises(TailraceError, match="ray job submit"):
        tr.set_runner_ray("ray://127.0.0.1:10001")


def test_a_python_without_ray():
    with pytest.raises(TailraceError, match=r"cannot import Ray \(no such thing\).*pip install"):
        tr.set_runner_ray("auto")


def test_an_unreachable_cluster():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(TailraceError, match=f'Ray cluster at "{address}".*refused'):
            tr.set_runner_ray(address)


def test_bad_arguments():
    with pytest.raises(TailraceError, match="HOST:PORT"):
        tr.set_runner_ray("head")
    with pytest.raises(ValueError, match="min_survivor_workers"):
        tr.set_runner_ray(min_survivor_workers=-1)
