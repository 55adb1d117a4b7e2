"""Builds the tailrace program into the wheel, for the platform that GOOS and GOARCH name."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so on Linux it needs no particular C library.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class BuildProgram(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise RuntimeError("building Tailrace needs Go on the PATH: see https://go.dev/dl")
        platform = "/".join(self.go("env", "GOOS", "GOARCH").split())
        if platform not in PLATFORMS:
            raise RuntimeError(f"there is no wheel for {platform}, only for {', '.join(PLATFORMS)}")
        build_data["tag"], build_data["pure_python"] = f"py3-none-{PLATFORMS[platform]}", False

        self.scratch = tempfile.TemporaryDirectory()
        inside = "tailrace/bin/tailrace" + ".exe" * platform.startswith("windows")
        program = Path(self.root, "python") if version == "editable" else Path(self.scratch.name)
        self.go("build", "-ldflags=-s", "-o", str(program / inside), "./cmd/tailrace")
        if version != "editable":
            build_data["force_include"][str(program / inside)] = inside

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def go(self, *arguments: str) -> str:
        environment = os.environ | {"CGO_ENABLED": "0"}
        return subprocess.check_output(
            ["go", *arguments], cwd=self.root, env=environment, text=True
        )
