"""HDF5 files, which h5py writes."""

import tempfile
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa

from parity import Case

_FOLDER = tempfile.TemporaryDirectory()
PATH = str(Path(_FOLDER.name).resolve() / "a.h5")
with h5py.File(PATH, "w") as _file:
    _file.attrs["maker"] = "mill"
    _file["flow"] = np.arange(3.0)
    _file.create_dataset(
        "gate/level", data=np.ones((4, 2), "i2"), chunks=(2, 2), compression="gzip"
    )
    _file["gate"].attrs["number"] = 7
PATHS = pa.table({"url": [PATH, None]})


def columns(e, df):
    f, df = e.functions, df.drop_null()  # Daft's functions fail on NULL.
    files, checked = f.hdf5_file(df["url"]), f.hdf5_file(df["url"], verify=True)
    asked = [files.hdf5_keys(), f.hdf5_keys(checked, "gate"), files.hdf5_metadata()]
    asked += [f.hdf5_metadata(files, "/gate"), files.hdf5_attrs(), f.hdf5_attrs(files, "gate")]
    return [df.select(**{str(i): each for i, each in enumerate(asked)})]


def references(e, df):
    files = df.select(e.functions.hdf5_file(df["url"]), v=e.functions.hdf5_file(df["url"], True))
    return [str(files.schema()["url"].dtype), files.select(files["v"].is_null())]


def objects(e, _):
    file = e.Hdf5File(PATH)
    parts = file.keys(), file.attrs("gate"), file.visit(), file.visit(str.upper, group="gate")
    return [*parts, file.read("flow"), file.read(["gate/level"]), e.File(PATH).as_hdf5().is_hdf5()]


CASES = [
    Case(
        " ".join(
            f"{o}.hdf5_{n}"
            for o in ("functions", "Expression")
            for n in ("keys", "metadata", "attrs")
        ),
        PATHS,
        columns,
    ),
    Case("functions.hdf5_file", PATHS, references),
    Case("Hdf5File", PATHS, objects),
]
