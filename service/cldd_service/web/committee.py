"""The validation report, and validators' findings and sign-offs."""

from typing import Any

from fastapi import Request, Response
from markupsafe import Markup

from cldd_core.gate.sign_offs import FindingRequest, Review, SignOffRequest
from cldd_core.registry import gate, reviews, validation
from cldd_core.registry.access import Caller, Permission
from cldd_core.render.validation.documents import as_html, as_pdf
from cldd_core.spec import Id, Name
from cldd_core.store.database import Database
from cldd_service.api.context import Db, Who
from cldd_service.web.forms.fields import Prose
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.site import download, show, signed_in_router
from cldd_service.web.steps import Step, address

router = signed_in_router()


@router.get("/policies/{policy_id}/report")
def get_report(request: Request, db: Db, caller: Who, policy_id: Id, standard: Name) -> Response:
    has_detail = caller.oversees and "holdout" in gate.ask(db, caller, policy_id, standard).evidence
    return _page(request, db, caller, policy_id, standard, opened=not has_detail)


@router.post("/policies/{policy_id}/report")
def open_report(request: Request, db: Db, caller: Who, policy_id: Id, standard: Name) -> Response:
    """This is a POST because the ledger records it: following a link must not reveal a holdout's figures."""
    return _page(request, db, caller, policy_id, standard, opened=True)


@router.post("/policies/{policy_id}/report.html")
def download_page(db: Db, caller: Who, policy_id: Id, standard: Name) -> Response:
    page = as_html(validation.dossier(db, caller, policy_id, standard))
    return download(page, "validation-report.html", "text/html")


@router.post("/policies/{policy_id}/report.pdf")
def download_paper(db: Db, caller: Who, policy_id: Id, standard: Name) -> Response:
    paper = as_pdf(validation.dossier(db, caller, policy_id, standard))
    return download(paper, "validation-report.pdf", "application/pdf")


@form_page(router, "/policies/{policy_id}/sign-off", Permission.GOVERN)
def sign_off(visit: Visit) -> Form[Any]:
    review = _review(visit)
    read = visit.entered.one("evidence") or visit.query.get("evidence") or review.evidence
    return Form(
        f"Sign off “{visit.name(review.policy_id)}”",
        f"Under the standard “{review.standard}”. An approval lapses if the evidence changes.",
        SignOffRequest,
        "Record my decision",
        lambda given: _policy_page(reviews.sign_off(visit.db, visit.caller, given)),
        _policy_page(review),
        warning="It stays on record under your name. A later decision of yours takes its place at the gate.",
        controls={"comment": Prose},
        without=["policy_id", "standard", "evidence"],
        prepare=lambda values: values | _about(review) | {"evidence": read},
        carried={"evidence": read},
    )


@form_page(router, "/policies/{policy_id}/finding", Permission.GOVERN)
def add_finding(visit: Visit) -> Form[Any]:
    review = _review(visit)
    return Form(
        f"Record a finding on “{visit.name(review.policy_id)}”",
        "It appears in the validation report, which the model team can read. It does not hold the policy.",
        FindingRequest,
        "Record the finding",
        lambda given: _policy_page(reviews.add_finding(visit.db, visit.caller, given)),
        _policy_page(review),
        warning="It stays on record under your name.",
        controls={"text": Prose},
        without=["policy_id", "standard"],
        prepare=lambda values: values | _about(review),
    )


def _review(visit: Visit) -> Review:
    return reviews.get(visit.db, visit.caller, visit.ids["policy_id"], visit.query.get("standard", ""))


def _about(review: Review) -> dict[str, str]:
    return {"policy_id": review.policy_id, "standard": review.standard}


def _policy_page(review: Review) -> str:
    return f"/policies/{review.policy_id}"


def _page(
    request: Request, db: Database, caller: Caller, policy_id: str, standard: str, opened: bool
) -> Response:
    if opened:
        dossier = validation.dossier(db, caller, policy_id, standard)
        review, sheet = dossier.review, as_html(dossier).partition("<main>")[2].rpartition("</main>")[0]
    else:
        review, sheet = reviews.get(db, caller, policy_id, standard), ""
    here = _policy_page(review)
    steps = [
        Step(
            "Sign off",
            address(f"{here}/sign-off", standard=standard, evidence=review.evidence),
            Permission.GOVERN,
        ),
        Step("Record a finding", address(f"{here}/finding", standard=standard), Permission.GOVERN),
        Step("Back to the policy", here, None),
    ]
    return show(request, "validation_report.html", review=review, sheet=Markup(sheet), steps=steps)
