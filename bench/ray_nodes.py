"""Importing this lets Ray's nodes start on a busy machine. The autoscaler takes its provider here.

A raylet gives its agents 15 seconds to write down their ports, and otherwise aborts. So the ports
are chosen and written down beforehand.
"""

from typing import Any

from ray import _raylet
from ray._private.node import Node
from ray.autoscaler._private.fake_multi_node.node_provider import FakeMultiNodeProvider

from bench.local_ray import free_port

__all__ = ["FakeMultiNodeProvider"]

_start_raylet = Node.start_raylet


def _start_with_ports(node: Any, *args: Any, **options: Any) -> None:
    for agent in "metrics_agent", "metrics_export", "dashboard_agent_listen", "runtime_env_agent":
        setattr(node._ray_params, f"{agent}_port", port := free_port())
        _raylet.persist_port(node.get_session_dir_path(), node._node_id, f"{agent}_port", port)
    _start_raylet(node, *args, **options)


Node.start_raylet = _start_with_ports
