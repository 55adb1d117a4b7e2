"""Runs Python programs in processes of their own, and watches their engines."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil

from tailrace import _engine

# A shell has its background jobs ignore Ctrl-C, and the tests of that would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

PRELUDE = """
import os, signal, sys, time
import tailrace as tr
from tailrace import _process
from programs import *
"""

ENDLESS = "SELECT * FROM range(1000000000000000) t(n)"
NEVER_DONE = "SELECT sum(n % 7) AS s FROM range(1000000000000000) t(n)"


@contextlib.contextmanager
def started(program, **environment):
    paths = os.pathsep.join(map(str, [Path(__file__).parents[1], Path(__file__).parent]))
    with subprocess.Popen(
        [sys.executable, "-uc", PRELUDE + textwrap.dedent(program)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": paths} | environment,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def output(program, **environment):
    with started(program, **environment) as process:
        printed, complaints = process.communicate(timeout=240)
    assert (process.returncode, complaints) == (0, ""), complaints
    return printed.splitlines()


def usage(name):
    return _engine.call("usage")[name]


def eventually(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
