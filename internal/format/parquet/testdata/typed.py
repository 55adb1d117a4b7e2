"""Writes to sys.argv[1] a file with the types that only Arrow's stored schema can tell."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

paris = pa.timestamp("ns", "Europe/Paris")
tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([[[1], [2]]], np.int8))
columns = {
    "zoned": pa.array([1], paris),
    "seconds": pa.array([-2], pa.timestamp("s", "+02:00")),
    "time": pa.array([3], pa.time32("s")),
    "duration": pa.array([-4], pa.duration("ms")),
    "fixed": pa.array([[5, 6]], pa.list_(pa.int16(), 2)),
    "tensor": tensors,
    "large": pa.array([[{"at": 7}]], pa.large_list(pa.struct({"at": paris}))),
    "map": pa.array([[("k", 8)]], pa.map_(pa.string(), pa.duration("s"))),
    "coded": pa.array(["x"]).dictionary_encode(),
}
pq.write_table(pa.table(columns), sys.argv[1])
