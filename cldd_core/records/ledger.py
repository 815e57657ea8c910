"""The ledger as it is served, and the result of checking it."""

from datetime import datetime
from typing import Any

from cldd_core.spec import Digest, Spec


class Head(Spec):
    """The newest entry. Keep a copy outside the database to detect later truncation of the ledger."""

    seq: int
    hash: Digest


class LedgerEntry(Spec):
    seq: int
    at: datetime
    actor: str
    action: str
    subject: str
    team: str | None
    facts: dict[str, Any]
    previous: Digest
    hash: Digest
    """SHA-256 of the other fields, as JSON with sorted keys and no spaces."""


class LedgerPage(Spec):
    entries: list[LedgerEntry]
    next: int | None
    """Pass as `after` for the following page."""


class Verification(Spec):
    ok: bool
    head: Head
    checked: dict[str, int]
    faults: list[str]
