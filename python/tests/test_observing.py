"""Progress, metrics and profiles."""

import contextlib
import http.server
import io
import json
import os
import re
import subprocess
import sys
import threading
import types
from pathlib import Path

import pytest

import tailrace as tr
from tailrace import _progress


def numbers():
    return tr.sql("SELECT i % 10 AS k, count(*) AS n FROM range(5000) t(i) GROUP BY k")


def test_metrics_have_a_row_for_each_operator():
    rows = numbers().collect().metrics.to_pylist()
    stats = {row["type"]: {k: v["value"] for k, v in row["stats"]} for row in reversed(rows)}
    assert rows[0]["name"] == "Query" and [row["id"] for row in rows] == list(range(len(rows)))
    assert stats["Query"]["rows.out"] == stats["Aggregate"]["rows.out"] == 10
    assert stats["Scan"]["rows.out"] == stats["Scan"]["rows.estimated"] == 5000
    assert stats["Aggregate"]["memory.peak"] > 0 and stats["Aggregate"]["rows.in"] >= 10
    assert rows[-1]["category"] == "Source"


def test_a_profile_is_saved_and_explained(tmp_path):
    path, df = tmp_path / "p.json", numbers()
    with pytest.raises(ValueError, match="collect"):
        df.save_profile(path)
    df.explain(analyze=True, file=(text := io.StringIO()))
    assert "rows: 5,000 (estimated 5,000)" in text.getvalue() and "Bottleneck: " in text.getvalue()
    df.collect().save_profile(path)
    saved = json.loads(path.read_text())
    assert (saved["version"], saved["state"], saved["rows"]) == (1, "finished", 10)
    assert saved["text"].startswith("SELECT i % 10")
    [plan] = tr.sql("EXPLAIN (ANALYZE, FORMAT JSON) FROM df").to_pydict()["plan"]
    assert json.loads(plan)["rows"] == 10
    assert "Rows: 10; " in "".join(tr.sql("EXPLAIN ANALYZE FROM df").to_pydict()["plan"])


def test_without_profiling_only_the_query_has_a_row(tmp_path):
    with tr.execution_config_ctx(profiling=False):
        df = numbers().collect()
    assert df.metrics.to_pydict()["name"] == ["Query"]
    with pytest.raises(ValueError, match="no profile"):
        df.save_profile(tmp_path / "p.json")


@pytest.fixture
def held():
    """A query, and the event that lets it end."""
    release = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            release.wait()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"abc")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        call = f"download('{url}' || i, timeout := 120)"
        yield f"SELECT length({call}) AS n FROM range(2) t(i)", release
        release.set()
        server.shutdown()


@pytest.mark.skipif(sys.platform == "win32", reason="there are no pseudo-terminals")
def test_progress_shows_on_a_terminal_and_goes_before_the_output(held):
    import pty

    query, release = held
    screen, terminal = pty.openpty()
    program = "import sys, tailrace as tr; print(tr.sql(sys.argv[1]).to_pydict())"
    env = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    env["PYTHONPATH"] = str(Path(tr.__file__).parents[1])
    command = [sys.executable, "-c", program, query]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=env) as child:
        os.close(terminal)
        printed = b""
        with contextlib.suppress(OSError):  # That is how the terminal's end shows.
            while b"]}" not in printed and (more := os.read(screen, 4096)):
                printed += more
                if re.search(rb"100% 2 rows, took \S+  Scan range", printed):
                    release.set()
    os.close(screen)
    assert child.returncode == 0 and release.is_set()
    assert printed.decode().rpartition("\x1b[J")[2].strip() == "{'n': [3, 3]}"


def test_progress_is_silent_elsewhere(held, capfd, monkeypatch):
    query, release = held
    show = _progress.Bars.show
    monkeypatch.setattr(_progress.Bars, "show", lambda *args: (show(*args), release.set()))
    assert tr.sql(query).to_pydict() == {"n": [3, 3]}
    assert capfd.readouterr() == ("", "")


def test_a_notebook_has_one_display_that_is_updated_and_emptied(held, monkeypatch):
    query, release = held
    shown = []

    def update(bundle, raw):
        shown.append(bundle["text/html"])
        if "Scan range" in bundle["text/html"]:
            release.set()

    def display(bundle, raw, display_id):
        assert not shown
        shown.append(bundle["text/html"])
        return types.SimpleNamespace(update=update)

    shell = types.SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    tr.sql(query).collect()
    assert "<progress" in shown[-2] and shown[-1] == ""
    shown.clear()
    _progress.Bars().show([{"name": "<script>", "fraction": 0.5, "figures": ""}])
    assert "&lt;script&gt;" in shown[0] and 'value="0.500"' in shown[0]
