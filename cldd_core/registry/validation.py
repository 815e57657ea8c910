"""Gathering a validation report. Each part comes through the use case that guards it."""

from collections.abc import Callable
from contextlib import suppress

from cldd_core.errors import Conflict, Forbidden, NotFound
from cldd_core.evaluations.detail import CandidateDetail, Detail
from cldd_core.forecasts.spec import ForecastReport
from cldd_core.frontier.report import QualificationReport
from cldd_core.registry import books, gate, policies, reports, reviews, standards
from cldd_core.registry.access import Caller
from cldd_core.registry.frames import status
from cldd_core.registry.monitors.status import list_monitors
from cldd_core.render.validation.dossier import Dossier, Watched
from cldd_core.spec import Spec
from cldd_core.store import events, ledger
from cldd_core.store.database import Database, as_datetime, now
from cldd_core.store.sealed import Sealed

MOST_MONITORS = 1000


def dossier(db: Database, caller: Caller, policy_id: str, standard: str) -> Dossier:
    answer, review = gate.ask(db, caller, policy_id, standard), reviews.get(db, caller, policy_id, standard)
    with db.read() as tx:
        policy, published = policies.find(tx, caller, policy_id), standards.find(tx, standard)
        evidence, head, made_at = (
            gate.gather(tx, caller, policy, published),
            ledger.head(tx),
            as_datetime(now(tx)),
        )
        forecasts = [facts["report_id"] for facts in events.every(tx, policy.id, "policy.forecast")]
    digests = {"Policy": policy.id, "Standard": published.id, "Evidence": review.evidence}

    def read[Kind: Spec](
        kind: type[Kind], name: str, reader: Callable[..., Sealed], report_id: str
    ) -> Kind | None:
        with suppress(Forbidden, NotFound, Conflict):
            sealed = reader(db, caller, report_id)
            digests[f"{name} {report_id}"] = sealed.digest
            return kind.model_validate_json(sealed.content, extra="ignore")
        return None

    qualified, evaluated = evidence.qualified, evidence.evaluated
    qualification = (
        read(QualificationReport, "Qualification", reports.read_sealed, qualified.id) if qualified else None
    )
    if evaluated:
        digests[f"Evaluation {evaluated.id}"] = reports.read_sealed(db, caller, evaluated.id).digest
    detail = read(Detail, "Detail of", reports.read_detail, evaluated.id) if evaluated else None
    own = [
        each for each in (detail.candidates if detail else []) if each.policy_digest == policy.policy_digest
    ]
    forecast = next(
        filter(
            None,
            (read(ForecastReport, "Forecast", reports.read_sealed, each) for each in reversed(forecasts)),
        ),
        None,
    )
    used, asked = [], published.spec.frontier
    for book_id in dict.fromkeys(
        [policy.checkpoint.trained_on if policy.checkpoint else None, *(asked.book_ids if asked else ())]
    ):
        with suppress(NotFound):
            used += [books.get(db, caller, book_id)] if book_id else []
    return Dossier(
        made_at=made_at,
        made_for=caller.actor,
        policy=policy,
        standard=published.spec,
        gate=answer,
        review=review,
        books=used,
        qualification=qualification,
        frame=status.get(db, caller, evidence.frame_state.frame.id) if evidence.frame_state else None,
        holdout_verdict=evidence.candidate.verdict if evidence.candidate else None,
        holdout=next((each for each in own if isinstance(each, CandidateDetail)), None),
        forecast=forecast,
        monitors=[
            Watched(
                name=each.name,
                status=each.status or "not shown",
                as_of=str(each.as_of or ""),
                alarms=each.alarms,
            )
            for each in list_monitors(db, caller, MOST_MONITORS, 0)
            if each.watch.spec.policy_id == policy.id
        ],
        digests=digests | {"Ledger head": f"{head.seq}:{head.hash}"},
    )
