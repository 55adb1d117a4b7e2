"""The PyTorch datasets and loader. Expected values are what PyTorch's own collation gives."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, default_collate, get_worker_info

import tailrace as tr

ROWS = [{"id": i, "name": f"n{i}"} for i in range(50)]


@pytest.mark.parametrize("start", [None, "fork", "spawn"])
@pytest.mark.parametrize("method", ["to_torch_map_dataset", "to_torch_iter_dataset"])
def test_a_dataset_gives_every_row_in_each_epoch(method, start):
    df = tr.from_pylist(ROWS).with_column("id", tr.func(abs, return_dtype=int)(tr.col("id")))
    loader = DataLoader(
        getattr(df, method)(),
        batch_size=None,
        num_workers=int(bool(start)),
        multiprocessing_context=start,
        persistent_workers=start == "spawn",
    )
    assert list(loader) == list(loader) == df.to_pylist() == ROWS


class EachItsOwn(IterableDataset):
    def __init__(self, df):
        self.df = df

    def __iter__(self):
        worker = get_worker_info()
        own = self.df.where(tr.col("id") % worker.num_workers == worker.id)
        return iter(own.to_torch_iter_dataset())


def test_forked_workers_query_while_their_parent_does():
    df = tr.from_pylist(ROWS)
    parents = df.into_batches(1).iter_rows()
    assert next(parents) == ROWS[0]
    loader = DataLoader(EachItsOwn(df), None, num_workers=2, multiprocessing_context="fork")
    assert list(loader) == ROWS
    assert list(parents) == ROWS[1:]


def test_shards_share_out_the_files(tmp_path):
    for part in range(3):
        rows = pa.Table.from_pylist(ROWS[part::3])
        pyarrow.parquet.write_table(rows, tmp_path / f"{part}.parquet")
    df = tr.read_parquet(str(tmp_path)).where(tr.col("id") < 40)
    for ranks in (2, 4):
        shards = [list(df.to_torch_iter_dataset("file", ranks, rank)) for rank in range(ranks)]
        assert sorted(row["id"] for shard in shards for row in shard) == list(range(40))
        assert len(df.to_torch_map_dataset("file", ranks, 1)) == len(shards[1]) == 13
    with pytest.raises(ValueError, match="rank from 0"):
        df.to_torch_iter_dataset("file", 2, 2)
    with pytest.raises(ValueError, match="needs one reader"):
        tr.from_pylist(ROWS).to_torch_map_dataset("file", 2, 0)


def test_the_loader_stacks_numbers_and_arrays():
    rows = [
        {"i": i, "ok": i > 2, "s": str(i), "t": np.full((2, 3), i, np.float32)} for i in range(5)
    ]
    df = tr.from_pylist(rows).with_column("x", tr.col("i") / 2)
    batches = list(df.to_torch_dataloader(2))
    assert [batch["x"].tolist() for batch in batches] == [[0, 0.5], [1, 1.5], [2]]
    assert batches[0]["x"].dtype == torch.as_tensor([0.5]).dtype
    for place, batch in enumerate(batches):
        want = default_collate(rows[2 * place : 2 * place + 2])
        assert batch["s"] == want.pop("s")
        torch.testing.assert_close({name: batch[name] for name in want}, want)
    with pytest.raises(ValueError, match="'a' has a NULL"):
        list(tr.from_pydict({"a": [1, None]}).to_torch_dataloader(2))


def test_as_in_daft():
    daft = pytest.importorskip("daft")

    def outcome(engine):
        df = engine.from_pydict({"i": [1, 2, 3], "x": [0.5, 1.5, 2.5], "s": ["a", None, "c"]})
        dataset = df.to_torch_map_dataset()
        rows = [dataset[i] for i in range(len(dataset))], list(df.to_torch_iter_dataset())
        nothing = df.limit(0)
        empty = len(nothing.to_torch_map_dataset()), list(nothing.to_torch_iter_dataset())
        return repr((rows, empty, list(df.to_torch_dataloader(2))))

    assert outcome(tr) == outcome(daft)
