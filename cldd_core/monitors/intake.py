"""Taking a file into a portfolio. Only the open vintages, and those that the file names, are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from cldd_core.books import storage
from cldd_core.books.book import Book
from cldd_core.books.cells import Table
from cldd_core.books.features import categories
from cldd_core.canonical import digest
from cldd_core.monitors import binning, news
from cldd_core.monitors.loans import OPEN, Days, Loans
from cldd_core.monitors.portfolio import Bins, Changes, Portfolio, Vintage
from cldd_core.monitors.reading import Sent, day_number, read_inputs
from cldd_core.monitors.spec import Monitor, Watch
from cldd_core.monitors.tallies import is_settled, tally
from cldd_core.stats.arrays import Flags, Index

ROWS_TO_FIX_BINS = 200
OTHER_SEGMENT, BLANK_SEGMENT, FIRST_SEGMENT = 0, 1, 2
"""Levels come last, so that a new one moves no code."""

Fetch = Callable[[str], bytes]


@dataclass(frozen=True)
class Intake:
    portfolio: Portfolio
    changes: Changes
    notes: list[str]
    blobs: dict[str, bytes]
    """New content that the portfolio names, by digest."""
    applications: Book | None
    """The new rows, with their inputs. The PD is their `incumbent_score`."""
    applications_blob: str | None


def take_in(watch: Watch, before: Portfolio, table: Table, as_of: date, fetch: Fetch) -> Intake:
    spec, sent = watch.spec, Sent(table, watch.spec, as_of)
    loans, at = _find(sent, before, fetch)
    new, segments = at < 0, before.segments
    if not new.all():
        sent.require("outcome")
    rewritten = _keep_first_terms(sent, loans, at, ~new)
    if new.any():
        fresh, segments = _new_loans(sent, new, loans, segments)
        at[new] = len(loans) + np.arange(len(fresh))
        loans = Loans.joined([loans, fresh])
    previous = before.previous_as_of if as_of == before.as_of else before.as_of
    defaults, withdrawn = news.apply(sent, loans, at, new, previous)
    unscored = np.isnan(loans.pd[at]) & loans.funded[at] & _is_live(spec, loans.decided[at])
    remedy = "Fill it in. If the loan is from before this model, set `live_from`."
    sent.refuse("pd", unscored, "but a funded loan needs a PD", remedy)

    months, vintage_of = np.unique(_months(loans.decided), return_inverse=True)
    vanished = news.mark_vanished(spec, loans, vintage_of, as_of) if "outcome" in sent.names else 0
    blobs: dict[str, bytes] = {}

    def stored(content: bytes) -> str:
        blobs[key := digest(content)] = content
        return key

    vintages, retermed = {each.month: each for each in before.vintages}, set(vintage_of[at[new | rewritten]])
    order = np.argsort(vintage_of, kind="stable")
    for place, rows in enumerate(np.split(order, np.bincount(vintage_of).cumsum()[:-1])):
        month, own = months[place].item(), loans.take(rows)
        earlier = vintages.get(month) or Vintage(month=month)
        terms = stored(own.terms()) if place in retermed else earlier.terms
        where = {"terms": terms, "standing": stored(own.standing())}
        vintages[month] = tally(watch, earlier, own, as_of).model_copy(update=where)

    dated = {"as_of": as_of, "previous_as_of": previous, "segments": segments}
    after = before.model_copy(update={**dated, "vintages": [vintages[month] for month in sorted(vintages)]})
    applications = blob = None
    if new.any():
        applications = _applications(table.only(new), spec, loans.take(at[new]))
        blob = stored(storage.to_bytes(applications))
        after = _count_applications(spec, after, applications, blob, fetch)
    changes = Changes(
        rows=len(table), new=new.sum(), defaults=defaults, withdrawn_defaults=withdrawn, vanished=vanished
    )
    return Intake(after, changes, list(dict.fromkeys(table.notes)), blobs, applications, blob)


def _find(sent: Sent, before: Portfolio, fetch: Fetch) -> tuple[Loans, Index]:
    """The loans that this update may change, and each row's place among them, or -1."""

    def settled(month: date) -> bool:
        return before.as_of is not None and is_settled(sent.spec, month, before.as_of)

    def places(vintages: Sequence[Vintage], loans: Loans) -> tuple[Loans, Index]:
        parts = [Loans.from_bytes(fetch(each.terms), fetch(each.standing)) for each in vintages]
        loans = Loans.joined([loans, *parts])
        return loans, np.array(pc.index_in(sent.ids, loans.ids).fill_null(-1), np.intp)

    named = set() if sent.decided is None else set(np.unique(_months(sent.decided)).tolist())
    rest = [each for each in before.vintages if settled(each.month) and each.month not in named]
    empty = np.zeros((0, len(sent.spec.segments)), np.int16)
    none = Loans.new(sent.ids[:0], np.zeros(0, np.int32), np.zeros(0), empty)
    loans, at = places([v for v in before.vintages if not settled(v.month) or v.month in named], none)
    # An unknown row with an old date, or with none, may be a settled loan under a corrected date.
    if sent.decided is None:
        return places(rest, loans) if rest and (at < 0).any() else (loans, at)
    old = any(map(settled, np.unique(_months(sent.decided[at < 0])).tolist()))
    return places(rest, loans) if rest and old else (loans, at)


def _keep_first_terms(sent: Sent, loans: Loans, at: Index, known: Flags) -> Flags:
    """A refreshed PD knows how the loan went, so the first stands.

    Returns the rows that had none till now.
    """
    filled = np.zeros(len(at), bool)
    if sent.decided is not None and (moved := int((sent.decided[known] != loans.decided[at[known]]).sum())):
        sent.table.notes.append(f"Rows that change a loan's decision date keep its first ({moved:,}).")
    if sent.pd is not None:
        first, again = loans.pd[at[known]], sent.pd[known]
        if rescored := int((np.abs(again - first) > 1e-4).sum()):
            sent.table.notes.append(f"Rows that change a loan's PD keep its first ({rescored:,}).")
        filled[known] = np.isnan(first) & ~np.isnan(again)
        loans.pd[at[filled]] = sent.pd[filled]
    return filled


def _new_loans(
    sent: Sent, new: Flags, known: Loans, segments: dict[str, Bins]
) -> tuple[Loans, dict[str, Bins]]:
    if sent.decided is None and sent.pd is None:
        remedy = "Check the ID. A new loan needs its decision date, its PD and its inputs."
        sent.refuse("id", new, "which this monitor has not seen", remedy)
    sent.require("decided_at", "pd", "funded", "swap_in", "amount")
    assert sent.decided is not None
    assert sent.pd is not None
    _refuse_respelled_ids(sent, new, known)
    table, segments = sent.table.only(new), dict(segments)
    codes = np.zeros((len(table), len(sent.spec.segments)), np.int16)
    for column, name in enumerate(sent.spec.segments):
        values = pd.Series(categories(table, table.find(name, "segments")))
        bins = binning.with_levels(segments.get(name, Bins()), values, binning.MOST_SEGMENT_LEVELS)
        segments[name] = bins
        codes[:, column] = (binning.place(bins, values) + FIRST_SEGMENT) % binning.size(bins)
    return Loans.new(sent.ids.filter(new), sent.decided[new], sent.pd[new], codes), segments


def _refuse_respelled_ids(sent: Sent, new: Flags, known: Loans) -> None:
    """A spreadsheet that drops leading zeros would otherwise have every loan counted twice."""
    assert sent.decided is not None
    rows = np.flatnonzero(new & (sent.decided <= known.decided.max(initial=0)))
    if len(rows):
        ours, theirs = (pc.utf8_ltrim(pc.utf8_lower(ids), "0") for ids in (sent.ids.take(rows), known.ids))
        twin = np.asarray(pc.index_in(ours, theirs).fill_null(-1))
        respelled = np.zeros(len(new), bool)
        respelled[rows] = (twin >= 0) & (known.decided[twin] == sent.decided[rows])
        problem = "which differs from a known loan's ID only in case or leading zeros"
        sent.refuse("id", respelled, problem, "Export the IDs as text, spelled as they were before.")


def _applications(table: Table, spec: Monitor, loans: Loans) -> Book:
    return Book(
        read_inputs(table, spec.features),
        loans.funded,
        known=loans.state != OPEN,
        bad=np.zeros(len(loans), bool),
        ids=pd.Series(loans.ids, dtype="str"),
        decided_at=loans.decided.astype("datetime64[D]").astype("datetime64[s]"),
        incumbent_score=loans.pd,
    )


def _count_applications(
    spec: Monitor, portfolio: Portfolio, book: Book, blob: str, fetch: Fetch
) -> Portfolio:
    """Add the rows to their vintages' bins. The first few wait until there are enough to choose the bins."""
    books = [
        _live_rows(spec, each) for each in (*map(storage.from_bytes, map(fetch, portfolio.unbinned)), book)
    ]
    if portfolio.scores is None:
        if sum(map(len, books)) < ROWS_TO_FIX_BINS:
            waiting = [*portfolio.unbinned, blob] if len(books[-1]) else portfolio.unbinned
            return portfolio.model_copy(update={"unbinned": waiting})
        portfolio = _with_bins(spec, portfolio, books)
    assert portfolio.scores
    vintages = {each.month: each for each in portfolio.vintages}
    for rows in books:
        months, vintage_of = np.unique(_months(rows.decided_at), return_inverse=True)
        compared = rows.funded if portfolio.funded_inputs_only else None
        scores = _binned(portfolio.scores, pd.Series(rows.incumbent_score), vintage_of, None)
        inputs = {n: _binned(b, rows.features[n], vintage_of, compared) for n, b in portfolio.inputs.items()}
        for place, month in enumerate(months.tolist()):
            old = vintages[month]
            added = {name: (inputs[name][place] + old.inputs.get(name, 0)).tolist() for name in inputs}
            counts = {"scores": (scores[place] + (old.scores or 0)).tolist(), "inputs": added}
            vintages[month] = old.model_copy(update=counts)
    return portfolio.model_copy(update={"vintages": list(vintages.values())})


def _with_bins(spec: Monitor, portfolio: Portfolio, books: Sequence[Book]) -> Portfolio:
    """Bins from the earliest vintages, so that a file of several years has those of its start."""
    months = np.concatenate([_months(book.decided_at) for book in books])
    earliest = months <= np.partition(months, ROWS_TO_FIX_BINS - 1)[ROWS_TO_FIX_BINS - 1]

    def bins(parts: list[pd.Series[Any]]) -> Bins:
        if any(part.dtype == "category" for part in parts) and len(parts) > 1:
            parts = [part.astype(object).map(str, na_action="ignore").astype(object) for part in parts]
        values = pd.concat(parts, ignore_index=True)
        values = values if values.dtype == float else values.astype("category")
        return binning.bins_for(values[earliest] if values[earliest].notna().any() else values)

    inputs = portfolio.inputs or {n: bins([book.features[n] for book in books]) for n in spec.features}
    scores = bins([pd.Series(book.incumbent_score) for book in books])
    return portfolio.model_copy(update={"scores": scores, "inputs": inputs, "unbinned": []})


def _binned(bins: Bins, values: pd.Series[Any], vintage: Index, only: Flags | None) -> NDArray[np.int64]:
    size, vintages = binning.size(bins), vintage.max(initial=-1) + 1
    counts = np.bincount(vintage * size + binning.place(bins, values), only, vintages * size)
    return counts.astype(np.int64).reshape(vintages, size)


def _live_rows(spec: Monitor, book: Book) -> Book:
    live = _is_live(spec, np.asarray(book.decided_at, "datetime64[D]").astype(np.int32))
    return book if live.all() else book.take(np.flatnonzero(live))


def _is_live(spec: Monitor, decided: Days) -> Flags:
    return decided >= day_number(spec.live_from or date.min)


def _months(days: Any) -> NDArray[np.datetime64]:
    return np.asarray(days).astype("datetime64[D]").astype("datetime64[M]")
