"""The two ways in which a worker ends a job: one sealed report, or one stated failure."""

import secrets
from collections.abc import Mapping

from cldd_core.canonical import canonical_bytes, digest
from cldd_core.store import ledger, queue
from cldd_core.store.database import Database, as_datetime, now
from cldd_core.store.queue import Claim
from cldd_core.store.sealed import SEALED
from cldd_core.store.tables import reports

ACTOR = "worker"

Document = Mapping[str, object]


def seal(
    db: Database, held: Claim, team: str, report: Document, rows: bytes, detail: Document | None
) -> bool:
    digests, salted = {"rows_digest": digest(rows)}, None
    if detail is not None:
        # Salted, so that its digest in the open report cannot be matched against guesses.
        salted = canonical_bytes({**detail, "id": held.job_id, "salt": secrets.token_hex(16)})
        digests["detail_digest"] = digest(salted)
    with ledger.locked(db) as tx:
        if not queue.lock_job_of(tx, held):
            return False
        body = canonical_bytes({**report, "id": held.job_id, "sealed_at": as_datetime(now(tx)), **digests})
        tx.execute(reports.insert().values(id=held.job_id, body=body, rows_csv=rows, detail=salted))
        queue.finish(tx, held.job_id)
        facts = {"kind": report["kind"], "digest": digest(body), **digests}
        ledger.append(tx, ACTOR, SEALED, held.job_id, team, facts)
    return True


def fail(db: Database, held: Claim, team: str, cause: str) -> bool:
    with ledger.locked(db) as tx:
        if not (queue.lock_job_of(tx, held) and queue.stop(tx, held.job_id, "failed", cause)):
            return False
        ledger.append(tx, ACTOR, "job.failed", held.job_id, team, {"cause": cause})
    return True
