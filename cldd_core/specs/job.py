"""A job as its owner sees it before the report is sealed."""

from datetime import datetime
from typing import Literal

from cldd_core.specs.base import Id, Spec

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
