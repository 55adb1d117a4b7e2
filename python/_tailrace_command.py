"""The tailrace command. It stands outside the package, so that it starts without importing that."""

import os
import sys


def main() -> None:
    """Become the program that the wheel holds."""
    program = os.path.join(os.path.dirname(__file__), "tailrace", "bin", "tailrace")  # noqa: PTH118, PTH120
    os.environ.setdefault("TAILRACE_PYTHON", sys.executable)  # For --ray.
    if sys.platform == "win32":  # Where a process cannot become another.
        import subprocess

        sys.exit(subprocess.call([f"{program}.exe", *sys.argv[1:]]))
    os.execv(program, [program, *sys.argv[1:]])
