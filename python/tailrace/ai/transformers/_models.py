"""Hugging Face models, as a worker holds them. Their keywords are those of the loading."""

from typing import Any

import torch
import transformers

from tailrace.ai._workers import to_pillow
from tailrace.file import File


class TextEmbedder:
    """A model of Sentence Transformers, or any encoder, whose tokens are then averaged."""

    def __init__(self, name: str, dimensions: int | None, **loading: Any) -> None:
        from sentence_transformers import SentenceTransformer

        if dimensions is not None and dimensions < 1:
            raise ValueError(f"dimensions must be positive, but is {dimensions}")
        self._model, self._dimensions = SentenceTransformer(name, **loading), dimensions

    def embed_text(self, text: list[str]) -> list[Any]:
        if others := [value for value in text if not isinstance(value, str)]:
            raise TypeError(f"text is needed, not {type(others[0]).__name__}")
        found = self._model.encode(text, batch_size=len(text), show_progress_bar=False)
        if found.shape[1] < (self._dimensions or 0):
            raise ValueError(
                f"dimensions is {self._dimensions}, but the model has {found.shape[1]}"
            )
        return list(found[:, : self._dimensions])


class ImageEmbedder:
    """A model of images and text, such as CLIP, or one of images alone without its classes."""

    def __init__(self, name: str, device: Any = None, **loading: Any) -> None:
        self._processor = transformers.AutoImageProcessor.from_pretrained(name, **loading)
        model, report = transformers.AutoModel.from_pretrained(
            name, output_loading_info=True, **loading
        )
        # A ViT that was trained to classify has no weights for its pooler, which is then random.
        self._pools = not any("pooler" in key for key in report["missing_keys"])
        device = device or torch.accelerator.current_accelerator(check_available=True)
        self._model = model.to(device or "cpu")

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def embed_image(self, images: list[Any]) -> list[Any]:
        pictures = [to_pillow(image).convert("RGB") for image in images]
        inputs = self._processor(images=pictures, return_tensors="pt")
        inputs = inputs.to(self._model.device, self._model.dtype)
        output = getattr(self._model, "get_image_features", self._model)(**inputs)
        features = output.pooler_output if self._pools else output.last_hidden_state[:, 0]
        return list(features.flatten(1).float().cpu().numpy())


class _Classifier:
    """Chooses among any labels if the model can, and otherwise among its own classes."""

    def __init__(self, name: str, task: str, is_open: bool, loading: dict[str, Any]) -> None:
        self._pipeline = transformers.pipeline(task, model=name, **loading)
        self._classes = None if is_open else set(self._pipeline.model.config.id2label.values())

    def _check(self, labels: list[str] | None) -> None:
        if self._classes is None and not labels:
            raise ValueError("labels are needed, since this model has no classes of its own")
        if self._classes and (unknown := sorted(set(labels or ()) - self._classes)):
            raise ValueError(
                f"the model has only classes of its own, such as {sorted(self._classes)[:5]},"
                f" and not {unknown}"
            )

    def _best(self, values: list[Any], labels: list[str] | None, **options: Any) -> list[str]:
        top = len(self._classes or ()) if labels else 1
        ranked = self._pipeline(values, batch_size=len(values), top_k=top, **options)
        return [next(c["label"] for c in r if not labels or c["label"] in labels) for r in ranked]


def _config(name: str, loading: dict[str, Any]) -> Any:
    shared = {key: loading[key] for key in loading.keys() & {"revision", "trust_remote_code"}}
    return transformers.AutoConfig.from_pretrained(name, token=loading.get("token"), **shared)


class TextClassifier(_Classifier):
    """A model of entailment takes any labels."""

    def __init__(self, name: str, **loading: Any) -> None:
        classes = _config(name, loading).id2label.values()
        entails = any(label.lower().startswith("entail") for label in classes)
        task = "zero-shot-classification" if entails else "text-classification"
        super().__init__(name, task, entails, loading)

    def classify_text(self, text: list[str], labels: list[str] | None) -> list[str]:
        self._check(labels)
        if self._classes:
            return self._best(text, labels, truncation=True)
        ranked = self._pipeline(text, candidate_labels=labels, batch_size=len(text))
        return [each["labels"][0] for each in ranked]


class ImageClassifier(_Classifier):
    """A model of images and text takes any labels."""

    def __init__(self, name: str, **loading: Any) -> None:
        reads = hasattr(_config(name, loading), "text_config")
        task = "zero-shot-image-classification" if reads else "image-classification"
        super().__init__(name, task, reads, loading)

    def classify_image(self, image: list[Any], labels: list[str] | None) -> list[str]:
        self._check(labels)
        if self._classes:
            return self._best(image, labels)
        ranked = self._pipeline(image, candidate_labels=labels, batch_size=len(image))
        return [each[0]["label"] for each in ranked]


class Prompter:
    """A model that writes text. Its other keywords are those of `generate`."""

    def __init__(
        self,
        name: str,
        system_message: str | None,
        pipeline_kwargs: dict[str, Any] | None = None,
        **generation: Any,
    ) -> None:
        self._pipeline = transformers.pipeline("text-generation", name, **pipeline_kwargs or {})
        self._system, self._generation = system_message, generation | {"return_full_text": False}

    def prompt(self, messages: tuple[Any, ...]) -> str:
        turns = {"system": self._system, "user": "\n".join(map(_text, messages))}
        chat = [{"role": role, "content": text} for role, text in turns.items() if text is not None]
        plain = "\n\n".join(turn["content"] for turn in chat)
        given = chat if self._pipeline.tokenizer.chat_template else plain
        answer: str = self._pipeline(given, **self._generation)[0]["generated_text"]
        return answer


def _text(part: Any) -> str:
    if isinstance(part, File):
        with part.open() as file:
            part = file.read()
    if not isinstance(part, str | bytes):
        raise TypeError(f"a local model takes only text, and not {type(part).__name__}")
    return part if isinstance(part, str) else part.decode()
