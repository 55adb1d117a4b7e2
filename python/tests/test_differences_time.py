"""Text and time, where Daft corrupts a value or strays from the specification that it follows."""

import datetime as dt
import random
import re
import uuid
from decimal import Decimal

import daft
import pytest

import tailrace as tr
from tailrace import functions

NAMES = ["functions.unix_date", "Expression.unix_date"]


def value(expression):
    return tr.from_pydict({"row": [0]}).select(expression.alias("x")).to_pydict()["x"][0]


def test_a_unix_date_before_1970_does_not_wrap_around():
    rows = {"d": [dt.datetime(1969, 12, 31)]}
    assert daft.from_pydict(rows).select(daft.col("d").unix_date()).to_pydict() == {
        "d": [2**64 - 1]
    }
    with pytest.raises(ValueError, match="out of range"):
        tr.from_pydict(rows).select(tr.col("d").unix_date()).to_pydict()


# From Appendix B of Iceberg's table specification.
@pytest.mark.parametrize(
    ("given", "hashed"),
    [
        (34, 2017239379),
        (Decimal("14.20"), -500754589),
        (dt.date(2017, 11, 16), -653330422),
        (dt.time(22, 31, 8), -662762989),
        (dt.datetime(2017, 11, 16, 22, 31, 8), -2047944441),
        ("iceberg", 1210000089),
        (uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7").bytes, 1488055340),
        (bytes([0, 1, 2, 3]), -188683207),
    ],
)
def test_buckets_are_icebergs(given, hashed):
    most = 2**31 - 1
    assert value(tr.lit(given).partition_iceberg_bucket(most)) == hashed & most


def test_iceberg_rounds_down_and_counts_characters():
    assert value(tr.lit(dt.datetime(1969, 12, 31, 23, 59)).partition_hours()) == -1
    assert value(tr.lit("éèê").partition_iceberg_truncate(2)) == "éè"


def test_months_between_changes_sign_with_its_arguments():
    end, start = tr.lit(dt.datetime(1997, 2, 28, 10, 30)), tr.lit(dt.date(1996, 10, 30))
    assert value(functions.months_between(end, start)) == 3.94959677  # From Spark's manual.
    assert value(functions.months_between(start, end)) == -3.94959677


def test_classes_in_patterns_know_unicode():
    r = random.Random(0)
    atoms = [
        r"\w",
        r"\W",
        r"\d",
        r"\D",
        r"\s",
        r"\S",
        r"[\w-]",
        r"[^\d\s]",
        r"[]\d]",
        r"\\w",
        r"\[",
    ]
    texts = ["".join(r.choices("aé٣7_ \u00a0-]\\w[", k=6)) for _ in range(50)]
    df = tr.from_pydict({"s": texts})
    for _ in range(40):
        pattern = "".join(r.choices(atoms, k=2))
        found = df.select(tr.col("s").regexp_extract_all(pattern)).to_pydict()["s"]
        assert found == [re.findall(pattern, text) for text in texts], pattern


def test_jq_sees_no_environment():
    assert value(tr.lit("null").jq("$ENV")) == "{}"
