"""Asking models. docs/models.md has the providers and their options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import tailrace
from tailrace.functions._calls import to_value

if TYPE_CHECKING:
    from tailrace.ai import Provider
    from tailrace.expression import Expression


def _choose(
    provider: str | Provider | None, model: str | None, default: str
) -> tuple[Provider, str | None]:
    """Return the provider and the model that a call means, where the session has a say."""
    from tailrace.ai.provider import Provider, load_provider

    session = tailrace.current_session()
    if provider is None:
        provider, model = session.current_provider() or default, model or session.current_model()
    if not isinstance(provider, Provider):
        attached = session.has_provider(provider)
        provider = session.get_provider(provider) if attached else load_provider(provider)
    return provider, model


def _apply(
    task: str, model: Any, args: list[Expression], labels: Any = None, returns: Any = None
) -> Expression:
    from tailrace.ai import _workers
    from tailrace.ai.openai._remote import Remote

    if labels is not None:
        labels = [labels] if isinstance(labels, str) else [*labels]
        if not labels or not all(isinstance(label, str) for label in labels):
            raise ValueError(f"labels must be one or more strings, not {labels!r}")
    columns = [to_value(arg) for arg in args]
    if isinstance(model, Remote):
        return model.apply(task, columns, labels)
    return _workers.apply(model, task, columns, labels, tailrace.DataType._infer(returns or str))


def embed_text(
    text: Expression,
    *,
    provider: str | Provider | None = None,
    model: str | None = None,
    dimensions: int | None = None,
    **options: Any,
) -> Expression:
    """Give each text's embedding. Unless its size is known, the model is asked once right away."""
    source, model = _choose(provider, model, "transformers")
    return _apply("embed_text", source.get_text_embedder(model, dimensions, **options), [text])


def embed_image(
    image: Expression,
    *,
    provider: str | Provider | None = None,
    model: str | None = None,
    **options: Any,
) -> Expression:
    """Give each image's embedding. Unless its size is known, the model is asked once right away."""
    source, model = _choose(provider, model, "transformers")
    return _apply("embed_image", source.get_image_embedder(model, **options), [image])


def classify_text(
    text: Expression,
    labels: str | list[str] | None,
    *,
    provider: str | Provider | None = None,
    model: str | None = None,
    **options: Any,
) -> Expression:
    """Give the label that fits each text best. None stands for all of a model's own classes."""
    source, model = _choose(provider, model, "transformers")
    return _apply("classify_text", source.get_text_classifier(model, **options), [text], labels)


def classify_image(
    image: Expression,
    labels: str | list[str] | None,
    *,
    provider: str | Provider | None = None,
    model: str | None = None,
    **options: Any,
) -> Expression:
    """Give the label that fits each image best. None stands for all of a model's own classes."""
    source, model = _choose(provider, model, "transformers")
    return _apply("classify_image", source.get_image_classifier(model, **options), [image], labels)


def prompt(
    messages: list[Expression] | Expression,
    return_format: Any = None,
    *,
    system_message: str | None = None,
    provider: str | Provider | None = None,
    model: str | None = None,
    **options: Any,
) -> Expression:
    """Give a model's answer to a message, whose parts are text, images, bytes or files.

    With a return_format, which is a Pydantic model or a type, the answer has that shape.
    """
    parts = [*messages] if isinstance(messages, list | tuple) else [messages]
    if not parts:
        raise ValueError("prompt needs a message")
    source, model = _choose(provider, model, "openai")
    prompter = source.get_prompter(
        model, return_format=return_format, system_message=system_message, **options
    )
    return _apply("prompt", prompter, parts, returns=return_format)


def llm_generate(
    text: Expression,
    model: str = "facebook/opt-125m",
    provider: str = "vllm",
    concurrency: int = 1,
    batch_size: int | None = None,
    num_cpus: int | None = None,
    num_gpus: int | None = None,
    **generation_config: Any,
) -> Expression:
    """Give a model's answer to each text. This is Daft's older form of `prompt`.

    For an endpoint, concurrency times batch_size requests are made at once.
    """
    from tailrace.ai.openai.provider import OpenAIProvider

    source, _ = _choose(provider, model, provider)
    options: dict[str, Any] = {"concurrency": concurrency, "num_gpus": num_gpus}
    if isinstance(source, OpenAIProvider):
        most = min(concurrency * (batch_size or 128), 1024)
        options = {"concurrency": most, "use_chat_completions": True}
    return prompt(text, provider=source, model=model, **options | generation_config)
