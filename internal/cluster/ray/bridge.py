"""Does in Ray what the engine says, and tells it what happens there. bridge.go has the messages.

The engine hands this text to a Python that has Ray. It imports nothing of Tailrace's, and Ray
sends the nodes what they need of it by value.
"""

from __future__ import annotations

import collections
import contextlib
import hashlib
import json
import os
import platform
import queue
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.5  # Between looks at the list of nodes.
DIAL_SECONDS = 10
EXIT_SECONDS = 5  # For an engine to clean up in.
KEPT_ENGINES = 4  # Builds in a node's cache.
LAST_LINES = 20  # Of an engine's output, to explain its death.
GREETING = b"tailrace worker: "
HEAD = "node:__internal_head__"
GO_NAMES = {"win32": "windows", "x86_64": "amd64", "aarch64": "arm64"}


class Supervisor:
    """The actor that runs a node's engine, which ends when its input does and so with the actor."""

    def prepare(self, digest: str, built_for: str) -> bool:
        """Tell whether the node has the executable already."""
        here = "/".join(GO_NAMES.get(n, n) for n in (sys.platform, platform.machine().lower()))
        if here != built_for:
            raise OSError(f"it is {here}, but the driver's executable is for {built_for}")
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tailrace/engines")
        cache.mkdir(0o700, parents=True, exist_ok=True)
        if os.name == "posix" and (cache.stat().st_uid != os.getuid() or cache.stat().st_mode & 63):
            raise OSError(f"{cache} is open to other users: remove it, or set XDG_CACHE_HOME")
        self.executable = cache / f"{digest}{'.exe' * (os.name == 'nt')}"
        try:
            os.utime(self.executable)
            return hashlib.sha256(self.executable.read_bytes()).hexdigest() == digest
        except FileNotFoundError:
            return False

    def install(self, program: bytes) -> None:
        """Put the executable in the cache, in place of those longest unused."""
        cache = self.executable.parent
        with tempfile.NamedTemporaryFile(dir=cache, delete=False) as file:
            file.write(program)
        Path(file.name).chmod(0o700)
        Path(file.name).replace(self.executable)
        with contextlib.suppress(OSError):  # Another job is tidying too.
            builds = sorted(cache.glob("?" * 64 + "*"), key=lambda path: -path.stat().st_mtime)
            for old in builds[KEPT_ENGINES:]:
                old.unlink()

    def start(self, assignment: dict[str, Any]) -> Any:
        """Start the engine, and return its greeting."""
        env = {**os.environ, "TAILRACE_RAY_WORKER": "1"}
        if env.get("OMP_NUM_THREADS") == "1":  # Ray's choice for an actor with no CPUs.
            del env["OMP_NUM_THREADS"]
        if gpus := int(assignment["GPUs"]):
            visible = filter(None, env.get("CUDA_VISIBLE_DEVICES", "").split(","))
            env["CUDA_VISIBLE_DEVICES"] = ",".join([*visible][:gpus] or map(str, range(gpus)))
        self.said: collections.deque[str] = collections.deque(maxlen=LAST_LINES)
        self.engine = subprocess.Popen(
            [self.executable],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert self.engine.stdin and self.engine.stdout
        with contextlib.suppress(BrokenPipeError):  # Its output says why.
            python = {"Python": sys.executable, "Path": sys.path}
            self.engine.stdin.write(json.dumps(assignment | python).encode() + b"\n")
            self.engine.stdin.flush()
        for line in self.engine.stdout:
            if greeting := line.partition(GREETING)[2]:
                return json.loads(greeting)
            self._log(line)
        raise OSError(self.wait())

    def wait(self) -> str:
        """Return how the engine ended, once it has."""
        assert self.engine.stdout
        reader = threading.Thread(target=list, args=[map(self._log, self.engine.stdout)])
        reader.daemon = True  # The engine's children may hold the pipe.
        reader.start()
        status = self.engine.wait()
        reader.join(1)
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return f"its engine {how}\n{''.join(self.said)}".strip()

    def stop(self) -> None:
        """End the engine, in its own way if that is quick."""
        assert self.engine.stdin
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self.engine.stdin.close()
            self.engine.wait(EXIT_SECONDS)
        self.engine.kill()

    def _log(self, line: bytes) -> None:
        self.said.append(text := line.decode(errors="replace"))
        print(text, end="", file=sys.stderr, flush=True)


def autoscaling() -> dict[str, Any]:
    """On the head, return the nodes that the autoscaler may have. Ray has no call for this."""
    import yaml

    config: dict[str, Any] = {}
    launched = Path("~/ray_bootstrap_config.yaml").expanduser()
    namespace = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
    if launched.exists():
        config = yaml.safe_load(launched.read_text())
    elif "RAY_CLUSTER_NAME" in os.environ:
        with contextlib.suppress(OSError):  # Without autoscaling, the head may not read this.
            from ray.autoscaler._private.kuberay.autoscaling_config import AutoscalingConfigProducer

            name = os.environ["RAY_CLUSTER_NAME"]
            produce = AutoscalingConfigProducer(name, namespace.read_text())
            spec = produce.kubernetes_api_client.get(f"rayclusters/{name}")["spec"]
            config = produce() if spec.get("enableInTreeAutoscaling") else {}
    most = config.get("max_workers", 0)
    groups = [
        {"Name": name, "Most": group.get("max_workers", most), **shape(group.get("resources", {}))}
        for name, group in config.get("available_node_types", {}).items()
        if name != config.get("head_node_type")
    ]
    return {"Groups": groups, "Most": most}


def shape(resources: dict[str, float]) -> dict[str, float]:
    return {"CPUs": resources.get("CPU", 0), "GPUs": resources.get("GPU", 0)}


def describe(node: dict[str, Any]) -> dict[str, Any]:
    return {
        "ID": node["NodeID"],
        "Host": node["NodeManagerAddress"],
        "Group": node.get("Labels", {}).get("ray.io/node-group", ""),
        "Head": HEAD in node["Resources"],
        "Memory": int(node["Resources"].get("memory", 0)),
        **shape(node["Resources"]),
    }


class Bridge:
    """Ray's driver. A thread sees each run of a worker from start to end."""

    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # Ray prints.
        self._job = json.loads(sys.stdin.readline())
        self._orders: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._actors: dict[str, Any] = {}
        self._up: set[str] = set()
        self._program: Any = None  # In Ray's object store, only while workers start.
        self._requested = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in sys.stdin:
            self._orders.put(json.loads(line))
        self._orders.put(None)
        time.sleep(3 * EXIT_SECONDS)
        os._exit(1)  # Ray is stuck, as when its head has gone.

    def say(self, **event: Any) -> None:
        with self._lock, contextlib.suppress(OSError):  # The reader sees to the exit.
            print(json.dumps(event), file=self._output, flush=True)

    def serve(self) -> None:
        # A build may replace the file while the driver runs.
        self._executable = Path(self._job["Executable"]).read_bytes()
        self._digest = hashlib.sha256(self._executable).hexdigest()
        connect(self._job["Address"])
        import ray

        try:
            self._follow()
        finally:
            self._request({"CPUs": 0, "GPUs": 0})
            stops = [self._stop(run) for run in list(self._actors)]
            if stops := [stop for stop in stops if stop]:
                ray.wait(stops, num_returns=len(stops), timeout=EXIT_SECONDS + 1)
            ray.shutdown()

    def _follow(self) -> None:
        import ray

        supervisor = ray.remote(num_cpus=0, max_concurrency=2)(Supervisor)
        on_head = ray.remote(num_cpus=0, resources={HEAD: 0.001})(autoscaling)
        cluster = {
            "Address": ray.get_runtime_context().gcs_address,
            "Host": ray.util.get_node_ip_address(),
            "Autoscaling": ray.get(on_head.remote()),
        }
        while True:
            nodes = [describe(node) for node in ray.nodes() if node["Alive"]]
            nodes.sort(key=lambda node: node["ID"])
            if nodes != cluster.get("Machines"):
                cluster["Machines"] = nodes
                self.say(Cluster=cluster)
            if self._up.issuperset(list(self._actors)):
                self._program = None
            with contextlib.suppress(queue.Empty):
                order = self._orders.get(timeout=POLL_SECONDS)
                if order is None:
                    return
                if "Start" in order:
                    self._start(supervisor, order["Start"], order["On"], order["Assignment"])
                elif "Stop" in order:
                    self._stop(order["Stop"])
                else:
                    self._request(order["Request"])

    def _start(self, supervisor: Any, run: str, node: str, assignment: dict[str, Any]) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        self._actors[run] = supervisor.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
            runtime_env=self._job["RuntimeEnv"],
        ).remote()
        threading.Thread(target=self._watch, args=[run, assignment], daemon=True).start()

    def _watch(self, run: str, assignment: dict[str, Any]) -> None:
        import ray

        actor, hopeless = self._actors[run], False
        try:
            if not ray.get(actor.prepare.remote(self._digest, self._job["Platform"])):
                with self._lock:
                    program = self._program = self._program or ray.put(self._executable)
                ray.get(actor.install.remote(program))
                del program
            greeting = ray.get(actor.start.remote(assignment))
            self._up.add(run)
            self.say(Run=run, Up=greeting)
            why = ray.get(actor.wait.remote())
        except ray.exceptions.RayTaskError as error:
            why, hopeless = str(error.cause), True
        except Exception as error:
            why, hopeless = str(error), isinstance(error, ray.exceptions.RuntimeEnvSetupError)
        self.say(Run=run, Down=why, Hopeless=hopeless)
        del self._actors[run]  # Ray ends an actor that has no handle.
        self._up.discard(run)

    def _stop(self, run: str) -> Any:
        import ray

        if actor := self._actors.get(run):
            return actor.stop.remote() if run in self._up else ray.kill(actor)

    def _request(self, size: dict[str, int]) -> None:
        from ray.autoscaler.sdk import request_resources

        # A cluster has one request, which may be another job's: only our own is withdrawn.
        if self._requested or any(size.values()):
            request_resources(size["CPUs"], [{"GPU": 1}] * size["GPUs"])
            self._requested = any(size.values())


def connect(address: str) -> None:
    """Join the cluster. Ray alone would try for minutes to reach one that is not there."""
    if address in ("", "auto"):
        address = os.environ.get("RAY_ADDRESS") or address
    if address not in ("", "auto", "local"):
        if "://" in address:
            raise ValueError(
                "the driver must run on one of the cluster's nodes, so give the head's HOST:PORT"
                " or auto, and not a URL; from elsewhere, use `ray job submit`"
            )
        head = urllib.parse.urlsplit(f"//{address}")
        if not head.hostname or not head.port:
            raise ValueError("give the head's HOST:PORT, or auto")
        socket.create_connection((head.hostname, head.port), DIAL_SECONDS).close()
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "3")
    try:
        import ray
    except ImportError as error:
        raise ImportError(
            f"{sys.executable} cannot import Ray ({error}): install it with"
            " `pip install 'ray[default]'`, or set TAILRACE_PYTHON to a Python that has it"
        ) from None
    ray.init(address or None, log_to_driver=False)


if __name__ == "__main__":
    bridge = Bridge()
    try:
        bridge.serve()
    except Exception as failure:
        bridge.say(Failed=str(failure) or repr(failure))
    os._exit(0)  # A thread still holds the input, which an orderly exit would wait for.
