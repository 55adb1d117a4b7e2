"""Holds the table of Daft's names to the installed Daft, to the package, and to the other tests."""

import collections
import importlib
import inspect
import os
import re
import textwrap
from pathlib import Path

import daft
import daft.functions
import pytest

import parity
import tailrace
from tailrace import _compatibility as table
from tailrace.grouped import GroupedDataFrame

HERE = Path(__file__).parent
GUIDE = HERE.parents[1] / "docs/daft.md"

OWNERS = {
    "": (daft, tailrace),
    "DataFrame": (daft.DataFrame, tailrace.DataFrame),
    "GroupedDataFrame": (daft.dataframe.dataframe.GroupedDataFrame, GroupedDataFrame),
    "Expression": (daft.Expression, tailrace.Expression),
    "functions": (daft.functions, tailrace.functions),
}
SAME = table.names(table.SAME)
DIFFERENT = [name for row in table.DIFFERENT for name in table.names(row.names)]
REFUSED = [name for row in table.REFUSED for name in table.names(row.names)]

# The same names that a Case cannot hold, with the test that runs each in both engines.
COMPARED_ELSEWHERE = {
    "cluster/test_datasets.py::test_as_in_daft": "from_ray_dataset DataFrame: to_ray_dataset",
    "test_io.py::test_read_huggingface": "read_huggingface",
    "test_readers.py::test_members_of_a_shard_are_files": "read_webdataset",
    "test_readers.py::test_messages_are_spelled_as_python_does": "read_mcap",
    "test_io.py::test_io_config_works_as_in_daft": "IOConfig",
    "models/test_torch.py::test_as_in_daft": "DataFrame: to_torch_dataloader to_torch_iter_dataset"
    " to_torch_map_dataset",
}


def public(owner):
    return [name for name in getattr(owner, "__all__", None) or dir(owner) if name[0] != "_"]


def owner_of(name):
    return name.rpartition(".")[0]


def both(name):
    owner, _, attribute = name.rpartition(".")
    return [getattr(each, attribute, None) for each in OWNERS[owner]]


def test_each_name_is_in_the_table_once():
    walked = [f"{key}.{n}".lstrip(".") for key, (each, _) in OWNERS.items() for n in public(each)]
    listed = [name for name in SAME + DIFFERENT + REFUSED if owner_of(name) in OWNERS]
    assert collections.Counter(listed) == collections.Counter(set(walked))


def test_names_that_are_not_refused_exist():
    assert [name for name in SAME + DIFFERENT if both(name)[1] is None] == []


def test_io_has_or_refuses_each_name():
    lacking = [name for name in public(daft.io) if not hasattr(tailrace.io, name)]
    assert [n for n in lacking if n not in REFUSED and f"io.{n}" not in REFUSED] == []


@pytest.mark.parametrize("row", table.REFUSED, ids=lambda row: table.names(row.names)[0])
def test_refused_names_say_so_and_name_the_way_round(row):
    df = tailrace.range(1)
    holders = {"": tailrace, "DataFrame": df, "Expression": df["id"], "Catalog": tailrace.Catalog}
    assert row.instead
    for name in table.names(row.names):
        owner, _, attribute = name.rpartition(".")
        holder = holders[owner] if owner in holders else getattr(tailrace, owner)
        with pytest.raises(table.RefusedError, match=f"refused.*{re.escape(row.instead)}"):
            getattr(holder, attribute)()


def test_an_import_of_a_refused_name_says_so():
    with pytest.raises(ImportError, match="read_kafka is refused"):
        from tailrace import read_kafka  # noqa: F401


def test_an_unknown_name_is_an_ordinary_mistake():
    with pytest.raises(AttributeError, match="DataFrame has no attribute 'selcet'"):
        tailrace.range(1).selcet()


def parameters(function, name):
    def default(value):
        return value if isinstance(value, str | int | float | list | None) else "something"

    found = list(inspect.signature(function).parameters.values())
    if (
        owner_of(name) in ("DataFrame", "GroupedDataFrame", "Expression")
        and found[0].kind != found[0].VAR_POSITIONAL
    ):
        del found[0]
    return [
        (p.kind, "*" if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) else p.name, default(p.default))
        for p in found
    ]


def accepts(ours, theirs):
    """Test that every call of theirs means the same to ours, which may take more keywords."""
    kinds = inspect.Parameter
    takes_any = any(kind == kinds.VAR_KEYWORD for kind, _, _ in ours)
    shared = [p for p in ours if p in theirs or p[0] not in (kinds.KEYWORD_ONLY, kinds.VAR_KEYWORD)]
    return shared == theirs or (takes_any and shared == theirs[: len(shared)])


def test_signatures_agree():
    differing = {}
    for name in SAME + DIFFERENT:
        theirs, ours = both(name)
        if inspect.isfunction(theirs) and ours is not None:
            wanted = [
                (k, n, None if n == "write_mode" else d) for k, n, d in parameters(theirs, name)
            ]
            if not accepts(parameters(ours, name), wanted):
                differing[name] = [
                    [p[1:] for p in each] for each in (wanted, parameters(ours, name))
                ]
    assert not differing, "\n".join(map(str, differing.items()))


def test_each_same_name_is_run_in_both_engines():
    compared = {name for case in parity.all_cases() for name in case.names.split()}
    for test, names in COMPARED_ELSEWHERE.items():
        file, function = test.split("::")
        assert f"def {function}(" in (HERE / file).read_text("utf-8")
        compared.update(table.names(names))
    assert " ".join(name for name in SAME if name not in compared) == ""


def test_each_different_name_has_its_test():
    modules = [importlib.import_module(path.stem) for path in HERE.glob("test_differences_*.py")]
    assert set(DIFFERENT) == {name for module in modules for name in module.NAMES}


def spelled(text):
    """Return names as code, with one that Expression and functions share only once."""
    names = table.names(text)
    shared = {n.partition(".")[2] for n in names if n.replace("functions.", "Expression.") != n}
    shared &= {n.partition(".")[2] for n in names if owner_of(n) == "Expression"}
    names = [n for n in names if owner_of(n) != "Expression" or n.partition(".")[2] not in shared]
    short = [
        n.partition(".")[2] + "`†"
        if n.removeprefix("functions.") in shared and "." in n
        else n + "`"
        for n in names
    ]
    return ", ".join("`" + name for name in short)


def tables():
    lines = []
    for title, rows in ("Different", table.DIFFERENT), ("Refused", table.REFUSED):
        lines += [f"## {title}", "", "| Names | Why | Instead |", "|---|---|---|"]
        lines += [f"| {spelled(row.names)} | {row.why} | {row.instead} |" for row in rows] + [""]
    lines += ["## The same"]
    for owner, names in re.findall(r"(\w+):([^:]*)(?=\s\w+:|$)", table.SAME):
        title = "Expression and functions" if owner == "both" else owner
        code = ", ".join(f"`{name}`" for name in names.split())
        lines += ["", f"### {title}", "", textwrap.fill(code, 110)]
    return "\n".join(lines) + "\n"


def test_the_guide_is_current():
    mark = "<!-- The rest is generated from python/tailrace/_compatibility.py. -->\n\n"
    wanted = GUIDE.read_text("utf-8").partition(mark)[0] + mark + tables()
    if os.environ.get("TAILRACE_REWRITE"):
        GUIDE.write_text(wanted, "utf-8")
    assert GUIDE.read_text("utf-8") == wanted, "run this test again with TAILRACE_REWRITE=1"
