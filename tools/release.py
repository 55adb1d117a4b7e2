"""Builds a wheel and an archive for each platform named as OS/ARCH into dist, with checksums.

The program is built once, into the wheel, and the archive takes it from there.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"


def build_wheel(system: str, architecture: str, scratch: Path) -> Path:
    flags = subprocess.check_output(["go", "env", "GOFLAGS"], text=True).strip()
    target = {"GOOS": system, "GOARCH": architecture, "GOFLAGS": f"{flags} -trimpath"}
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(scratch)]
    subprocess.run(command, cwd=ROOT, env=os.environ | target, check=True, stdout=subprocess.PIPE)
    (wheel,) = scratch.glob("*.whl")
    return wheel


def unpack(wheel: Path, program: str, directory: Path) -> None:
    """Copy out the program and the licences."""
    directory.mkdir()
    with zipfile.ZipFile(wheel) as contents:
        for name in program, "LICENSE", "THIRD_PARTY_LICENSES":
            (member,) = (m for m in contents.infolist() if m.filename.endswith(f"/{name}"))
            (directory / name).write_bytes(contents.read(member))
            (directory / name).chmod(0o755 if name == program else 0o644)


def check_program(program: Path, system: str, architecture: str) -> None:
    settings = subprocess.check_output(["go", "version", "-m", program], text=True).split()
    for wanted in f"GOOS={system}", f"GOARCH={architecture}", "CGO_ENABLED=0":
        if wanted not in settings:
            sys.exit(f"{program.name} for {system}/{architecture} was not built with {wanted}")


def check_version(version: str) -> None:
    """The wheel has the package's version, and the package refuses a program with another."""
    source = "internal/wire/wire.go"
    if re.findall(r'const Release = "(.+)"', (ROOT / source).read_text("utf-8")) != [version]:
        sys.exit(f"the Python package is release {version}: set Release in {source} to the same")


def build(system: str, architecture: str, scratch: Path) -> None:
    wheel = build_wheel(system, architecture, scratch)
    version = wheel.name.split("-")[1]
    check_version(version)
    name = f"tailrace-{version}-{system}-{architecture}"
    program, packing = ("tailrace.exe", "zip") if system == "windows" else ("tailrace", "gztar")
    unpack(wheel, program, scratch / name)
    check_program(scratch / name / program, system, architecture)
    shutil.make_archive(str(DIST / name), packing, scratch, name, owner="root", group="root")
    shutil.move(wheel, DIST)


def main(platforms: list[str]) -> None:
    shutil.rmtree(DIST, ignore_errors=True)
    DIST.mkdir()
    for platform in platforms:
        system, architecture = platform.split("/")
        with tempfile.TemporaryDirectory() as scratch:
            build(system, architecture, Path(scratch))
    sums = [
        f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.name}\n" for f in sorted(DIST.iterdir())
    ]
    (DIST / "SHA256SUMS").write_text("".join(sums), "ascii", newline="\n")
    print(*sums, sep="", end="")


if __name__ == "__main__":
    main(sys.argv[1:])
