"""Models without their packages: a provider of the test's own, and an endpoint on loopback."""

import base64
import datetime
import enum
import importlib
import json
import os
import pickle
from typing import Literal

import daft
import numpy as np
import pydantic
import pytest

import endpoint
import tailrace as tr
from tailrace._compatibility import names
from tailrace.ai.provider import load_provider
from tailrace.exceptions import BadRowsWarning, TailraceError
from tailrace.functions import classify_image, classify_text, embed_image, embed_text, prompt

NAMES = names(
    "set_model functions: classify_image classify_text embed_image embed_text llm_generate prompt"
)

server = endpoint.server
x = tr.col("x")
IMAGE = x.cast(tr.DataType.image("RGB"))
PIXELS = np.zeros((2, 3, 3), np.uint8)


def values(rows, expression, e=tr):
    found = e.from_pydict({"x": rows}).select(expression.alias("y")).to_pydict()["y"]
    return [each.tolist() if isinstance(each, np.ndarray) else each for each in found]


def own_provider(e):
    """Return a provider of one engine's, whose one model measures what it is given."""
    ai = importlib.import_module(f"{e.__name__}.ai")
    protocols = importlib.import_module(f"{e.__name__}.ai.protocols")
    dimensions = ai.typing.EmbeddingDimensions(2, e.DataType.float32())

    class Model:
        def embed_text(self, text):
            return [np.array([len(each or ""), 1], np.float32) for each in text]

        def embed_image(self, images):
            return [np.array(image.shape[:2], np.float32) for image in images]

        def classify_text(self, text, labels):
            return [labels[len(each)] for each in text]

        def classify_image(self, image, labels):
            return [labels[each.height - 1] for each in image]

        async def prompt(self, messages):
            return "+".join(messages)

    def describe(base):
        class Described(base):
            get_provider = get_model = lambda _: "own"
            instantiate = Model

            def __init__(self, *_, **options):
                self.options = {"concurrency": 1} | options

            def get_options(self):
                return self.options

            def get_dimensions(self):
                return dimensions

        return Described

    class Own(ai.Provider):
        name = "own"
        get_text_embedder = describe(protocols.TextEmbedderDescriptor)
        get_image_embedder = describe(protocols.ImageEmbedderDescriptor)
        get_text_classifier = describe(protocols.TextClassifierDescriptor)
        get_image_classifier = describe(protocols.ImageClassifierDescriptor)
        get_prompter = describe(protocols.PrompterDescriptor)

    return Own()


def test_a_provider_of_ones_own_works_as_in_daft():
    def run(e):
        own, f = own_provider(e), e.functions
        df = e.from_pydict({"s": ["a", ""], "p": [PIXELS, PIXELS[:1]]})
        text, image = df["s"], df["p"].cast(e.DataType.image("RGB"))
        df = df.select(
            f.embed_text(text, provider=own).alias("a"),
            f.embed_image(image, provider=own).alias("b"),
            f.classify_text(text, ["no", "yes"], provider=own).alias("c"),
            f.classify_image(image, ["low", "high"], provider=own).alias("d"),
            f.prompt([text, e.lit("?")], provider=own).alias("e"),
        )
        return [(field.name, repr(field.dtype)) for field in df.schema()], repr(df.to_pydict())

    assert run(tr) == run(daft)


def test_no_model_is_given_a_null():
    theirs = daft.functions.embed_text(daft.col("x"), provider=own_provider(daft))
    assert values(["ab", None], theirs, daft) == [[2, 1], [0, 1]]
    assert values(["ab", None], embed_text(x, provider=own_provider(tr))) == [[2, 1], None]
    assert values([None, "a"], prompt([x, x], provider=own_provider(tr))) == [None, "a+a"]


def test_filters_and_limits_go_ahead_of_workers_and_each_model_has_a_stage(capsys):
    own = own_provider(tr)
    # Only a text of one character has a label, so any other row that reached the model would fail.
    labelled = classify_text(tr.col("id").cast(str), ["", "digit"], provider=own, max_retries=0)
    df = tr.range(5000).with_column("x", labelled).with_column("e", embed_text(x, provider=own))
    assert df.where(tr.col("id") < 2).to_pydict()["x"] == ["digit"] * 2
    assert df.limit(3).to_pydict()["x"] == ["digit"] * 3
    assert df.sort("id").limit(1).to_pydict()["x"] == ["digit"]
    query = tr.lit([5.0, 1.0]).cast(df.schema()["e"].dtype)
    df.sort(tr.col("e").cosine_distance(query)).limit(3).explain(show_all=True)
    physical = capsys.readouterr().out.rpartition("hysical")[2]
    assert (physical.count("Wait "), physical.count("TopN 3"), "Sort" in physical) == (2, 1, False)


def test_each_worker_of_a_model_gets_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    own = own_provider(tr)

    class Device:
        async def prompt(self, _):
            return os.environ["CUDA_VISIBLE_DEVICES"]

    own.get_prompter.instantiate = Device
    assert values(["a"], prompt(x, provider=own, num_gpus=1)) in (["4"], ["7"])
    assert values(["a"], prompt(x, provider=own)) == ["4,7"]


def test_the_size_of_embeddings_is_known_or_asked_once(server):
    for options, size, asked in (
        ({}, 1536, 0),
        ({"dimensions": 2}, 2, 0),
        ({"model": "m"}, 3, 1),
        ({"model": "m", "dimensions": 3, "supports_overriding_dimensions": False}, 3, 0),
    ):
        df = tr.from_pydict({"x": ["ab"]}).select(embed_text(x, provider="openai", **options))
        assert df.schema()["x"].dtype == tr.DataType.embedding(tr.DataType.float32(), size)
        assert len(server.bodies()) == asked
    assert df.to_pydict()["x"][0].tolist() == [2, 1, 2]
    assert "dimensions" not in server.bodies()[0]


def test_images_and_labels_at_an_endpoint(server):
    options = {"provider": "openai", "model": "m"}
    assert values([PIXELS, None], embed_image(IMAGE, **options)) == [[8, 1, 2], None]
    assert values([PIXELS], classify_image(IMAGE, ["cat", "dog"], **options)) == ["cat"]
    assert values(['{"label": "a"}'], classify_text(x, "a", **options)) == ["a"]
    with pytest.raises(ValueError, match="needs labels"):
        classify_text(x, None, **options)
    with pytest.raises(ValueError, match="one or more strings"):
        classify_text(x, [], **options)


def test_bad_rows_follow_the_one_policy(server, tmp_path):
    rows, rejects = ["a", "bad", "ccc"], tmp_path / "rejects.jsonl"
    with pytest.raises(TailraceError, match=r"'bad'.*400 Bad Request: it is bad"):
        values(rows, prompt(x))
    with pytest.warns(BadRowsWarning, match="it is bad"):
        assert values(rows, prompt(x, on_error="log")) == ["a", None, "ccc"]
    with pytest.warns(BadRowsWarning):
        embedded = values(rows, embed_text(x, provider="openai", dimensions=1, rejects=rejects))
    assert embedded == [[1], None, [3]]
    assert "it is bad" in json.loads(rejects.read_text())["reason"]


def test_keys_are_sent_and_are_in_no_plan(server, monkeypatch, capsys):
    monkeypatch.setenv("OTHER", "other-hunter2")
    for options, sent in (
        ({}, f"Bearer {endpoint.KEY}"),
        ({"api_key_env": "OTHER"}, "Bearer other-hunter2"),
        ({"provider": load_provider("openai", api_key="own-hunter2")}, "Bearer own-hunter2"),
        ({"provider": load_provider("lm_studio", base_url=server.url[:-3])}, None),
    ):
        call = pickle.loads(pickle.dumps(prompt(x, **options)))
        assert values(["a"], call) == ["a"]
        assert server.seen.pop()[1] == sent
        tr.from_pydict({"x": ["a"]}).select(call).explain(show_all=True)
        assert "hunter2" not in capsys.readouterr().out + repr(call) + repr(call._node.plan())
    with pytest.raises(ValueError, match="extra_headers is not supported"):
        prompt(x, extra_headers={"api-key": "hunter2"})
    with pytest.raises(ValueError, match="there is no key"):
        prompt(x, api_key_env="UNSET")


class Size(enum.Enum):
    SMALL = "small"


class Stop(pydantic.BaseModel):
    on: datetime.date
    kind: Literal["rail", "bus"] = "rail"


class Trip(pydantic.BaseModel):
    why: str | None = pydantic.Field(None, description="The reason")
    size: Size
    stops: list[Stop]


TRIP = '{"why": null, "size": "small", "stops": [{"on": "2024-02-29", "kind": "bus"}]}'


def test_structured_answers(server):
    stops = [{"on": datetime.date(2024, 2, 29), "kind": "bus"}]
    assert values([TRIP], prompt(x, Trip)) == [{"why": None, "size": "small", "stops": stops}]
    schema = server.bodies()[0]["text"]["format"]["schema"]
    assert schema["required"] == list(schema["properties"]) == ["why", "size", "stops"]
    assert schema["properties"]["why"]["description"] == "The reason"
    assert values(['{"value": [1]}'], prompt(x, list[int])) == [[1]]

    class Tree(pydantic.BaseModel):
        children: list["Tree"]

    with pytest.raises(ValueError, match="Tree holds itself"):
        prompt(x, Tree)


def test_the_sessions_model_is_for_calls_that_name_no_provider(server):
    with tr.Session():
        tr.set_provider("openai", requests_per_minute=1e6, batch_size=5)
        tr.set_model("mine")
        values(["a"], prompt(x, top_p=0.5))
        values(["a"], prompt(x, provider="openai"))
    first, second = server.bodies()
    assert (first.keys(), first["model"]) == ({"input", "model", "top_p"}, "mine")
    assert second["model"] == "gpt-4o-mini"


def test_llm_generate_asks_an_endpoint_and_does_not_run_vllm(server):
    assert values(["a"], tr.functions.llm_generate(x, "m", "openai", max_tokens=3)) == ["a"]
    assert (server.seen[0][0], server.seen[0][2]["max_tokens"]) == ("/v1/chat/completions", 3)
    with pytest.raises(ValueError, match=r"For vLLM.*base_url"):
        tr.functions.llm_generate(x)


def test_a_file_of_tokens_works_as_in_daft(tmp_path):
    tokens = [bytes([byte]) for byte in range(256)] + [b"ab", b"abc", b"cc", b" a"]
    path = tmp_path / "tokens"
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), i) for i, t in enumerate(tokens)))
    marks = "<|eot_id|><|begin_of_text|><|end_header_id|><|reserved_special_token_250|>"
    rows = ["abccc abab é", None, "ab" + marks + "<|reserved_special_token_4|>"]
    options = {"pattern": r"\s?\S++|\s", "special_tokens": "llama3"}
    ours, theirs = (
        values(rows, e.col("x").tokenize_encode(str(path), **options), e) for e in (tr, daft)
    )
    assert ours == theirs
    assert values(ours, x.tokenize_decode(str(path), **options)) == rows
    with pytest.raises(TailraceError, match="a file with the option pattern"):
        values(rows, x.tokenize_encode(str(path)))
    for wrong, why in ([160], "whole characters"), ([-1], "no token -1"), ([1, None], "is NULL"):
        with pytest.raises(TailraceError, match=why):
            values([wrong], x.tokenize_decode("r50k_base"))
