"""The surface study: the frontier and the counterfactual gap, by confounder strength and severity.

Every strength sees the same applicants and noise, so a difference between strengths is paired.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from cldd_core.frontier.certify import certify, replicate_frontier
from cldd_core.frontier.draw import Draw
from cldd_core.frontier.loop import Experiment
from cldd_core.frontier.preflight import require_runnable
from cldd_core.frontier.records import Replicate, Unit
from cldd_core.frontier.report import Frontier, ReplicateFrontier
from cldd_core.frontier.rules import calibration_rule, decision_rule
from cldd_core.frontier.spec import Trial
from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.learners.training import Unfittable, one_thread
from cldd_core.spec import Spec
from cldd_core.studies.hypotheses import Layout
from cldd_core.studies.queries import graded_queries
from cldd_core.studies.replicated import Measured, common_fields, draw_of, table_of
from cldd_core.studies.report import SurfaceCell, SurfaceFrontier, SurfaceReport
from cldd_core.studies.spec import Surface
from cldd_core.studies.table import Row, StudyRows
from cldd_core.studies.what_if import WhatIf
from cldd_core.worlds.catalog import columns_of, open_world
from cldd_core.worlds.spec import ScmWorld

FIGURES = ("frontier", "decision_frontier", "declined_ece", "counterfactual_gap")
NOTES = (
    "Strength 0 removes the planted confounder, but not all unobserved risk: outcomes are still random, "
    "and in `scm` the feed's columns drive risk even where they are hidden.",
    "A frontier is null in a replicate that failed at the mildest severity, and a hypothesis about it "
    "is then not confirmed.",
)


class Site(Spec):
    world: int
    strength: float
    replicate: int


class Surveyed(Measured):
    site: Site
    frontiers: dict[str, ReplicateFrontier]


def _experiment(study: Surface, world: int, strength: float) -> Experiment:
    trial = Trial(
        worlds=(study.worlds[world].model_copy(update={"strength": strength}),),
        **{name: getattr(study, name) for name in ("severities", "replicates", "applicants", "limits")},
    )
    return Experiment(
        trial, study.recipe, (study.recipe.lever,), study.seed, study.alpha, study.stop_at_failure
    )


def _grid(study: Surface) -> list[float]:
    return sorted({*study.severities, *study.gap_severities})


def _split(study: Surface, inputs: Inputs) -> list[Site]:
    axes = {"world": [w.kind for w in study.worlds], "strength": study.strengths, "severity": _grid(study)}
    Layout(axes, FIGURES).check(study.hypotheses)
    for spec in study.worlds:
        open_world(spec, inputs.book).sizes(study.applicants, study.recipe.lever.cohorts)
        rounds = len(study.severities) + (len(study.gap_severities) if isinstance(spec, ScmWorld) else 0)
        require_runnable(study.recipe, columns_of(spec, inputs.book), study.applicants, rounds)
    return [
        Site(world=world, strength=strength, replicate=replicate)
        for world in range(len(study.worlds))
        for strength in study.strengths
        for replicate in range(study.replicates)
    ]


def _run(study: Surface, site: Site, inputs: Inputs) -> Surveyed:
    experiment = _experiment(study, site.world, site.strength)
    (world,) = experiment.trial.worlds
    played: Replicate = experiment.run(Unit(world=0, replicate=site.replicate), inputs)
    rules = {"calibration": calibration_rule(study.limits), "decision": decision_rule(study.limits)}
    frontiers = {name: replicate_frontier(played, 0, rule, study.severities) for name, rule in rules.items()}
    grades = {one.severity: one.grades[0] for one in played.rounds}
    gaps: Mapping[float, float | str] = {}
    if isinstance(world, ScmWorld) and study.gap_severities:
        gaps = _gaps(study, world, draw_of(study, world, site.replicate, inputs))

    rows: list[Row] = []
    for severity in _grid(study):
        grade, gap = grades.get(severity), gaps.get(severity)
        rows.append(
            {
                "world": world.kind,
                "strength": site.strength,
                "replicate": site.replicate,
                "severity": severity,
                "frontier": frontiers["calibration"].frontier,
                "decision_frontier": frontiers["decision"].frontier,
                "graded": grade is not None,
                "declined_ece": grade.figures.get("declined_ece") if grade else None,
                "counterfactual_gap": None if isinstance(gap, str) else gap,
                "undefined": gap if isinstance(gap, str) else (grade and grade.unfitted) or "",
            }
        )
    return Surveyed.of(rows, site=site, frontiers=frontiers)


def _gaps(study: Surface, world: ScmWorld, draw: Draw) -> dict[float, float | str]:
    """Naive less g-computation MAE on the strong-propagation slice, or why there is none."""
    what_if = WhatIf(world, draw, study.query_count)
    queries = graded_queries(study.queries, study.query_count, draw.streams.rng("queries"))
    truth = what_if.truth(queries)

    def gap(severity: float) -> float | str:
        try:
            with one_thread():
                estimates = what_if.estimates(queries, severity, study.recipe)
        except Unfittable as error:
            return str(error)
        errors = {name: np.abs(effect - truth)[queries.strong].mean() for name, effect in estimates.items()}
        return float(errors["naive"] - errors["g-computation"])

    return {severity: gap(severity) for severity in study.gap_severities}


def _assemble(study: Surface, results: Sequence[Surveyed], inputs: Inputs) -> Findings[SurfaceReport]:
    table = table_of(study, results)
    found: dict[tuple[str, float, str], Frontier] = {}
    for start in range(0, len(results), study.replicates):
        replicates = results[start : start + study.replicates]
        site = replicates[0].site
        trial = _experiment(study, site.world, site.strength).trial
        for rule in replicates[0].frontiers:
            each = [replicate.frontiers[rule] for replicate in replicates]
            found[trial.worlds[0].kind, site.strength, rule] = certify(each, trial, study.alpha)
    frontiers = [
        SurfaceFrontier(
            world=world,
            strength=strength,
            rule=rule,
            median=frontier.median,
            certified=frontier.certified,
            distribution=frontier.distribution,
        )
        for (world, strength, rule), frontier in found.items()
    ]
    report = SurfaceReport(
        summary=_summary(study, frontiers),
        frontiers=frontiers,
        cells=[
            _cell(world, strength, severity, rows, found[world, strength, "calibration"])
            for (world, strength, severity), rows in table.by("world", "strength", "severity").items()
        ],
        **common_fields(study, table, inputs, study.recipe.lever.cohorts, NOTES),
    )
    return Findings(report, table.rows)


def _cell(world: str, strength: float, severity: float, rows: StudyRows, frontier: Frontier) -> SurfaceCell:
    return SurfaceCell(
        world=world,
        strength=strength,
        severity=severity,
        held=next((rate.held for rate in frontier.hold_rates if rate.severity == severity), None),
        # Only replicates that held so far reach this severity, so their mean would be biased.
        declined_ece=rows.band("declined_ece") if all(row["graded"] for row in rows.rows) else None,
        counterfactual_gap=rows.band("counterfactual_gap"),
    )


def _summary(study: Surface, frontiers: Sequence[SurfaceFrontier]) -> str:
    medians = {
        (found.world, found.strength): "none" if found.median is None else f"{found.median:g}"
        for found in frontiers
        if found.rule == "calibration"
    }

    def at(strength: float) -> str:
        return " and ".join(f"{medians[world.kind, strength]} in {world.kind}" for world in study.worlds)

    weakest, strongest = study.strengths[0], study.strengths[-1]
    first = f"With the confounder at strength {weakest:g}, the median calibration frontier is {at(weakest)}."
    return first if weakest == strongest else f"{first} At {strongest:g} it is {at(strongest)}."


SURFACE = JobKind(Surface, Site, Surveyed, _split, _run, _assemble)
