"""Finding records and ledger entries by name, team and date."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import count, islice
from typing import Any, Literal

import sqlalchemy as sa

from cldd_core.records.ledger import LedgerEntry
from cldd_core.registry import live, standards
from cldd_core.registry.access import Caller
from cldd_core.registry.experiments import plans
from cldd_core.registry.frames import frame_records
from cldd_core.registry.monitors import monitor_records
from cldd_core.registry.names import Names
from cldd_core.spec import Spec
from cldd_core.store import holdout_tables, tables
from cldd_core.store.database import Database
from cldd_core.store.experiment_tables import experiments
from cldd_core.store.monitor_tables import monitors
from cldd_core.store.state_digests import NOTED

ROWS_AT_ONCE = 200

_chain, _jobs = tables.ledger, tables.jobs


class Search(Spec):
    q: str = ""
    """Words that must all occur in a name, an ID, a team or an author, in any letter case."""
    sort: Literal["newest", "oldest", "name"] = "newest"
    kind: str = ""
    """A job's kind, or what a ledger entry's action starts with."""
    state: str = ""
    subject: str = ""
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class Found:
    """A record with the ledger entry that added it, or any entry with its subject."""

    entry: LedgerEntry
    name: str | None

    @property
    def id(self) -> str:
        return self.entry.subject


@dataclass(frozen=True)
class Shelf:
    """One kind of record."""

    table: sa.Table
    added: str | sa.ColumnElement[str]
    """The action of the entry that records one."""


BOOKS = Shelf(tables.books, "book.added")
POLICIES = Shelf(tables.policies, "policy.added")
STANDARDS = Shelf(tables.standards, standards.ADDED)
FRAMES = Shelf(holdout_tables.frames, frame_records.ADDED)
JOBS = Shelf(_jobs, _jobs.c.kind + ".submitted")
EXPERIMENTS = Shelf(experiments, plans.ADDED)
MONITORS = Shelf(monitors, monitor_records.ADDED)
RELEASES = Shelf(holdout_tables.promotions, live.RECORDED)


def records(
    db: Database, caller: Caller, shelf: Shelf, search: Search, limit: int, offset: int
) -> list[Found]:
    table = shelf.table
    query = sa.select(_chain).join(table, (_chain.c.subject == table.c.id) & (_chain.c.action == shelf.added))
    if "team" in table.c:  # the others are service-wide
        query = query.where(caller.sees(table))
    for column in ("kind", "state"):
        if column in table.c and (wanted := getattr(search, column)):
            query = query.where(table.c[column] == wanted)
    return _page(db, caller, query, search, limit, offset, lambda action: "")


def entries(
    db: Database, caller: Caller, search: Search, wording: Callable[[str], str], limit: int, offset: int
) -> list[Found]:
    """`wording` gives an action as the reader sees it, so that a search finds those words too."""
    query = sa.select(_chain).where(
        caller.sees(_chain), _chain.c.action.contains(search.kind, autoescape=True)
    )
    if search.subject:
        query = query.where(_chain.c.subject == search.subject)
    elif not search.kind:
        query = query.where(_chain.c.action != NOTED)
    return _page(db, caller, query, search, limit, offset, lambda action: f"{action} {wording(action)}")


def _page(
    db: Database,
    caller: Caller,
    query: sa.Select[Any],
    search: Search,
    limit: int,
    offset: int,
    wording: Callable[[str], str],
) -> list[Found]:
    names, wanted = Names(db, caller), search.q.casefold().split()
    ordered = query.order_by(_chain.c.seq if search.sort == "oldest" else _chain.c.seq.desc())
    with db.read() as tx:

        def name(entry: LedgerEntry) -> str | None:
            # A promotion or a sign-off has no name, and goes by the policies that it is about.
            about = filter(None, (entry.facts.get(key) for key in ("policy_id", "incumbent_id", "report_id")))
            others = filter(None, (names.within(tx, each) for each in about))
            return names.within(tx, entry.subject) or ", ".join(others) or None

        def has_words(entry: LedgerEntry) -> bool:
            text = (
                f"{name(entry) or ''} {entry.subject} {entry.team or ''} {entry.actor} "
                f"{wording(entry.action)}"
            )
            return all(word in text.casefold() for word in wanted)

        since, until = search.since or date.min, search.until or date.max
        dated = (entry for entry in _read(tx, ordered) if since <= entry.at.date() <= until)
        matching: Iterable[LedgerEntry] = filter(has_words, dated) if wanted else dated
        if search.sort == "name":
            matching = sorted(matching, key=lambda entry: (name(entry) or "").casefold())
        return [Found(entry, name(entry)) for entry in islice(matching, offset, offset + limit)]


def _read(tx: sa.Connection, query: sa.Select[Any]) -> Iterator[LedgerEntry]:
    """In batches, so that a first page costs one."""
    for start in count(0, ROWS_AT_ONCE):
        rows = tx.execute(query.limit(ROWS_AT_ONCE).offset(start)).all()
        yield from (LedgerEntry(**json.loads(row.body), hash=row.hash) for row in rows)
        if len(rows) < ROWS_AT_ONCE:
            return
