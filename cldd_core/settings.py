"""Settings of the service and its workers, read from `CLDD_*` variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import quote, urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    Json,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cldd_core.errors import BadInput
from cldd_core.records.token import Role
from cldd_core.spec import Name, Spec, invalid


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~-]+)*/?", url, re.ASCII):
        raise ValueError("Write it as https://HOST or https://HOST/PATH")
    return url


def _encrypted(url: str) -> str:
    if url.startswith("http:") and urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
        raise ValueError("A provider on another machine needs https")
    return url


WebAddress = Annotated[str, AfterValidator(_web_address)]


class Grant(Spec):
    """What the members of one of the provider's groups may do."""

    role: Role
    team: Name


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CLDD_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    home: Path = Field(default_factory=lambda: user_data_path("cldd-service"))
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    workers: PositiveInt = Field(default_factory=lambda: min(_usable_cores(), 8))
    lease_seconds: PositiveFloat = 10
    unit_seconds: PositiveFloat = 1800
    unit_attempts: PositiveInt = 5
    unit_lapses: PositiveInt = 20
    drain_seconds: NonNegativeFloat = 25
    metrics_token: str | None = Field(None, repr=False, min_length=16)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    uploads: PositiveInt = 2
    public_url: WebAddress | None = None
    session_hours: float = Field(12, gt=0, le=24 * 90)
    oidc_issuer: Annotated[WebAddress, AfterValidator(_encrypted)] | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(None, repr=False)
    oidc_audience: str | None = None
    oidc_scopes: str = "openid profile email"
    oidc_groups_claim: str = "groups"
    oidc_groups: Annotated[Json[dict[str, Grant]] | None, NoDecode] = None

    @model_validator(mode="after")
    def _provider_is_complete(self) -> Self:
        for name in ("oidc_client_id", "oidc_groups", "public_url") if self.oidc_issuer else ():
            if not getattr(self, name):
                raise BadInput("CLDD_OIDC_ISSUER needs it.", field=f"CLDD_{name}".upper(), remedy="Set it.")
        return self

    @property
    def root_path(self) -> str:
        """The sub-path under which a proxy shows the service, or nothing."""
        return urlsplit(self.public_url or "").path.rstrip("/")

    @classmethod
    def from_environment(cls) -> Settings:
        try:
            return cls()
        except ValidationError as error:
            errors = error.errors(include_input=False)  # a value may be a secret
            raise invalid(
                [{**e, "loc": [f"CLDD_{e['loc'][0]}".upper(), *e["loc"][1:]]} for e in errors]
            ) from None

    def environment(self) -> dict[str, str]:
        """These settings as a child process reads them. It signs nobody in, so it gets no provider."""
        return {
            f"CLDD_{name.upper()}": "" if value is None or name.startswith("oidc_") else str(value)
            for name, value in self
        }

    def private_file(self, name: str) -> Path:
        """A file in the home folder that only its owner can read, created empty if it is new."""
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        path = (self.home / name).resolve()
        if not path.exists():
            path.touch(mode=0o600)
        return path

    def resolved_database_url(self) -> str:
        return self.database_url or f"sqlite:///{quote(str(self.private_file('cldd.sqlite')))}"
