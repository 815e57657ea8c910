"""The fidelity study: a gate on whether a world's marginals resemble a book's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cldd_core.errors import BadInput
from cldd_core.jobs import Findings, Inputs, JobKind, Whole
from cldd_core.learners.training import one_thread
from cldd_core.spec import Spec
from cldd_core.stats.streams import Streams
from cldd_core.studies.marginals import compare, within
from cldd_core.studies.report import FidelityCheck, FidelityReport
from cldd_core.studies.spec import Fidelity
from cldd_core.worlds.catalog import columns_of, open_world
from cldd_core.worlds.columns import WorldColumns
from cldd_core.worlds.fitted import labelled_chance
from cldd_core.worlds.spec import BookWorld

APPLICANTS = 20_000
DEFAULT_RATE_TOLERANCE = 0.03
NOTES = (
    "This gate compares one column at a time. It claims nothing about joint or causal fidelity.",
    "A book shows the default rate of its resolved loans only, so the world's is weighted toward "
    "applicants like them.",
)
MOST_NAMED = 5


class Checked(Spec):
    checks: list[FidelityCheck]


def _mapping(study: Fidelity, inputs: Inputs) -> dict[str, str]:
    return study.columns or {name: name for name in inputs.book(study.book_id).features.columns}


def _split(study: Fidelity, inputs: Inputs) -> list[Whole]:
    book, mapping = inputs.book(study.book_id).unweighted, _mapping(study, inputs)
    if not book.known.any():
        detail = f"Book {study.book_id} has no resolved loan, so it has no default rate to compare."
        raise BadInput(detail, field="book_id", remedy="Add the book with its outcome column.")
    open_world(study.world, inputs.book).sizes(APPLICANTS, 1)
    world = columns_of(study.world, inputs.book)
    if not study.columns and (absent := [name for name in mapping if name not in world.sample]):
        raise BadInput(
            f"The book's column {absent[0]!r} is not in {world.owner}.",
            field="columns",
            remedy=f"Map its columns to the book's. It has: {', '.join(world.sample.columns[:40])}.",
            code="unknown-column",
        )
    world.require(mapping, "columns")
    WorldColumns(f"book {study.book_id}", book.features).require(mapping.values(), "columns")
    if len(set(mapping.values())) < len(mapping):
        raise BadInput("Two columns map to the same one of the book's.", field="columns", remedy="Keep one.")
    for theirs, ours in mapping.items():
        if (world.sample[theirs].dtype == float) != (book.features[ours].dtype == float):
            detail = f"Of the world's {theirs!r} and the book's {ours!r}, one holds numbers and one text."
            raise BadInput(detail, field="columns", remedy="Map like to like, or leave this pair out.")
    return [Whole()]


def _run(study: Fidelity, unit: Whole, inputs: Inputs) -> Checked:
    book, mapping = inputs.book(study.book_id).unweighted, _mapping(study, inputs)
    with one_thread():
        streams = Streams(study.seed, (study.world.kind, "fidelity"))
        cohort = open_world(study.world, lambda each: inputs.book(each).unweighted).draw(APPLICANTS, streams)
        drawn = pd.DataFrame({ours: cohort.features[theirs] for theirs, ours in mapping.items()})
        # A `book` world holds resolved loans already.
        weight = None if isinstance(study.world, BookWorld) else labelled_chance(book, drawn)
    rates = float(book.bad[book.known].mean()), float(np.average(cohort.true_risk, weights=weight))
    checks = [within(None, "default-rate", *rates, DEFAULT_RATE_TOLERANCE)]
    for name in drawn.columns:
        checks += compare(name, book.features[name], drawn[name])
    return Checked(checks=checks)


def _assemble(study: Fidelity, results: Sequence[Checked], inputs: Inputs) -> Findings[FidelityReport]:
    checks = results[0].checks
    failed = [check for check in checks if not check.passed]
    columns = list(dict.fromkeys(check.column for check in failed if check.column is not None))
    notes = [*NOTES, *open_world(study.world, inputs.book).notes(APPLICANTS, 1)]
    if left_out := len(inputs.book(study.book_id).features.columns) - len(_mapping(study, inputs)):
        notes.append(f"{left_out} of the book's features are not mapped, and were not compared.")
    report = FidelityReport(
        request=study,
        summary=_summary(checks, failed, columns),
        notes=notes,
        seeds={"root": str(study.seed), "streams": "SeedSequence keyed by world and purpose"},
        hypotheses=[],
        passed=not failed,
        failed_columns=columns,
        checks=checks,
    )
    return Findings(report, [check.model_dump() for check in checks])


def _summary(checks: Sequence[FidelityCheck], failed: Sequence[FidelityCheck], columns: Sequence[str]) -> str:
    if not failed:
        return f"The world passes all {len(checks)} checks of its marginals against the book."
    named = [*(["the default rate"] if failed[0].column is None else []), *columns[:MOST_NAMED]]
    more = f" and {len(columns) - MOST_NAMED} more" if len(columns) > MOST_NAMED else ""
    return (
        f"The world fails {len(failed)} of {len(checks)} checks against the book: {', '.join(named)}{more}."
    )


FIDELITY = JobKind(Fidelity, Whole, Checked, _split, _run, _assemble)
