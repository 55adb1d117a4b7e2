"""Runs a command and prints its exit status, seconds and peak resident bytes.

Usage: python -I -S measure.py TIMEOUT STDOUT_FILE COMMAND...

A child's peak starts at the resident size of the process that it was forked from. This go-between
imports almost nothing, which keeps that floor at a few MiB however large the benchmark grows.
"""

import os
import resource
import signal
import sys
import time


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(timeout: int, stdout_file: str, command: list[str]) -> None:
    stdout = os.open(stdout_file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    start = time.perf_counter()
    child = os.fork()
    if child == 0:
        os.dup2(stdout, sys.stdout.fileno())
        os.execvp(command[0], command)
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.alarm(timeout)
    _, status, usage = os.wait4(child, 0)
    signal.alarm(0)
    print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, peak_bytes(usage))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
