"""The sweep job: a recipe's frontiers on seeds of the caller's choosing."""

from collections.abc import Mapping, Sequence

from cldd_core.books.book import Book
from cldd_core.frontier.loop import Experiment
from cldd_core.frontier.records import Replicate, Unit
from cldd_core.frontier.report import SweepReport
from cldd_core.frontier.spec import Sweep
from cldd_core.frontier.summary import Summary
from cldd_core.jobs import Findings, InMemory, Inputs, JobKind


def _experiment(sweep: Sweep) -> Experiment:
    return Experiment(
        sweep,
        sweep.recipe,
        sweep.levers,
        sweep.seed,
        sweep.alpha,
        sweep.stop_at_failure,
        sweep.realistic_selection,
    )


def _assemble(sweep: Sweep, results: Sequence[Replicate], inputs: Inputs) -> Findings[SweepReport]:
    summary = Summary(_experiment(sweep), results, inputs)
    notes = [
        "A sweep is for exploring. Its caller picks the seed, so it never counts at the gate.",
        *summary.selection_notes,
        *summary.notes,
    ]
    report = SweepReport(
        request=sweep,
        seeds=summary.seeds,
        alpha=sweep.alpha,
        worlds=summary.worlds,
        envelope=summary.envelope,
        notes=notes,
        at_lenders=summary.at_lenders,
    )
    return Findings(report, summary.rows)


SWEEP: JobKind[Sweep, Unit, Replicate, SweepReport] = JobKind(
    Sweep,
    Unit,
    Replicate,
    lambda sweep, inputs: _experiment(sweep).split(inputs),
    lambda sweep, unit, inputs: _experiment(sweep).run(unit, inputs),
    _assemble,
)


def run_sweep(
    spec: Sweep | Mapping[str, object], books: Mapping[str, Book] | None = None
) -> Findings[SweepReport]:
    """Run a sweep in this process. `books` holds each book world's book under its `book_id`."""
    return SWEEP.run_here(Sweep.parse(spec), InMemory(books or {}))
