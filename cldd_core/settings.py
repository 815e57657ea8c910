"""Settings of the service and its workers, read from `CLDD_*` variables."""

import os
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from cldd_core.spec import invalid


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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

    @classmethod
    def from_environment(cls) -> Settings:
        try:
            return cls()
        except ValidationError as error:
            errors = error.errors(include_input=False)  # a value may be a secret
            raise invalid([{**e, "loc": [f"CLDD_{e['loc'][0]}".upper()]} for e in errors]) from None

    def environment(self) -> dict[str, str]:
        """These settings as a child process reads them."""
        return {f"CLDD_{name.upper()}": "" if value is None else str(value) for name, value in self}

    def private_file(self, name: str) -> Path:
        """A file in the home folder that only its owner can read, created empty if it is new."""
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        path = (self.home / name).resolve()
        if not path.exists():
            path.touch(mode=0o600)
        return path

    def resolved_database_url(self) -> str:
        return self.database_url or f"sqlite:///{quote(str(self.private_file('cldd.sqlite')))}"
