"""The provider for OpenAI and for endpoints that are compatible with it."""

from __future__ import annotations

from typing import Any

from tailrace.ai.openai._remote import Remote
from tailrace.ai.provider import Provider


class OpenAIProvider(Provider):
    """Takes base_url, api_key, rate limits and the other options that docs/models.md lists."""

    def __init__(self, name: str | None = None, **options: Any) -> None:
        self._name, self._options = name or "openai", options

    @property
    def name(self) -> str:
        return self._name

    def _remote(self, model: str | None, options: dict[str, Any], **own: Any) -> Remote:
        given = {key: value for key, value in {"model": model, **own}.items() if value is not None}
        return Remote(self._options | options | given)

    def get_text_embedder(
        self, model: str | None = None, dimensions: int | None = None, **options: Any
    ) -> Remote:
        return self._remote(model, options, dimensions=dimensions)

    def get_image_embedder(self, model: str | None = None, **options: Any) -> Remote:
        return self._remote(model, options)

    def get_text_classifier(self, model: str | None = None, **options: Any) -> Remote:
        return self._remote(model, options)

    def get_image_classifier(self, model: str | None = None, **options: Any) -> Remote:
        return self._remote(model, options)

    def get_prompter(
        self,
        model: str | None = None,
        return_format: Any = None,
        system_message: str | None = None,
        **options: Any,
    ) -> Remote:
        return self._remote(
            model, options, return_format=return_format, system_message=system_message
        )
