"""A small web server on this machine, which also answers as S3 and as the Hugging Face Hub do."""

import contextlib
import json
import re
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        dated = {"ETag": '"1"', "Last_Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
        for name, value in {"Content_Length": len(body), **dated, **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def answer(self):
        store, url = self.server, urllib.parse.urlsplit(self.path)
        path, query = urllib.parse.unquote(url.path), dict(urllib.parse.parse_qsl(url.query))
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        store.seen.append(self.headers)
        if store.key not in self.headers.get("Authorization", ""):
            self.reply(403)
        elif self.command == "PUT":
            store.files[path] = body
            self.reply(200)
        elif "list-type" in query:
            self.list_bucket(path.rstrip("/") + "/", query.get("prefix", ""))
        elif path.startswith("/api/"):
            self.list_hub(path)
        elif (data := store.files.get(path)) is None:
            self.reply(404)
        elif asked := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")):
            first = int(asked[1]) if asked[1] else max(0, len(data) - int(asked[2]))
            part = data[first : int(asked[2]) + 1 if asked[1] and asked[2] else None]
            self.reply(
                206, part, Content_Range=f"bytes {first}-{first + len(part) - 1}/{len(data)}"
            )
        else:
            self.reply(200, data)

    do_GET = do_HEAD = do_PUT = answer

    def below(self, prefix):
        return {
            path: len(data) for path, data in self.server.files.items() if path.startswith(prefix)
        }

    def list_bucket(self, bucket, prefix):
        entries = "".join(
            f'<Contents><Key>{path.removeprefix(bucket)}</Key><Size>{size}</Size><ETag>"1"</ETag></Contents>'
            for path, size in self.below(bucket + prefix).items()
        )
        self.reply(200, f"<ListBucketResult>{entries}</ListBucketResult>".encode())

    def list_hub(self, path):
        """The Hub has one commit, named c0, and has converted nothing."""
        root = "/datasets/me/set/resolve/c0/"
        files = [
            {"type": "file", "path": p.removeprefix(root), "size": n}
            for p, n in self.below(root).items()
        ]
        answers = {"revision/main": {"sha": "c0"}, "tree/c0": files}
        found = answers.get(path.removeprefix("/api/datasets/me/set/"))
        self.reply(200 if found else 404, json.dumps(found).encode())


@contextlib.contextmanager
def serving(key, files):
    """Serve files, by their paths, to requests whose Authorization holds the key."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.key, server.files, server.seen = key, files, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
