"""The provider for Hugging Face models. Only workers import PyTorch."""

from __future__ import annotations

import dataclasses
import importlib.util
from dataclasses import dataclass
from typing import Any

from tailrace.ai.provider import Provider
from tailrace.ai.typing import UDF_OPTIONS, Descriptor, Options, UDFOptions


@dataclass
class _Local(Descriptor[Any]):
    """Describes a model for one of the classes in `_models`."""

    provider: str
    kind: str
    model: str
    options: Options

    def get_provider(self) -> str:
        return self.provider

    def get_model(self) -> str:
        return self.model

    def get_options(self) -> Options:
        return dict(self.options)

    def get_dimensions(self) -> None:
        """A model's configuration does not always say what its last layer gives."""

    def is_async(self) -> bool:
        return False

    def get_udf_options(self) -> UDFOptions:
        """One copy of a model keeps all cores busy, so there are more only for more GPUs."""
        options = super().get_udf_options()
        return dataclasses.replace(
            options,
            concurrency=options.concurrency or (None if options.num_gpus else 1),
            max_retries=self.options.get("max_retries", 0),
        )

    def instantiate(self) -> Any:
        from tailrace.ai.transformers import _models

        own = {name: value for name, value in self.options.items() if name not in UDF_OPTIONS}
        return getattr(_models, self.kind)(self.model, **own)


class TransformersProvider(Provider):
    """Loads models from the Hugging Face Hub, or from folders. docs/models.md has the options."""

    def __init__(self, name: str | None = None, **options: Any) -> None:
        self._name, self._options = name or "transformers", options

    @property
    def name(self) -> str:
        return self._name

    def _local(self, kind: str, model: str, options: Options, batch_size: int | None) -> _Local:
        if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            raise ImportError("local models need more: pip install 'tailrace[transformers]'")
        return _Local(self._name, kind, model, {"batch_size": batch_size} | self._options | options)

    def get_text_embedder(
        self, model: str | None = None, dimensions: int | None = None, **options: Any
    ) -> _Local:
        model = model or "sentence-transformers/all-MiniLM-L6-v2"
        return self._local("TextEmbedder", model, options | {"dimensions": dimensions}, 64)

    def get_image_embedder(self, model: str | None = None, **options: Any) -> _Local:
        return self._local("ImageEmbedder", model or "openai/clip-vit-base-patch32", options, 16)

    def get_text_classifier(self, model: str | None = None, **options: Any) -> _Local:
        return self._local("TextClassifier", model or "facebook/bart-large-mnli", options, 16)

    def get_image_classifier(self, model: str | None = None, **options: Any) -> _Local:
        return self._local("ImageClassifier", model or "openai/clip-vit-base-patch32", options, 16)

    def get_prompter(
        self,
        model: str | None = None,
        return_format: Any = None,
        system_message: str | None = None,
        **options: Any,
    ) -> _Local:
        if return_format is not None:
            raise NotImplementedError(
                "local models cannot be held to a return_format: serve the model with llama.cpp"
                ' or vLLM, and use the provider "openai" with its base_url'
            )
        model = model or "HuggingFaceTB/SmolLM2-360M-Instruct"
        return self._local("Prompter", model, options | {"system_message": system_message}, None)
