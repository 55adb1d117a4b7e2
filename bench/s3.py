"""The suite that reads from a real S3 server on this machine, made as slow as a distant one."""

import dataclasses
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from bench.suites import ROOT, Query, tpch

DELAY = "30ms"  # Added to every request.


def queries(scale: str) -> list[Query]:
    """TPC-H's Q6, which has little to do but to fetch four columns."""
    return [dataclasses.replace(q, stage=in_bucket) for q in tpch(scale) if q.name == "q06"]


@contextmanager
def in_bucket(tables: dict[str, Path]) -> Iterator[dict[str, str]]:
    """Serve the tables, and point the engines at that server and at no other."""
    command = [str(ROOT / ".cache/bin/slows3"), str(ROOT / ".cache/seaweedfs/bin/weed"), DELAY]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdin and server.stdout
        environment = {k: v for k, v in os.environ.items() if not k.startswith("AWS_")}
        environment |= json.loads(server.stdout.readline())
        environment |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
        print(*tables.values(), sep="\n", file=server.stdin, flush=True)
        urls = {name: server.stdout.readline().strip() for name in tables}
        with mock.patch.dict(os.environ, environment, clear=True):
            yield urls
