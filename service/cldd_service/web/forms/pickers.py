"""The records that a form offers wherever a spec asks for an ID."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, partial

from cldd_core.registry import catalog
from cldd_core.registry.access import Caller
from cldd_core.registry.catalog import Search, Shelf
from cldd_core.registry.names import Names
from cldd_core.render import words
from cldd_core.render.naming import RECORD_ID
from cldd_core.store.database import Database
from cldd_service.web.forms.fields import Options

NEWEST = 500

_KEYS: list[tuple[Shelf, tuple[str, ...]]] = [
    (catalog.BOOKS, ("book_id", "applicants_book", "trained_on", "baseline", "confirm_default_definition")),
    (catalog.POLICIES, ("policy_id", "incumbent_id", "together_with")),
    (catalog.FRAMES, ("frame_id",)),
    (catalog.EXPERIMENTS, ("experiment_id",)),
]


def pickers(db: Database, caller: Caller) -> Mapping[str, Callable[[], Options]]:
    """By a spec's key. Each is fetched only for a form that has that key."""
    by_key: dict[str, Callable[[], Options]] = {}
    for shelf, keys in _KEYS:
        by_key |= dict.fromkeys(keys, cache(partial(records, db, caller, shelf)))
    return {
        **by_key,
        "standard": lambda: {name: name for name in records(db, caller, catalog.STANDARDS).values()},
        "report_id": partial(reports, db, caller, "qualification", "sweep"),
        "forecast_id": partial(reports, db, caller, "forecast"),
    }


def records(db: Database, caller: Caller, shelf: Shelf, search: Search | None = None) -> Options:
    """Newest first. Namesakes are told apart by their team and time."""
    found = catalog.records(db, caller, shelf, search or Search(), NEWEST, 0)
    uses = Counter(each.name for each in found)
    return {
        each.id: f"{each.name} ({each.entry.team or 'all teams'}, {words.moment(each.entry.at)})"
        if uses[each.name] > 1
        else each.name or each.id
        for each in found
    }


def reports(db: Database, caller: Caller, *kinds: str) -> Options:
    found = (records(db, caller, catalog.JOBS, Search(kind=kind, state="sealed")) for kind in kinds)
    return {report_id: name for options in found for report_id, name in options.items()}


def with_chosen(options: Options, chosen: list[str], names: Names) -> Options:
    """A record that is too old to be offered stays chosen, as does a value that a file lacks."""
    missing = (value for value in chosen if value and value not in options)
    return {**options, **{value: (RECORD_ID.fullmatch(value) and names(value)) or value for value in missing}}
