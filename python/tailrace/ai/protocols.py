"""What a provider of your own implements. A model is never given a NULL."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import Any, Protocol, TypeVar, runtime_checkable

from tailrace.ai.typing import Descriptor, Embedding, EmbeddingDimensions, Image, Label

T = TypeVar("T")


@runtime_checkable
class TextEmbedder(Protocol):
    """A loaded model for `embed_text`."""

    def embed_text(self, text: list[str]) -> list[Embedding] | Awaitable[list[Embedding]]:
        """Return an embedding for each text."""


@runtime_checkable
class ImageEmbedder(Protocol):
    """A loaded model for `embed_image`."""

    def embed_image(self, images: list[Image]) -> list[Embedding] | Awaitable[list[Embedding]]:
        """Return an embedding for each NumPy array."""


@runtime_checkable
class TextClassifier(Protocol):
    """A loaded model for `classify_text`."""

    def classify_text(self, text: list[str], labels: list[Label]) -> list[Label]:
        """Return a label for each text."""


@runtime_checkable
class ImageClassifier(Protocol):
    """A loaded model for `classify_image`."""

    def classify_image(self, image: list[Image], labels: list[Label]) -> list[Label]:
        """Return a label for each of Pillow's images."""


@runtime_checkable
class Prompter(Protocol):
    """A loaded model for `prompt`."""

    def prompt(self, messages: tuple[Any, ...]) -> Any:
        """Answer the parts of one message. It is async, unless its descriptor says otherwise."""


class _EmbedderDescriptor(Descriptor[T]):
    def get_dimensions(self) -> EmbeddingDimensions | None:
        """Return the embeddings' size and type, or None to have a worker try the model."""
        return None

    def is_async(self) -> bool:
        """Tell whether the embedder's method is to be awaited."""
        return False


class TextEmbedderDescriptor(_EmbedderDescriptor[TextEmbedder]):
    """Describes a `TextEmbedder`."""


class ImageEmbedderDescriptor(_EmbedderDescriptor[ImageEmbedder]):
    """Describes an `ImageEmbedder`."""


class TextClassifierDescriptor(Descriptor[TextClassifier]):
    """Describes a `TextClassifier`."""


class ImageClassifierDescriptor(Descriptor[ImageClassifier]):
    """Describes an `ImageClassifier`."""


class PrompterDescriptor(Descriptor[Prompter]):
    """Describes a `Prompter`."""

    def is_async(self) -> bool:
        """Tell whether the prompter's method is to be awaited."""
        return True
