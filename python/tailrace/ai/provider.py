"""The base of all providers, and the built-in ones by name."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from tailrace.ai.openai._remote import Remote
    from tailrace.ai.typing import Descriptor

    Model: TypeAlias = Descriptor[Any] | Remote

_BUILT_IN = {
    "openai": "OpenAIProvider",
    "lm_studio": "LMStudioProvider",
    "transformers": "TransformersProvider",
}


class Provider(ABC):
    """A source of models. A subclass has a name, and the methods for the tasks that it can do.

    Each returns the matching descriptor of `tailrace.ai.protocols`.
    """

    @property
    @abstractmethod
    def name(self) -> str:
        """What a session knows it by."""

    def _lacks(self, function: str) -> Exception:
        return NotImplementedError(f"the provider {self.name!r} has no models for {function}")

    def get_text_embedder(
        self, model: str | None = None, dimensions: int | None = None, **options: Any
    ) -> Model:
        """Describe a model for `embed_text`."""
        raise self._lacks("embed_text")

    def get_image_embedder(self, model: str | None = None, **options: Any) -> Model:
        """Describe a model for `embed_image`."""
        raise self._lacks("embed_image")

    def get_text_classifier(self, model: str | None = None, **options: Any) -> Model:
        """Describe a model for `classify_text`."""
        raise self._lacks("classify_text")

    def get_image_classifier(self, model: str | None = None, **options: Any) -> Model:
        """Describe a model for `classify_image`."""
        raise self._lacks("classify_image")

    def get_prompter(
        self,
        model: str | None = None,
        return_format: Any = None,
        system_message: str | None = None,
        **options: Any,
    ) -> Model:
        """Describe a model for `prompt`."""
        raise self._lacks("prompt")


def load_provider(provider: str, name: str | None = None, **options: Any) -> Provider:
    """Make a built-in provider. Its options are the defaults of every call that uses it."""
    if provider not in _BUILT_IN:
        raise ValueError(
            f"there is no provider {provider!r} among {sorted(_BUILT_IN)}. For vLLM, Gemini and"
            ' others that have an OpenAI-compatible endpoint, use "openai" with their base_url'
        )
    module = importlib.import_module(f"tailrace.ai.{provider}.provider")
    made: Provider = getattr(module, _BUILT_IN[provider])(name, **options)
    return made
