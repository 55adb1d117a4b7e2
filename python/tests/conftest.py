"""Points the package at the binary of this checkout, and keeps peers from calling home."""

import os
from pathlib import Path

import pytest

os.environ.setdefault("TAILRACE_BINARY", str(Path(__file__).parents[2] / "bin/tailrace"))
os.environ |= {"DO_NOT_TRACK": "1", "DAFT_ANALYTICS_ENABLED": "0", "DAFT_PROGRESS_BAR": "0"}
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true"}

pytest.register_assert_rewrite("parity")
