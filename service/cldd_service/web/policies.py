"""Policies, what the gate says of them, and two of them side by side."""

from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response

from cldd_core.errors import BadInput
from cldd_core.frontier.report import QualificationReport
from cldd_core.gate.spec import GateAnswer
from cldd_core.registry import gate, jobs, live, policies, reports, standards
from cldd_core.registry.access import Caller
from cldd_core.render.frontier.comparison import side_by_side
from cldd_core.render.sheet import own_fields
from cldd_core.spec import Id
from cldd_core.store.database import Database
from cldd_service.api.context import Db, Who
from cldd_service.web.site import PageNumber, go_to, paged, show, signed_in_router

STANDARDS_IN_A_LIST = 3
STANDARDS_TO_CHOOSE_FROM = 200

router = signed_in_router()


@router.get("/")
def home() -> Response:
    return go_to("/policies")


@router.get("/policies")
def list_policies(
    request: Request, db: Db, caller: Who, page: PageNumber = 1, standard: str = ""
) -> Response:
    listing = paged(page, partial(policies.list_policies, db, caller))
    names = _standard_names(db)
    shown = [standard] if standard in names else names[:STANDARDS_IN_A_LIST]
    answers = {
        policy.id: [gate.ask(db, caller, policy.id, name) for name in shown] for policy in listing.rows
    }
    return show(
        request,
        "policies.html",
        listing=listing,
        serving={record.policy_id for record in live.live(db, caller)},
        answers=answers,
        standards=names,
        standard=standard,
    )


@router.get("/policies/{policy_id}")
def get_policy(request: Request, db: Db, caller: Who, policy_id: Id, page: PageNumber = 1) -> Response:
    policy = policies.get(db, caller, policy_id)
    listing = paged(page, partial(standards.list_standards, db))
    answers = [gate.ask(db, caller, policy_id, standard.name) for standard in listing.rows]
    return show(request, "policy.html", policy=policy, listing=listing, answers=answers)


@router.get("/compare")
def compare(
    request: Request,
    db: Db,
    caller: Who,
    policy: Annotated[list[Id], Query(default_factory=list)],
    standard: str = "",
) -> Response:
    if len(policy) != 2 or policy[0] == policy[1]:
        raise BadInput("A comparison takes two policies.", remedy="Go back and tick exactly two.")
    pair = [policies.get(db, caller, policy_id) for policy_id in policy]
    names = _standard_names(db)
    if standard not in names:
        standard = max(
            names[:STANDARDS_IN_A_LIST],
            key=lambda name: sum(len(gate.ask(db, caller, each, name).reports) for each in policy),
        )
    answers = [gate.ask(db, caller, policy_id, standard) for policy_id in policy]
    qualified = {
        f"{letter}: {each.name}": report
        for letter, each, answer in zip("AB", pair, answers, strict=True)
        if (report := _qualification(db, caller, answer))
    }
    sections = [side_by_side(qualified)] if qualified else []
    return show(
        request,
        "compare.html",
        pair=pair,
        answers=answers,
        sections=sections,
        standards=names,
        standard=standard,
    )


@router.get("/standards")
def list_standards(request: Request, db: Db, page: PageNumber = 1) -> Response:
    return show(request, "standards.html", listing=paged(page, partial(standards.list_standards, db)))


def _standard_names(db: Database) -> list[str]:
    return [standard.name for standard in standards.list_standards(db, STANDARDS_TO_CHOOSE_FROM, 0)]


def _qualification(db: Database, caller: Caller, answer: GateAnswer) -> QualificationReport | None:
    for report_id in answer.reports:
        if jobs.get(db, caller, report_id).kind == "qualification":
            sealed = reports.read_sealed(db, caller, report_id)
            return QualificationReport.model_validate(own_fields(sealed.content))
    return None
