"""The provider for LM Studio's server."""

from typing import Any

from tailrace.ai.openai.provider import OpenAIProvider


class LMStudioProvider(OpenAIProvider):
    """An `OpenAIProvider` for LM Studio's usual address, which is not sent OpenAI's key."""

    def __init__(self, name: str | None = None, **options: Any) -> None:
        server = options.get("base_url") or "http://localhost:1234"
        url = server.rstrip("/").removesuffix("/v1") + "/v1"
        super().__init__(name or "lm_studio", **{"api_key": "", **options, "base_url": url})
