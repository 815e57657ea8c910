"""A list's search, as its address gives it."""

from datetime import date
from functools import partial
from typing import Annotated, Literal

from fastapi import Depends, Query
from pydantic import BeforeValidator

from cldd_core.registry import catalog
from cldd_core.registry.access import Caller
from cldd_core.registry.catalog import Found, Search, Shelf
from cldd_core.store.database import Database
from cldd_service.web.site import Listing, paged

Words = Annotated[str, Query(max_length=200)]
MaybeDay = Annotated[date | None, BeforeValidator(lambda sent: sent or None)]


async def _search(
    q: Words = "",
    sort: Literal["newest", "oldest", "name"] = "newest",
    kind: Words = "",
    state: Words = "",
    subject: Words = "",
    since: MaybeDay = None,
    until: MaybeDay = None,
) -> Search:
    return Search(q=q, sort=sort, kind=kind, state=state, subject=subject, since=since, until=until)


Searched = Annotated[Search, Depends(_search)]


def found(db: Database, caller: Caller, shelf: Shelf, search: Search, page: int) -> Listing[Found]:
    return paged(page, partial(catalog.records, db, caller, shelf, search))
