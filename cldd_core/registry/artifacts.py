"""Files that a team names by digest: models, their samples, and scores."""

import sqlalchemy as sa

from cldd_core.canonical import content_id, digest
from cldd_core.errors import BadInput, NotFound, TooLarge
from cldd_core.policies.checkpoint import MAX_ARTIFACT_BYTES, Artifact
from cldd_core.registry.access import Caller, Permission
from cldd_core.store import blobs, ledger
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import artifacts


def add(db: Database, caller: Caller, content: bytes) -> Artifact:
    caller.require(Permission.SUBMIT)
    if not content:
        raise BadInput("The file is empty.", field="file", remedy="Check the path.")
    if len(content) > MAX_ARTIFACT_BYTES:
        detail = f"The file is over the limit of {MAX_ARTIFACT_BYTES >> 20} MiB."
        raise TooLarge(detail, field="file", remedy="Send a smaller model, or scores as Parquet or gzip.")
    key = digest(content)
    artifact_id = content_id("artifact", caller.team, key)
    blobs.stage(db, content)
    with ledger.locked(db) as tx:
        if tx.scalar(sa.select(artifacts.c.id).where(artifacts.c.id == artifact_id)) is None:
            tx.execute(
                artifacts.insert().values(id=artifact_id, team=caller.team, blob=blobs.put(tx, content))
            )
            caller.record(tx, "artifact.added", artifact_id, caller.team, blob=key, size=len(content))
    return Artifact(digest=key, size=len(content))


def read(db: Database, caller: Caller, key: str, field: str) -> bytes:
    """Read an uploaded artifact. Other stored content cannot be fetched by its digest."""
    with db.read() as tx:
        if not tx.scalar(sa.select(sa.exists().where(artifacts.c.blob == key, caller.sees(artifacts)))):
            remedy = "Upload it to /v1/artifacts first. The `cldd` command does that for a path."
            raise NotFound(f"Your team has no file {key}.", field=field, remedy=remedy)
        return blobs.get(tx, key)
