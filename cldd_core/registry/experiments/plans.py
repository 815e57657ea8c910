"""Freezing experiments, and finding them again."""

from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import BadInput, Tampered
from cldd_core.experiments.spec import Experiment, FrozenExperiment, Progress, StoredExperiment
from cldd_core.forecasts.spec import ForecastReport
from cldd_core.registry import jobs, reports
from cldd_core.registry.access import Caller, Permission
from cldd_core.store import events, ledger
from cldd_core.store.database import Database, Now
from cldd_core.store.experiment_tables import experiments

ADDED, ASSIGNED, OUTCOMES = "experiment.added", "experiment.assigned", "experiment.outcomes"
_EVERY = sa.select(experiments)


def preview(db: Database, caller: Caller, spec: Experiment) -> FrozenExperiment:
    """What `add` would freeze."""
    from cldd_core.experiments.planning import freeze  # here, so that assigning does not wait for scipy

    if not spec.forecast_id:
        return freeze(spec, None)
    if (kind := jobs.get(db, caller, spec.forecast_id).kind) != "forecast":
        raise BadInput(f"That report is a {kind}.", field="forecast_id", remedy="Run `cldd forecast`.")
    sealed = reports.read_sealed(db, caller, spec.forecast_id).content
    return freeze(spec, ForecastReport.model_validate_json(sealed, extra="ignore"))


def add(db: Database, caller: Caller, spec: Experiment) -> StoredExperiment:
    caller.require(Permission.SUBMIT)
    body, experiment_id = (
        canonical_bytes(preview(db, caller, spec)),
        content_id("experiment", caller.team, spec),
    )
    with ledger.locked(db) as tx:
        if not tx.scalar(sa.select(experiments.c.id).where(experiments.c.id == experiment_id)):
            tx.execute(
                experiments.insert().values(id=experiment_id, team=caller.team, created_at=Now(), body=body)
            )
            caller.record(tx, ADDED, experiment_id, caller.team, name=spec.name, digest=digest(body))
        return find(tx, caller, experiment_id)


def find(tx: sa.Connection, caller: Caller, experiment_id: str) -> StoredExperiment:
    return shown(tx, caller.fetch(tx, _EVERY, "experiment", experiment_id))


def get(db: Database, caller: Caller, experiment_id: str) -> StoredExperiment:
    with db.read() as tx:
        return find(tx, caller, experiment_id)


def list_experiments(db: Database, caller: Caller, limit: int, offset: int) -> list[StoredExperiment]:
    with db.read() as tx:
        return [shown(tx, row) for row in caller.newest(tx, _EVERY, limit, offset)]


def matches(row: Any, facts: events.Facts) -> bool:
    return bool(digest(row.body) == facts.get("digest"))


def shown(tx: sa.Connection, row: Any) -> StoredExperiment:
    if not matches(row, events.first(tx, row.id, ADDED) or {}):
        raise Tampered.of(f"Experiment {row.id}")
    last = events.last(tx, row.id, ASSIGNED)
    progress = Progress.model_validate(last["progress"]) if last else Progress()
    return StoredExperiment(
        **dict(FrozenExperiment.model_validate_json(row.body)), id=row.id, team=row.team, progress=progress
    )
