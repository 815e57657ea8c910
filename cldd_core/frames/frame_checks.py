"""What is probably a mistake in a frame, found before it is frozen and again whenever it is amended."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.books import conditions
from cldd_core.books.joint_leaks import joint_leak
from cldd_core.books.leaks import Screen
from cldd_core.books.matching import row_keys
from cldd_core.books.spelling import quoted
from cldd_core.errors import BadInput
from cldd_core.frames import exploration
from cldd_core.frames.file_checks import to_confirm
from cldd_core.frames.frame import Frame, most_loans
from cldd_core.frames.label_checks import label_problems
from cldd_core.frames.labels import BAD, GOOD, UNRESOLVED, Events, States, latest
from cldd_core.frames.manifest import METRIC_REVISION, Criteria, Manifest, SliceCriterion
from cldd_core.frames.slices import BLANK, slices_of
from cldd_core.stats.arrays import Index

STRAY_ROWS = 5
"""A slice's value on fewer rows than this is taken for a slip in the data."""


def problems(
    frame: Frame, manifest: Manifest, batches: Sequence[Events], as_of: date | None
) -> Iterator[BadInput]:
    """Each must be mended or confirmed. They speak of outcomes, so they are for validators."""
    yield from label_problems(frame, manifest, batches, as_of)
    yield from exploration.chance_problems(frame, manifest)
    if (cap := manifest.max_loans_per_borrower) and (most := most_loans(frame.entity_codes)) > cap:
        detail = f"One borrower has {most:,} rows, which is more than {cap:,}."
        yield BadInput(detail, field="max_loans_per_borrower", remedy="Raise it.")
    if not manifest.confirm_separate_loans and (
        repeats := _repeated_rows(frame) or _snapshots(frame, latest(len(frame), batches)[0])
    ):
        remedy = "Keep one row for each loan, or name the borrower under `columns.entity`."
        yield to_confirm("confirm_separate_loans", repeats, remedy)
    for detail, stray in _short_slices(frame, manifest):
        if stray:
            remedy = "Correct those rows, list the slice's `values`, or leave them out under `eligibility`."
            yield BadInput(detail, field="criteria.slices", remedy=remedy, code="slice-too-small")


def refuse(found: Sequence[BadInput]) -> None:
    """Raise the first, and name the next few, so that one more try can mend them all."""
    if found:
        remedy = " ".join([found[0].remedy, *(f"Also {problem}" for problem in found[1:5])])
        raise BadInput(found[0].detail, field=found[0].field, remedy=remedy, code=found[0].code)


def obstacles(frame: Frame, manifest: Manifest) -> list[str]:
    """Why no policy could pass as the criteria stand. A validator may mean that, so it is not refused."""
    whole = _too_few(frame, manifest, np.arange(len(frame)), manifest.criteria)
    found = [f"The frame {whole}"] if whole else []
    found += [detail for detail, _ in _short_slices(frame, manifest)]
    if manifest.metric_revision != METRIC_REVISION:
        found.insert(
            0, f"This release computes the metric revision {METRIC_REVISION}, so nothing can pass here."
        )
    remedy = "Until a look is taken, `cldd frame amend` can change the manifest."
    return [*found[:10], remedy] if found else []


def leaks(frame: Frame, manifest: Manifest, state: States) -> BadInput | None:
    """What a download of the features would give away, if anything."""
    known, bad = state != UNRESOLVED, state == BAD
    screen, found = Screen(frame.funded, known, bad, frame.amount), []
    for name in frame.features.columns:
        if reason := screen.leak(name, conditions.column(frame.features, name)):
            found.append(f"Feature {quoted(name)}: {reason}")
    # Rows that were numbered after being sorted by outcome, whether their IDs sort as text or as numbers.
    by_length = np.argsort(np.argsort(frame.ids.str.len().to_numpy(), kind="stable"))
    if any(screen.outcome_leak("", rank.astype(float)) for rank in (np.arange(len(frame)), by_length)):
        found.append("The order of the IDs gives the outcome away.")
    remedy = "Take a feature out of `features`. For IDs, use others, or leave out `columns.id`."
    if not (found or manifest.confirm_features) and (joint := joint_leak(frame.features, known, bad)):
        found = [joint]
        remedy = (
            "Take out of `features` what came after the decision. If nothing did, "
            "set `confirm_features: true`."
        )
    return (
        BadInput(" ".join(found[:10]), field="features", remedy=remedy, code="leaking-feature")
        if found
        else None
    )


def _short_slices(frame: Frame, manifest: Manifest) -> Iterator[tuple[str, bool]]:
    for criterion in manifest.criteria.slices:
        for value, rows in slices_of(frame, criterion):
            if why := _too_few(frame, manifest, rows, criterion):
                stray = criterion.values is None and (value == BLANK or len(rows) < STRAY_ROWS)
                yield f"The slice {quoted(criterion.column)} = {quoted(value)} {why}", stray


def _too_few(
    frame: Frame, manifest: Manifest, rows: Index, criteria: Criteria | SliceCriterion
) -> str | None:
    borrowers = len(pd.unique(frame.entity_codes[rows[frame.funded[rows]]]))
    limit = criteria.max_risk or manifest.criteria.max_risk
    needed = max(criteria.min_accepted, math.ceil(math.log(manifest.alpha / manifest.looks, 1 - limit)))
    if borrowers >= needed:
        return None
    return (
        f"has {borrowers:,} funded borrowers and needs {needed:,} even if none defaults, "
        "so no policy can pass."
    )


def _repeated_rows(frame: Frame) -> str | None:
    """One loan on several rows, as a join or monthly snapshots leave it, would be counted several times."""
    columns = _as_numbers(frame)
    # One row for each borrower, since the bounds already allow for a named borrower's loans.
    rows = np.flatnonzero(~pd.Series(frame.entity_codes).duplicated().to_numpy())

    def repeats(chosen: Iterator[Index]) -> int:
        with np.errstate(over="ignore"):
            keys = np.sort(
                row_keys(
                    values[picked].astype(np.float32) for values, picked in zip(columns, chosen, strict=False)
                )
            )
        return int((keys[1:] == keys[:-1]).sum())

    seen = repeats(rows for _ in columns)
    if seen < max(20, len(rows) / 3):
        return None
    rng = np.random.default_rng(0)
    if repeats(rng.permutation(rows) for _ in columns) > seen / 20:  # the columns are too coarse to tell
        return None
    return f"{seen:,} of the {len(frame):,} rows repeat another borrower's row in every feature."


def _snapshots(frame: Frame, state: States) -> str | None:
    """A row for each month on book gives good loans more rows than bad ones, which end early."""
    if frame.entity_codes.max() >= len(frame) * 2 / 3:
        return None
    days = [] if frame.decided_at is None else [frame.decided_at.astype(float)]
    with np.errstate(over="ignore"):
        keys = row_keys(
            values.astype(np.float32) for values in (frame.entity_codes, *days, *_as_numbers(frame))
        )
    loan = pd.factorize(keys)[0]
    rows, bad = np.bincount(loan), np.bincount(loan, state == BAD) > 0
    known = bad | (np.bincount(loan, state == GOOD) > 0)
    if len(rows) > len(frame) * 2 / 3 or bad.sum() < 10:
        return None
    by_loan, by_row = bad[known].mean(), (state == BAD).sum() / (state != UNRESOLVED).sum()
    if by_row >= by_loan * (1 - max(0.1, 4 * rows.std() / rows.mean() / np.sqrt(bad.sum()))):
        return None
    return (
        f"{len(frame) - len(rows):,} of the {len(frame):,} rows repeat a row of the same borrower. "
        f"They take the bad rate from {by_loan:.1%} to {by_row:.1%}."
    )


def _as_numbers(frame: Frame) -> list[NDArray[Any]]:
    return [
        (values.cat.codes if values.dtype == "category" else values).to_numpy()
        for _, values in frame.features.items()
    ]
