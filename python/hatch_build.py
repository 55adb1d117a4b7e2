"""Builds the tailrace program into the wheel, for the platform that GOOS and GOARCH name."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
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
NOTICES = "THIRD_PARTY_LICENSES"
LICENCE = re.compile("LICEN[CS]E|COPYING|NOTICE|PATENTS", re.IGNORECASE)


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
        flags = "-tags=grpcnotrace,arrow_json_stdlib", "-ldflags=-s"  # As in the Makefile.
        self.go("build", *flags, "-o", str(program / inside), "./cmd/tailrace")
        if version != "editable":
            build_data["force_include"][str(program / inside)] = inside
            notices = program / NOTICES
            notices.write_bytes(b"\n\n".join(self.licences()))
            build_data["extra_metadata"][str(notices)] = NOTICES

    def licences(self) -> Iterator[bytes]:
        """Yield the licences of what is linked in, most of which must go wherever it does."""
        template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
        listed = self.go("list", "-deps", "-f", template, "./cmd/tailrace").splitlines()
        # Go's own is not always installed with it, and golang.org/x/sys has the same.
        for module, directory in sorted({tuple(line.split(" ", 1)) for line in listed if line}):
            title = f"{module}, and Go" if module == "golang.org/x/sys" else module
            files = [f for f in sorted(Path(directory).iterdir()) if LICENCE.match(f.name)]
            if not files:
                raise RuntimeError(f"the module {module} has no licence")
            for file in filter(Path.is_file, files):
                yield f"==== {title}: {file.name}\n\n".encode() + file.read_bytes()

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def go(self, *arguments: str) -> str:
        environment = os.environ | {"CGO_ENABLED": "0"}
        return subprocess.check_output(
            ["go", *arguments], cwd=self.root, env=environment, text=True
        )
