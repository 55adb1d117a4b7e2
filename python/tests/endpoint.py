"""A server on loopback that answers as OpenAI's does, and keeps what it was sent."""

import http.server
import json
import threading

import pytest

KEY = "sk-hunter2"


def embeddings(body):
    """Embed a text as its length, 1 and 2."""
    given = body.get("input", "an image")
    texts = [given] if isinstance(given, str) else given
    vectors = [[len(text), 1.0, 2.0][: body.get("dimensions")] for text in texts]
    data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
    return {"object": "list", "data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}}


def completion(text):
    message = {"role": "assistant", "content": text, "refusal": None}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    return {"id": "c", "object": "chat.completion", "created": 1, "choices": [choice]}


def response(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"id": "m", "type": "message", "role": "assistant", "status": "completed"}
    tools = {"parallel_tool_calls": False, "tool_choice": "none", "tools": []}
    output = [message | {"content": content}]
    return {"id": "r", "object": "response", "created_at": 1, "output": output, **tools}


def answer(path, body):
    """Return a status and a body. A model says the first text that it is told, unless "bad"."""
    if '"bad"' in json.dumps(body):
        return 400, {"error": {"message": "it is bad"}}
    if path == "/v1/embeddings":
        return 200, embeddings(body) | {"model": body["model"]}
    chats = path == "/v1/chat/completions"
    content = body["messages" if chats else "input"][-1]["content"]
    text = content if isinstance(content, str) else content[0].get("text", '{"label": "cat"}')
    return 200, (completion if chats else response)(text) | {"model": body["model"]}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = answer(self.path, body)
        self.server.seen.append((self.path, self.headers["Authorization"], body, reply))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.seen = f"http://127.0.0.1:{self.server_port}/v1", []

    def bodies(self):
        """Return the requests since it was last called."""
        taken, self.seen = self.seen, []
        return [body for _, _, body, _ in taken]


@pytest.fixture
def server(monkeypatch):
    """The default endpoint, for as long as a test runs."""
    with Server() as made:
        monkeypatch.setenv("OPENAI_BASE_URL", made.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        threading.Thread(target=made.serve_forever, args=[0.01]).start()
        yield made
        made.shutdown()
