"""How to reach stores. Secrets go to the engine apart from plans, and no repr shows them."""

from __future__ import annotations

import dataclasses
import datetime as dt
import os
from collections.abc import Callable
from typing import Any, Self

from tailrace import _engine
from tailrace.context import get_context

_SECRETS = (
    "key_id",
    "access_key",
    "session_token",
    "bearer_token",
    "token",
    "credentials_provider",
)
_NANOS_PER_MS = 1_000_000


@dataclasses.dataclass(frozen=True, repr=False)
class _Settings:
    def replace(self, **changes: Any) -> Self:
        """Return a copy with other values for some settings. None leaves one as it is."""
        return dataclasses.replace(self, **{k: v for k, v in changes.items() if v is not None})

    def __repr__(self) -> str:
        shown = []
        for name in (field.name for field in dataclasses.fields(self)):
            if (value := getattr(self, name)) is not None:
                hidden = name in _SECRETS or (name == "endpoint_url" and "@" in value)
                shown.append(f"{name}={'***' if hidden else repr(value)}")
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclasses.dataclass(frozen=True, repr=False)
class S3Credentials(_Settings):
    """Keys, as a `credentials_provider` returns them. An expiry without a time zone is in UTC."""

    key_id: str
    access_key: str
    session_token: str | None = None
    expiry: dt.datetime | None = None


@dataclasses.dataclass(frozen=True, repr=False)
class S3Config(_Settings):
    """How to reach S3. What is left out comes from the environment and the AWS files.

    credentials_provider is asked before a query, unless its last keys hold for buffer_time more
    seconds. The engine sizes its own connections and parts, and knows what to retry, so the
    settings for those have no effect. Nor has check_hostname_ssl: only verify_ssl=False trusts any
    certificate.
    """

    region_name: str | None = None
    endpoint_url: str | None = None
    key_id: str | None = None
    session_token: str | None = None
    access_key: str | None = None
    credentials_provider: Callable[[], S3Credentials] | None = None
    buffer_time: int | None = None
    max_connections: int | None = None
    retry_initial_backoff_ms: int | None = None
    connect_timeout_ms: int | None = None
    read_timeout_ms: int | None = None
    num_tries: int | None = None
    retry_mode: str | None = None
    anonymous: bool | None = None
    use_ssl: bool | None = None
    verify_ssl: bool | None = None
    check_hostname_ssl: bool | None = None
    requester_pays: bool | None = None
    force_virtual_addressing: bool | None = None
    profile_name: str | None = None
    multipart_size: int | None = None
    multipart_max_concurrency: int | None = None
    custom_retry_msgs: list[str] | None = None

    def __post_init__(self) -> None:
        if (self.key_id is None) != (self.access_key is None):
            raise ValueError("give both key_id and access_key, or neither")

    @staticmethod
    def from_env() -> S3Config:
        """Return the settings that this process's AWS variables hold now."""
        env = os.environ.get
        return S3Config(
            region_name=env("AWS_REGION") or env("AWS_DEFAULT_REGION"),
            endpoint_url=env("AWS_ENDPOINT_URL_S3") or env("AWS_ENDPOINT_URL"),
            key_id=env("AWS_ACCESS_KEY_ID"),
            access_key=env("AWS_SECRET_ACCESS_KEY"),
            session_token=env("AWS_SESSION_TOKEN"),
            profile_name=env("AWS_PROFILE"),
        )

    def provide_cached_credentials(self) -> S3Credentials | None:
        """Return the provider's keys, and ask it again only if they are about to expire."""
        if self.credentials_provider is None:
            return None
        keys: S3Credentials | None = vars(self).get("_keys")
        soon = dt.datetime.now(dt.UTC) + dt.timedelta(seconds=self.buffer_time or 0)
        expiry = keys.expiry if keys else None
        if keys is None or (expiry and expiry.replace(tzinfo=expiry.tzinfo or dt.UTC) <= soon):
            keys = vars(self)["_keys"] = self.credentials_provider()
        return keys

    def _access(self) -> dict[str, Any]:
        keys = self.provide_cached_credentials() or self
        endpoint = self.endpoint_url
        if endpoint and "://" not in endpoint:
            endpoint = f"{'http' if self.use_ssl is False else 'https'}://{endpoint}"
        s3 = {
            "endpoint": endpoint,
            "region": self.region_name,
            "anonymous": self.anonymous,
            "profile": self.profile_name,
            "virtualHosts": self.force_virtual_addressing,
            "plainHTTP": self.use_ssl is False,
            "requesterPays": self.requester_pays,
            "trustAnyCertificate": self.verify_ssl is False,
        }
        secrets = {"keyID": keys.key_id, "secretKey": keys.access_key}
        return {"s3": s3, "sessionToken": keys.session_token} | secrets


@dataclasses.dataclass(frozen=True, repr=False)
class HTTPConfig(_Settings):
    """How to reach web servers. The token does not follow a redirect to another server."""

    bearer_token: str | None = None
    retry_initial_backoff_ms: int | None = None
    connect_timeout_ms: int | None = None
    read_timeout_ms: int | None = None
    num_tries: int | None = None


@dataclasses.dataclass(frozen=True, repr=False)
class HuggingFaceConfig(_Settings):
    """How to reach the Hugging Face Hub. Only token, by default HF_TOKEN, and anonymous matter."""

    token: str | None = None
    anonymous: bool | None = None
    use_xet: bool | None = None
    use_content_defined_chunking: bool | None = None
    row_group_size: int | None = None
    target_filesize: int | None = None
    max_operations_per_commit: int | None = None


class IOConfig:
    """The settings of each kind of store, for one read or write, or as the planning default.

    protocol_aliases maps other schemes to ours, as {"minio": "s3"} does.
    """

    def __init__(
        self,
        s3: S3Config | None = None,
        azure: None = None,
        gcs: None = None,
        http: HTTPConfig | None = None,
        unity: None = None,
        hf: HuggingFaceConfig | None = None,
        disable_suffix_range: bool | None = None,
        tos: None = None,
        gravitino: None = None,
        cos: None = None,
        goosefs: None = None,
        hdfs: None = None,
        opendal_backends: None = None,
        protocol_aliases: dict[str, str] | None = None,
    ) -> None:
        if any((azure, gcs, unity, tos, gravitino, cos, goosefs, hdfs, opendal_backends)):
            raise ValueError("only s3, http and hf can be set: reach other stores by their S3 API")
        self.s3, self.http, self.hf = (
            s3 or S3Config(),
            http or HTTPConfig(),
            hf or HuggingFaceConfig(),
        )
        self.protocol_aliases = dict(protocol_aliases or {})

    def replace(self, **changes: Any) -> IOConfig:
        """Return a copy with other values for some settings. None leaves one as it is."""
        return IOConfig(**vars(self) | {k: v for k, v in changes.items() if v is not None})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IOConfig) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.s3.endpoint_url, self.http, self.hf))

    def __repr__(self) -> str:
        return f"IOConfig(s3={self.s3}, http={self.http}, hf={self.hf})"


class Profile(_engine.Handle):
    """Stands for an IOConfig in a plan."""

    def __init__(self, config: IOConfig, in_s3: bool) -> None:
        self._config, self._in_s3 = config, in_s3

    @property
    def number(self) -> int:
        """What the engine knows the present credentials by."""
        config = self._config
        pace = config.s3 if self._in_s3 else config.http
        patience = max(pace.connect_timeout_ms or 0, pace.read_timeout_ms or 0)
        number: int = _engine.call(
            "storage_profile",
            **(config.s3._access() if self._in_s3 else {}),
            bearerToken=config.http.bearer_token,
            hubToken=config.hf.token,
            huggingFace={"anonymous": config.hf.anonymous},
            timeout=patience * _NANOS_PER_MS,
            backoff=max(0, pace.retry_initial_backoff_ms or 0) * _NANOS_PER_MS,
            attempts=pace.num_tries,
        )
        return number

    def __reduce__(self) -> tuple[Any, ...]:
        return Profile, (self._config, self._in_s3)


Path = str | os.PathLike[str]
Paths = Path | list[str] | list[Path]


def locate(path: Paths, config: IOConfig | None) -> tuple[list[str], Profile | None]:
    """Return paths as the engine spells them, and what it needs to reach them."""
    config = config or get_context().daft_planning_config.default_io_config
    if config is not None and not isinstance(config, IOConfig):
        raise TypeError(f"io_config must be an IOConfig, not {type(config).__name__}")
    aliases = {"s3a": "s3", "s3n": "s3"} | (config.protocol_aliases if config else {})
    paths = []
    for each in path if isinstance(path, list | tuple) else [path]:
        scheme, mark, rest = os.fspath(each).partition("://")
        paths.append(aliases.get(scheme, scheme) + mark + rest if mark else scheme)
    if config is None or not any("://" in each for each in paths):
        return paths, None
    return paths, Profile(config, any(each.lower().startswith("s3://") for each in paths))
