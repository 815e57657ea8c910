"""The maturity study: what a dashboard shows while labels arrive at a pace that depends on the outcome."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.learners.design import Design
from cldd_core.learners.training import Unfittable, one_thread
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.validation import Ranking
from cldd_core.studies.hypotheses import Layout
from cldd_core.studies.replicated import Measured, Run, common_fields, draw_of, split_runs, table_of, train
from cldd_core.studies.report import LagPoint, MaturityReport, Resolution, View
from cldd_core.studies.spec import Delay, Maturity
from cldd_core.studies.table import Row

VIEWS = get_args(View)
ESTIMATES = ("prevalence", "average_precision")
RESOLUTION = tuple(name for name in Resolution.model_fields if name not in ("severity", "lag"))
NOTES = (
    "The delays are planted, not fitted. Only the `mature` view uses labels that had not arrived.",
    "Dropping unresolved loans is biased too whenever one outcome is slower to arrive than the other. "
    "Until a cohort is mature, only the bounds on prevalence are sure to hold.",
)


def _cohorts(study: Maturity) -> int:
    """Count the cohorts needed: the lever's training cohorts, and one to monitor."""
    return study.recipe.lever.cohorts + 1


def _split(study: Maturity, inputs: Inputs) -> list[Run]:
    axes = {"severity": study.severities, "lag": study.lags, "view": VIEWS}
    return split_runs(study, inputs, Layout(axes, (*ESTIMATES, *RESOLUTION)), _cohorts(study))


def _run(study: Maturity, run: Run, inputs: Inputs) -> Measured:
    draw = draw_of(study, study.world, run.replicate, inputs)
    watched = draw.world.draw(study.applicants, draw.streams, _cohorts(study) - 1)
    incumbent = watched.incumbent_at(run.severity, draw.approval_rate)
    funded = incumbent.funded
    pd: Floats | str
    try:
        with one_thread():
            scorer, _ = train(draw, study.recipe.lever, draw.lender(run.severity, study.recipe))
            pd = scorer(Design(watched.features, like=draw.design).rows(), incumbent)[funded]
    except Unfittable as error:
        pd = str(error)

    def delays(delay: Delay, purpose: str) -> Floats:
        return draw.streams.rng(purpose).gamma(delay.shape, delay.mean_days / delay.shape, len(funded))

    # In days after the last decision.
    decided = -study.decision_days * draw.streams.rng("decided").random(len(funded))
    delay = np.where(
        watched.bad, delays(study.bad_delay, "bad-delay"), delays(study.good_delay, "good-delay")
    )
    bad, known_at = watched.bad[funded], (decided + delay)[funded]
    return Measured.of(
        [{**dict(run), "lag": lag, **row} for lag in study.lags for row in as_of(pd, bad, known_at <= lag)]
    )


def as_of(pd: Floats | str, bad: Flags, known: Flags) -> list[Row]:
    """Each view of some loans when only `known` are resolved. `pd` is the scores, or why there are none."""
    everyone = np.ones(len(bad), dtype=bool)
    views = {
        "mature": (everyone, bad),
        "resolved-only": (known, bad),
        "unresolved-as-good": (everyone, bad & known),
    }
    resolution = {
        "resolved_share": _share(known),
        "bad_resolved_share": _share(known[bad]),
        "good_resolved_share": _share(known[~bad]),
        "prevalence_at_least": _share(bad & known),
        "prevalence_at_most": _share(bad | ~known),
    }
    rows: list[Row] = []
    for view, (counted, label) in views.items():
        precision = pd if isinstance(pd, str) else _precision(pd[counted], label[counted])
        rows.append(
            {
                "view": view,
                "n": int(counted.sum()),
                "prevalence": _share(label[counted]),
                "average_precision": None if isinstance(precision, str) else precision,
                **resolution,
                "undefined": precision if isinstance(precision, str) else "",
            }
        )
    return rows


def _share(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _precision(pd: Floats, bad: Flags) -> float | str:
    if not bad.any():
        return "This view holds no bad loan."
    return Ranking(pd, bad, np.ones(len(pd))).average_precision()


def _assemble(study: Maturity, results: Sequence[Measured], inputs: Inputs) -> Findings[MaturityReport]:
    table = table_of(study, results)
    points = [
        LagPoint(severity=severity, lag=lag, view=view, **{name: cell.band(name) for name in ESTIMATES})
        for (severity, lag, view), cell in table.by("severity", "lag", "view").items()
    ]
    report = MaturityReport(
        summary=_summary(points[: len(VIEWS)]),
        points=points,
        resolution=[
            Resolution(severity=severity, lag=lag, **{name: cell.band(name) for name in RESOLUTION})
            for (severity, lag), cell in table.by("severity", "lag").items()
        ],
        **common_fields(study, table, inputs, _cohorts(study), NOTES),
    )
    return Findings(report, table.rows)


def _summary(earliest: Sequence[LagPoint]) -> str:
    mature, resolved, as_good = (f"{p.prevalence.mean:.1%}" if p.prevalence else "unknown" for p in earliest)
    return (
        f"{earliest[0].lag} days after the last decision, the default rate reads {resolved} among resolved "
        f"loans and {as_good} if unresolved ones count as good. Once mature it is {mature}."
    )


MATURITY = JobKind(Maturity, Run, Measured, _split, _run, _assemble)
