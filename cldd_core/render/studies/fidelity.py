"""The page of a fidelity study."""

from collections.abc import Sequence

from cldd_core.render import words
from cldd_core.render.blocks import Cell, Figure, Page, Row, Section, Span, TableBlock, Tone
from cldd_core.render.setting import world_facts
from cldd_core.render.studies.study import EXPLORATORY
from cldd_core.studies.report import FidelityCheck, FidelityReport

STATISTICS = {"p1": "1st percentile", "p99": "99th percentile"}
DRAWN_UP_TO = 3
"""Tolerances. One wild column would otherwise squeeze every other bar to nothing."""


def fidelity(document: object) -> Page:
    report = FidelityReport.model_validate(document)
    request = report.request
    failed = [check for check in report.checks if not check.passed]
    passed = [check for check in report.checks if check.passed]
    columns = {check.column for check in report.checks} - {None}
    lead = (
        f"Each bar is the difference as a multiple of its tolerance (the upright mark), up to {DRAWN_UP_TO}."
    )
    tables = [_table(title, checks) for title, checks in (("Failed", failed), ("Passed", passed)) if checks]
    return Page(
        title="Fidelity study",
        subject=request.book_id,
        verdict=f"The {request.world.kind} world's columns "
        f"{'resemble' if report.passed else 'do not all resemble'} the book's",
        tone="pass" if report.passed else "fail",
        boundary=report.summary,
        standing=EXPLORATORY,
        figures=[
            Figure("Columns compared", words.count(len(columns))),
            Figure("Checks passed", words.count(len(passed))),
            Figure("Checks failed", words.count(len(failed))),
        ],
        sections=[Section("Book against world", lead, tables)],
        assumptions=[("Book", request.book_id), *world_facts([request.world])],
        not_claimed=report.notes,
    )


def _table(title: str, checks: Sequence[FidelityCheck]) -> TableBlock:
    columns = ["Column", "Statistic", "Book", "World", "Difference", "Tolerance", ""]
    return TableBlock(title, "", columns, [_row(check) for check in checks], labels=2)


def _row(check: FidelityCheck) -> Row:
    tone: Tone = "plain" if check.passed else "fail"
    used = None if check.difference is None else words.share(abs(check.difference), check.tolerance)
    drawn = used and min(used, DRAWN_UP_TO)
    return [
        "all loans" if check.column is None else check.column,
        Cell(STATISTICS.get(check.statistic, check.statistic.replace("-", " ")), note=check.level or ""),
        words.amount(check.book),
        words.amount(check.world),
        Cell(words.amount(check.difference), tone),
        words.amount(check.tolerance),
        Span(drawn, 0, drawn, 1, tone),
    ]
