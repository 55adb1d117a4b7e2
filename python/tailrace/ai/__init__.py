"""The providers of models, which `embed_text`, `prompt` and their like take.

A provider describes a model. One behind an OpenAI-compatible endpoint becomes a call that the
engine makes itself. Any other becomes a class UDF, whose workers each load the model once.
"""

from tailrace.ai.provider import Provider
from tailrace.ai.typing import Embedding

__all__ = ["Embedding", "Provider"]
