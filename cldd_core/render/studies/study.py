"""What the pages of all replicated studies share."""

from collections.abc import Sequence

from cldd_core.render import words
from cldd_core.render.blocks import Cell, Facts, Figure, Page, Section, TableBlock, Tone
from cldd_core.render.setting import recipe_facts, recipe_name, world_facts
from cldd_core.studies.hypothesis_spec import HypothesisResult
from cldd_core.studies.report import StudyReport
from cldd_core.studies.spec import ReplicatedStudy

EXPLORATORY = "A study. Whoever ran it chose its seed, so it never counts at the gate."
VERDICTS: dict[str, Tone] = {"confirmed": "pass", "not-confirmed": "caution", "opposite": "fail"}


def study_page(
    title: str,
    verdict: str,
    report: StudyReport,
    request: ReplicatedStudy,
    figures: Sequence[Figure],
    sections: Sequence[Section],
    assumptions: Facts,
) -> Page:
    draws = Figure("Draws", words.count(request.replicates), f"of {request.applicants:,} applicants")
    return Page(
        title=title,
        subject=recipe_name(request.recipe),
        verdict=verdict,
        tone="plain",
        boundary=report.summary,
        standing=EXPLORATORY,
        figures=[*figures, draws],
        sections=[*_hypotheses(report.hypotheses, request.alpha), *sections],
        assumptions=[*recipe_facts(request.recipe), *world_facts(request.world_specs), *assumptions],
        not_claimed=report.notes,
    )


def _hypotheses(results: Sequence[HypothesisResult], alpha: float) -> list[Section]:
    rows: list[list[str | Cell]] = [
        [
            Cell(result.name, note=result.reason),
            Cell(result.verdict.replace("-", " "), VERDICTS[result.verdict]),
            words.number(result.median, 4),
            f"{result.positive} / {result.negative}",
            words.p_value(result.holm_p),
        ]
        for result in results
    ]
    columns = ["Hypothesis", "Verdict", "Median difference", "Draws above / below 0", "Adjusted p"]
    lead = f"Frozen in the request before anything ran, and tested together at {alpha:g} by Holm's method."
    return [Section("Hypotheses", lead, [TableBlock("", "", columns, rows, labels=2)])] if rows else []
