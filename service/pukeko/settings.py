"""Everything that an operator can set. Each field is also the variable PUKEKO_<NAME>."""

import re
from ipaddress import ip_address
from typing import Annotated, Literal

import joblib
from pydantic import BeforeValidator, Field, HttpUrl, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from pukeko.io.limits import Limits
from pukeko.memory import memory_bytes

# Unlike `os.cpu_count`, it heeds a container's share of the machine.
CORES: int = joblib.cpu_count()
DEFAULT_PORT = 8000


def _split_at_commas(value: object) -> object:
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return value


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


Words = Annotated[list[str], NoDecode, BeforeValidator(_split_at_commas)]


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="PUKEKO_", env_ignore_empty=True)

    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(
        default=DEFAULT_PORT,
        ge=0,
        le=65535,
        description="The port to listen on. A value such as `tcp://…`, which Kubernetes sets "
        "for a Service named `pukeko`, is ignored.",
    )
    path_prefix: str | None = Field(
        default=None,
        description="The path, such as `/pukeko`, under which a proxy offers the server.",
    )
    database: str = Field(
        default="sqlite:///pukeko.db",
        description="An SQLAlchemy URL, for SQLite or Postgres. "
        "Dask workers need it too, if it has a password.",
    )
    workers: int = Field(
        default=min(CORES, 8),
        ge=0,
        le=256,
        description="Training processes. Default: one a core, up to 8. "
        "With 0, jobs are left to other replicas.",
    )
    scheduler: str | None = Field(
        default=None, description="A Dask scheduler, such as tcp://host:8786, to run tasks on."
    )
    text_model: str | None = Field(
        default=None,
        description="A sentence model, as a folder or a name on the Hugging Face hub, that new "
        "models also read text through. It needs the extra `embeddings`, and so do Dask workers.",
    )

    open: bool = Field(
        default=False,
        description="Serve beyond loopback, or behind a proxy, without keys, until a key is made.",
    )
    admin_key: SecretStr | None = Field(
        default=None,
        min_length=20,
        description="An admin key to add at start, of at least 20 random characters.",
    )
    cors_origins: Words = Field(
        default=[], description="Web origins that may call the API, separated by commas, or `*`."
    )
    allowed_hosts: Words = Field(
        default=[],
        description="Host names, separated by commas, that a server without keys answers to, "
        "besides loopback's. Under `open` it also answers to addresses and the machine's name, "
        "and by default to names that no web site can have, such as `api` or `api.internal`.",
    )

    prediction_log_days: float | None = Field(
        default=None,
        gt=0,
        le=36_500,
        description="How long aliases keep logged predictions. Default: until they are erased.",
    )
    webhook_url: SecretStr | None = Field(
        default=None, description="Where to post ended jobs, moved aliases and new drift."
    )
    webhook_secret: SecretStr | None = Field(
        default=None,
        validate_default=True,
        description="What the webhook's calls are signed with: `whsec_` and at least 24 random "
        "bytes in base64.",
    )

    max_json_bytes: int = Field(
        default=100_000_000, ge=1, description="The most bytes in a request that is not a file."
    )
    max_queued_jobs: int = Field(default=1000, ge=1, description="The most jobs that may wait.")
    job_seconds: float = Field(
        default=6 * 3600, gt=0, description="The longest that one attempt at a job may take."
    )
    task_memory_bytes: int = Field(
        default=memory_bytes() // 2,
        ge=1,
        description="The most memory that one worker may hold. Default: half of the machine's, "
        "or of the container's limit.",
    )
    task_attempts: int = Field(
        default=4, ge=1, description="How often a task is tried if its process dies."
    )
    cache_bytes: int = Field(
        default=512 * 2**20,
        ge=1,
        description="The size of each cache of datasets, models and evaluations.",
    )

    lease_seconds: float = Field(
        default=10,
        ge=1,
        description="How long a silent server keeps a job before another takes it.",
    )
    drain_seconds: float = Field(
        default=5, ge=0, description="How long running jobs get to finish after SIGTERM."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="`warning` leaves out the line for each request."
    )
    log_format: Literal["text", "json"] | None = Field(
        default=None, description="Default: text on a terminal, else JSON."
    )

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, port: object) -> object:
        return DEFAULT_PORT if str(port).startswith(("tcp://", "udp://", "sctp://")) else port

    @field_validator("path_prefix")
    @classmethod
    def _tidy_prefix(cls, prefix: str | None) -> str | None:
        if not (steps := (prefix or "").strip("/")):
            return None
        if not all(re.fullmatch(r"[\w~-][\w.~-]*", step, re.ASCII) for step in steps.split("/")):
            raise ValueError("give a plain path, such as /pukeko or /tools/pukeko")
        return f"/{steps}"

    @field_validator("webhook_url")
    @classmethod
    def _require_web_address(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            try:
                HttpUrl(url.get_secret_value())
            except ValueError:
                raise ValueError("give a whole URL, such as https://example.com/hook") from None
        return url

    @field_validator("webhook_secret")
    @classmethod
    def _require_secret(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        given = secret.get_secret_value() if secret else ""
        is_sound = re.fullmatch(r"(whsec_)?([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2,3}=*)?", given)
        if info.data.get("webhook_url") and not is_sound:
            raise ValueError(
                "the webhook needs one. Make it with: echo whsec_$(openssl rand -base64 32)"
            )
        return secret

    @property
    def limits(self) -> Limits:
        """Only those on files, for a worker that reads one."""
        return Limits(**self.model_dump(include=set(Limits.model_fields)))

    @property
    def knows_workers_memory(self) -> bool:
        """The default limit is this machine's, and Dask's workers may be on others."""
        return self.scheduler is None or "task_memory_bytes" in self.model_fields_set
