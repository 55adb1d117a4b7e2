"""Images from URLs to Parquet: download, decode, resize to 224 by 224, and write.

The server is on the loopback address, answers after 50 ms, and shares the contestants' cores. Its
files are JPEGs of 500 by 375, cut from scikit-learn's two photographs. Each contestant is a whole
program with the same number of connections. The memory contests repeat Tailrace's at ten times the
count, also with one file in a thousand that has a hundred times the pixels.
"""

import importlib
import io
import json
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from bench.contest import Contest, Goal, python
from bench.engines import TAILRACE, Settings
from bench.targets import peak, seconds

COUNT, CONNECTIONS, DELAY, SIDE = 5_000, 128, 0.05, 224
DISTINCT, LARGE_EVERY = 64, 1_000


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


def with_engine(who: str, urls: list[str], folder: str) -> None:
    engine = importlib.import_module(who)
    image = engine.col("url").download(max_connections=CONNECTIONS).decode_image()
    df = engine.from_pydict({"url": urls})
    df.with_column("image", image.resize(SIDE, SIDE)).write_parquet(folder)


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


def compete(who: str, prefix: str, count: str) -> None:

    import pyarrow.parquet

    urls = [f"{prefix}/{number}" for number in range(int(count))]
    with tempfile.TemporaryDirectory() as folder:
        with_pillow(urls, folder) if who == "pillow" else with_engine(who, urls, folder)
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
        for kind in "usual", "mixed":
            counts = {f"{TAILRACE} {count:,}": count for count in (COUNT, 10 * COUNT)}
            few, many = counts
            yield Contest(
                f"memory, {kind} files",
                {
                    name: python(__name__, TAILRACE, f"{address}/{kind}", n)
                    for name, n in counts.items()
                },
                [Goal("peak memory", peak, 1.1, few, of=many)],
                dict.fromkeys(counts, 1),
            )
        server.shutdown()


if __name__ == "__main__":
    compete(*sys.argv[1:])
