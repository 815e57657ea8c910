"""Policies, what the gate says of them, and two of them side by side."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from cldd_core.frontier.report import QualificationReport
from cldd_core.gate.spec import GateAnswer
from cldd_core.policies.spec import Policy
from cldd_core.policies.starter import starter_recipe
from cldd_core.registry import (
    books,
    catalog,
    gate,
    jobs,
    live,
    policies,
    reports,
    reviews,
    standards,
    standing,
)
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.catalog import Search
from cldd_core.render.frontier.comparison import side_by_side
from cldd_core.render.sheet import own_fields
from cldd_core.spec import Id
from cldd_core.store.database import Database
from cldd_service.api.context import Db, Who
from cldd_service.web import start, steps
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms import pickers
from cldd_service.web.forms.fields import FileByDigest
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.forms.points import PointsTable
from cldd_service.web.site import PageNumber, go_to, paged, show, signed_in_router
from cldd_service.web.steps import Step

Ticked = Annotated[list[Id], Query(default_factory=list, max_length=50)]

router = signed_in_router()


@router.get("/")
def home() -> Response:
    return go_to("/policies")


@router.get("/policies")
def list_policies(
    request: Request,
    db: Db,
    caller: Who,
    search: Searched,
    policy: Ticked,
    page: PageNumber = 1,
    standard: str = "",
) -> Response:
    listing = found(db, caller, catalog.POLICIES, search, page)
    stored = {each.id: policies.get(db, caller, each.id) for each in listing.rows}
    names = _standard_names(db)
    answers = (
        {policy_id: [gate.ask(db, caller, policy_id, standard)] for policy_id in stored}
        if standard in names
        else standing.answers(db, caller, list(stored.values()))
    )
    return show(
        request,
        "policies.html",
        listing=listing,
        search=search,
        policies=stored,
        serving={record.policy_id for record in live.live(db, caller)},
        answers=answers,
        standards=names,
        standard=standard,
        ticked=list(dict.fromkeys(policy)),
        way=start.way(db, caller),
    )


@form_page(router, "/policies/new", Permission.SUBMIT, uploads=True)
def add_policy(visit: Visit) -> Form[Any]:
    db, caller, book_id = (
        visit.db,
        visit.caller,
        visit.query.get("book") or start.way(visit.db, visit.caller).book,
    )
    initial: dict[str, Any] = {
        "recipe": starter_recipe(books.get(db, caller, book_id).model_dump() if book_id else {})
    }
    if like := visit.query.get("like"):
        initial = policies.get(db, caller, like).model_dump(mode="json")
        initial["name"] = f"{initial['name'][:190]} (copy)"
        if cutoff := visit.query.get("cutoff"):
            decision = initial["decision"] or {}
            initial["decision"] = decision | {"accept_at_or_below": _share(cutoff), "cutoff_points": None}

    def add(policy: Policy) -> str:
        if policy.checkpoint and policy.checkpoint.kind != "scores":  # that one's file is only fingerprinted
            visit.store_files()
        return steps.address(f"/policies/{policies.add(db, caller, policy).id}", book=visit.query.get("book"))

    return Form(
        "Add a policy",
        "A policy is your challenger: how it is built, the trained model and its cutoff, or both.",
        Policy,
        "Freeze this policy",
        add,
        "/policies",
        initial,
        warning="A policy is kept as it is. To change it later, make a copy.",
        controls={"digest": FileByDigest, "sample_digest": FileByDigest, "characteristics": PointsTable},
    )


@router.get("/policies/{policy_id}")
def get_policy(
    request: Request, db: Db, caller: Who, policy_id: Id, page: PageNumber = 1, book: Id | None = None
) -> Response:
    policy, serving = policies.get(db, caller, policy_id), live.live(db, caller)
    tested = standing.answers(db, caller, [policy])[policy_id]
    with db.read() as tx:
        published = {each.spec.name: each for each in standards.every(tx)}
    rest = [name for name in published if name not in {answer.standard for answer in tested}]
    listing = paged(page, lambda limit, offset: rest[offset : offset + limit])
    others = [gate.ask(db, caller, policy_id, name) for name in listing.rows]
    about = {"policy_id": policy_id, "book_id": book}
    free = [
        *[Step("Get a provisional verdict", steps.job("provisional", **about))] * bool(policy.recipe),
        *[Step("Find a cutoff", steps.job("threshold", **about))] * bool(policy.checkpoint),
        Step("Forecast", steps.job("forecast", **about)),
        steps.changed_copy(policy_id),
    ]
    return show(
        request,
        "policy.html",
        policy=policy,
        tested=tested,
        reviews={each.standard: reviews.get(db, caller, policy_id, each.standard) for each in tested},
        others=others,
        listing=listing,
        published=published,
        steps={
            answer.standard: list(steps.at_gate(policy, published[answer.standard].spec, answer, serving))
            for answer in [*tested, *others]
        },
        free=free,
        is_live=any(record.policy_id == policy_id for record in serving),
        releases=live.history_of(db, policy),
    )


@router.get("/compare")
def compare(request: Request, db: Db, caller: Who, policy: Ticked, standard: str = "") -> Response:
    ticked, names = list(dict.fromkeys(policy)), _standard_names(db)
    pair = [policies.get(db, caller, policy_id) for policy_id in ticked[:2]]
    offered = {**pickers.records(db, caller, catalog.POLICIES, Search(sort="name"))}
    offered |= {each.id: each.name for each in pair if each.id not in offered}
    answers, sections = [], []
    if len(ticked) == 2:
        if standard not in names:
            tested = [answer for each in standing.answers(db, caller, pair).values() for answer in each]
            standard = max(names, key=lambda name: sum(len(a.reports) for a in tested if a.standard == name))
        answers = [gate.ask(db, caller, each.id, standard) for each in pair]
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
        offered=offered,
        answers=answers,
        sections=sections,
        standards=names,
        standard=standard,
    )


def _share(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _standard_names(db: Database) -> list[str]:
    with db.read() as tx:
        return [each.spec.name for each in standards.every(tx)]


def _qualification(db: Database, caller: Caller, answer: GateAnswer) -> QualificationReport | None:
    for report_id in answer.reports:
        if jobs.get(db, caller, report_id).kind == "qualification":
            sealed = reports.read_sealed(db, caller, report_id)
            return QualificationReport.model_validate(own_fields(sealed.content))
    return None
