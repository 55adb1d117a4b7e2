"""Holds our requests, and the test server's answers, to OpenAI's own package and to Daft."""

import daft
import numpy as np
import openai.types as types
import pydantic
import pytest
from openai.lib._pydantic import to_strict_json_schema
from openai.types.chat import completion_create_params as chat
from openai.types.responses import response_create_params as responses

import endpoint
import tailrace as tr

server = endpoint.server
TYPES = {
    "/v1/embeddings": (types.EmbeddingCreateParams, types.CreateEmbeddingResponse),
    "/v1/chat/completions": (chat.CompletionCreateParamsNonStreaming, types.chat.ChatCompletion),
    "/v1/responses": (responses.ResponseCreateParamsNonStreaming, types.responses.Response),
}
ROWS = {"s": ['{"label": "cat", "legs": null}'], "pdf": [b"%PDF-1.7"], "gif": [b"GIF89a\x01\x00"]}


class Animal(pydantic.BaseModel):
    label: str = pydantic.Field(description="Its kind")
    legs: int | None = None


def drained(value):
    """Pydantic checks what is typed as an iterable only when it is read."""
    if isinstance(value, dict):
        return {key: drained(item) for key, item in value.items()}
    return (
        [drained(item) for item in value]
        if hasattr(value, "__iter__") and not isinstance(value, str)
        else value
    )


def check(server):
    assert server.seen
    for path, _, body, reply in server.seen:
        request, response = TYPES[path]
        adapter = pydantic.TypeAdapter(request)
        assert (
            drained(adapter.validate_python(body)) == body
        )  # It drops keys that it does not know.
        response.model_validate(reply)


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_requests_have_openais_types(server, api):
    df = tr.from_pydict(ROWS)
    # SQL reads the engine's environment, which may be older than the test's.
    here = f"base_url := '{server.url}', api_key_env := ''"
    how = f"api := '{api}', system_message := 'Hm', temperature := 0.5, max_tokens := 20, {here}"
    query = (
        f"SELECT prompt(row(s, pdf, gif), returns := NULL::STRUCT(label VARCHAR), {how}) a,"
        f" classify_image(gif, ['cat'], {how}) b, embed_text(s, dimensions := 2, {here}) c FROM df"
    )
    (row,) = tr.sql(query, df=df).to_pylist()
    assert (row["a"], row["b"], row["c"].tolist()) == ({"label": "cat"}, "cat", [30, 1])
    check(server)


def test_results_and_requests_are_dafts(server):
    def run(e):
        f, df = e.functions, e.from_pydict(ROWS)
        options = {"provider": "openai", "model": "m", "base_url": server.url}
        parts = [df["s"], df["gif"], e.lit("http://127.0.0.1/a.png")]
        calls = [
            f.prompt(parts, system_message="Hm", use_chat_completions=True, seed=1, **options),
            f.prompt(df["s"], max_output_tokens=20, **options),
            f.prompt(df["s"], Animal, **options),
            f.embed_text(df["s"], provider="openai", dimensions=2),
        ]
        frames = [df.select(call).collect() for call in calls]
        return [(repr(each.schema()["s"].dtype), each.to_pydict()["s"]) for each in frames]

    ours = run(tr)
    check(server)
    sent = server.bodies()
    np.testing.assert_equal(ours, run(daft))
    theirs = server.bodies()
    theirs[2]["text"]["format"]["name"] = "answer"
    assert sent == theirs
    assert sent[2]["text"]["format"]["schema"] == to_strict_json_schema(Animal)
