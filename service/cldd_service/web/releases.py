from functools import partial

from fastapi import Request, Response

from cldd_core.registry import live, policies
from cldd_service.api.context import Db, Who
from cldd_service.web.site import PageNumber, paged, show, signed_in_router

router = signed_in_router()


@router.get("/releases")
def list_releases(request: Request, db: Db, caller: Who, page: PageNumber = 1) -> Response:
    listing = paged(page, partial(live.history, db, caller))
    named = {record.policy_id for record in listing.rows if record.policy_id}
    return show(
        request,
        "releases.html",
        listing=listing,
        names={policy_id: policies.get(db, caller, policy_id).name for policy_id in named},
        in_force={record.id for record in live.live(db, caller)},
    )
