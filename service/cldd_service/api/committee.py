from fastapi import Response
from fastapi.responses import HTMLResponse

from cldd_core.gate.sign_offs import FindingRequest, Review, SignOffRequest
from cldd_core.gate.signatures import PublicKey
from cldd_core.registry import promotions, reviews, validation
from cldd_core.registry.access import Permission
from cldd_core.render.html import CONTENT_POLICY
from cldd_core.render.validation.dossier import Dossier
from cldd_core.spec import Id, Name
from cldd_service.api.context import Db, Who, guarded_router, needs
from cldd_service.api.drawings import DRAWINGS

router = guarded_router("committee")
PRIVATE = {"Cache-Control": "no-store"}


class Pdf(Response):
    media_type = "application/pdf"


@router.post("/sign-offs", status_code=201, openapi_extra=needs(Permission.GOVERN))
def sign_off(db: Db, caller: Who, request: SignOffRequest) -> Review:
    """Approve or reject a policy on its present evidence. Nobody approves what they submitted."""
    return reviews.sign_off(db, caller, request)


@router.post("/findings", status_code=201, openapi_extra=needs(Permission.GOVERN))
def add_finding(db: Db, caller: Who, request: FindingRequest) -> Review:
    """Record a finding. It is shown in the validation report, and holds nothing."""
    return reviews.add_finding(db, caller, request)


@router.get("/sign-offs")
def get_review(db: Db, caller: Who, policy: Id, standard: Name) -> Review:
    """A policy's findings and sign-offs under a standard."""
    return reviews.get(db, caller, policy, standard)


@router.get("/validation-report")
def get_validation_report(db: Db, caller: Who, policy: Id, standard: Name) -> Dossier:
    """All the evidence on a policy under a standard, as far as your role may see it."""
    return validation.dossier(db, caller, policy, standard)


@router.get("/validation-report.html", response_class=HTMLResponse)
def get_validation_page(db: Db, caller: Who, policy: Id, standard: Name) -> HTMLResponse:
    """The same as one document for a committee."""
    from cldd_core.render.validation.documents import as_html

    page = DRAWINGS.errands.run(as_html, validation.dossier(db, caller, policy, standard))
    return HTMLResponse(page, headers={"Content-Security-Policy": CONTENT_POLICY, **PRIVATE})


@router.get("/validation-report.pdf", response_class=Pdf)
def get_validation_pdf(db: Db, caller: Who, policy: Id, standard: Name) -> Pdf:
    """The same on paper."""
    from cldd_core.render.validation.documents import as_pdf

    return Pdf(
        DRAWINGS.errands.run(as_pdf, validation.dossier(db, caller, policy, standard)), headers=PRIVATE
    )


@router.get("/public-key")
def get_public_key(db: Db) -> PublicKey:
    """The key with which release packets are signed."""
    return promotions.signing_key(db)
