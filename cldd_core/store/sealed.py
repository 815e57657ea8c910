"""Stored reports. None is served or believed until it matches the ledger's digest."""

import json
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Tampered
from cldd_core.store import events
from cldd_core.store.tables import reports

SEALED = "report.sealed"
# Each stored part of a report, and the key of its digest in the sealing entry.
PARTS = {"body": "digest", "rows_csv": "rows_digest", "detail": "detail_digest"}


@dataclass(frozen=True)
class Sealed:
    content: bytes
    digest: str

    def document(self) -> dict[str, Any]:
        parsed: dict[str, Any] = json.loads(self.content)
        return parsed


def load_report(tx: sa.Connection, report_id: str, part: str = "body") -> Sealed:
    content = tx.scalar(sa.select(reports.c[part]).where(reports.c.id == report_id))
    sealing = events.first(tx, report_id, SEALED) or {}
    if content is None or digest(content) != sealing.get(PARTS[part]):
        raise Tampered.of(f"Report {report_id}")
    return Sealed(content, sealing[PARTS[part]])
