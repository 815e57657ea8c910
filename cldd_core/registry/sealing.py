"""The two ways in which a worker ends a job: one sealed report, or one stated failure."""

import csv
import io
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from cldd_core.canonical import canonical_bytes, digest
from cldd_core.jobs import Cell, Findings
from cldd_core.registry.reports import SEALED
from cldd_core.store import ledger, queue
from cldd_core.store.database import Database, as_datetime, now
from cldd_core.store.queue import Claim
from cldd_core.store.tables import reports

ACTOR = "worker"


def seal(
    db: Database, held: Claim, kind: str, team: str, findings: Findings[Any], versions: Mapping[str, str]
) -> bool:
    rows, detail = rows_csv(findings.rows), None
    digests = {"rows_digest": digest(rows)}
    if findings.detail is not None:
        # Salted, so that its digest in the open report cannot be matched against guesses.
        detail = canonical_bytes({**dict(findings.detail), "id": held.job_id, "salt": secrets.token_hex(16)})
        digests["detail_digest"] = digest(detail)
    with ledger.locked(db) as tx:
        if not queue.lock_job_of(tx, held):
            return False
        envelope = {"id": held.job_id, "kind": kind, "versions": versions, "sealed_at": as_datetime(now(tx))}
        body = canonical_bytes({**findings.report.model_dump(mode="json"), **envelope, **digests})
        tx.execute(reports.insert().values(id=held.job_id, body=body, rows_csv=rows, detail=detail))
        queue.finish(tx, held.job_id)
        ledger.append(tx, ACTOR, SEALED, held.job_id, team, {"kind": kind, "digest": digest(body), **digests})
    return True


def fail(db: Database, held: Claim, team: str, cause: str) -> None:
    with ledger.locked(db) as tx:
        if queue.lock_job_of(tx, held) and queue.stop(tx, held.job_id, "failed", cause):
            ledger.append(tx, ACTOR, "job.failed", held.job_id, team, {"cause": cause})


def rows_csv(rows: Sequence[Mapping[str, Cell]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    columns = list(rows[0]) if rows else []
    writer.writerow(map(_spell, columns))
    writer.writerows([_spell(row[column]) for column in columns] for row in rows)
    return text.getvalue().encode()


def _spell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"  # or a spreadsheet would run it as a formula
    return cell
