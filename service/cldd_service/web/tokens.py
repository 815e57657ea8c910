from datetime import UTC, datetime
from functools import partial
from typing import Any

from fastapi import Request, Response

from cldd_core.records.token import TokenRequest
from cldd_core.registry import tokens
from cldd_core.registry.access import Permission
from cldd_core.spec import Spec
from cldd_service.api.context import Db, Who
from cldd_service.web import plain
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.site import PageNumber, paged, show, signed_in_router

router = signed_in_router()


@router.get("/tokens")
def list_tokens(request: Request, db: Db, caller: Who, page: PageNumber = 1) -> Response:
    listing = paged(page, partial(tokens.list_tokens, db, caller))
    return show(request, "tokens.html", listing=listing, now=datetime.now(UTC))


@form_page(router, "/tokens/new", Permission.ADMINISTER)
def create_token(visit: Visit) -> Form[Any]:
    return Form(
        "Create a token",
        "A person signs in with it, or a program sends it to the API. Give each their own.",
        TokenRequest,
        "Create the token",
        lambda given: show(visit.request, "token.html", issued=tokens.issue(visit.db, visit.caller, given)),
        "/tokens",
        {"role": "developer"},
    )


@form_page(router, "/tokens/{token_id}/revoke", Permission.ADMINISTER)
def revoke_token(visit: Visit) -> Form[Any]:
    token_id = visit.ids["token_id"]

    def revoke(_: Spec) -> str:
        tokens.revoke(visit.db, visit.caller, token_id)
        return "/tokens"

    own = " It is the one that you signed in with." if token_id in visit.caller.actor else ""
    return Form(
        f"Revoke “{plain.person(visit.name(token_id))}”",
        f"Its holder is signed out at once, and programs that use it stop working.{own}",
        Spec,
        "Revoke the token",
        revoke,
        "/tokens",
        warning="A revoked token cannot be restored. You can create another.",
    )
