"""A standard may rest on a fitted world only once that world has been shown to resemble its book."""

from collections.abc import Iterable

import sqlalchemy as sa

from cldd_core.errors import Conflict
from cldd_core.store.database import Database
from cldd_core.store.sealed import load_report
from cldd_core.store.tables import jobs
from cldd_core.studies.spec import Fidelity
from cldd_core.worlds.spec import FittedWorld, WorldSpec


def require_faithful(db: Database, worlds: Iterable[WorldSpec]) -> None:
    """Require a passed fidelity study of each fitted world. Check access to their books first."""
    for world in worlds:
        if isinstance(world, FittedWorld) and not _has_passed(db, world):
            fitted = f"{{kind: fitted, book_id: {world.book_id}, strength: {world.strength}}}"
            raise Conflict(
                f"The world fitted to book {world.book_id} has not passed the fidelity gate against it.",
                field="frontier.worlds",
                remedy=f"Run `cldd study` on {{kind: fidelity, world: {fitted}}}, or use a `book` world.",
                code="fidelity-required",
            )


def _has_passed(db: Database, world: FittedWorld) -> bool:
    """Whether a fidelity study passed this world on all columns, against its own book."""

    def covers(study: Fidelity) -> bool:
        tried = study.world
        return (
            isinstance(tried, FittedWorld)
            and tried.book_id == study.book_id == world.book_id
            and tried.strength == world.strength  # no other setting changes the applicants or their risk
            and not study.columns
        )

    sealed = sa.select(jobs.c.id, jobs.c.plan).where(jobs.c.kind == "fidelity", jobs.c.state == "sealed")
    with db.read() as tx:
        found = [job.id for job in tx.execute(sealed).all() if covers(Fidelity.model_validate_json(job.plan))]
        # Plans are not sealed, so confirm the match against the request in the sealed report.
        documents = (load_report(tx, report_id).document() for report_id in found)
        return any(
            report["passed"] and covers(Fidelity.model_validate(report["request"])) for report in documents
        )
