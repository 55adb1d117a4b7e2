"""Images from URLs to Parquet: download, decode, resize to 224 by 224, and write.

The server is on the loopback address, answers after 50 ms, and shares the contestants' cores. Its
files are JPEGs of 500 by 375, cut from scikit-learn's two photographs. Each contestant is a whole
program with the same number of connections.

| Contest | What it adds |
|---|---|
| decode | Nothing is fetched, resized or written. The time is that of the CPU. |
| model | ResNet-18 as a class, with a worker for each core. The parts run one after another. |
| memory | Ten times the count; then a file in 1,000 that is 100 times larger, or a slow model. |
"""

import importlib
import io
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import psutil

from bench.contest import Contest, Goal, python
from bench.engines import TAILRACE, Settings
from bench.suites import ROOT
from bench.targets import peak, seconds

COUNT, CONNECTIONS, DELAY, SIDE = 5_000, 128, 0.05, 224
DISTINCT, LARGE_EVERY = 64, 1_000
MODEL_COUNT, MODEL_BATCH, SLOW_SECONDS = 1_000, 16, 0.002
# As in the Makefile, PyTorch needs its environment's C++ library.
TORCH = ROOT / ".cache/venv/models"
WITH_TORCH = "env", f"LD_LIBRARY_PATH={TORCH / 'lib'}", TORCH / "bin/python"


def jpegs() -> tuple[list[bytes], bytes]:
    """Return the usual files, and the large one."""
    from PIL import Image  # type: ignore[import-not-found]
    from sklearn.datasets import load_sample_images

    def saved(picture: Any) -> bytes:
        picture.save(file := io.BytesIO(), "JPEG", quality=90)
        return file.getvalue()

    photos = [Image.fromarray(array) for array in load_sample_images().images]
    cuts = [photos[i % 2].crop((2 * i, i // 2, 2 * i + 500, i // 2 + 375)) for i in range(DISTINCT)]
    large = Image.new("RGB", (5000, 3750))
    for i in range(100):
        large.paste(cuts[i % DISTINCT], (i % 10 * 500, i // 10 * 375))
    return [*map(saved, cuts)], saved(large)


def serve() -> ThreadingHTTPServer:
    usual, large = jpegs()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            _, kind, number = self.path.split("/")
            is_large = kind == "mixed" and int(number) % LARGE_EVERY == 1
            body = large if is_large else usual[int(number) % DISTINCT]
            time.sleep(DELAY)
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 8 * CONNECTIONS

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def cores() -> int:
    return len(os.sched_getaffinity(0))


def resnet() -> Callable[[list[Any]], list[int]]:
    import numpy as np
    import timm  # type: ignore[import-not-found]
    import torch

    torch.set_num_threads(1)
    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    mean, spread = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))

    def classify(images: list[Any]) -> list[int]:
        with torch.inference_mode():
            batch = (torch.from_numpy(np.stack(images)) / 255 - mean) / spread
            return [*network(batch.permute(0, 3, 1, 2)).argmax(1).tolist()]

    return classify


def slow() -> Callable[[list[Any]], list[int]]:
    def classify(images: list[Any]) -> list[int]:
        time.sleep(SLOW_SECONDS * cores() * len(images))
        return [int(image[0, 0, 0]) for image in images]

    return classify


MODELS = {"resnet": resnet, "slow": slow}


def with_engine(who: str, urls: list[str], folder: str, model: str) -> None:
    engine = importlib.import_module(who)
    image = engine.col("url").download(max_connections=CONNECTIONS).decode_image()
    df = engine.from_pydict({"url": urls}).with_column("image", image.resize(SIDE, SIDE))
    if model:
        load = MODELS[model]

        @engine.cls(max_concurrency=cores(), use_process=True)
        class Classifier:
            def __init__(self) -> None:
                self.classify = load()

            @engine.method.batch(return_dtype=engine.DataType.int64(), batch_size=MODEL_BATCH)  # type: ignore[untyped-decorator]
            def label(self, images: Any) -> list[int]:
                return self.classify(images.to_pylist())

        df = df.with_column("label", Classifier().label(df["image"]))
    df.write_parquet(folder)


def cpu_seconds() -> float:
    """Return what this process and its descendants have taken so far."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))


def model_alone(count: str) -> None:
    import numpy as np

    classify = resnet()
    images = [
        *np.random.default_rng(1).integers(256, size=(MODEL_BATCH, SIDE, SIDE, 3), dtype="u1")
    ]
    for left in range(int(count), 0, -MODEL_BATCH):
        classify(images[:left])


def parts(prefix: str, count: str) -> None:
    """Print the CPU time of the job without a model and of each worker's model, over the cores."""
    for _ in range(cores()):
        share = python("bench.images", "alone", int(count) // cores())
        subprocess.run([*map(str, share)], check=True)
    compete(TAILRACE, prefix, count)
    print(json.dumps({"seconds": cpu_seconds() / cores()}))


def decode(who: str) -> None:
    from PIL import Image

    import tailrace as tr

    files = jpegs()[0] * (COUNT // DISTINCT)
    df = tr.from_pydict({"file": files}).collect()
    start = cpu_seconds()
    if who == TAILRACE:
        df = df.select(df["file"].decode_image().image_width()).sum("file")
        (widths,) = df.to_pydict()["file"]
    else:
        widths = 0
        for file in files:
            (picture := Image.open(io.BytesIO(file))).load()
            widths += picture.width
    print(json.dumps({"seconds": cpu_seconds() - start, "answer": widths}))


def with_pillow(urls: list[str], folder: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet
    import urllib3  # type: ignore[import-not-found]
    from PIL import Image

    client, group = urllib3.PoolManager(maxsize=CONNECTIONS), 256

    def fetch(url: str) -> Any:
        picture = Image.open(io.BytesIO(client.request("GET", url).data))
        picture.draft("RGB", (SIDE, SIDE))
        return picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()

    schema = pa.schema({"url": pa.string(), "image": pa.binary()})
    with (
        ThreadPoolExecutor(CONNECTIONS) as pool,
        pyarrow.parquet.ParquetWriter(f"{folder}/0.parquet", schema, use_dictionary=False) as out,
    ):
        images = pool.map(fetch, urls)
        for start in range(0, len(urls), group):
            some = urls[start : start + group]
            out.write_table(pa.table([some, [next(images) for _ in some]], schema=schema))


def compete(who: str, prefix: str, count: str, model: str = "") -> None:
    import pyarrow.parquet

    urls = [f"{prefix}/{number}" for number in range(int(count))]
    with tempfile.TemporaryDirectory() as folder:
        with_pillow(urls, folder) if who == "pillow" else with_engine(who, urls, folder, model)
        rows = sum(
            pyarrow.parquet.read_metadata(f).num_rows for f in Path(folder).glob("*.parquet")
        )
    print(json.dumps({"answer": rows / len(urls)}))


def contests(_: Settings) -> Iterator[Contest]:
    with serve() as server:
        address = f"http://127.0.0.1:{server.server_port}"
        peers = TAILRACE, "daft", "pillow"
        goals = [
            Goal("time", seconds, 0.5, "daft"),
            Goal("peak memory", peak, 0.5, "daft"),
            Goal("time", seconds, 1, "pillow"),
        ]
        yield Contest(
            "resize", {p: python(__name__, p, f"{address}/usual", COUNT) for p in peers}, goals
        )
        yield Contest(
            "decode",
            {p: python(__name__, "decode", p) for p in (TAILRACE, "pillow")},
            [Goal("CPU time, with libjpeg-turbo in the peer", seconds, 1, "pillow")],
        )
        commands = {p: [p, f"{address}/usual", MODEL_COUNT, "resnet"] for p in (TAILRACE, "daft")}
        commands["parts"] = ["parts", f"{address}/usual", MODEL_COUNT]
        yield Contest(
            "model",
            {p: [*WITH_TORCH, "-m", __name__, *words] for p, words in commands.items()},
            [Goal("time", seconds, 1.15, "parts"), Goal("time", seconds, 1, "daft")],
            dict.fromkeys(commands, 1),
        )
        for name, kind, model in (
            ("memory", "usual", ""),
            ("memory, large files", "mixed", ""),
            ("memory, slow model", "usual", "slow"),
        ):
            counts = {f"{TAILRACE} {count:,}": count for count in (COUNT, 10 * COUNT)}
            few, many = counts
            yield Contest(
                name,
                {
                    who: python(__name__, TAILRACE, f"{address}/{kind}", n, model)
                    for who, n in counts.items()
                },
                [Goal("peak memory", peak, 1.1, few, of=many)],
                dict.fromkeys(counts, 1),
            )
        server.shutdown()


if __name__ == "__main__":
    programs: dict[str, Callable[..., None]] = {
        "alone": model_alone,
        "parts": parts,
        "decode": decode,
    }
    if sys.argv[1] in programs:
        programs[sys.argv[1]](*sys.argv[2:])
    else:
        compete(*sys.argv[1:])
