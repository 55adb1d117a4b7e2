"""Ray clusters on this machine that reach nothing outside it, for the benchmark and the tests."""

import contextlib
import json
import os
import secrets
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

NAME = "LOCAL_RAY_NODE"  # In the environment of all that runs on a node.

# Ray reads some of these as it is imported.
SEALED = {
    # Else it takes 127.0.0.1 to mean the address from which it would reach 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # With statistics off it still posts a report that says so. This is no URL that it can open.
    "RAY_USAGE_STATS_REPORT_URL": "nowhere",
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "DAFT_ANALYTICS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
    # Several nodes share the machine's memory, and Ray would kill workers for other programs' use.
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_enable_worker_prestart": "0",
    # A busy machine is not to pass for a dead one.
    "RAY_worker_niceness": "0",
    "RAY_raylet_start_wait_time_s": "300",
    "RAY_agent_register_timeout_ms": "300000",
    "RAY_worker_register_timeout_seconds": "300",
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "300",
}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def family(pids: list[int]) -> list[psutil.Process]:
    found = []
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process := psutil.Process(pid), *process.children(recursive=True)]
    return found


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


class LocalRay:
    """A running cluster. Its first node is the head."""

    def __init__(self, home: Path) -> None:
        from ray.cluster_utils import Cluster

        import bench.ray_nodes  # noqa: F401

        self.home, self._cluster = home, Cluster()
        self.nodes: dict[str, Any] = {}

    @property
    def address(self) -> str:
        return str(self._cluster.address)

    def add(self, name: str, env: dict[str, str] | None = None, **options: Any) -> None:
        """Start a node, with the options of `ray start`."""
        defaults = {"include_dashboard": False}
        self.nodes[name] = self._cluster.add_node(
            node_ip_address="127.0.0.1", env_vars={NAME: name, **(env or {})}, **defaults | options
        )

    def processes(self, name: str) -> list[psutil.Process]:
        """Return all that runs on a node."""
        return family([process.pid for _, process in self.nodes[name].live_processes()])

    def last_words(self, name: str) -> str | None:
        """Return the end of the nodes' error logs, if this one's raylet has exited."""
        if any(kind == "raylet" for kind, _ in self.nodes[name].live_processes()):
            return None
        logs = Path(self.nodes[name].get_logs_dir_path())
        return "".join(log.read_text(errors="replace")[-1000:] for log in logs.glob("raylet*.err"))

    def remove(self, name: str) -> None:
        """End a node as a power cut would. Ray alone leaves its actors running for a while."""
        kill(self.processes(name))
        self._cluster.remove_node(self.nodes.pop(name), allow_graceful=False)


@contextlib.contextmanager
def cluster(config: dict[str, Any] | None = None) -> Iterator[LocalRay]:
    """Give a cluster that has no nodes yet. Meanwhile this process has the nodes' environment."""
    # Sockets go under it, and their paths must be short.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file, the head asks the clouds' metadata addresses where it is running.
        Path(home, "ray_bootstrap_config.yaml").write_text(json.dumps(config or {"max_workers": 0}))
        own = {"HOME": home, "RAY_TMPDIR": home, "XDG_CACHE_HOME": f"{home}/.cache"}
        with mock.patch.dict(os.environ, SEALED | own, TAILRACE_PYTHON=sys.executable):
            from ray._private import ray_constants

            assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before it was sealed"
            local = LocalRay(Path(home))
            try:
                yield local
            finally:
                for name in reversed(list(local.nodes)):
                    local.remove(name)


@contextlib.contextmanager
def autoscaling(groups: dict[str, tuple[dict[str, int], int]]) -> Iterator[LocalRay]:
    """Give a head with no CPUs, whose autoscaler may add so many nodes with each group's resources.

    It has the autoscaler and the provider of Ray's `AutoscalingCluster`. That class itself needs a
    file that Ray's wheel lacks, and begins by killing every Ray process on the machine.
    """
    head, port = "f" * 51 + "00000", free_port()
    kinds = {
        name: {"resources": resources | {"object_store_memory": 150 << 20}, "max_workers": most}
        for name, (resources, most) in {"ray.head.default": ({"CPU": 0}, 0), **groups}.items()
    }
    commands = ["initialization", "setup", "head_setup", "worker_setup"]
    commands += ["head_start_ray", "worker_start_ray"]
    config = {
        "cluster_name": "local",
        "max_workers": sum(most for _, most in groups.values()),
        "idle_timeout_minutes": 0.1,
        **{key: {} for key in ("auth", "docker", "file_mounts")},
        **{f"{kind}_commands": [] for kind in commands},
        "cluster_synced_files": [],
        "head_node_type": "ray.head.default",
        "available_node_types": {name: {"node_config": {}, **kind} for name, kind in kinds.items()},
        "provider": {
            "type": "external",
            "module": "bench.ray_nodes.FakeMultiNodeProvider",
            "gcs_address": f"127.0.0.1:{port}",
            "head_node_id": head,
            "launch_multiple": True,
            "use_node_id_as_ip": True,
            "disable_node_updaters": True,
            "disable_launch_config_check": True,
        },
    }
    env = {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "RAY_FAKE_CLUSTER": "1",
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "RAY_enable_autoscaler_v2": "1",
    }
    with cluster(config) as local:
        with mock.patch.dict(os.environ, env):
            local.add(
                "head",
                {"RAY_OVERRIDE_NODE_ID_FOR_TESTING": head, "RAY_CLOUD_INSTANCE_ID": head},
                num_cpus=0,
                gcs_server_port=port,
                autoscaling_config=str(local.home / "ray_bootstrap_config.yaml"),
            )
        yield local
