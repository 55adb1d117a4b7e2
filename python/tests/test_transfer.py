import contextlib
import http.server
import json
import threading

import pytest

import tailrace as tr
from tailrace.exceptions import BadRowsWarning

LARGE = bytes(range(256)) * (32 << 10)


@pytest.fixture
def server():
    ended, sent = threading.Event(), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def answer(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in {"Content_Length": len(body), **headers}.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            sent.append(len(body))
            self.wfile.write(body)

        def do_GET(self):
            match self.path.partition("?")[0]:
                case "/three":
                    self.answer(200, b"abc")
                case "/silent":
                    ended.wait()
                case "/trickle":
                    self.answer(200, Content_Length=1 << 20)
                    with contextlib.suppress(OSError):
                        while not ended.wait(1):
                            self.wfile.write(b"x")
                case "/private" if self.headers["Authorization"] == "Bearer open-sesame":
                    first, last = map(int, self.headers["Range"][len("bytes=") :].split("-"))
                    span = f"bytes {first}-{last}/{len(LARGE)}"
                    self.answer(206, LARGE[first : last + 1], Content_Range=span)
                case _:
                    self.answer(404)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", sent
        ended.set()
        running.shutdown()


def test_stalled_downloads(server, tmp_path):
    root, rejects = server[0], tmp_path / "rejects.jsonl"
    names = ("three", "missing", "silent", "trickle")
    df = tr.from_pydict({"url": [*(f"{root}/{name}?key=hunter2" for name in names), None]})
    with pytest.warns(BadRowsWarning, match="made 3 rows NULL"):
        got = df.select(df["url"].download(on_error="null", timeout=2, rejects=rejects)).to_pydict()
    assert got == {"url": [b"abc", None, None, None, None]}
    lines = [json.loads(line) for line in rejects.read_text().splitlines()]
    assert sorted(line["text"] for line in lines) == [f"{root}/{name}" for name in names[1:]]
    assert "hunter2" not in rejects.read_text()


def test_a_missing_file_is_named(tmp_path):
    df = tr.from_pydict({"url": [str(tmp_path / "none")]})
    with pytest.raises(FileNotFoundError, match=r"none.*on_error"):
        df.select(df["url"].download()).collect()
    with pytest.raises(Exception, match="does not list file://"):
        df.select(df["url"].download(allow=[])).collect()


def test_a_function_seeks_with_the_credentials_of_its_query(server):
    root, sent = server

    @tr.func
    def ends(file: tr.File) -> bytes:
        with file.open() as f:
            head = f.read(2)
            f.seek(-3, 2)
            return head + f.read()

    config = tr.IOConfig(http=tr.io.HTTPConfig(bearer_token="open-sesame"))
    df = tr.from_pydict({"url": [f"{root}/private"]})
    got = df.select(ends(tr.functions.file(df["url"], config))).to_pydict()
    assert got == {"url": [LARGE[:2] + LARGE[-3:]]}
    assert sum(sent) < len(LARGE) / 8
    with tr.File(f"{root}/private", config).open() as f:
        assert f.read() == LARGE
    assert not tr.File(f"{root}/private").exists()


def test_verify_looks_at_the_contents(tmp_path):
    (tmp_path / "a.png").write_bytes(b"%PDF-1.7")
    df = tr.from_pydict({"url": [str(tmp_path / "a.png")]})
    with pytest.raises(Exception, match="not image data, but application/pdf"):
        df.select(tr.functions.image_file(df["url"], verify=True)).collect()


@pytest.mark.parametrize("name", ["plain.bin", "a%20b c.bin"])
def test_listed_paths_can_be_opened(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / name).write_bytes(b"abc")
    for pattern in "data/*.bin", "./data", f"{tmp_path}/data/*":
        for listed in tr.from_glob_path(pattern), tr.read_blob(pattern):
            assert listed.select(listed["path"].download()).to_pydict() == {"path": [b"abc"]}
        assert tr.from_files(pattern).select(tr.col("file").file_size()).to_pydict() == {
            "file": [3]
        }
