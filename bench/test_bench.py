"""Tests of the parts that could make the benchmark report something false."""

import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from bench import chart, reference
from bench.answers import Answer, Kind, order_columns
from bench.engines import Cost, EngineError, run_process
from bench.suites import Query, tpch
from bench.targets import Target, peak_over_idle, seconds
from bench.trial import Trial

MIB = 2**20


class AnswerTest(unittest.TestCase):
    def test_only_floats_have_a_tolerance(self):
        for kind, value, expected, same in [
            (Kind.FLOAT, "1000.0000000001", "1e3", True),
            (Kind.FLOAT, "1000.001", "1000", False),
            (Kind.FLOAT, "", "0", False),
            (Kind.EXACT, "1.50", "1.5", True),
            (Kind.EXACT, "1000000000000000.01", "1000000000000000.02", False),
            (Kind.EXACT, "", "0", False),
            (Kind.TIMESTAMP, "2024-07-01T10:00:00.000000", "2024-07-01 10:00:00", True),
            (Kind.TIMESTAMP, "2024-07-01T10:00:00.000001", "2024-07-01 10:00:00", False),
            (Kind.TEXT, "013", "13", False),
            (Kind.TEXT, "a ", "a", False),
        ]:
            with self.subTest(kind=kind, value=value):
                difference = Answer([[expected]], [kind], [0]).difference([[value]])
                self.assertEqual(difference is None, same)

    def test_only_tied_rows_may_change_places(self):
        a, b, c = ["1", "a"], ["1", "b"], ["2", "c"]
        answer = Answer([a, b, c], [Kind.EXACT, Kind.TEXT], order=[0])
        self.assertIsNone(answer.difference([b, a, c]))
        for wrong in ([a, c, b], [a, a, c], [a, b], [a, b, c, c], [a, b, ["2"]]):
            self.assertIsNotNone(answer.difference(wrong), wrong)

    def test_order_columns(self):
        for sql, expected in [
            ("SELECT a, b, c FROM t", []),
            ("SELECT a, b, c FROM t ORDER BY c DESC NULLS LAST,\n a LIMIT 5 OFFSET 1", [2, 0]),
            ("SELECT a, b, c FROM t ORDER BY a, b + c", [0, 1, 2]),
        ]:
            self.assertEqual(order_columns(sql, ["a", "b", "c"]), expected, sql)

    def test_duckdb_agrees_with_the_tpch_answers(self):
        queries = tpch("0.01")
        self.assertEqual(len(queries), 22)
        for query in queries:
            computed = reference.answer(Query(query.name, query.sql, query.tables, None), threads=1)
            self.assertIsNone(reference.answer(query, 1).difference(computed.rows), query.name)


class ProcessTest(unittest.TestCase):
    def run_python(self, source, timeout=60):
        with tempfile.TemporaryDirectory() as scratch:
            return run_process([sys.executable, "-c", source], Path(scratch, "out"), timeout)

    def test_peak_is_the_childs_own(self):
        ballast = b"x" * (200 * MIB)
        cost = self.run_python(f"b'x' * {50 * MIB}")
        self.assertTrue(50 * MIB < cost.peak < len(ballast) / 2, cost)

    def test_failures_are_reported(self):
        with self.assertRaisesRegex(EngineError, "refused"):
            self.run_python("raise SystemExit('refused')")
        with self.assertRaisesRegex(EngineError, "timed out"):
            self.run_python("import signal; signal.pause()", timeout=1)


class TargetTest(unittest.TestCase):
    @staticmethod
    def trial(name, **times):
        return Trial(name, {engine: Cost(time, 100) for engine, time in times.items()})

    def test_mean_and_worst(self):
        trials = [self.trial("a", tailrace=1, daft=16), self.trial("b", tailrace=4, daft=1)]
        mean = Target("", ["daft"], seconds, 0.6, of_mean=True)
        self.assertEqual(mean.verdict(trials), "met (0.50; 2 of 2 queries)")
        self.assertEqual(
            Target("", ["daft"], seconds, 2.5).verdict(trials),
            "NOT MET (worst 4.00; over: b; 2 of 2 queries)",
        )
        self.assertRegex(mean.verdict([*trials, self.trial("c", daft=1)]), "^NOT MET")

    def test_doubles_count_only_against_the_peer_that_refused(self):
        trial = self.trial("a", tailrace=2, duckdb=2)
        trial.failures["daft"] = "decimal"
        trial.doubles = self.trial("a (doubles)", tailrace=1, duckdb=5, daft=4)
        self.assertIn("worst 1.00", Target("", ["duckdb"], seconds, 1).verdict([trial]))
        self.assertIn("worst 0.25", Target("", ["daft"], seconds, 1).verdict([trial]))

    def test_each_query_is_against_the_best_peer_that_answered(self):
        trials = [
            self.trial("a", tailrace=2, duckdb=1, polars=4),
            self.trial("b", tailrace=8, duckdb=16, polars=2),
            self.trial("c", tailrace=1, duckdb=8),
        ]
        target = Target("", ["duckdb", "polars"], seconds, 1.1, of_mean=True)
        self.assertEqual(target.verdict(trials), "met (1.00; 3 of 3 queries)")
        self.assertEqual(target.verdict(trials[2:]), "not measured")

    def test_the_chart_compares_a_peer_on_the_queries_that_it_answered(self):
        trials = [self.trial("a", tailrace=1, daft=3), self.trial("b", tailrace=100)]
        bars = chart.summarize(trials, ["tailrace", "daft", "polars"])
        texts = list(ElementTree.fromstring(chart.draw({"tpcds": bars})).itertext())
        self.assertIn("10,000 ms", texts)
        self.assertIn("3.0\N{MULTIPLICATION SIGN} (1 of 2 queries)", texts)

    def test_idle_memory_is_discounted(self):
        trial = Trial("a", {"tailrace": Cost(1, 90), "duckdb": Cost(1, 70, idle=40)})
        self.assertIn("worst 3.00", Target("", ["duckdb"], peak_over_idle, 2).verdict([trial]))
