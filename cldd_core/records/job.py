"""A job as its owner sees it, and what every sealed report has in common."""

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict

from cldd_core.spec import Digest, Id, Spec

State = Literal["running", "sealed", "failed", "cancelled"]


class Progress(Spec):
    done: int
    total: int


class Job(Spec):
    report_id: Id
    kind: str
    team: str
    state: State
    progress: Progress
    submitted_at: datetime
    cause: str | None
    """Why it failed or was cancelled."""


class SealedReport(Spec):
    """The fields of every report. Each kind adds its own beside them."""

    model_config = ConfigDict(extra="allow")

    id: Id
    kind: str
    request: dict[str, Any]
    """The request, with every default filled in."""
    seeds: dict[str, Any]
    versions: dict[str, str]
    """The product and the numerical libraries that computed it."""
    sealed_at: datetime
    rows_digest: Digest
    """The digest of the report's `rows.csv`."""
