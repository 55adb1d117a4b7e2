"""Feature transforms, on generated data shaped like FTBench's T1, T3, T9 and T14.

Each contestant first loads the table into its own memory and encodes it once to warm up. Neither is
timed, so no start-up counts. Timed is fitting and applying, up to a whole matrix in the caller's
hands: for Tailrace that is NumPy's or SciPy's, so it includes the way from the engine to Python.
Memory is the peak of all of a contestant's processes, with the table. All may use every core,
though scikit-learn's encoders use one.

Codes are numbered differently by each, so the answer is what renumbering leaves alone: the shape,
the number of cells that are not zero, and how many ordered pairs of rows share each code or dummy.
scikit-learn has another hash function, so T9 is without those pairs.
"""

import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.contest import Contest, Goal, python
from bench.engines import TAILRACE, Settings
from bench.suites import ROOT
from bench.targets import peak, seconds

DATA = ROOT / ".cache/transforms-1"
BINS, BUCKETS = 5, 1000


@dataclass(frozen=True)
class Workload:
    rows: int
    runs: int  # That are timed, in one process.
    numbers: list[int]  # For each column of integers, the largest.
    categories: list[int]  # For each column of text, how many values it is drawn from.
    skew: float = 3
    binned: bool = False
    hashed: bool = False
    dummies: bool = True

    def spec(self) -> dict[str, Any]:
        numbers = list(range(1, len(self.numbers) + 1))
        texts = [len(numbers) + 1 + i for i in range(len(self.categories))]
        bins = [{"id": i, "method": "equi-width", "numbins": BINS} for i in numbers if self.binned]
        coded = {"hash": texts, "K": BUCKETS} if self.hashed else {"recode": texts}
        dummies = (numbers if self.binned else []) + texts if self.dummies else []
        return {"ids": True, "bin": bins, "dummycode": dummies, **coded}


CRITEO = [1460, 583, 10_000_000, 2_200_000, 305, 24, 12_517, 633, 3, 93_145, 5683, 8_300_000, 3194]
CRITEO += [27, 14_992, 5_400_000, 10, 5652, 2173, 4, 7_000_000, 18, 15, 286_181, 105, 142_572]
CAT_IN_THE_DAT = [2] * 5 + [
    3,
    6,
    6,
    6,
    4,
    222,
    522,
    1220,
    2215,
    11_981,
    3,
    5,
    6,
    15,
    26,
    192,
    7,
    12,
    2,
]

# No edge of a bin is an integer, since scikit-learn puts a number on an edge in the other bin.
WORKLOADS = {
    "t01": Workload(
        500_000, 3, [73, 16, 99_999, 4356, 98], [9, 16, 7, 15, 6, 5, 2, 42, 2], binned=True
    ),
    "t03": Workload(500_000, 2, [1, *[9, 99, 999, 9999] * 3, 99], CRITEO, skew=12),
    "t09": Workload(500_000, 2, [], CAT_IN_THE_DAT, hashed=True),
    "t14": Workload(3_000_000, 1, [], [100_000, 100_000, 300_000, 1_000_000], 1, dummies=False),
}


def generate(name: str) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    work, random = WORKLOADS[name], np.random.default_rng(7)
    columns = [pa.array(random.integers(0, most + 1, work.rows)) for most in work.numbers]
    for count in work.categories:
        drawn = (random.random(work.rows) ** work.skew * count).astype(np.int64)
        values, codes = np.unique(drawn, return_inverse=True)
        texts = [f"{(value + 1) * 2654435761 % 2**32:08x}" for value in values.tolist()]
        columns.append(pa.array(texts).take(codes))
    table = pa.table(columns, [f"c{i}" for i in range(len(columns))])
    DATA.mkdir(parents=True, exist_ok=True)
    bare = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(table, DATA / f"{name}.csv", bare)
    schema = ",".join(["INT64"] * len(work.numbers) + ["STRING"] * len(work.categories))
    sidecar = {"data_type": "frame", "format": "csv", "schema": schema}
    shape = {"rows": table.num_rows, "cols": table.num_columns}
    (DATA / f"{name}.csv.mtd").write_text(json.dumps(sidecar | shape))
    pyarrow.parquet.write_table(table, DATA / "partial", row_group_size=1 << 17)
    (DATA / "partial").rename(DATA / f"{name}.parquet")


def with_tailrace(name: str) -> Callable[[], Any]:
    import tailrace

    table, spec = (
        tailrace.read_parquet(str(DATA / f"{name}.parquet")).collect(),
        WORKLOADS[name].spec(),
    )
    return lambda: tailrace.Transform.fit(table, spec).apply_to_array(table)


def with_sklearn(name: str) -> Callable[[], Any]:
    import pandas as pd
    import pyarrow.parquet
    import scipy.sparse
    from sklearn.compose import ColumnTransformer
    from sklearn.feature_extraction import FeatureHasher
    from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder

    work, file = WORKLOADS[name], pyarrow.parquet.ParquetFile(DATA / f"{name}.parquet")
    names = file.schema.names
    numbers, texts = names[: len(work.numbers)], names[len(work.numbers) :]
    # Its encoders work on Python's strings, so it is given those, with one object for each value.
    table = pd.DataFrame({n: file.read([n])[0].to_numpy() for n in numbers})
    for text in texts:
        coded = file.read([text])[0].combine_chunks().dictionary_encode()
        values = coded.dictionary.to_numpy(zero_copy_only=False)
        table[text] = pd.Series(values[coded.indices.to_numpy()], dtype=object)
    if work.hashed:
        hasher = FeatureHasher(BUCKETS, input_type="string", alternate_sign=False)
        return lambda: scipy.sparse.hstack(
            [hasher.transform(zip(table[text].to_numpy())) for text in texts], "csr"
        )
    if not work.dummies:
        return lambda: OrdinalEncoder().fit_transform(table)
    # By default it would learn the edges from a random sample, and so give another answer.
    uniform = KBinsDiscretizer(BINS, strategy="uniform", subsample=None)
    binner = uniform if work.binned else "passthrough"
    steps = [("numbers", binner, numbers), ("texts", OneHotEncoder(), texts)]
    return lambda: ColumnTransformer(steps, sparse_threshold=1).fit_transform(table)


def in_python(work: Workload, encode: Callable[[], Any]) -> tuple[list[float], list[int]]:
    import numpy as np

    times = []
    matrix: Any
    for _ in range(1 + work.runs):
        matrix = None  # The last run's is freed first.
        start = time.perf_counter()
        matrix = encode()
        times.append(time.perf_counter() - start)
    if work.dummies:
        counts = np.asarray(matrix.sum(axis=0), np.int64).ravel()[first_dummy(work) :]
        cells, pairs = np.count_nonzero(matrix.data), 0 if work.hashed else (counts**2).sum()
    else:
        cells = matrix.size
        pairs = sum((np.bincount(column.astype(int)) ** 2).sum() for column in matrix.T)
    return times[1:], [*matrix.shape, int(cells), int(pairs)]


def first_dummy(work: Workload) -> int:
    return 0 if work.binned else len(work.numbers)


# The empty loops keep SystemDS's compiler from moving work across the clock.
SCRIPT = """
F = read($table, data_type="frame");
print(toString(F[1, 1]));
for (run in 0:$runs) {
  X = matrix(0, 1, 1);
  while (FALSE) {}
  start = time();
  while (FALSE) {}
  [X, M] = transformencode(target=F, spec=SPEC);
  while (FALSE) {}
  print("time " + (time() - start) / 1e9);
  print(nrow(X) + nrow(M));
}
pairs = 0;
if ($dummies == 0) {
  for (j in 1:ncol(X)) pairs = pairs + sum(table(X[, j], 1) ^ 2);
} else if ($hashed == 0) {
  counts = colSums(X);
  pairs = sum(counts[1, ($first + 1):ncol(X)] ^ 2);
}
print("answer " + nrow(X) + " " + ncol(X) + " " + sum(X != 0) + " " + pairs);
"""


def in_systemds(name: str) -> tuple[list[float], list[int]]:
    work, package = WORKLOADS[name], importlib.util.find_spec("systemds")
    assert package and package.origin
    home = Path(package.origin).parent
    spec = json.dumps(json.dumps(work.spec()))
    arguments = {"table": DATA / f"{name}.csv", "runs": work.runs, "first": first_dummy(work)}
    arguments |= {"dummies": int(work.dummies), "hashed": int(work.hashed)}
    command = [
        "java",
        "-Xmx8g",
        "--add-modules=jdk.incubator.vector",
        "-cp",
        f"{home}/*:{home}/lib/*",
    ]
    command += [
        "org.apache.sysds.api.DMLScript",
        "-exec",
        "singlenode",
        "-s",
        SCRIPT.replace("SPEC", spec),
    ]
    command += ["-nvargs", *(f"{key}={value}" for key, value in arguments.items())]
    with tempfile.TemporaryDirectory() as scratch:
        output = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, text=True).stdout
    lines = [line.split() for line in output.splitlines() if line]
    answers = [[int(float(word)) for word in line[1:]] for line in lines if line[0] == "answer"]
    if not answers:
        sys.exit(output)
    return [float(line[1]) for line in lines if line[0] == "time"][1:], answers[0]


def contests(_: Settings) -> Iterator[Contest]:
    print(
        "\nTransforms: fitting and applying, from a table in memory to a matrix, after a warm-up."
    )
    goals = [Goal("time", seconds, 0.5, "systemds"), Goal("time", seconds, 0.2, "sklearn")]
    goals += [Goal("peak memory", peak, 1, peer) for peer in ("systemds", "sklearn")]
    for name in WORKLOADS:
        if not (DATA / f"{name}.parquet").exists():
            generate(name)
        commands = {who: python(__name__, who, name) for who in (TAILRACE, "systemds", "sklearn")}
        yield Contest(name, {**commands}, goals, repeats=dict.fromkeys(commands, 1))


def main(who: str, name: str) -> None:
    if who == "systemds":
        times, answer = in_systemds(name)
    else:
        prepare = with_tailrace if who == TAILRACE else with_sklearn
        times, answer = in_python(WORKLOADS[name], prepare(name))
    print(json.dumps({"seconds": statistics.median(times), "answer": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
