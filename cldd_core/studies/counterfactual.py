"""The counterfactual study: naive conditioning and g-computation, against exact interventions."""

import statistics
from collections.abc import Sequence
from typing import get_args

import numpy as np

from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.learners.training import Unfittable, one_thread
from cldd_core.stats.arrays import Floats
from cldd_core.studies.hypotheses import Layout
from cldd_core.studies.queries import CHECKED, DOSES, dose_queries, doses, graded_queries, no_op_queries
from cldd_core.studies.replicated import Measured, Run, common_fields, draw_of, split_runs, table_of
from cldd_core.studies.report import (
    CounterfactualReport,
    DosePoint,
    Estimator,
    EstimatorErrors,
    SanityCheck,
    Slice,
)
from cldd_core.studies.spec import Counterfactual
from cldd_core.studies.table import Row, StudyRows, differences, paired
from cldd_core.studies.what_if import WhatIf
from cldd_core.worlds.scm import realise

ESTIMATORS, SLICES = get_args(Estimator), get_args(Slice)
ROUNDING = 1e-12
NOTES = (
    "The error is in the change of PD. The true change depends on risk that no model sees, "
    "so no estimator can reach 0.",
    "g-computation is given the true arrows of the graph. A lender would have to assume them.",
)
PUBLISHED_NOTE = (
    "The published queries all lie in the strong-propagation slice, and most of their revenues lie far "
    "outside the data."
)


class Answers(Measured):
    severity: float
    dose_response: dict[str, list[float]]
    """For the truth and each estimator that could be fitted, the mean effect of each of `doses`."""
    passed: list[tuple[str, str]]
    """Each check, and who passed it."""


def _split(study: Counterfactual, inputs: Inputs) -> list[Run]:
    axes = {"severity": study.severities, "estimator": ESTIMATORS, "slice": SLICES}
    return split_runs(study, inputs, Layout(axes, ("mae", "bias")), study.recipe.lever.cohorts)


def _run(study: Counterfactual, run: Run, inputs: Inputs) -> Answers:
    draw = draw_of(study, study.world, run.replicate, inputs)
    what_if = WhatIf(study.world, draw, study.query_count)
    graded = graded_queries(study.queries, study.query_count, draw.streams.rng("queries"))
    dosed = dose_queries()
    queries = graded + dosed + no_op_queries(realise(what_if.subjects.noise))
    effects, undefined = {"truth": what_if.truth(queries)}, ""
    try:
        with one_thread():
            effects |= what_if.estimates(queries, run.severity, study.recipe)
    except Unfittable as error:
        undefined = str(error)

    slices = {"all": np.arange(len(graded)), "strong-propagation": np.flatnonzero(graded.strong)}
    rows: list[Row] = [
        {
            **dict(run),
            "estimator": estimator,
            "slice": name,
            **_errors(effects[estimator][chosen] if not undefined else None, effects["truth"][chosen]),
            "queries": len(chosen),
            "undefined": undefined,
        }
        for estimator in ESTIMATORS
        for name, chosen in slices.items()
    ]
    responses, passed = {}, []
    for name, effect in effects.items():
        _, by_dose, no_ops = np.split(effect, [len(graded), len(graded) + len(dosed)])
        responses[name] = by_dose.reshape(-1, CHECKED).mean(axis=1)
        checks = {"no-op": np.abs(no_ops).max() <= ROUNDING, "dose-response": follows_dose(responses[name])}
        passed += [(check, name) for check, held in checks.items() if held]
    curves = {name: response.tolist() for name, response in responses.items()}
    return Answers.of(rows, severity=run.severity, dose_response=curves, passed=passed)


def _errors(estimate: Floats | None, truth: Floats) -> Row:
    return {
        "mae": None if estimate is None else float(np.abs(estimate - truth).mean()),
        "bias": None if estimate is None else float((estimate - truth).mean()),
        "no_effect_mae": float(np.abs(truth).mean()),
    }


def _assemble(
    study: Counterfactual, results: Sequence[Answers], inputs: Inputs
) -> Findings[CounterfactualReport]:
    table = table_of(study, results)
    errors = [
        _compare(severity, name, cell) for (severity, name), cell in table.by("severity", "slice").items()
    ]
    at = {severity: [r for r in results if r.severity == severity] for severity in study.severities}
    notes = [*NOTES, *([PUBLISHED_NOTE] if study.queries == "published" else [])]
    report = CounterfactualReport(
        summary=_summary(next(point for point in errors if point.slice == "strong-propagation"), study),
        errors=errors,
        dose_response=[point for severity in at for point in _dose_points(severity, at[severity])],
        checks=[check for severity in at for check in _checks(severity, at[severity])],
        **common_fields(study, table, inputs, study.recipe.lever.cohorts, notes),
    )
    return Findings(report, table.rows)


def _compare(severity: float, name: Slice, cell: StudyRows) -> EstimatorErrors:
    naive, propagated = (cell.where({"estimator": [estimator]}) for estimator in ESTIMATORS)
    return EstimatorErrors(
        severity=severity,
        slice=name,
        naive=naive.band("mae"),
        g_computation=propagated.band("mae"),
        gap=paired(differences([naive.means("mae")], [propagated.means("mae")])),
        no_effect=naive.band("no_effect_mae"),
    )


def _dose_points(severity: float, answers: Sequence[Answers]) -> list[DosePoint]:
    def mean(name: str, dose: int) -> float | None:
        known = [answer.dose_response[name][dose] for answer in answers if name in answer.dose_response]
        return statistics.fmean(known) if known else None

    return [
        DosePoint(
            severity=severity,
            column=column,
            percentile=percentile,
            value=value,
            truth=mean("truth", dose),
            naive=mean("naive", dose),
            g_computation=mean("g-computation", dose),
        )
        for dose, (column, percentile, value) in enumerate(doses())
    ]


def _checks(severity: float, answers: Sequence[Answers]) -> list[SanityCheck]:
    return [
        SanityCheck(
            check=check,
            severity=severity,
            estimator=name,
            passed=sum((check, name) in answer.passed for answer in answers),
            replicates=len(answers),
        )
        for check in ("no-op", "dose-response")
        for name in ("truth", *ESTIMATORS)
    ]


def follows_dose(response: Floats) -> bool:
    """Whether every curve moves the right way overall, and the wrong way at no step."""
    steps = np.diff(response.reshape(len(DOSES), -1)) * np.array([*DOSES.values()])[:, None]
    return bool((steps >= -ROUNDING).all() and (steps.sum(axis=1) > ROUNDING).all())


def _summary(point: EstimatorErrors, study: Counterfactual) -> str:
    if not (point.naive and point.g_computation):
        return f"No model could be fitted at severity {point.severity:g}, so no query was answered."
    return (
        f"At severity {point.severity:g}, on queries that propagate strongly, g-computation misses the true "
        f"change in PD by {point.g_computation.mean:.3f} on average and naive conditioning by "
        f"{point.naive.mean:.3f}. g-computation is better in {point.gap.positive} of {study.replicates} "
        "replicates."
    )


COUNTERFACTUAL = JobKind(Counterfactual, Run, Answers, _split, _run, _assemble)
