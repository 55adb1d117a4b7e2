"""Finds the examples in the manual, and runs them.

Code stands in fenced blocks that name their language. A page's blocks of one language run in order,
as one program, in a directory that has the files of manual_files.py. A comment just above a block
changes that:

    <!-- not run: REASON -->   It is left out, though Go is still compiled.
    <!-- from: PATH -->        It is quoted from that file, and must still be in it.

A block of Go is a whole program, or statements that may use ctx and check(err). It must print just
what its `// Output:` comment says.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    p.relative_to(ROOT).as_posix() for p in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)
CODE = {"sh", "sql", "python", "go"}
DATA = {"text", "json", "json5", "yaml"}
FENCED = re.compile(
    r"^(?:<!-- (?:not run: (?P<excuse>.+)|from: (?P<source>.+)) -->\n)?"
    r"```(?P<language>.*)\n(?P<code>(?:.*\n)*?)```$",
    re.MULTILINE,
)

MODULE = "github.com/tailrace-engine/tailrace"
GO_STATEMENTS = """package main
import ("context"; "database/sql"; "fmt"; "strings"; "time"; "gonum.org/v1/gonum/mat")
import ("MODULE"; _ "MODULE/sqldriver")
var _ = []any{sql.Open, fmt.Sprint, strings.Cut, time.Now, mat.NewDense, tailrace.Col}
var ctx = context.Background()
func check(err error) { if err != nil { panic(err) } }
func main() {
""".replace("MODULE", MODULE)


class Block(NamedTuple):
    excuse: str | None
    source: str | None
    language: str
    code: str


def read(path):
    return (ROOT / path).read_text("utf-8")


def blocks(page):
    return [Block(*found.groups()) for found in FENCED.finditer(read(page))]


def runnable(page):
    return [b for b in blocks(page) if b.language in CODE and not b.excuse and not b.source]


def go_programs(page):
    """Return the whole programs that a page has or quotes, and one of all its other Go."""
    quoted = [read(b.source) for b in blocks(page) if (b.source or "").endswith("/main.go")]
    codes = [b.code for b in runnable(page) if b.language == "go"]
    whole = [code for code in codes if code.startswith("package main")]
    rest = [code for code in codes if code not in whole]
    # Each block is a scope within the one before, so it may use names or declare them again.
    nested = "".join("{\n" + code for code in rest) + "}" * len(rest)
    return quoted + whole + ([GO_STATEMENTS + nested + "}\n"] if rest else [])


def build_go(directory):
    """Link all the Go into one executable. Return the command that runs each program."""
    excused = [b for page in PAGES for b in blocks(page) if b.language == "go" and b.excuse]
    programs = [program for page in PAGES for program in go_programs(page)]
    programs += [GO_STATEMENTS + b.code + "}\n" for b in excused]
    names = {program: f"p{i}" for i, program in enumerate(programs)}
    files = {
        f"{name}/{name}.go": program.replace("package main", f"package {name}", 1)
        + "func Main() { main() }\n"
        for program, name in names.items()
    }
    imports = "".join(f'import "{MODULE}/manual/{name}"\n' for name in names.values())
    mains = "".join(f'"{name}": {name}.Main,' for name in names.values())
    files["main.go"] = (
        f'package main\nimport "os"\n{imports}'
        f"func main() {{ map[string]func(){{{mains}}}[os.Args[1]]() }}\n"
    )
    # The overlay puts the packages in the module without writing to the checkout.
    overlay = {str(ROOT / "manual" / path): str(directory / Path(path).name) for path in files}
    for path, text in files.items():
        (directory / Path(path).name).write_text(text, "utf-8")
    (directory / "overlay.json").write_text(json.dumps({"Replace": overlay}))
    executable = directory / "manual"
    flags = ["-overlay", directory / "overlay.json", "-ldflags=-s -w", "-buildvcs=false"]
    output_of(["go", "build", *flags, "-o", executable, "./manual"], ROOT)
    return {program: [executable, name] for program, name in names.items()}


def promised_output(program):
    comments = re.findall(r"// Output:(.*(?:\n\s*//.*)*)", program)
    lines = [line.strip().removeprefix("// ") for each in comments for line in each.split("\n")]
    return [line for line in lines if line]


def output_of(command, directory):
    paths = {"PATH": f"{directory / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    env = os.environ | paths | {"PYTHONPATH": str(ROOT / "python"), "CGO_ENABLED": "0"}
    ran = subprocess.run(
        command, cwd=directory, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.splitlines()


def run(page, directory, go_commands=None):
    """Run a page's examples, a language at a time, in the order in which those first appear."""
    examples = runnable(page)
    assert not [b.code for b in examples if "://" in b.code], "an example may not use the network"
    interpreters = {
        "sh": ["sh", "-e"],
        "sql": ["tailrace", "sql", "-f"],
        "python": [sys.executable],
    }
    for language in dict.fromkeys(b.language for b in examples if b.language != "go"):
        script = directory / f"example.{language}"
        script.write_text("\n".join(b.code for b in examples if b.language == language), "utf-8")
        output_of([*interpreters[language], script], directory)
    for program in go_programs(page):
        assert output_of(go_commands[program], directory) == promised_output(program)
