"""Equivalent texts, for a peer that fails on a query as it is written."""

import re
from collections.abc import Callable


def substring_as_left(sql: str) -> str:
    """Spell SUBSTRING(x FROM 1 FOR n) as left(x, n)."""
    return re.sub(r"(?i)substring\((\w+) FROM 1 FOR (\d+)\)", r"left(\1, \2)", sql)


def searched_case(sql: str) -> str:
    """Spell CASE x WHEN a, which must have no other WHEN, as CASE WHEN x = a."""
    return re.sub(r"CASE (\w+) WHEN", r"CASE WHEN \1 =", sql)


def correlation_from_means(sql: str) -> str:
    """Spell corr(x, y) by its definition. Neither column may have NULLs."""

    def covariance(x: str, y: str) -> str:
        return f"(avg({x} * {y}) - avg({x}) * avg({y}))"

    x, y = r"\1", r"\2"
    definition = f"{covariance(x, y)} / sqrt({covariance(x, x)} * {covariance(y, y)})"
    return re.sub(r"corr\((\w+), (\w+)\)", definition, sql)


def mean_of_doubles(sql: str) -> str:
    """Cast what is averaged, for a peer whose sum of integers wraps around."""
    return re.sub(r"avg\((\w+)\)", r"avg(CAST(\1 AS DOUBLE))", sql)


def match_as_function(sql: str) -> str:
    return re.sub(r"(\w+) ~ ('.*')", r"regexp_match(\1, \2)", sql)


def key_in_subquery(sql: str) -> str:
    """Compute the first named expression of a query over hits before grouping by its name."""
    key = re.search(r"[^,]+ AS (\w+)", sql[sql.index("SELECT") :])
    assert key
    source = f"FROM (SELECT *, {key[0]} FROM hits) AS keyed"
    return sql.replace(key[0], f" {key[1]}").replace("FROM hits", source)


def q21_without_correlation(_: str) -> str:
    """An order qualifies if it has several suppliers and only one of them was late."""
    return """
        WITH late AS (
            SELECT l_orderkey, l_suppkey FROM lineitem WHERE l_receiptdate > l_commitdate),
        several AS (
            SELECT l_orderkey AS several_key FROM lineitem
            GROUP BY l_orderkey HAVING min(l_suppkey) <> max(l_suppkey)),
        one_late AS (
            SELECT l_orderkey AS one_late_key FROM late
            GROUP BY l_orderkey HAVING min(l_suppkey) = max(l_suppkey))
        SELECT s_name, count(*) AS numwait
        FROM nation
        JOIN supplier ON s_nationkey = n_nationkey
        JOIN late ON l_suppkey = s_suppkey
        JOIN orders ON o_orderkey = l_orderkey
        JOIN one_late ON one_late_key = l_orderkey
        JOIN several ON several_key = l_orderkey
        WHERE n_name = 'SAUDI ARABIA' AND o_orderstatus = 'F'
        GROUP BY s_name
        ORDER BY numwait DESC, s_name
        LIMIT 100
    """


REWRITES: dict[tuple[str, str], Callable[[str], str]] = {
    ("daft", "q21"): q21_without_correlation,
    ("daft", "q22"): substring_as_left,
    ("daft", "s12_case_aggregates"): searched_case,
    ("daft", "g09_correlation"): correlation_from_means,
    ("daft", "c02_plain_aggregates"): mean_of_doubles,
    ("daft", "c11_user_minute_phrase"): key_in_subquery,
    ("daft", "c21_regexp_filter"): match_as_function,
    ("daft", "c28_site_sources"): key_in_subquery,
}
